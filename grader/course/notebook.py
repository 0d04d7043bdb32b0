"""Reads a Jupyter notebook's file. `nbformat` takes longer to import than a notebook takes to grade."""

import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from hashlib import blake2b
from typing import Any

import msgspec

from grader import cells

MOST_CELLS = 5000
_CHECK_CALL = re.compile(r"(?m)^[^#\n]{0,200}?grader\.check\(([^()]{0,500})")
_PART = re.compile(r"""(?:^|,|\bpart\s*=)\s*["']([^"'\n]+)["']""")


class NotANotebook(ValueError):
    """The file is no readable notebook. The message is worded to follow the file's name."""


class _Nbgrader(msgspec.Struct):
    grade_id: Any = None
    locked: Any = None
    grade: Any = None
    solution: Any = None


class _Otter(msgspec.Struct):
    tests: Any = None


class _Metadata(msgspec.Struct):
    id: Any = None  # where Colab keeps it
    tags: Any = None
    nbgrader: _Nbgrader | None = None
    otter: _Otter | None = None


class _Cell(msgspec.Struct):
    cell_type: str
    source: str | list[str] = ""
    id: Any = None
    metadata: _Metadata | None = None

    @property
    def is_test(self) -> bool:
        role = self.metadata and self.metadata.nbgrader
        return bool(role and role.grade and not role.solution)

    @property
    def is_run(self) -> bool:
        """An empty test cell counts, since its hidden tests need its place."""
        return self.cell_type == "code" and bool("".join(self.source).strip() or self.is_test)

    @property
    def labels(self) -> list[str]:
        data = self.metadata or _Metadata()
        tags = data.tags[:20] if isinstance(data.tags, list) else []
        calls = _CHECK_CALL.findall("".join(self.source))[:20]
        parts = (cells.AFTER + part for call in calls for part in _PART.findall(call)[-1:])
        role = data.nbgrader or _Nbgrader()
        found = (self.id, data.id, role.grade_id, *tags, *parts, *[cells.TEST] * self.is_test)
        return list(dict.fromkeys(label for label in found if isinstance(label, str)))


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


def _cells(content: bytes) -> list[_Cell]:
    """Parse with `json`, since Jupyter writes `NaN` and lone surrogates, which msgspec refuses."""
    return msgspec.convert(json.loads(content), _Notebook).cells


def script(content: bytes) -> bytes:
    """The notebook's code, as a script of cells (`grader.cells`). Raises NotANotebook."""
    try:
        found = _cells(content)
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise NotANotebook(f"is not a notebook that can be read ({error}). Save it again.") from error
    if len(found) > MOST_CELLS:
        raise NotANotebook(f"has more cells than the limit of {MOST_CELLS:,}.")
    code = list(_labelled(found)) or [("", [])]
    if words := " ".join("".join(cell.source) for cell in found if cell.cell_type != "code").split():
        code[0][1].append(
            cells.TEXT + blake2b(" ".join(words).encode(errors="replace"), digest_size=8).hexdigest()
        )
    return cells.script(code).encode(errors="replace")


def _labelled(found: list[_Cell]) -> Iterator[tuple[str, list[str]]]:
    """Otter may note on a cell which tests follow it. The next cell with code has those as labels too."""
    following: list[str] = []
    for cell in found:
        source = "".join(cell.source)
        if cell.is_run:
            yield source if source.strip() else "pass", [*cell.labels, *following[:20]]
            following = []
        tests = cell.metadata and cell.metadata.otter and cell.metadata.otter.tests
        following += [name for name in tests if isinstance(name, str)] if isinstance(tests, list) else []


def as_saved(content: bytes) -> Iterator[tuple[dict[str, Any], str, bool]]:
    """Each cell of a notebook that `script` can read: its keys, its text, and whether the script has it."""
    for saved in json.loads(content)["cells"]:
        cell = msgspec.convert(saved, _Cell)
        yield saved, "".join(cell.source), cell.is_run


@lru_cache(maxsize=16)
def locked(content: bytes) -> dict[str, str]:
    """The code cells that nbgrader's marks make read-only, by label, in a notebook that `script` can read."""
    found = {}
    for cell in _cells(content):
        role = cell.metadata and cell.metadata.nbgrader
        if role and cell.cell_type == "code" and (role.locked or role.grade) and not role.solution:
            found[cells.label(str(role.grade_id))] = re.sub(r"\r\n?", "\n", "".join(cell.source))
    return found


def rewritten(content: bytes, change: Callable[[str], str]) -> bytes:
    """A notebook that `script` can read, with the text of each code cell changed."""
    notebook = json.loads(content)
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell["source"] = change("".join(cell.get("source", ""))).splitlines(keepends=True)
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode(errors="replace") + b"\n"
