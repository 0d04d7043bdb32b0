"""Splits a download into hand-ins: one for each student, however the folder or zip is laid out."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from grader.errors import GradeError
from grader.submissions import lms, repositories
from grader.submissions.folder import Refused, is_document
from grader.submissions.names import Ambiguous, is_answers, is_code, is_named_for, original, stem
from grader.submissions.tree import Contents, Node, open_tree

_PROJECT_FOLDERS = frozenset({"src", "test", "tests", "data", "exercises", "solutions", "starter", "quizzes"})
_ENCLOSING = re.compile(r"(?i).*(submissions|hand.?ins|download).*")
_PAPERWORK = re.compile(r"(?i)index\.html?|readme(\..*)?|.*\.(csv|xlsx?)")


class Student(Struct, frozen=True, kw_only=True):
    id: str
    name: str = ""
    lms: str = ""
    email: str = ""
    also: tuple[str, ...] = ()
    """Other ids and names that are known to be theirs."""

    @property
    def lms_id(self) -> str:
        """The id as `also` holds it, such as `Canvas:42`. Another student may have 42 as a student number."""
        return f"{self.lms}:{self.id}"

    @property
    def who(self) -> str:
        """The name and the id, with what could drive a terminal spelled out."""
        text = f"{self.name} ({self.id})" if self.name else self.id
        return re.sub("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]", lambda c: ascii(c[0])[1:-1], text)


class Arrival(Struct, frozen=True, kw_only=True):
    """What the LMS says about when work came in. A field is None where the LMS says nothing."""

    late: bool | None = None
    """Whether it is late by the LMS's own deadline for this student."""
    time: datetime | None = None
    """Without `tzinfo`, it is the time on the LMS's clock, whose zone the LMS does not give."""
    after: datetime | None = None
    """Where the exact time is not known: it came between this and `time`."""
    upload: int = 0
    """Canvas's number for the last of its files. It grows with time."""
    listed: bool = False
    """The time is from a worksheet, which may be older or newer than the download."""
    draft: bool = False
    for_later: bool = False
    """It was handed in to an assignment with a later deadline."""

    @property
    def is_known(self) -> bool:
        return self.late is not None or self.time is not None


class Attempt(Struct, frozen=True):
    nodes: tuple[Node, ...]
    arrival: Arrival = Arrival()


class Handin(Struct, frozen=True):
    student: Student
    attempts: tuple[Attempt, ...] = ()
    """The attempts, newest first."""
    problem: str = ""
    labels: tuple[lms.Label, ...] = ()
    """What the LMS called its files or folders."""
    pushed: bool = False
    """It is a Git repository, and each attempt is all of it as a push left it."""

    def open(self) -> list[Contents]:
        """The files of each attempt. Raises `Refused`, now or when they are read."""
        if self.problem:
            raise Ambiguous(self.problem)
        return [Contents(list(_unwrapped(attempt.nodes))) for attempt in self.attempts]


class Download(Struct, frozen=True):
    handins: list[Handin]
    passed_over: list[str]
    """The files and folders among the hand-ins that belong to no student."""


def read(
    path: Path,
    ids: Sequence[str],
    skip: Iterable[Path] = (),
    names: Mapping[str, str] | None = None,
    other_ids: Sequence[str] = (),
    prose: bool = False,
) -> Download:
    """Read a download. `ids` are what is to be graded, and `other_ids` the rest of the course.

    `skip` names what may lie among the hand-ins and is not one. `names` are those of the class, by id, as
    far as they are known. `prose` says that some of the work is written, so that documents are hand-ins.
    """
    if (path / repositories.INDEX).is_file():
        return Download(_collected(path), [])
    root = open_tree(path, frozenset(str(place.resolve()) for place in skip))
    nodes, passed_over = _class_level(root, [*ids, *other_ids], prose)
    if _is_one_students(nodes):
        raise GradeError(
            f"{path} looks like one student's folder, not a class. Name the folder that holds a folder for "
            "each student, or grade this one alone with `grade ID PATH`."
        )
    nodes, labels = _with_sections(nodes, names)
    labels = lms.with_replaced(labels, ids)
    others = [node for node in nodes if node not in labels]
    documents_count = 2 * sum(map(_is_loose_work, others)) > sum(map(_may_be_work, nodes))
    if prose:
        documents_count |= sum(map(_is_loose_document, others)) > sum(map(_may_be_work, nodes))
    students: dict[str, Student] = {}
    entries: dict[str, list[Node]] = defaultdict(list)
    problems = {}
    for node, label in labels.items():
        students[label.student] = Student(id=label.student, name=label.name, lms=label.lms)
        entries[label.student].append(node)
    for node in others:
        document = documents_count and not _PAPERWORK.fullmatch(node.name)
        if node.escapes:
            passed_over.append(f"{node.name} (refused: its path leads out of the archive)")
        elif _may_be_work(node) or document:
            id = node.name if node.is_folder else stem(node.name)
            students.setdefault(id, Student(id=id))
            entries[id].append(_as_handed_in(node, ids, prose))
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
        _handin(students[id], entries[id], labels, problems.get(id, ""))
        for id in sorted(students, key=natural)
    ]
    return Download(handins, passed_over)


