"""The entry point of `grade`."""


def main() -> None:
    from grader.cli.main import main as run

    run()


if __name__ == "__main__":
    main()
