"""Whose file it is, by the name that an LMS gave it in a download."""

import math
import re
import statistics
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import reduce
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from grader.course.files import defined_in
from grader.submissions import dates
from grader.submissions.folder import Refused
from grader.submissions.names import UUID, meanings, plain
from grader.submissions.tree import Node


class Label(Struct, frozen=True, kw_only=True):
    lms: str
    student: str
    name: str = ""
    file: str | None = ""
    """The student's own name for the file. Empty for a folder of them, and None for a receipt."""
    late: bool | None = None
    time: datetime | None = None
    upload: int = 0
    """Canvas's number for the file. It grows with time."""
    replaced: bool = False
    """A later upload of the same file lies beside it."""
    entry: str = ""
    """Its whole name in the download."""


# A name keeps its letters, its combining marks and `_`. It may be missing, or be a group's and end in `_7`.
_CANVAS = (
    r"(?P<name>[\w\x80-\U0010ffff]*?{ending})(?:(?:^|_)(?P<late>LATE|late))?"
    r"(?:^|_)(?P<id>[1-9]\d{{0,19}}|anon_[A-Za-z0-9]{{5}})"
    r"_(?:(?P<upload>[1-9]\d{{0,19}})_(?P<file>.+)|(?P<typed>(?:text|link)\.html))"
)
_CANVAS_READINGS = [re.compile(_CANVAS.format(ending=ending)) for ending in ("", r"(?:^|_)\d+", r"^\d+_\d+")]
_MOODLE = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z0-9]+(?:_(?P<file>.*))?")
_BLACKBOARD = re.compile(r"(?P<head>[^_]*_.+?)_attempt_(?P<when>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)")
_RECEIPT = re.compile(r"\W*\w+: (?P<name>.*) \((?P<id>.+)\)")
_BRIGHTSPACE = re.compile(
    r"(?P<both>(?P<id>\d+)-\d+) - (?P<name>.+?) ?- (?P<when>[^-]*\d{4}.*?|\d{4}-.*?)(?: - (?P<file>.+))?"
)


def labels(nodes: Sequence[Node], names: Mapping[str, str] | None = None) -> dict[Node, Label]:
    """The label of each of one folder's entries that an LMS named. `names` are the class's, by id."""
    systems = (_moodle(nodes), _blackboard(nodes), _brightspace(nodes), _canvas(nodes, names or {}))
    return max(systems, key=_fit)


def _fit(found: dict[Node, Label]) -> tuple[int, int]:
    """How well an LMS's labels fit. A student's own file name that imitates another LMS must lose."""
    own_names = [label.file or "" for label in found.values()]
    # Blackboard's `hw_1_4711_attempt_...` starts like a name of Canvas's.
    return len(found), sum(-1 if name.startswith("attempt_") else len(name) for name in own_names)


