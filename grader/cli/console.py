"""One run of a student's command: their workspace, and the terminal that they sit at."""

import os
import re
import sys
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import click

from grader.api import Graded, Grader
from grader.cli.common import coloured, say
from grader.course import kinds
from grader.course.decoding import source_of
from grader.course.model import Exercise, Quiz
from grader.course.randomness import student_key
from grader.errors import GradeError
from grader.invocation import in_ci, open_course, warn
from grader.report import terminal
from grader.report.result import Result
from grader.report.text import safe
from grader.workspace.progress import Progress
from grader.workspace.workspace import Workspace


class Console:
    def __init__(self, workspace: Workspace, *, quiet: bool = False) -> None:
        """With `quiet`, standard output is kept for JSON."""
        self.workspace = workspace
        self.quiet = quiet
        self.can_ask = not quiet and not in_ci()
        self._pen = _pen()

    def progress(self) -> Progress:
        return self.workspace.progress(lambda job: job(self._grader))

    @cached_property
    def _grader(self) -> Grader:
        """A grader, which is started only if earlier work has to be graded again."""
        if sys.stderr.isatty():
            warn("Checking your earlier work again.")
        return click.get_current_context().with_resource(Grader(self.workspace.course.root))

    def words(self, template: str, /, **facts: Any) -> str:
        return terminal.page(self.workspace.course, self._pen, template, command=command, ci=in_ci(), **facts)

    def show(self, template: str, /, **facts: Any) -> None:
        if not self.quiet and (text := self.words(template, **facts)):
            say(text)

    def gap(self) -> None:
        if not self.quiet:
            say()

    def show_task(self, exercise: Exercise, position: tuple[int, int] | None = None) -> None:
        kind = kinds.of(exercise)
        self.show(
            "task", exercise=exercise, question=kind.present() if kind.typed else None, position=position
        )

    def show_graded(self, template: str, graded: Graded, /, **facts: Any) -> None:
        exercise, found = graded.exercise, graded.result.diagnosis
        code = ""
        if found and found.line:
            code = source_of({**exercise.starter, **graded.files}.get(found.file or exercise.main, b""))
            code = next((cell.source for cell in graded.verdict.notebook if cell.number == found.cell), code)
        self.show(template, exercise=exercise, result=graded.result, source=code, **facts)

    def show_onward(self, result: Result) -> None:
        """A hint to ask for, or the exercise to go on with."""
        if self.quiet:
            return
        onward = not result.needs_work and self.workspace.keep and not self.workspace.only_part
        progress = self.progress()
        try:
            if onward and result.unchecked and progress.of(result.exercise).needs_work:
                onward = False  # it is the untouched starter
            following = progress.next(after=result.exercise) if onward else None
            unchecked = progress.unchecked() if onward and not following else []
        except GradeError:
            onward, following, unchecked = False, None, []  # a faulty order takes nothing from a verdict
        self.show(
            "onward",
            result=result,
            following=following,
            finished=onward and not following,
            unchecked=unchecked,
            released=self.workspace.course.released,
        )

    def ask(self, words: str) -> str:
        """Read a line, after the last line of `words`. Raises EOFError when the input has ended."""
        instruction, _, prompt = words.rpartition("\n")
        if instruction:
            say(instruction)
        if sys.stdin is None:
            raise EOFError
        if sys.stdin.isatty():
            with suppress(ImportError):
                import readline  # noqa: F401  (loading it gives `input` the arrow keys)
        try:
            line = input(prompt + " ").removeprefix("\ufeff").removesuffix("\r")
        except (EOFError, KeyboardInterrupt):
            say()
            raise
        if not sys.stdin.isatty():
            say(safe(line))
        return line

    def identify(self, id: str | None, student: str | None) -> None:
        """Settle whose version of `id` this is, asking once if need be."""
        if student is not None:
            before = self.workspace.student
            self.workspace.set_student(student)
            if before and student_key(before) != student_key(student) and self.workspace.keep:
                warn(
                    f"Your student id was {before} and is now {self.workspace.student}. "
                    "Exercises that differ from student to student have changed, so check those again."
                )
        elif id and self.workspace.lacks_student(id):
            with suppress(EOFError):
                if self.can_ask and (typed := self.ask(self.words("ask")).strip()):
                    self.workspace.set_student(typed)
                    return say()
            raise GradeError(f"{id} differs from student to student. Give your id with --student ID.")


def reading(id: str, named: Path | None, student: str | None) -> tuple[Console, Exercise | Quiz]:
    """A console in the current folder, and the student's version of `id`, for commands that grade nothing."""
    workspace = Workspace(open_course(named), Path())
    is_quiz = workspace.course.lookup(id) == "quiz"
    console = Console(workspace)
    console.identify(id, student)
    return console, workspace.quiz(id) if is_quiz else workspace.exercise(id)


def command(*words: str | Path) -> str:
    """A command to suggest, with this one's --course if it had one."""
    context = click.get_current_context()
    if context.get_parameter_source("named") == click.core.ParameterSource.COMMANDLINE:
        words = (*words, "--course", context.params["named"])
    return " ".join(["grade", *(f'"{w}"' if re.search(r"[\s()&;'#]", w) else w for w in map(str, words))])


def _pen() -> terminal.Pen:
    width = None
    with suppress(OSError, ValueError):
        width = min(os.get_terminal_size(sys.stdout.fileno()).columns, 101) - 1
    unicode = (sys.stdout.encoding or "").lower().startswith("utf")
    if sys.platform == "win32":  # the fonts of the old console lack most signs
        unicode = unicode and ("WT_SESSION" in os.environ or "TERM_PROGRAM" in os.environ)
    return terminal.Pen(colour=coloured(), unicode=unicode, width=width if width and width > 0 else None)
