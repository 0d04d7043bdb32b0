"""A student's lines in results.jsonl, grades.csv and parts.csv."""

import json
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from grader.gradebook import sheet
from grader.gradebook.marks import Mark, Total
from grader.gradebook.standing import Standing
from grader.gradebook.work import Work
from grader.report.result import Result, as_json
from grader.submissions.download import Student

PARTS_HEADER = ("student", "name", "exercise", "part", "score", "out_of")


def result(work: Work, mark: Mark, reveal: bool) -> Result:
    """The result, with the gradebook's numbers in place of the checks' own."""
    shown = work.record.shown(reveal)
    if mark.points is None:
        return shown
    return replace(shown, score=mark.points, max_score=mark.most, passed=mark.passed)


def notes(work: Work, mark: Mark) -> list[str]:
    said = [work.intake.trouble] * bool(work.intake.trouble) + list(work.intake.notes)
    return said + [mark.explained] * mark.changed


def result_line(student: Student, work: Work, mark: Mark, total: Total | None = None) -> bytes:
    """The result as `grade ID --json` prints it, and then what only a class has."""
    guards, checks = work.record.guards, work.record.result
    more: dict[str, object] = {
        "name": student.name,
        "lms": student.lms,
        "email": student.email,
        "also": student.also,
        "participant": work.participant,
        "upload": work.arrival.upload,
        "time_wanted": total and total.lateness.days is None and not work.arrival.is_known,
        "assignment_score": total and total.own.counts and total.cell and {total.id: total.cell},
        "late": work.arrival.late,
        "time": work.arrival.time and work.arrival.time.isoformat(),
        "notes": notes(work, mark),
        "flags": work.flags,
        "comment": mark.comment,
        "pending": mark.pending,
        "excused": mark.excused,
        "confinement": guards and msgspec.structs.asdict(guards),
    }
    extra = {key: value for key, value in more.items() if value}
    if mark.points is not None and (mark.changed or mark.items):
        extra |= {"graded_score": checks.score, "graded_max_score": checks.max_score}
    line = as_json(result(work, mark, work.reveal))
    return (f"{line[:-1]}, {json.dumps(extra)[1:]}\n" if extra else f"{line}\n").encode()


def grades_header(columns: Sequence[str]) -> list[str]:
    return ["student", "name", *map(sheet.text, columns), "total", "out_of", "late", "notes", "comment"]


def grades_row(standing: Standing, cells: Sequence[str]) -> list[str]:
    student = standing.person.student
    return [
        sheet.text(student.id),
        sheet.text(student.name),
        *cells,
        standing.total.cell,
        sheet.points(standing.total.most),
        "late" if standing.late else "",
        sheet.text(standing.notes),
        sheet.text(standing.comments),
    ]


def parts_rows(student: Student, total: Total) -> bytes:
    rows = [
        [*map(sheet.text, (student.id, student.name, mark.id, part.id)), part.cell, sheet.points(part.most)]
        for mark in total.marks
        for part in mark.parts
    ]
    return sheet.encode(rows, bom=False) if rows else b""
