"""Run a lesson's examples in the sandbox, so that the output a reader sees cannot go stale."""

import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from grader.course.lessons import Example, Lesson
from grader.course.model import Case, Exercise, Limits
from grader.grading.engine import Engine
from grader.grading.verdict import Observation

# Examples that continue one another run as one program, and this line is printed between them.
_DIVIDER = "\x1enext example\x1e"
_SHOWS = re.compile(r"\bshow *\(")
_LIMITS = Limits(seconds=10)
_ENDINGS = {
    "cpu": "runs out of time",
    "wall": "runs out of time",
    "input": "calls input(), and nobody can type",
}


class Shown(Struct, frozen=True, kw_only=True):
    example: Example
    printed: str = ""
    figures: tuple[bytes, ...] = ()
    """What it showed with matplotlib, as PNG files."""
    error: str = ""
    """The error that it was meant to end with, as Python words it."""
    fault: str = ""
    """Why the example is broken, for the teacher."""
    line: int = 0
    """The lesson's line at which it broke."""


def run(engine: Engine, lesson: Lesson) -> list[Shown]:
    """What each example shows, in the lesson's order. They can import and read the lesson's own files."""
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
    blank = Exercise(
        id="lesson_example",
        title="Example",
        folder=lesson.folder,
        starter=files,
        cases=(Case(),),
        limits=_LIMITS,
    )
    shown: list[Shown] = []
    for chain in chains:
        drawn: tuple[bytes, ...] = ()
        for count, each in enumerate(_run(engine, blank, chain), 1):
            if _SHOWS.search(each.example.source) and not each.fault:
                # A run does not tell which part drew a figure, so this part's are those that it adds.
                earlier, drawn = drawn, engine.run(_holding(blank, chain[:count]), {}).figures
                each = replace(each, figures=tuple(figure for figure in drawn if figure not in earlier))
            shown.append(each)
    return shown


def _run(engine: Engine, blank: Exercise, chain: Sequence[Example]) -> list[Shown]:
    seen = engine.program(_holding(blank, chain), {})
    outputs = seen.printed.split(_DIVIDER, len(chain) - 1)
    frames = seen.raised.frames if seen.raised else ()
    line = next((frame.line for frame in reversed(frames) if frame.file == blank.main), 0)
    last = max(len(outputs), sum(example.line < line for example in chain)) - 1
    if last < len(outputs):
        before = [Shown(example=chain[n], printed=outputs[n]) for n in range(last)]
    else:  # a syntax error in a later part kept the earlier ones from running
        before = _run(engine, blank, chain[:last])
    ending = _ending(chain[last], seen)
    ending = replace(ending, printed="".join(outputs[last:]), line=line or chain[last].line)
    fault = f"This example did not run, because the one on line {chain[last].line} stopped."
    return [
        *before,
        ending,
        *(Shown(example=each, fault=fault, line=each.line) for each in chain[last + 1 :]),
    ]


def _holding(blank: Exercise, chain: Sequence[Example]) -> Exercise:
    # As a part of the starter, the libraries that it imports are loaded before its time starts.
    return replace(blank, starter={**blank.starter, blank.main: _program(chain).encode()})


def _program(chain: Sequence[Example]) -> str:
    """The examples, each on the lines that it has in the lesson, so that errors name the lesson's lines."""
    lines: list[str] = []
    for example in chain:
        lines.extend([""] * (example.line - len(lines)))
        if example.continues:
            lines[-1] = f"__import__('sys').stdout.write({_DIVIDER!r})"
        lines.extend(example.source.removesuffix("\n").split("\n"))
    return "\n".join(lines) + "\n"


def _ending(example: Example, seen: Observation) -> Shown:
    if seen.status == "passed":
        fault = f"This example is meant to raise {example.raises}, but it ends well."
        return Shown(example=example, fault=fault if example.raises else "")
    raised = seen.raised
    if raised is None or seen.cause not in ("raised", "load"):
        why = _ENDINGS.get(seen.cause) or f"stops early ({seen.cause.replace('_', ' ')})"
        return Shown(example=example, fault=f"This example {why}.")
    error = f"{raised.type}: {raised.message}" if raised.message else raised.type
    if example.raises in (raised.type, *raised.bases):
        return Shown(example=example, error=error)
    return Shown(example=example, fault=f"This example stops with {error}")
