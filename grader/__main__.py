"""The entry point of `grade`: it starts the slow processes first, and leaves without tidying its memory."""

import gc
import os
import sys

_COMMANDS = ("batch", "completion", "hint", "new", "release", "serve", "show", "verify")


def main() -> None:
    gc.disable()  # importing makes no garbage, and looking for it costs a tenth of the time
    from grader import startup
    from grader.grading import headstart

    startup.defer_patterns()
    grades_one = len(sys.argv) > 1 and sys.argv[1] not in _COMMANDS and not sys.argv[1].startswith("-")
    if grades_one:
        startup.defer_modules("bz2", "lzma", "ipaddress")
        headstart.start(lambda: _seems_to_have_checks(sys.argv[1]))
    from grader.cli.main import main as run

    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    try:
        run()
    except SystemExit as ending:
        if not grades_one or type(ending.code) is not int:
            raise
        headstart.cancel()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(ending.code)
    finally:
        headstart.cancel()


def _seems_to_have_checks(exercise: str) -> bool:
    """A guess: nothing is read from the course here, and a wrong guess costs only time."""
    from pathlib import Path

    from grader.course.locate import find_course
    from grader.errors import GradeError

    named = sys.argv[sys.argv.index("--course") + 1 :] if "--course" in sys.argv else []
    chosen = named[0] if named else os.environ.get("GRADE_COURSE")
    try:
        course = find_course(Path(chosen) if chosen else None).root
        return (course / "exercises" / exercise / "checks.py").exists()
    except (GradeError, OSError):
        return False


if __name__ == "__main__":
    main()
