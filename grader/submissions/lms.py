"""Whose file it is, by the name that an LMS gave it in a download."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import takewhile

from msgspec import Struct

from grader.submissions.folder import Refused
from grader.submissions.names import UUID
from grader.submissions.tree import Node


class Label(Struct, frozen=True, kw_only=True):
    lms: str
    student: str
    name: str = ""
    file: str | None = ""
    """The student's own name for the file. Empty for a folder of them, and None for a receipt."""
    late: bool | None = None
    time: datetime | None = None
    attempt: tuple[int, ...] = ()
    """When it was handed in, where a download holds several attempts."""


_CANVAS = re.compile(
    r"(?P<name>\w*?)(?:(?:^|_)(?P<late>LATE|late))?(?:^|_)(?P<id>[1-9]\d*|anon_[A-Za-z0-9]{5})"
    r"_(?:(?P<upload>[1-9]\d{0,19})_(?P<file>.+)|(?P<typed>(?:text|link)\.html))"
)
_MOODLE = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z0-9]+(?:_(?P<file>.*))?")
_BLACKBOARD = re.compile(r"(?P<head>.+_.+?)_attempt_(?P<when>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)")
_RECEIPT = re.compile(r"\W*\w+: (?P<name>.*) \((?P<id>.+)\)")
_BRIGHTSPACE = re.compile(
    r"(?P<both>(?P<id>\d+)-\d+) - (?P<name>.+?) ?- (?P<when>[^-]*\d{4}.*?|\d{4}-.*?)(?: - (?P<file>.+))?"
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def labels(nodes: Sequence[Node]) -> dict[Node, Label]:
    """The label of each of one folder's entries that an LMS named."""
    found = _moodle(nodes) | _blackboard(nodes) | _brightspace(nodes)
    return found or _canvas(nodes)


def _canvas(nodes: Sequence[Node]) -> dict[Node, Label]:
    matches = {n: m for n in nodes if not n.is_folder and (m := _CANVAS.fullmatch(n.name))}
    # `ada_2024_10_hw.py` and `bob_2024_10_hw.py` fit the pattern too, but 2024 is nobody's id.
    if 2 * len(matches) < len(nodes) or not _one_name_each(matches.values(), "id"):
        return {}
    replaced = _replaced(matches)
    return {
        node: Label(
            lms="Canvas",
            student=match["id"],
            name=match["name"],
            file=match["file"] or match["typed"],
            late=bool(match["late"]),
            attempt=(0, int(match["upload"])) if node in replaced else (1,),
        )
        for node, match in matches.items()
    }


def _replaced(matches: dict[Node, re.Match[str]]) -> set[Node]:
    """Where two downloads were unpacked together, a resubmitted `hw-1.py` lies beside the first `hw.py`."""
    uploads = defaultdict(list)
    names = {(match["id"], match["file"]) for match in matches.values()}
    for node, match in matches.items():
        if match["file"]:
            first = (match["id"], re.sub(rf"-(?:{UUID}|\d+)(?=\.\w+$)", "", match["file"]))
            uploads[first if first in names else (match["id"], match["file"])].append(node)
    return {
        n for same in uploads.values() for n in sorted(same, key=lambda n: int(matches[n]["upload"]))[:-1]
    }


def _one_name_each(matches: Iterable[re.Match[str]], group: str) -> bool:
    people = {(match[group], match["name"]) for match in matches}
    return len(people) == len({id for id, _ in people})


def _moodle(nodes: Sequence[Node]) -> dict[Node, Label]:
    return {
        node: Label(
            lms="Moodle", student=match["id"] or match["name"], name=match["name"], file=match["file"] or ""
        )
        for node in nodes
        if "_assignsubmission_" in node.name and (match := _MOODLE.fullmatch(node.name))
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
            attempt=(when := tuple(map(int, match["when"].split("-")))),
            time=_time(when),
        )
        for node, match in matches.items()
    }


def _first_line(node: Node) -> str:
    try:
        return (node.read() if node.read else b"")[:300].decode("utf-8", "replace").partition("\n")[0].strip()
    except Refused:
        return ""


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
            attempt=(when := _moment(match["when"])),
            time=_time(when),
        )
        for node, match in matches.items()
    }


def _time(moment: tuple[int, ...]) -> datetime | None:
    try:
        return datetime(*moment)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None


def _moment(text: str) -> tuple[int, ...]:
    """`Sep 24, 2024 926 PM` or `24 September 2024 21_26`. In any other form, the attempts count as one."""
    found = re.fullmatch(
        r"(?:([a-z]{3})\w*\.? (\d+)|(\d+) ([a-z]{3})\w*\.?),? (\d{4}),? (\d\d?)[:_]?(\d\d)\s?(?:([ap])m)?",
        text.lower(),
    )
    if not found or (found[1] or found[4]) not in _MONTHS:
        return ()
    hour = int(found[6]) % 12 + 12 * (found[8] == "p") if found[8] else int(found[6])
    return int(found[5]), _MONTHS.index(found[1] or found[4]), int(found[2] or found[3]), hour, int(found[7])
