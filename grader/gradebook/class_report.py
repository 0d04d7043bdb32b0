"""`report.html`: what a class got wrong, gathered one student at a time."""

import statistics
from base64 import b64encode
from collections import Counter
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any, NamedTuple

import msgspec
from markupsafe import Markup

from grader.course.course import Course
from grader.gradebook import sheet
from grader.gradebook.outputs import score_text
from grader.gradebook.record import Guards, WrongWork
from grader.gradebook.standing import Standing, Work
from grader.report import html
from grader.report.templating import render
from grader.report.text import number, safe

_MOST_GROUPS = 20
_BANDS = [*(f"{10 * n}" for n in range(10)), "100"]


class Member(NamedTuple):
    row: int
    name: str


class Rate(NamedTuple):
    name: str
    failed: int
    total: int


class _Group:
    """Its sample is the shortest program, which shows the mistake with the least around it."""

    def __init__(self) -> None:
        self.members: list[Member] = []
        self._best: tuple[bool, int] | None = None

    def add(self, member: Member, wrong_work: WrongWork, code: html.Code | None) -> None:
        self.members.append(member)
        merit = (not wrong_work.diagnosis, len(code.text) if code else 0)
        if self._best is None or merit < self._best:
            self._best, self.author, self.code = merit, member, code
            self.gist, self.diagnosis = wrong_work.gist, wrong_work.diagnosis
            self.failing = wrong_work.failing


class _Topic:
    """One exercise or quiz, as the checks saw it: the teacher's own scores teach nothing."""

    def __init__(self, id: str, title: str, quiz: bool) -> None:
        self.id, self.title, self.quiz = id, title, quiz
        self.graded = self.passed = self.absent = 0
        self._bands: Counter[int] = Counter()
        self._ran: Counter[str] = Counter()
        self._failed: Counter[str] = Counter()
        self._groups: dict[str, _Group] = {}

    def add(self, member: Member, work: Work) -> None:
        result = work.record.shown(True)
        if work.intake.trouble or result.broken:
            self.absent += 1
            return
        self.graded += 1
        self.passed += result.passed
        share = result.score / result.max_score if result.max_score else result.passed
        self._bands[int(10 * share + 1e-9)] += 1
        for check in result.checks:
            if check.status != "skipped":
                forbidden = check.cause == "forbidden" and not self.quiz
                name = "uses nothing that is forbidden" if forbidden else check.name
                self._ran[name] += 1
                self._failed[name] += check.status != "passed"
        for wrong_work in work.record.wrong_works:
            code = None if wrong_work.code is None else work.record.listings(True)[wrong_work.code]
            self._groups.setdefault(wrong_work.behaviour, _Group()).add(member, wrong_work, code)

    @property
    def spread(self) -> list[tuple[str, int]]:
        return [(label, self._bands[n]) for n, label in enumerate(_BANDS)]

    @property
    def rates(self) -> list[Rate]:
        # Only those who were asked a question can miss it; a check that never ran was not the cause.
        rates = [
            Rate(n, self._failed[n], ran if self.quiz else max(ran, self.graded))
            for n, ran in self._ran.items()
        ]
        return sorted(rates, key=lambda rate: -rate.failed / rate.total)

    @property
    def groups(self) -> list[_Group]:
        return self._by_size[:_MOST_GROUPS]

    @property
    def ungrouped(self) -> list[int]:
        return sorted({member.row for group in self._by_size[_MOST_GROUPS:] for member in group.members})

    @property
    def _by_size(self) -> list[_Group]:
        return sorted(self._groups.values(), key=lambda group: -len(group.members))


