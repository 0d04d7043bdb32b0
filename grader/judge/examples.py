"""Run a lesson's examples in the sandbox, so that the output a reader sees cannot go stale."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from grader.course.lessons import Example, Lesson
from grader.course.model import Exercise, Limits
from grader.judge.verdict import Observation

if TYPE_CHECKING:
    from grader.judge.engine import Engine

# Examples that continue one another run as one program, and this line is printed between them.
_DIVIDER = "\x1enext example\x1e"
_LIMITS = Limits(seconds=10)


class Shown(Struct, frozen=True, kw_only=True):
    example: Example
    printed: str = ""
    error: str = ""
    """The error that it was meant to end with, as Python words it."""
    fault: str = ""
    """Why it is broken, for the teacher."""
    line: int = 0
    """The lesson's line at which it broke."""


def run(engine: "Engine", lesson: Lesson) -> list[Shown]:
    """What each example shows, in the lesson's order. They can import and read the lesson's own files."""
    if not lesson.examples:
        return []
    files = {
        path.relative_to(lesson.folder).as_posix(): path.read_bytes()
        for path in lesson.folder.rglob("*")
        if path.is_file()
    }
    chains: list[list[Example]] = []
    for example in lesson.examples:
        if not example.continues:
            chains.append([])
        chains[-1].append(example)
    shown: list[Shown] = []
    for chain in chains:
        program = {"lesson_example.py": _program(chain).encode()}
        exercise = Exercise(
            id="lesson_example",
            title="Example",
            folder=lesson.folder,
            starter=files | program,
            limits=_LIMITS,
        )
        shown.extend(_split(chain, engine.program(exercise, program), exercise.main))
    return shown


def _program(chain: Sequence[Example]) -> str:
    """The examples, each on the lines that it has in the lesson, so that errors name the lesson's lines."""
    lines: list[str] = []
    for example in chain:
        lines.extend([""] * (example.line - len(lines)))
        if example.continues:
            lines[-1] = f"__import__('sys').stdout.write({_DIVIDER!r})"
        lines.extend(example.source.removesuffix("\n").split("\n"))
    return "\n".join(lines) + "\n"


def _split(chain: Sequence[Example], seen: Observation, main: str) -> Iterator[Shown]:
    outputs = seen.printed.split(_DIVIDER)
    last = chain[min(len(outputs), len(chain)) - 1]
    ending = _ending(last, seen, main)
    # A syntax error stops the program before any of it runs, so the line says whose fault it is.
    culprit = next((example for example in reversed(chain) if example.line < ending.line), last)
    for index, example in enumerate(chain):
        printed = outputs[index] if index < len(outputs) else ""
        if example is last and (culprit.line <= last.line):
            yield Shown(
                example=example, printed=printed, error=ending.error, fault=ending.fault, line=ending.line
            )
        elif example.line < last.line:
            yield Shown(example=example, printed=printed)
        elif example is culprit:
            yield Shown(example=example, fault=ending.fault, line=ending.line)
        else:
            fault = f"This example did not run, because the one on line {culprit.line} stopped."
            yield Shown(example=example, fault=fault, line=example.line)


def _ending(example: Example, seen: Observation, main: str) -> Shown:
    if seen.status == "passed":
        fault = (
            f"This example is meant to raise {example.raises}, but it ends well." if example.raises else ""
        )
        return Shown(example=example, fault=fault, line=example.line)
    raised = seen.raised
    if raised is None:
        why = (
            "runs out of time"
            if seen.status == "timeout"
            else f"stops early ({seen.cause.replace('_', ' ')})"
        )
        return Shown(example=example, fault=f"This example {why}.", line=example.line)
    error = f"{raised.type}: {raised.message}" if raised.message else raised.type
    if example.raises in (raised.type, *raised.bases):
        return Shown(example=example, error=error, line=example.line)
    line = next((frame.line for frame in reversed(raised.frames) if frame.file == main), example.line)
    return Shown(example=example, fault=f"This example stops with {error}", line=line)
