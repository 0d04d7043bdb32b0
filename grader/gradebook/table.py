"""The rows of a CSV file that a teacher fills in, by the names of their columns."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from grader.course.problems import did_you_mean, quoted, shown
from grader.errors import GradeError
from grader.gradebook import sheet
from grader.gradebook.sheet import Sheet

_OTHER_NAMES: Mapping[str, Sequence[str]] = {
    "student": ("id", "student id"),
    "exercise": ("assignment", "exercise id"),
    "assignment": ("exercise", "assignment id"),
    "score": ("points",),
    "points": ("score",),
    "adjust": ("adjustment",),
    "comment": ("comments",),
    "due": ("due date", "deadline"),
}


class Table(Struct, frozen=True):
    file: str
    rows: list[tuple[int, list[str]]] = []
    """Each row's line, and its cells in the order of the columns that were asked for."""


class Layout(Struct, frozen=True):
    file: str
    sheet: Sheet
    places: dict[str, int | None]
    """Where each of the columns that were asked for is in a row."""

    def table(self, problems: list[str]) -> Table:
        header, table = self.sheet.rows[0], Table(self.file)
        width = max(n for n, cell in enumerate(header, 1) if cell.strip())
        order = [width if place is None else place for place in self.places.values()]
        for line, row in zip(self.sheet.lines[1:], self.sheet.rows[1:], strict=True):
            if len(row) > width and any(cell.strip() for cell in row[width:]):
                problem = "The row has more cells than the header. Quote a cell that holds a comma."
                problems.append(f"{self.file}:{line}: {problem}")
            elif row[:2] != header[:2]:  # two files pasted together repeat the header
                row += [""] * (width + 1 - len(row))
                table.rows.append((line, [row[n].strip() for n in order]))
        return table


def read(path: Path, columns: Sequence[str], one_of: Sequence[str], problems: list[str]) -> Table:
    found = layout(path, columns, one_of)
    return found.table(problems) if found else Table(shown(path))


def layout(
    path: Path, columns: Sequence[str], one_of: Sequence[str], optional: Sequence[str] = ()
) -> Layout | None:
    """The first two of `columns` say whose work a row is about. The header needs `one_of` the rest.

    A column is taken for one of `optional` only by its exact name. An empty file has no layout.
    """
    if not path.exists() or not path.read_bytes().removeprefix(b"\xef\xbb\xbf").strip():
        return None

    def is_header(rows: list[list[str]]) -> bool:
        found = _places(rows[0], columns)
        return columns[0] in found and not found.keys().isdisjoint(one_of)

    found, file = sheet.read(path, is_header), shown(path)
    if found is None:
        raise GradeError(f"{file} needs a header row: {','.join(columns)}.")
    header = found.rows[0]
    places, names = _places(header, (*columns, *optional)), _names(header)
    for n, name in enumerate(names):
        near = did_you_mean(name, set(columns) - places.keys(), cutoff=0.75) if name else ""
        if n not in places.values() and (near or name in columns):
            fault = f"is not known.{near}" if near else "is there twice. Keep one."
            raise GradeError(f"{file}:{found.lines[0]}: The column {quoted(header[n])} {fault}")
    return Layout(file, found, {column: places.get(column) for column in (*columns, *optional)})


def _names(row: list[str]) -> list[str]:
    return [" ".join(cell.replace("_", " ").casefold().split()) for cell in row]


def _places(row: list[str], columns: Sequence[str]) -> dict[str, int]:
    names = _names(row)
    places = {}
    for column in columns:
        if name := next((name for name in (column, *_OTHER_NAMES.get(column, ())) if name in names), None):
            places[column] = names.index(name)
    return places
