"""What the sandbox needs to know in order to run some files for an exercise."""

import re
from collections.abc import Iterable
from functools import lru_cache

from grader.course.model import Exercise, Files
from grader.sandbox.session import Plan

MAX_IMPORTS = 100

_IMPORT = re.compile(
    rb"(?:^|[;:])[ \t]*(?:from[ \t]+(\w[\w.]*)[ \t]+)?import[ \t]+(\([\w\s,]{0,2000}|[\w., \t]*)",
    re.MULTILINE,
)
_NOT_AHEAD = re.compile(r"this$|antigravity$|__|.*\.__")  # importing these does something
# Modules that give only plain data, so a solution that uses them makes no objects of its own.
_PLAIN = {
    *("math", "cmath", "random", "statistics", "csv", "json", "re", "string", "sys", "os", "io", "time"),
    *("datetime", "decimal", "fractions", "itertools", "functools", "operator", "collections", "typing"),
    *("heapq", "bisect", "copy", "pathlib", "numpy", "pandas"),
}


def plan(exercise: Exercise, files: Files, steps: int | None = None) -> Plan:
    handed_in = {name: text for name, text in files.items() if name.endswith(".py") and _stays_inside(name)}
    together = {**exercise.starter, **handed_in}
    return Plan(
        files=together,
        main=exercise.main.removesuffix(".py"),
        imports=libraries(together),
        seconds=exercise.limits.seconds,
        megabytes=exercise.limits.megabytes,
        output_bytes=int(exercise.limits.output_megabytes * (1 << 20)),
        steps=steps,
        may_define_operators=_makes_objects(exercise),
    )


def _stays_inside(name: str) -> bool:
    return "\\" not in name and ":" not in name and not {"", ".", ".."} & set(name.split("/"))


def modules(names: Iterable[str]) -> set[str]:
    """The top-level modules and packages among these files."""
    return {name.partition("/")[0].removesuffix(".py") for name in names if name.endswith(".py")}


def libraries(*groups: Files) -> tuple[str, ...]:
    """What the files import, apart from each other. A name here may turn out to be no module."""
    own = modules(name for files in groups for name in files)
    sources = (text for files in groups for name, text in files.items() if name.endswith(".py"))
    found = dict.fromkeys(name for source in sources if b"import" in source for name in _imports(source))
    return tuple(n for n in found if n.partition(".")[0] not in own and not _NOT_AHEAD.match(n))[:MAX_IMPORTS]


@lru_cache(maxsize=64)
def _imports(source: bytes) -> list[str]:
    found: list[str] = []
    for package, listed in _IMPORT.findall(source):
        names = [words[0] for part in listed.decode().lstrip("(").split(",") if (words := part.split())]
        prefix = package.decode()
        found += [prefix, *(f"{prefix}.{name}" for name in names if name.islower())] if prefix else names
    return found


def _makes_objects(exercise: Exercise) -> bool:
    """Whether the reference may hand a check something other than plain data. With none, it may."""
    if not exercise.solution:
        return True
    groups = (exercise.starter, exercise.solution)
    sources = (text for files in groups for name, text in files.items() if name.endswith(".py"))
    return any(b"class " in source and re.search(rb"(?m)^\s*class ", source) for source in sources) or any(
        name.partition(".")[0] not in _PLAIN for name in libraries(*groups)
    )
