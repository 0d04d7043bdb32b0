"""The times in a Moodle worksheet, which may be older or newer than the work in the out folder."""

from collections.abc import Iterator

from grader.batch.term import Term
from grader.gradebook.lms_sheet import MoodleWorksheet
from grader.gradebook.register import Register
from grader.gradebook.work import Work
from grader.submissions.download import Arrival, Student


def may_be_rezoned(term: Term, register: Register) -> bool:
    """Whether no time agrees with the records, as after a change of time zone. Ask before storing work."""
    return not any(
        arrival.time and work.arrival.time == arrival.time
        for _, arrival, works in _rows(term, register)
        for work in works
    )


def is_after(term: Term, arrival: Arrival, work: Work) -> bool:
    """Whether the worksheet's time is after the work was graded. It is then the time of other work."""
    if not (arrival.listed and arrival.time and work.seen and term.zone):
        return False
    return work.seen < arrival.time.replace(tzinfo=term.zone) <= term.now


def take(term: Term, register: Register, rezoned: bool) -> Iterator[str]:
    """Store the worksheet's times with the work in the out folder, and yield any warning."""
    later = []
    for student, arrival, found in _rows(term, register):
        works = [
            work if is_after(term, arrival, work) else work.with_arrival(arrival, rezoned) for work in found
        ]
        for work in works:
            term.records.keep(work)
        known = {each.time for work in works for each in (work.arrival, *(r.arrival for r in work.replaced))}
        if term.zone and arrival.time and works and arrival.time not in known:
            later.append(student.who)
    if later:
        yield (
            f"The worksheet's time is not that of the work that was graded, for: {'; '.join(later)}. "
            "If they have handed in again, download and grade that. The same work keeps its first time."
        )


def _rows(term: Term, register: Register) -> Iterator[tuple[Student, Arrival, list[Work]]]:
    """Each student in the worksheet, their time there, and their work that the time can belong to."""
    book = register.book
    if not isinstance(book, MoodleWorksheet):
        return
    ids = [topic.id for id in book.titles for topic in term.scheme.unit(id).topics]
    for student, row in register.rows(term.roster.students).items():
        found, number = (term.records.work(student.id, id) for id in ids), book.people[row].id
        works = [w for w in found if w and (w.participant == number or not (w.participant or w.replaced))]
        yield student, book.arrival(row), works