class ClassReport:
    def __init__(self, course: Course, titles: Mapping[str, str]) -> None:
        self._course = course
        self._topics = {id: _Topic(id, title, course.lookup(id) == "quiz") for id, title in titles.items()}
        self._rows: list[dict[str, Any]] = []
        self._students: list[msgspec.Raw] = []
        self._outcomes: dict[str, int] = {}
        self._attention: list[tuple[Member, str]] = []
        self._shares: list[float] = []
        self._guards: dict[Guards, None] = {}
        self._late = self._all_passed = 0

    def add(self, standing: Standing) -> None:
        entry = standing.entry
        member = Member(len(self._rows), entry.who)
        for work in standing.works:
            self._topics[work.record.id].add(member, work)
            if work.record.guards:
                self._guards[work.record.guards] = None
        self._attention += [(member, safe(trouble)) for trouble in standing.troubles]
        self._late += bool(entry.arrival.late)
        self._all_passed += standing.passed
        if standing.total is not None and standing.most:
            self._shares.append(100 * standing.total / standing.most)
        scores = [_cell(work.score, work.record.result.max_score) for work in standing.works]
        scores += [_cell(standing.total, standing.most)] * (len(scores) > 1)
        late = ["Late."] * bool(entry.arrival.late)
        gists = [wrong.gist.replace("`", "") for work in standing.works for wrong in work.record.wrong_works]
        remark = safe(" ".join(late + (standing.notes or gists[:1])))
        id, name = safe(entry.student.id), safe(entry.student.name)
        self._rows.append({"id": id, "name": name, "scores": scores, "remark": remark})
        notes = [*late, *entry.flags, *filter(None, [standing.comment])]
        works = list(map(self._work, standing.works))
        student = {"who": entry.who, "page": entry.page, "notes": notes, "works": works}
        self._students.append(msgspec.Raw(msgspec.json.encode(student)))

    def _work(self, work: Work) -> dict[str, object]:
        result = work.result(True)
        return {
            "title": result.title,
            "score": score_text(work.score, result.max_score),
            "passed": result.passed,
            "notes": [*work.notes, *filter(None, [work.comment])],
            "outcome": self._outcomes.setdefault(
                str(html.outcome(self._course, result)), len(self._outcomes)
            ),
            "code": work.record.listings(True),
        }

    def page(self, remarks: Sequence[str]) -> bytes:
        named = any(row["name"] for row in self._rows)
        ids = [*self._topics, *["Total"] * (len(self._topics) > 1)]
        titles = ["Student", *["Name"] * named, *ids, "Notes"]
        tiles = [("Students", f"{len(self._rows):,}"), ("Passed everything", f"{self._all_passed:,}")]
        if self._shares:
            tiles.append(("Mean score", f"{number(round(statistics.fmean(self._shares), 1))}%"))
            tiles.append(("Median score", f"{number(round(statistics.median(self._shares), 1))}%"))
        if self._late:
            tiles.append(("Late", f"{self._late:,}"))
        data = msgspec.json.encode({"students": self._students, "outcomes": list(self._outcomes)})
        script = html.assets(self._course, "report.js")
        return render(
            self._course,
            "html/report.html",
            course=self._course.title,
            tiles=tiles,
            attention=self._attention,
            remarks=list(map(safe, remarks)),
            topics=list(self._topics.values()),
            columns=[{"title": t, "numeric": named < n < len(titles) - 1} for n, t in enumerate(titles)],
            named=named,
            rows=self._rows,
            confinement=" ".join(map(confinement, self._guards)),
            # Only `<` can end a script element early, and JSON has it in strings alone.
            data=Markup(data.replace(b"<", rb"\u003c").decode()),
            script=script,
            script_hash=b64encode(sha256(script.encode()).digest()).decode(),
            style=html.assets(self._course, "result.css", "page.css", "report.css"),
        ).encode(errors="replace")


def confinement(guards: Guards) -> str:
    if guards.complete:
        return f"Students' code was confined by {guards.means}. Enforced: {', '.join(guards.enforced)}."
    return f"Students' code ran unconfined. Not enforced: {', '.join(guards.missing)}."


def _cell(score: float | None, most: float) -> tuple[str, str]:
    if score is None:
        return "", ""
    return sheet.points(score, 2), "full" if score >= most else "" if score else "zero"
