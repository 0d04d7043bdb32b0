"""What the sandbox needs to know in order to run some files for an exercise."""

import builtins
import re
import sys
from functools import lru_cache
from importlib.util import find_spec

from grader import cells
from grader.course import notebook
from grader.course.files import defined_in, stays_inside
from grader.course.model import Exercise, Files
from grader.sandbox.inside.libraries import SHELL
from grader.sandbox.session import Plan, top_modules

MAX_IMPORTS = 100

_IMPORT = re.compile(
    rb"(?:^|[;:])[ \t]*(?:from[ \t]+(\w[\w.]*)[ \t]+)?import[ \t]+(\([\w\s,]{0,2000}|[\w., \t]*)",
    re.MULTILINE,
)
_NOT_AHEAD = re.compile(r"this$|antigravity$|__|.*\.__")  # importing these does something
# What an export leaves of a magic, and Colab's tools. Merely asking for `get_ipython()` is neither.
_EXPORTED = rb"(?m)^(?:[\w, ]+= )?get_ipython\(\)\.|^(?:from|import) google\.colab"
_DRAWS = rb"plot|seaborn|pylab|\.hist\("  # pandas, too, draws through pyplot


def plan(exercise: Exercise, files: Files, steps: int | None = None) -> Plan:
    handed_in = {name: text for name, text in files.items() if name.endswith(".py") and stays_inside(name)}
    together = {**exercise.starter, **handed_in}
    return Plan(
        files=together,
        main=exercise.main.removesuffix(".py"),
        imports=libraries(together),
        seconds=exercise.limits.seconds,
        megabytes=exercise.limits.megabytes,
        output_bytes=int(exercise.limits.output_megabytes * (1 << 20)),
        steps=steps,
        redefined=redefined(exercise),
        cells=_cells(exercise, together.get(exercise.main, b"")),
        prelude=exercise.prelude,
        cell_seconds=max(exercise.limits.cell_seconds, exercise.limits.seconds),
        cuts={},
        runs_as_program=any(
            case.call is None and exercise.only_part in ("", case.part) for case in exercise.cases
        ),
    )


def _cells(exercise: Exercise, code: bytes) -> tuple[cells.Cell, ...]:
    """The cells to run."""
    starter = cells.split(exercise.starter.get(exercise.main, b""))
    found = cells.with_read_only(starter, read_only(exercise), cells.split(code))
    return tuple(cells.with_places_of(starter, found))


def read_only(exercise: Exercise) -> dict[str, str]:
    """The texts of the starter's read-only cells, by label."""
    return notebook.locked(exercise.notebook) if exercise.notebook else {}


def written_modules(exercise: Exercise) -> list[str]:
    """The Python files that the starter's or the solution's notebook writes with `%%writefile`."""
    scripts = (files.get(exercise.main, b"") for files in (exercise.starter, exercise.solution))
    return sorted({name for code in scripts for cell in cells.split(code) if (name := cell.written_module)})


def libraries(*groups: Files) -> tuple[str, ...]:
    """What the files import, apart from each other. A name here may turn out to be no module."""
    own = top_modules(name for files in groups for name in files)
    sources = [text for files in groups for name, text in files.items() if name.endswith(".py")]
    found = dict.fromkeys(name for source in sources if b"import" in source for name in _imports(source))
    names = [n for n in found if n.partition(".")[0] not in own and not _NOT_AHEAD.match(n)][:MAX_IMPORTS]
    notebooks = [text for text in sources if cells.split(text) or _is_exported(text)]
    draws = any(re.search(_DRAWS, text) for text in notebooks)
    plotting = ["matplotlib.pyplot", *["pandas.plotting._matplotlib"] * ("pandas" in names)]
    return (*names, *plotting * draws, *[SHELL] * bool(notebooks))


def not_installed(exercise: Exercise) -> list[str]:
    """The libraries that the solution imports, and that are not here. It may write a module of its own."""
    names = (name.partition(".")[0] for name in libraries({**exercise.starter, **exercise.solution}))
    text = b"\n".join(exercise.solution.values())
    return [
        name
        for name in dict.fromkeys(names if exercise.solution else ())
        if name not in (*sys.stdlib_module_names, "google", "otter")
        and not re.search(rf"\b{name}\.py\b".encode(), text)
        and find_spec(name) is None
    ]


def _is_exported(source: bytes) -> bool:
    return (b"get_ipython()." in source or b"google.colab" in source) and bool(re.search(_EXPORTED, source))


@lru_cache(maxsize=64)
def _imports(source: bytes) -> list[str]:
    found: list[str] = []
    for package, listed in _IMPORT.findall(source):
        names = [words[0] for part in listed.decode().lstrip("(").split(",") if (words := part.split())]
        prefix = package.decode()
        found += [prefix, *(f"{prefix}.{name}" for name in names if name.islower())] if prefix else names
    return found


def redefined(exercise: Exercise) -> tuple[str, ...] | None:
    """The built-in functions that the task is to define. None if there is no solution to tell by."""
    groups = (exercise.starter, exercise.solution)
    source = b"\n".join(text for files in groups for name, text in files.items() if name.endswith(".py"))
    names = tuple(name for name in defined_in(source) if hasattr(builtins, name))
    return names if exercise.solution or names else None
