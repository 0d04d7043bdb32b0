"""`groups.csv`: who is in which group, for the downloads and sheets that do not say."""

from collections import defaultdict
from pathlib import Path

from grader.errors import GradeError
from grader.gradebook import sheet
from grader.submissions.download import Student
from grader.submissions.lms import letters

NAME = "groups.csv"
# The longer names are those of the roster that Canvas gives for a group set.
_STUDENT = ("canvasuserid", "student")
_GROUP = ("groupname", "group")


def read(path: Path) -> dict[str, list[Student]]:
    """The members of each group, by the letters of its name."""
    if not path.exists():
        return {}
    found = sheet.read(path, lambda rows: None not in _columns(rows[0]))
    if found is None:
        raise GradeError(f"{path} needs a header row: student,group.")
    header = [letters(cell) for cell in found.rows[0]]
    student, group = (header[n or 0] for n in _columns(found.rows[0]))
    groups = defaultdict(list)
    spellings: dict[str, str] = {}
    for line, row in zip(found.lines[1:], found.rows[1:], strict=True):
        cells = defaultdict(str, zip(header, map(str.strip, row), strict=False))
        key = letters(cells[group])
        if not key or letters(cells[student]) == student:
            continue
        if not cells[student]:
            raise GradeError(f"{path}:{line}: The row names no student.")
        first = spellings.setdefault(key, cells[group])
        if first.casefold().split() != cells[group].casefold().split():
            raise GradeError(
                f"{path}:{line}: A download cannot tell {cells[group]!r} from {first!r}. Rename one."
            )
        groups[key].append(Student(id=cells[student], name=cells["name"]))
    return groups


def _columns(header: list[str]) -> list[int | None]:
    names = [letters(cell) for cell in header]
    return [next((names.index(n) for n in known if n in names), None) for known in (_STUDENT, _GROUP)]
