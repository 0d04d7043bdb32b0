"""Splits a download into hand-ins: one for each student, however the folder or zip is laid out."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from grader.errors import GradeError
from grader.submissions import lms
from grader.submissions.folder import Refused
from grader.submissions.names import is_answers, is_code, is_named_for, stem
from grader.submissions.tree import Contents, Node, open_tree

_PROJECT_FOLDERS = frozenset({"src", "test", "tests", "data", "exercises", "solutions", "starter", "quizzes"})
_ENCLOSING = re.compile(r"(?i).*(submissions|hand.?ins|download).*")
_PAPERWORK = re.compile(r"(?i)index\.html?|readme(\..*)?|.*\.(csv|xlsx?)")


class Student(Struct, frozen=True, kw_only=True):
    id: str
    name: str = ""
    lms: str = ""


class Arrival(Struct, frozen=True, kw_only=True):
    """What the LMS says about when work came in. None is for what it does not say."""

    late: bool | None = None
    """By the LMS's own deadline for this student."""
    time: datetime | None = None
    """Without `tzinfo`, it is the time on the LMS's clock, whose zone the LMS does not give."""


class Handin(Struct, frozen=True):
    student: Student
    attempts: tuple[tuple[Node, ...], ...] = ()
    """Newest first."""
    problem: str = ""
    arrival: Arrival = Arrival()

    def open(self) -> list[Contents]:
        """The files of each attempt. Raises `Refused`, now or when they are read."""
        if self.problem:
            raise Refused(self.problem)
        return [Contents(list(_unwrapped(nodes))) for nodes in self.attempts]


class Download(Struct, frozen=True):
    handins: list[Handin]
    passed_over: list[str]
    """What lay among the hand-ins, and is nobody's."""


def read(path: Path, ids: Sequence[str], skip: Iterable[Path] = ()) -> Download:
    """`ids` are what is to be graded. `skip` names what may lie among the hand-ins and is not one."""
    root = open_tree(path, frozenset(str(place.resolve()) for place in skip))
    nodes, passed_over = _class_level(root, ids)
    if _is_one_students(nodes):
        raise GradeError(
            f"{path} looks like one student's folder, not a class. Name the folder that holds a folder for "
            "each student, or grade this one alone with `grade ID PATH`."
        )
    nodes, labels = _with_sections(nodes)
    others = [node for node in nodes if node not in labels]
    documents_count = 2 * sum(map(_is_loose_work, others)) > sum(map(_may_be_work, nodes))
    students: dict[str, Student] = {}
    attempts: dict[str, dict[tuple[int, ...], list[Node]]] = defaultdict(lambda: defaultdict(list))
    arrivals = {}
    problems = {}
    for node, label in labels.items():
        arrivals[label.student, label.attempt] = Arrival(late=label.late, time=label.time)
        students[label.student] = Student(id=label.student, name=label.name, lms=label.lms)
        files = attempts[label.student][label.attempt]
        if label.file is not None:
            files.append(node.renamed(label.file))
    for node in others:
        document = documents_count and not _PAPERWORK.fullmatch(node.name)
        if node.escapes:
            passed_over.append(f"{node.name} (refused: its path leads out of the archive)")
        elif _may_be_work(node) or document:
            id = node.name if node.is_folder else stem(node.name)
            students.setdefault(id, Student(id=id))
            attempts[id][()].append(_as_handed_in(node, ids))
            if len(ids) > 1 and is_code(node.name) and not node.is_folder:
                problems[id] = (
                    f"{node.name} is a loose file, and could be for any exercise. "
                    "Grade one id at a time, or give each student a folder."
                )
        elif not _PAPERWORK.fullmatch(node.name):
            passed_over.append(node.name)
    if not students:
        raise GradeError(f"{path} holds no hand-ins: no folder, zip or file for any student.")
    handins = [
        Handin(
            students[id],
            _newest_first(attempts[id]),
            problems.get(id, ""),
            arrivals.get((id, max(attempts[id])), Arrival()),
        )
        for id in sorted(students, key=natural)
    ]
    return Download(handins, passed_over)


