"""`report.html`: the class's marks for the whole term, gathered one student at a time."""

import re
import statistics
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import blake2b, sha256

import msgspec
from markupsafe import Markup

from grader.course.course import Course
from grader.course.dates import spoken
from grader.gradebook import outputs, placeholders
from grader.gradebook.history import Change
from grader.gradebook.marks import Mark, Total
from grader.gradebook.scheme import Scheme, Unit
from grader.gradebook.score import Score
from grader.gradebook.standing import Standing
from grader.gradebook.task_record import Guards
from grader.gradebook.topic_report import Member
from grader.gradebook.work import Work
from grader.report import html, text
from grader.report.templating import render
from grader.report.text import number, safe
from grader.report.work import questions, view

_SOURCE = re.compile(r'src="(data:image/(\w+)[^"]+)"')  # a student's own quotation marks are escaped


def section(
    course: Course, unit: Unit, total: Total, works: Mapping[str, Work], changes: Sequence[Change]
) -> tuple[bytes, dict[str, bytes]]:
    """The JSON that report.js shows for one student's unit, and by key the shared parts that it refers to."""
    shared: dict[str, bytes] = {}
    shown = []
    for topic, mark in zip(unit.topics, total.marks, strict=True):
        parts = ", ".join(f"{part.id or 'other'}: {part.shown}" for part in mark.parts)
        notes = [f"Parts: {parts}."] * bool(parts)
        for item in mark.items:
            score = "no mark" if item.points is None else text.score(item.points, item.most)
            notes.append(" ".join([f"{item.text}: {score}.", item.dispute, *item.comments]))
        facts = {"id": mark.id, "title": safe(topic.title), "score": mark.shown, "passed": mark.passed}
        if work := works.get(mark.id):
            facts |= _work(course, work, mark, shared)
        said = outputs.notes(work, mark) if work else [mark.explained] * mark.changed
        shown.append(facts | {"notes": [*said, *notes, *filter(None, [mark.comment])]})
    heading = {"title": safe(unit.title), "score": total.shown, "passed": total.is_full}
    notes = [total.lateness.said, total.explained if total.steps else "", total.comment]
    data = {
        "id": unit.id,
        "heading": heading if unit.is_assignment else None,
        "notes": list(filter(None, notes)),
        "works": [] if total.absent and unit.is_assignment else shown,
        "history": [(c.time[:10], c.exercise, c.before, c.after, c.cause) for c in changes],
    }
    return _json(data), shared


def _work(course: Course, work: Work, mark: Mark, shared: dict[str, bytes]) -> dict[str, object]:
    """Verdicts and pictures go into `shared`, since much of a class has the same ones."""

    def keep(value: str, ending: str = "") -> str:
        content = _json(value)
        shared[key := blake2b(content, digest_size=8).hexdigest() + ending] = content
        return key

    def lean(page: str) -> str:
        return _SOURCE.sub(lambda found: f'data-picture="{keep(found[1], "." + found[2])}"', str(page))

    result, pieces = work.record.shown(True), work.record.listings(True)
    comments = mark.line_comments
    if asked := questions(course, result, pieces, "Their"):
        return {"verdicts": [keep(lean(each)) for each in asked]}
    verdicts = [html.outcome(course, result), html.figures(course, result)]
    return {
        "verdicts": [keep(lean(each)) for each in verdicts if each],
        "view": lean(view(course, pieces, comments, colour=False)),
    }


