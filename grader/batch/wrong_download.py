"""Refuses a download that is for other work than the ids name. It would give a class zeros."""

from collections.abc import Collection, Mapping
from datetime import datetime

from grader.course.course import Course
from grader.errors import GradeError
from grader.gradebook.register import Registration

_SMALLEST_CLASS = 3
"""If at least so many hand-ins were given and all lack the work, the download is the wrong one."""
_AHEAD = 10
"""Up to one student in so many may have worked ahead, even in the wrong download."""


def worked_ahead(course: Course, real: Collection[tuple[str, str]], now: datetime) -> list[str]:
    """The assignments that are not due yet, and that at most half as many have begun as an earlier one."""
    dues = {id: week.due for id, week in course.assignments.items() if week.due}
    begun = {id: len({who for who, each in real if each in course.assignments[id].work}) for id in dues}
    return [
        id
        for id, due in dues.items()
        if due > now and any(dues[other] < due and 0 < 2 * begun[id] <= begun[other] for other in dues)
    ]


def refuse(
    course: Course,
    ids: Collection[str],
    entries: Mapping[str, Registration],
    real: Collection[tuple[str, str]],
) -> None:
    """Raise `GradeError` for a wrong download. `real` has each student and id with work of their own."""
    weeks = {id: set(week.work).intersection(ids) for id, week in course.assignments.items()}
    weeks = {id: own for id, own in weeks.items() if own}
    for name, own in (weeks or {", ".join(ids): set(ids)}).items():
        lacking, zeros, other = set(), set(), set()
        for student, entry in entries.items():
            found = [entry.intakes[id] for id in own if (student, id) in real or entry.intakes[id].refused]
            if not found or (entry.other_work and all(intake.fault for intake in found)):
                lacking.add(student)
                if entry.other_work or any((student, id) in real for id in ids):
                    other.add(student)
                if not found:
                    zeros.add(student)
        have = len(entries) - len(lacking)
        is_for_other = other & zeros and len(other) >= max(_AHEAD * have, 1 if weeks else 2)
        if is_for_other or (not have and len(lacking) >= _SMALLEST_CLASS):
            few = f"Only {have} of {len(entries)} hand-ins had" if have else "No hand-in has"
            holds = " They hold work for other exercises." * bool(other)
            raise GradeError(
                f"{few} work for {name}, so nothing was graded.{holds} Check the download and the id. "
                "Where a 0 is right, give it in overrides.csv."
            )
