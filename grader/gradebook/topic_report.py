"""One exercise's or quiz's share of report.html: its scores, and what the class got wrong."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from markupsafe import Markup

from grader.course.course import Course
from grader.gradebook.marks import Mark
from grader.gradebook.rubric import UNMARKED
from grader.gradebook.scheme import Topic
from grader.gradebook.task_record import WrongWork
from grader.gradebook.work import Work
from grader.report.templating import render
from grader.report.work import Code, view

_MOST_GROUPS = 20
_LABEL = re.compile(r"(?m)^(?:[a-z]|\d+)\) ")  # of an option, which differs where they are shuffled
_BANDS = [*(f"{10 * n}" for n in range(10)), "100"]


class Member(NamedTuple):
    row: int
    name: str


class Rate(NamedTuple):
    name: str
    failed: int
    total: int


class _Group:
    """Students whose work went wrong in the same way. The shortest program is shown as the sample."""

    def __init__(self, course: Course) -> None:
        self._course = course
        self.members: list[Member] = []
        self.answers: Counter[str] = Counter()
        self._best: tuple[bool, int] | None = None

    def add(self, member: Member, wrong_work: WrongWork, pieces: Sequence[Code]) -> None:
        self.members.append(member)
        place = wrong_work.code
        code = None if place is None else pieces[place]
        merit = (not wrong_work.diagnosis, len(code.text) if code else 0)
        if code and code.form == "answer":  # of answers, it is the commonest
            answer = _LABEL.sub("", code.text)
            self.answers[answer] += 1
            merit = (False, -self.answers[answer])
        if self._best is None or merit < self._best:
            self._best, self.author, self.code = merit, member, code
            self.gist, self.diagnosis = wrong_work.gist, wrong_work.diagnosis
            self.failing = wrong_work.failing
            self._asked = pieces[place - 1 : place] if place else ()

    @property
    def question(self) -> Markup:
        return view(self._course, self._asked)


class _Tally:
    """The counts for one topic. Scores come from the gradebook, and mistakes from the checks."""

    def __init__(self, course: Course, topic: Topic) -> None:
        self.id, self.title, self.quiz = topic.id, topic.title, topic.quiz
        self.by_hand = topic.by_hand
        self.marked = self.graded = self.passed = self.absent = self._checked = 0
        self._bands: Counter[int] = Counter()
        self._ran: Counter[str] = Counter()
        self._failed: Counter[str] = Counter()
        self._given: Counter[str] = Counter()
        self._short: Counter[str] = Counter()
        self._groups: dict[str, _Group] = defaultdict(lambda: _Group(course))

    def add(self, member: Member, mark: Mark, work: Work | None) -> None:
        found = work is not None and work.is_found
        has_score = mark.points is not None and (found or mark.changed)
        if has_score or (found and mark.pending == UNMARKED):
            self.graded += 1
            self.passed += mark.passed
        else:
            self.absent += 1
        for item in mark.items if found else ():
            if item.points is not None:
                self._given[item.text] += 1
                self._short[item.text] += item.points < item.most
        if has_score:
            self.marked += 1
            share = (mark.points or 0) / mark.most if mark.most else mark.passed
            self._bands[min(10, int(10 * share + 1e-9))] += 1
        if not work or not found or work.fault or mark.excused or self.by_hand:
            return
        self._checked += 1
        result = work.record.shown(True)
        for check in result.checks:
            if check.status != "skipped":
                forbidden = check.cause == "forbidden" and not self.quiz
                name = "uses nothing that is forbidden" if forbidden else check.name
                self._ran[name] += 1
                self._failed[name] += check.status != "passed"
        for wrong_work in work.record.wrong_works:
            self._groups[wrong_work.behaviour].add(member, wrong_work, work.record.listings(True))

    @property
    def spread(self) -> list[tuple[str, int]]:
        return [(label, self._bands[n]) for n, label in enumerate(_BANDS)]

    @property
    def rates(self) -> list[Rate]:
        # Only those who were asked a question can miss it; a check that never ran was not the cause.
        rates = [
            Rate(n, self._failed[n], ran if self.quiz else max(ran, self._checked))
            for n, ran in self._ran.items()
        ]
        return sorted(rates, key=lambda rate: -rate.failed / rate.total)

    @property
    def items(self) -> list[Rate]:
        """How many of those who have a mark for each item of the rubric lost points on it."""
        return [Rate(text, self._short[text], given) for text, given in self._given.items()]

    @property
    def groups(self) -> list[_Group]:
        return self._by_size[:_MOST_GROUPS]

    @property
    def ungrouped(self) -> list[int]:
        return sorted({member.row for group in self._by_size[_MOST_GROUPS:] for member in group.members})

    @property
    def _by_size(self) -> list[_Group]:
        return sorted(self._groups.values(), key=lambda group: -len(group.members))


def draw(course: Course, topic: Topic, works: Iterable[tuple[Member, Mark, Work | None]]) -> str:
    tally = _Tally(course, topic)
    for member, mark, work in works:
        tally.add(member, mark, work)
    return render(course, "html/report_topic.html", topic=tally)
