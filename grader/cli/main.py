"""The `grade` command. It loads only the subcommand that was asked for; any other word is an id."""

import codecs
import io
import os
import sys
from contextlib import suppress
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, cast

import click

from grader.cli.common import coloured, course_option, student_option
from grader.errors import GradeError
from grader.invocation import warn

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# Listed here, so that `--help` imports none of them.
COMMANDS = {
    "show": ("students", "ID", "Show the task."),
    "hint": ("students", "ID", "Give the next hint."),
    "handin": ("students", "[ID...]", "Write the zip to hand in, and check it."),
    "serve": ("students", "", "Open the lessons and exercises in the browser."),
    "completion": ("students", "SHELL", "Let the Tab key complete ids."),
    "new": ("teachers", "KIND ID", "Start an exercise or a quiz."),
    "verify": ("teachers", "[ID...]", "Prove that the exercises are sound."),
    "release": ("teachers", "DIR", "Write the students' copy of the course."),
    "collect": ("teachers", "ROSTER DIR", "Fetch a class's Git repositories."),
    "batch": ("teachers", "HANDINS", "Grade a class."),
    "mark": ("teachers", "OUT", "Mark by rubric, in the browser."),
}
_LATER = ("collect", "handin", "mark")
"""Commands that came after the first release. A course may have an exercise or a quiz of such a name."""
_FOR_AN_ID = [
    ("grade", "List the course, what is done and what is next."),
    ("grade ID [PATH]", "Start or grade an exercise, or take a quiz."),
    ("grade ID --watch", "Grade again at every save."),
    ("grade ID --part NAME", "Run one part of an exercise."),
    ("grade ID --answer TEXT", "Answer a question without the prompt."),
    ("grade ID --json", "Print the result as JSON. See grade ID --help for more."),
]
_TAKES_A_VALUE = ("--course", "--student", "--answer", "--part", "--junit", "--min-score")


class Grade(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Options may come before the command or the id, to which they belong."""
        for index, word in enumerate(args):
            if not word.startswith("-") and (index == 0 or args[index - 1] not in _TAKES_A_VALUE):
                return super().parse_args(ctx, [word, *args[:index], *args[index + 1 :]])
        for word in args:
            if word in ("--watch", "--json", "--answer") and not ctx.resilient_parsing:
                ctx.fail(f"{word} needs an id, as in: grade ID {word}. Run grade alone to see the ids.")
        return super().parse_args(ctx, args)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] in _LATER and _is_an_id(args):
            return args[0], self.get_command(ctx, ""), args[1:]
        return super().resolve_command(ctx, args)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        module = import_module(f"grader.cli.{cmd_name if cmd_name in COMMANDS else 'work'}")
        return cast(click.Command, module.command)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for whom, rows in (("students", _FOR_AN_ID), ("teachers", [])):
            own = [(f"grade {n} {a}".strip(), text) for n, (w, a, text) in COMMANDS.items() if w == whom]
            with formatter.section(f"For {whom}"):
                formatter.write_dl(rows + own)
        click.Command.format_options(self, ctx, formatter)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        from click.shell_completion import CompletionItem

        from grader.cli.completion import ids

        names = [CompletionItem(n, help=row[2]) for n, row in COMMANDS.items() if n.startswith(incomplete)]
        return ids(ctx, None, incomplete) + names + click.Command.shell_complete(self, ctx, incomplete)


def _is_an_id(args: list[str]) -> bool:
    """Whether the course has work named like the command. With an out folder, only a command can be meant."""
    from grader.course.locate import find_course, from_environment

    if any(os.path.isfile(os.path.join(word, "records.sqlite")) for word in args[1:]):
        return False
    words = [part for word in args for part in (word.split("=", 1) if word.startswith("--") else [word])]
    named = [Path(word) for last, word in pairwise(words) if last == "--course"]
    with suppress(GradeError):
        root = find_course(named[-1] if named else from_environment()).root
        return (root / "exercises" / args[0]).is_dir() or (root / "quizzes" / f"{args[0]}.yaml").is_file()
    return False


@click.group(
    cls=Grade,
    invoke_without_command=True,
    subcommand_metavar="[ID [PATH] | COMMAND ...]",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit codes: 0 passed, 1 not passed, 2 the call, the course or the grader is at fault.",
)
@student_option
@course_option
@click.version_option(package_name="grader", message="grade %(version)s")
@click.pass_context
def grade(context: click.Context, /, named: Path | None, student: str | None) -> None:
    """Python exercises and quizzes, graded at once and with feedback."""
    if context.invoked_subcommand is None:
        from grader.cli.overview import show_overview

        show_overview(named, student)


def main() -> None:
    _carry_any_text()
    if sys.platform == "win32" and coloured():
        os.system("")  # leaves the old console in the mode in which it obeys colour codes
    try:
        sys.exit(grade.main(_arguments(), prog_name="grade", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
    except click.Abort:
        sys.exit(130)
    except GradeError as error:
        warn(str(error))
    except Exception as error:
        if os.environ.get("GRADE_DEBUG"):
            raise
        warn(_unforeseen(error))
    sys.exit(GradeError.exit_code)


def _arguments() -> list[str] | None:
    """Where no locale is set, an answer such as `€5` still arrives as UTF-8. None leaves them to click."""
    if sys.getfilesystemencoding() != "ascii":
        return None
    pairs = zip(sys.argv, sys.argv[1:], strict=False)
    texts = ("--answer", "--student")
    return [os.fsencode(word).decode(errors="replace") if last in texts else word for last, word in pairs]


def _unforeseen(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return (
        f"The grader itself failed ({type(error).__name__}), so nothing more was graded. "
        "Run the command again with GRADE_DEBUG=1 set, and report what it prints."
    )


def _carry_any_text() -> None:
    """Let the standard streams carry any text. A character that the console lacks is spelled out."""
    for stream, errors in ((sys.stdin, "replace"), (sys.stdout, None), (sys.stderr, None)):
        if isinstance(stream, io.TextIOWrapper):
            encoding = "utf-8" if codecs.lookup(stream.encoding).name == "ascii" else stream.encoding
            stream.reconfigure(encoding=encoding, errors=errors or "backslashreplace")