def _collected(folder: Path) -> list[Handin]:
    handins = []
    for each in repositories.read_index(folder / repositories.INDEX):
        files = repositories.Repository(folder / each.folder).files
        pushes = () if each.problem else each.pushes
        attempts = tuple(Attempt((files(p.commit),), Arrival(time=p.time, after=p.after)) for p in pushes)
        handins.append(Handin(Student(id=each.student, name=each.name), attempts, each.problem, pushed=True))
    if not handins:
        raise GradeError(f"`grade collect` did not finish filling {folder}. Run it again.")
    return handins


def natural(text: str) -> tuple[str, str]:
    """A sort key that puts `s2` before `s10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text.casefold()), text


def _handin(student: Student, nodes: list[Node], labels: dict[Node, lms.Label], problem: str) -> Handin:
    attempts: dict[tuple[datetime, bool, int], list[tuple[Node, lms.Label]]] = defaultdict(list)
    for node in nodes:
        label = labels.get(node) or lms.Label(lms="", student=student.id, file=node.name)
        attempts[label.time or datetime.min, not label.replaced, label.upload * label.replaced].append(
            (node, label)
        )
    newest_first = []
    for _, entries in sorted(attempts.items(), key=lambda item: item[0], reverse=True):
        files = tuple(node.renamed(label.file) for node, label in entries if label.file is not None)
        last = max((label for _, label in entries), key=lambda label: label.upload)
        newest_first.append(Attempt(files, Arrival(late=last.late, time=last.time, upload=last.upload)))
    return Handin(
        student, tuple(newest_first), problem, tuple(labels[node] for node in nodes if node in labels)
    )


def _is_one_students(nodes: list[Node]) -> bool:
    """Whether this is one student's folder: it has a course or answers, and no other student's folder."""
    folders = {node.name.lower() for node in nodes if node.scan}
    names, signs = {node.name for node in nodes}, {"course.yaml", "answers.yaml"}
    loose = any(map(is_answers, names - signs))
    no_students = folders <= {*_PROJECT_FOLDERS, "lessons", "templates"} and not lms.labels(nodes)
    return bool(names & signs) and no_students and not loose


def _is_loose_work(node: Node) -> bool:
    return not node.is_folder and _may_be_work(node)


def _is_loose_document(node: Node) -> bool:
    return not node.is_folder and is_document(node.name) and not _PAPERWORK.fullmatch(node.name)


def _may_be_work(node: Node) -> bool:
    return bool(node.scan) or node.is_link or is_code(node.name) or is_answers(node.name)


def _as_handed_in(node: Node, ids: Sequence[str], prose: bool) -> Node:
    """The entry as a hand-in. A loose file is named for its student, so it gets the exercise's name."""
    if node.is_folder:
        return node.renamed("")
    if is_answers(node.name):
        return node.renamed("answers.yaml")
    if is_code(node.name) or (prose and len(ids) == 1 and _is_loose_document(node)):
        return node.renamed(ids[0] + node.name.removeprefix(stem(node.name)))
    return node


def _unwrapped(nodes: Iterable[Node]) -> Iterator[Node]:
    """The entries, with a nameless folder's contents in its place. That is the student's own folder."""
    for node in nodes:
        yield from node.children() if not node.name else [node]


def _class_level(root: Node, ids: Sequence[str], prose: bool) -> tuple[list[Node], list[str]]:
    """The entries of the folder that holds the students, which may lie within enclosing ones."""
    nodes = root.children()
    beside: list[str] = []
    for _ in range(10):
        inner = [node for node in nodes if _may_be_work(node)]
        if len(inner) != 1 or lms.labels(nodes) or not _encloses(inner[0], root.name, ids, prose):
            break
        beside += [n.name for n in nodes if n is not inner[0] and not _PAPERWORK.fullmatch(n.name)]
        nodes = inner[0].children()
    return nodes, beside


def _encloses(node: Node, download: str, ids: Sequence[str], prose: bool, depth: int = 0) -> bool:
    """Whether a folder that stands alone holds a class, and not the work of its only student."""
    nodes = _inside(node)
    if lms.labels(nodes):
        return True
    inner = [child for child in nodes if _may_be_work(child) or (prose and _is_loose_document(child))]
    if any(not child.is_folder and is_named_for(child.name, ids, prose) for child in inner):
        return False
    students = [c for c in inner if c.name.lower() not in _PROJECT_FOLDERS and c.name not in ids]
    if original(node.name) == "handin" and depth:  # what `grade handin` wrote, in its student's folder
        return False
    students = [child for child in students if original(child.name) != "handin"]
    if len(students) > 1:
        return True
    if len(inner) != 1 or depth > 10:
        return False
    named_so = node.name == download or bool(_ENCLOSING.fullmatch(node.name))
    return (named_so and bool(students)) or _encloses(inner[0], download, ids, prose, depth + 1)


def _inside(node: Node) -> list[Node]:
    try:
        return node.children()
    except Refused:
        return []  # reported when the hand-in is opened


def _with_sections(
    nodes: list[Node], names: Mapping[str, str] | None
) -> tuple[list[Node], dict[Node, lms.Label]]:
    """The entries and their labels. Several downloads in one folder, as for sections, make one class."""
    labels = lms.labels(nodes, names)
    if labels:
        return nodes, labels
    merged = [node for node in nodes if not _may_be_work(node)]
    for node in filter(_may_be_work, nodes):
        inside = _inside(node)
        found = lms.labels(inside, names)
        if not found:
            return nodes, {}
        merged += inside
        labels |= found
    return merged, labels
