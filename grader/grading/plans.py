"""What the sandbox needs to know in order to run some files for an exercise."""

import builtins
import re
import sys
from functools import lru_cache

from grader.course.model import Exercise, Files
from grader.sandbox.remote import VERDICTS
from grader.sandbox.session import Plan, top_modules

MAX_IMPORTS = 100

_IMPORT = re.compile(
    rb"(?:^|[;:])[ \t]*(?:from[ \t]+(\w[\w.]*)[ \t]+)?import[ \t]+(\([\w\s,]{0,2000}|[\w., \t]*)",
    re.MULTILINE,
)
_NOT_AHEAD = re.compile(r"this$|antigravity$|__|.*\.__")  # importing these does something
# Their objects do not compare with plain data, or they cross as plain data themselves.
_PLAIN = (sys.stdlib_module_names - {"ipaddress"}) | {
    "numpy",
    "pandas",
    "sklearn",
    "scipy",
    "matplotlib",
    "seaborn",
}
_INHERITS_OPERATORS = (
    rb"class \w+\(.*(User|Mapping|Set|Sequence|Counter|Dict|deque|Fraction|Decimal|date|np\.|pd\.)"
)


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
        operators=_operators(exercise),
        redefined=_redefined(exercise),
    )


def _stays_inside(name: str) -> bool:
    return "\\" not in name and ":" not in name and not {"", ".", ".."} & set(name.split("/"))


def libraries(*groups: Files) -> tuple[str, ...]:
    """What the files import, apart from each other. A name here may turn out to be no module."""
    own = top_modules(name for files in groups for name in files)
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


def _reference(exercise: Exercise) -> bytes:
    groups = (exercise.starter, exercise.solution)
    return b"\n".join(text for files in groups for name, text in files.items() if name.endswith(".py"))


def _redefined(exercise: Exercise) -> tuple[str, ...] | None:
    """The built-in functions that the task is to define. None if there is no reference to tell by."""
    defined = map(bytes.decode, re.findall(rb"(?m)^(?:def|class) +(\w+)", _reference(exercise)))
    names = tuple(name for name in defined if hasattr(builtins, name))
    return names if exercise.solution or names else None


def _operators(exercise: Exercise) -> tuple[str, ...] | None:
    """Those that the reference defines. None if there is no reference, or it may get some from a library."""
    groups = (exercise.starter, exercise.solution)
    source = _reference(exercise)
    if not exercise.solution or any(name.partition(".")[0] not in _PLAIN for name in libraries(*groups)):
        return None
    if b"class " not in source:
        return ()
    if re.search(_INHERITS_OPERATORS, source):
        return None
    defined = {name.decode().removeprefix("r") for name in re.findall(rb"__(\w+)__", source)}
    for family in ({"eq", "ne"}, {"lt", "le", "gt", "ge"}):
        defined |= family if defined & family else set()
    methods = [name for name in VERDICTS if f"def {name}".encode() in source]
    return (*methods, *(f"__{side}{name}__" for name in sorted(defined) for side in ("", "r")))