def natural(text: str) -> tuple[str, str]:
    """A sort key that puts `s2` before `s10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text.casefold()), text


def _newest_first(attempts: dict[tuple[int, ...], list[Node]]) -> tuple[tuple[Node, ...], ...]:
    return tuple(tuple(attempts[when]) for when in sorted(attempts, reverse=True))


def _is_one_students(nodes: list[Node]) -> bool:
    """A course or a student's answers, with no folder beside them that could be another student's."""
    folders = {node.name.lower() for node in nodes if node.scan}
    names, marks = {node.name for node in nodes}, {"course.yaml", "answers.yaml"}
    loose = any(map(is_answers, names - marks))
    no_students = folders <= {*_PROJECT_FOLDERS, "lessons", "templates"} and not lms.labels(nodes)
    return bool(names & marks) and no_students and not loose


def _is_loose_work(node: Node) -> bool:
    return not node.is_folder and _may_be_work(node)


def _may_be_work(node: Node) -> bool:
    return bool(node.scan) or node.is_link or is_code(node.name) or is_answers(node.name)


def _as_handed_in(node: Node, ids: Sequence[str]) -> Node:
    """A loose file's name is the student's, so the file takes the name of what it holds."""
    if node.is_folder:
        return node.renamed("")
    if is_answers(node.name):
        return node.renamed("answers.yaml")
    if is_code(node.name):
        return node.renamed(ids[0] + node.name.removeprefix(stem(node.name)))
    return node


def _unwrapped(nodes: Iterable[Node]) -> Iterator[Node]:
    """A nameless folder is the student's own, and no part of their files' paths."""
    for node in nodes:
        yield from node.children() if not node.name else [node]


def _class_level(root: Node, ids: Sequence[str]) -> tuple[list[Node], list[str]]:
    """The entries of the folder that holds the students, which may lie within enclosing ones."""
    nodes = root.children()
    beside: list[str] = []
    for _ in range(10):
        inner = [node for node in nodes if _may_be_work(node)]
        if len(inner) != 1 or lms.labels(nodes) or not _encloses(inner[0], root.name, ids):
            break
        beside += [n.name for n in nodes if n is not inner[0] and not _PAPERWORK.fullmatch(n.name)]
        nodes = inner[0].children()
    return nodes, beside


def _encloses(node: Node, download: str, ids: Sequence[str], depth: int = 0) -> bool:
    """Whether a folder that stands alone holds a class, and not the work of its only student."""
    nodes = _inside(node)
    if lms.labels(nodes):
        return True
    inner = [child for child in nodes if _may_be_work(child)]
    if any(not child.is_folder and is_named_for(child.name, ids) for child in inner):
        return False
    students = [c for c in inner if c.name.lower() not in _PROJECT_FOLDERS and c.name not in ids]
    if len(students) > 1:
        return True
    if len(inner) != 1 or depth > 10:
        return False
    named_so = node.name == download or bool(_ENCLOSING.fullmatch(node.name))
    return (named_so and bool(students)) or _encloses(inner[0], download, ids, depth + 1)


def _inside(node: Node) -> list[Node]:
    try:
        return node.children()
    except Refused:
        return []  # reported when the hand-in is opened


def _with_sections(nodes: list[Node]) -> tuple[list[Node], dict[Node, lms.Label]]:
    """Where every entry is an LMS download of its own, as for a course's sections, they are one class."""
    labels = lms.labels(nodes)
    if labels:
        return nodes, labels
    merged = [node for node in nodes if not _may_be_work(node)]
    for node in filter(_may_be_work, nodes):
        inside = _inside(node)
        found = lms.labels(inside)
        if not found:
            return nodes, {}
        merged += inside
        labels |= found
    return merged, labels
