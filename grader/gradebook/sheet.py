"""CSV as spreadsheets save and open it."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from msgspec import Struct

from grader.errors import GradeError
from grader.report.text import safe
from grader.submissions.folder import MEGABYTE

LARGEST = 50 * MEGABYTE
_NUMBER = re.compile(r"[-+]?(\d{1,20}[.,]?\d*|[.,]\d+)([eE][-+]?\d\d?)?")


class Sheet(Struct, frozen=True):
    rows: list[list[str]]
    """The rows from the header on, without the empty ones."""
    lines: list[int]
    delimiter: str
    bom: bool


def read(path: Path, is_header: Callable[[list[list[str]]], bool]) -> Sheet | None:
    """Read a file, or give None if it has no header. `is_header` gets a few rows, and judges the first."""
    try:
        if path.stat().st_size > LARGEST:
            raise GradeError(f"{path} is larger than the limit of {LARGEST // MEGABYTE} MB.")
        text = path.read_bytes().decode("utf-8")
    except OSError as error:
        raise GradeError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise GradeError(f'{path} is not CSV in UTF-8. Save it again as "CSV UTF-8".') from error
    csv.field_size_limit(LARGEST)  # a Moodle worksheet holds whole online-text submissions
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline=""), delimiter=delimiter)
        try:
            numbered = [(reader.line_num, row) for row in reader if any(cell.strip() for cell in row)]
        except csv.Error as error:
            raise GradeError(f"{path}:{reader.line_num}: {error}.") from error
        rows = [row for _, row in numbered]
        for start in range(min(len(rows), 20)):
            if is_header(rows[start : start + 3]):
                lines = [line for line, _ in numbered[start:]]
                return Sheet(rows[start:], lines, delimiter, text.startswith("\ufeff"))
    return None


def encode(rows: Iterable[Sequence[str]], *, delimiter: str = ",", bom: bool = True) -> bytes:
    """The rows as CSV. Excel takes a file for UTF-8 only if it starts with a BOM."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue().encode("utf-8-sig" if bom else "utf-8")


def text(value: str) -> str:
    """A cell of one line that a spreadsheet shows, and never runs as a formula."""
    return inert(" ".join(safe(value).split()))


def inert(value: str) -> str:
    # Where the list separator is `;`, Excel starts a new cell after one, even inside this one.
    return re.sub(r"""(^|;[ "]*)(?=[=+\-@])""", r"\1'", value)


def as_typed(cell: str) -> str:
    """Undo `inert`."""
    return re.sub(r"""(^|;[ "]*)'(?=[=+\-@])""", r"\1", cell) if "'" in cell else cell


def points(value: float, places: int = 4) -> str:
    return f"{value:.{places}f}".rstrip("0").rstrip(".")


def number(cell: str) -> float | None:
    """Read a number with a decimal point or a decimal comma, or give None."""
    cell = unicodedata.normalize("NFKC", cell).strip()
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def key(id: str) -> str:
    """An id in a form for comparing, without case, spaces around it, leading zeros or a final `.0`."""
    id = unicodedata.normalize("NFKC", id).strip().removeprefix("'").casefold()
    digits = re.fullmatch(r"(\d+)(?:\.0+)?", id)
    return (digits[1].lstrip("0") or "0") if digits else id
