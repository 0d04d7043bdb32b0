"""A student's lines in results.jsonl and grades.csv, and their feedback page."""

import json
from collections.abc import Sequence

import msgspec

from grader.course.course import Course
from grader.gradebook import sheet
from grader.gradebook.register import Entry
from grader.gradebook.standing import Standing, Work
from grader.report import html, text
from grader.report.result import as_json
from grader.report.templating import render


def result_line(entry: Entry, work: Work, reveal: bool) -> bytes:
    """The result as `grade ID --json` prints it, and then what only a class has."""
    guards = work.record.guards
    more: dict[str, object] = {
        "name": entry.student.name,
        "late": entry.arrival.late,
        "notes": work.notes,
        "flags": entry.flags,
        "comment": work.comment,
        "confinement": guards and msgspec.structs.asdict(guards),
    }
    extra = {key: value for key, value in more.items() if value}
    if work.overridden:
        extra["graded_score"] = work.record.result.score
    line = as_json(work.result(reveal))
    return (f"{line[:-1]}, {json.dumps(extra)[1:]}\n" if extra else f"{line}\n").encode()


def grades_header(ids: Sequence[str]) -> list[str]:
    return ["student", "name", *map(sheet.text, ids), "total", "out_of", "late", "notes", "comment"]


def grades_row(standing: Standing) -> list[str]:
    student = standing.entry.student
    scores = [*(work.score for work in standing.works), standing.total, standing.most]
    return [
        sheet.text(student.id),
        sheet.text(student.name),
        *("" if score is None else sheet.points(score) for score in scores),
        "late" if standing.entry.arrival.late else "",
        sheet.text(" ".join(standing.notes)),
        sheet.text(standing.comments),
    ]


def score_text(score: float | None, most: float) -> str:
    return "Not graded" if score is None else text.score(score, most)


def feedback(course: Course, standing: Standing, reveal: bool) -> bytes:
    works = []
    for work in standing.works:
        result = work.result(reveal)
        works.append(
            {
                "result": result,
                "outcome": html.outcome(course, result),
                "score": score_text(work.score, result.max_score),
                "notes": [
                    note for note in work.notes if not (work.intake.refused and note == work.intake.trouble)
                ],
                "comment": work.comment,
                "pictures": html.pictures(result.figures),
                "code": work.record.listings(reveal),
            }
        )
    page = render(
        course,
        "html/feedback.html",
        course=course.title,
        who=standing.entry.who,
        late=standing.entry.arrival.late,
        total=score_text(standing.total, standing.most),
        full=(standing.total or 0) >= standing.most if standing.most else standing.passed,
        comment=standing.comment,
        works=works,
        style=html.assets(course, "result.css", "page.css"),
    )
    return page.encode(errors="replace")
