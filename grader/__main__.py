"""The entry point of `grade`."""

import gc


def main() -> None:
    gc.set_threshold(50_000)  # importing makes no garbage, and looking for it costs a tenth of the time
    from grader.cli.main import main as run

    try:
        run()
    finally:
        gc.freeze()  # nor is there any need to look for it on the way out


if __name__ == "__main__":
    main()