def letters(name: str) -> str:
    """Only the letters and digits of a name, which every LMS keeps in its file names."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


def is_called(squeezed: str, name: str) -> bool:
    """Whether a name without spaces, as Canvas writes it, holds some word of `name`."""
    given, words = letters(squeezed), list(map(letters, name.split()))
    return bool(given) and (
        given in ("".join(words), "".join(words[::-1])) or any(len(w) > 1 and w in given for w in words)
    )


def _canvas(nodes: Sequence[Node], names: Mapping[str, str]) -> dict[Node, Label]:
    readings = {node: found for node in nodes if not node.is_folder and (found := _readings(node.name))}
    matches = _likeliest(readings, names)
    # `ada_2024_10_hw.py` and `bob_2024_10_hw.py` fit the pattern too, but 2024 is nobody's id.
    if 2 * len(matches) < len(nodes) or not _one_name_each(matches.values(), "id"):
        return {}
    return {
        node: Label(
            lms="Canvas",
            student=match["id"],
            name=match["name"],
            file=match["file"] or match["typed"],
            late=bool(match["late"]),
            upload=int(match["upload"] or 0),
            entry=node.name,
        )
        for node, match in matches.items()
    }


def _readings(name: str) -> list[re.Match[str]]:
    """The ways to read a name. `team_7_1815_52_hw.py` is `team_7`'s `hw.py`, or student 7's `52_hw.py`."""
    first, *others = (pattern.fullmatch(name) for pattern in _CANVAS_READINGS)
    if not first:
        return []
    # Canvas lets no number stand in the middle of a name.
    longer = (match for match in others if match and not re.search(r"_\d+_", match["name"]))
    return [
        first,
        *(match for match in longer if match.start("id") > first.start("id") and not first["late"]),
    ]


def _likeliest(
    readings: dict[Node, list[re.Match[str]]], names: Mapping[str, str]
) -> dict[Node, re.Match[str]]:
    certain = [found[0] for found in readings.values() if len(found) == 1]
    people = {(match["name"], match["id"]) for match in certain}
    usual = [statistics.median(sizes) for sizes in zip(*filter(None, map(_size, certain)), strict=True)]

    def is_group(student: re.Match[str], group: re.Match[str]) -> bool:
        if (student["name"], student["id"]) in people or is_called(
            student["name"], names.get(student["id"], "")
        ):
            return False
        if (group["name"], group["id"]) in people or group["id"] in names:
            return True
        if usual and _size(student) and _size(group):
            return math.dist(usual, _size(group)) < math.dist(usual, _size(student))
        return len(student["id"]) <= 2  # a group's number is small, and a user's id seldom is

    return {
        node: reduce(lambda one, longer: longer if is_group(one, longer) else one, found)
        for node, found in readings.items()
    }


def _size(match: re.Match[str]) -> tuple[float, ...]:
    """The logarithms of the user id and the file id. Within one download, each is much the same."""
    known = match["upload"] and match["id"].isdecimal()
    return (math.log(int(match["id"])), math.log(int(match["upload"]))) if known else ()


def with_replaced(found: dict[Node, Label], ids: Sequence[str]) -> dict[Node, Label]:
    """Set `replaced` on older uploads. In two downloads unpacked together, `hw-1.py` replaces `hw.py`."""
    uploads = defaultdict(list)
    files = {(label.student, label.file): node for node, label in found.items() if label.upload}
    wanted = set(map(plain, ids))
    for node, label in found.items():
        if label.upload and label.file:
            first = label.student, re.sub(rf"-(?:{UUID}|\d+)(?=\.\w+$)", "", label.file)
            names = meanings(label.file)
            # One upload may as well hold the exercise `hw-1`, or `util.py` from two folders.
            is_copy = first in files and names[0] not in wanted
            is_copy = is_copy and (not wanted.isdisjoint(names) or not _unrelated(node, files[first]))
            uploads[first if is_copy else (label.student, label.file)].append(node)
    older = (n for same in uploads.values() for n in sorted(same, key=lambda n: found[n].upload)[:-1])
    return found | {node: replace(found[node], replaced=True) for node in older}


def _unrelated(one: Node, other: Node) -> bool:
    """Whether both files have functions or classes, and none in common."""
    if one is other or not one.name.endswith(".py"):
        return False
    first, second = (set(defined_in(_content(node))) for node in (one, other))
    return bool(first and second) and first.isdisjoint(second)


def _content(node: Node) -> bytes:
    with suppress(Refused):
        return node.read() if node.read else b""
    return b""


def _one_name_each(matches: Iterable[re.Match[str]], group: str) -> bool:
    people = {(match[group], match["name"]) for match in matches}
    return len(people) == len({id for id, _ in people})


def _moodle(nodes: Sequence[Node]) -> dict[Node, Label]:
    matches = {n: m for n in nodes if "_assignsubmission_" in n.name and (m := _MOODLE.fullmatch(n.name))}
    # Under blind marking, everyone has one word for a name. The worksheet puts the number after it.
    names = {match["name"] for match in matches.values()}
    blind = len(names) == 1 and (names == {"Participant"} or len({m["id"] for m in matches.values()}) > 2)
    return {
        node: Label(
            lms="Moodle",
            student=match["id"] or match["name"],
            name=f"{match['name']} {match['id']}" if blind else match["name"],
            file=match["file"] or "",
            entry=node.name,
        )
        for node, match in matches.items()
    }


def _blackboard(nodes: Sequence[Node]) -> dict[Node, Label]:
    matches = {n: m for n in nodes if "_attempt_" in n.name and (m := _BLACKBOARD.fullmatch(n.name))}
    heads = sorted({match["head"] for match in matches.values()})
    # The assignment's title and the user name may both hold `_`. The title is what all have in common.
    shared = takewhile(
        lambda words: len(set(words)) == 1, zip(*(h.split("_")[:-1] for h in heads), strict=False)
    )
    title = "".join(f"{words[0]}_" for words in shared)
    people = {head: (head.removeprefix(title), "") for head in heads}
    for node, match in matches.items():
        receipt = None if match["file"] else _RECEIPT.fullmatch(_first_line(node))
        if receipt and match["head"].endswith(f"_{receipt['id']}"):
            people[match["head"]] = (receipt["id"], receipt["name"])
    return {
        node: Label(
            lms="Blackboard",
            student=people[match["head"]][0],
            name=people[match["head"]][1],
            file=match["file"],
            time=_attempt_time(match["when"]),
        )
        for node, match in matches.items()
    }


def _attempt_time(text: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.strptime(text, "%Y-%m-%d-%H-%M-%S")
    return None


def _first_line(node: Node) -> str:
    return _content(node)[:300].decode("utf-8", "replace").partition("\n")[0].strip()


def _brightspace(nodes: Sequence[Node]) -> dict[Node, Label]:
    matches = {n: m for n in nodes if " - " in n.name and (m := _BRIGHTSPACE.fullmatch(n.name))}
    # The first number is said to be the user's. If it is not, two students must still never become one.
    id = "id" if _one_name_each(matches.values(), "id") else "both"
    return {
        node: Label(
            lms="Brightspace",
            student=match[id],
            name=match["name"],
            file=match["file"] or "",
            time=dates.read(match["when"]),
        )
        for node, match in matches.items()
    }