class ClassReport:
    def __init__(self, scheme: Scheme) -> None:
        self._scheme = scheme
        self._standings: list[Standing] = []
        self._rows: list[dict[str, object]] = []
        self._students: list[bytes] = []

    def add(self, standing: Standing, sections: Iterable[bytes], shaded: str, gist: str) -> None:
        """Add a student's row. `shaded` comes from `cells`, and `gist` is the first fault in their work."""
        person, total = standing.person, standing.total
        notes = [*standing.troubles, total.explained if total.steps else "", total.comment]
        student = person.student
        names = [student.id, student.name, student.email, *student.also]
        about = {"who": student.who, "names": list(map(safe, filter(None, names))), "page": person.page}
        head = _json(about | {"notes": list(filter(None, notes))})
        start = b'%s"%d":%s,"sections":[' % (b"," * bool(self._standings), standing.number, head[:-1])
        self._students += [start, b",".join(sections), b"]}"]
        self._standings.append(standing)
        summed = cells([total] * (len(self._scheme.units) > 1))
        self._rows.append(_row(standing, shaded + summed, gist))

    def page(
        self,
        topics: Iterable[bytes],
        outcomes: Mapping[str, bytes],
        confinements: Iterable[str],
        remarks: Sequence[str],
    ) -> Iterator[bytes]:
        scheme, standings = self._scheme, self._standings
        course, summed = scheme.course, len(scheme.units) > 1
        named = any(each.person.student.name for each in standings)
        titles = ["Student", *["Name"] * named, *scheme.columns, *["Total"] * summed, "Notes"]
        script = html.assets(course, "report.js")
        page = render(
            course,
            "html/report.html",
            course=course.title,
            tiles=self._tiles(),
            attention=[(member(each), safe(trouble)) for each in standings for trouble in each.troubles],
            remarks=list(map(safe, remarks)),
            assignments=[self._assignment(unit) for unit in scheme.units.values() if unit.is_assignment],
            topics=[topic for unit in scheme.units.values() for topic in unit.topics],
            columns=[{"title": t, "numeric": named < n < len(titles) - 1} for n, t in enumerate(titles)],
            named=named,
            rows=self._rows,
            confinement=" ".join(confinements),
            gap=Markup(placeholders.PLACEHOLDER),
            script=script,
            script_hash=b64encode(sha256(script.encode()).digest()).decode(),
            style=html.assets(course, "result.css", "page.css", "work.css", "report.css"),
        )
        drawn = msgspec.json.encode({key: msgspec.Raw(value) for key, value in outcomes.items()})
        return placeholders.filled(
            page, topics, [b'{"students":{', *self._students, b'},"outcomes":', drawn, b"}"]
        )

    def _tiles(self) -> list[tuple[str, str]]:
        standings = self._standings
        tiles = [("Students", f"{len(standings):,}")]
        tiles.append(("Passed everything", f"{sum(each.passed for each in standings):,}"))
        if shares := _shares(each.total for each in standings):
            tiles.append(("Mean score", _percent(statistics.fmean(shares))))
            tiles.append(("Median score", _percent(statistics.median(shares))))
        counts = {
            "Late": sum(s.late for s in standings),
            "Pending": sum(bool(s.total.pending) for s in standings),
        }
        return tiles + [(label, f"{count:,}") for label, count in counts.items() if count]

    def _assignment(self, unit: Unit) -> dict[str, object]:
        totals = [each.totals[unit.id] for each in self._standings]
        shares = _shares(totals)
        return {
            "unit": unit,
            "due": spoken(unit.due) if unit.due else "",
            "marked": sum(total.points is not None for total in totals),
            "pending": sum(bool(total.pending) for total in totals),
            "excused": sum(total.excused for total in totals),
            "absent": sum(total.absent for total in totals),
            "late": sum(total.lateness.late for total in totals),
            "mean": _percent(statistics.fmean(shares)) if shares else "",
        }


def member(standing: Standing) -> Member:
    return Member(standing.number, standing.person.student.who)


def confinement(guards: Guards) -> str:
    if guards.complete:
        return f"Students' code was confined by {guards.means}. Enforced: {', '.join(guards.enforced)}."
    return f"Students' code ran unconfined. Not enforced: {', '.join(guards.missing)}."


def _row(standing: Standing, shaded: str, gist: str) -> dict[str, object]:
    student = standing.person.student
    return {
        "number": standing.number,
        "id": safe(student.id),
        "name": safe(student.name),
        "cells": Markup(shaded),
        "remark": safe(" ".join(["Late."] * standing.late + [standing.notes or gist.replace("`", "")])),
    }


def cells(scores: Iterable[Score]) -> str:
    """The scores as cells of the students' table."""
    return "".join(map(_cell, scores))


def _cell(score: Score) -> str:
    if score.points is None:
        return f'<td class="n">{score.cell}'
    shade = " full" if score.is_full else "" if score.points else " zero"
    return f'<td class="n{shade}">{score.shown.partition(" ")[0]}'


def _shares(scores: Iterable[Score]) -> list[float]:
    return [100 * score.points / score.most for score in scores if score.points is not None and score.most]


def _percent(share: float) -> str:
    return f"{number(share, 100, places=1)}%"


def _json(value: object) -> bytes:
    """JSON for a script element. Only `</` and `<!` could end the element early, so they are escaped."""
    return msgspec.json.encode(value).replace(b"</", rb"<\/").replace(b"<!", rb"<\u0021")
