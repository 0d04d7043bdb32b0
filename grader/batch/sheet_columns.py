"""Chooses which columns of the LMS's sheet get marks: an assignment's, or those of some exercises."""

from collections.abc import Mapping, Sequence

from grader.batch.term import Term
from grader.errors import GradeError
from grader.gradebook.lms_sheet import CanvasGradebook, LmsSheet
from grader.gradebook.register import Register
from grader.gradebook.scheme import Scheme, Topic

_SAMPLE = 20
"""So many students are compared, to tell one Moodle assignment from another by its participant numbers."""


def choose(term: Term, register: Register, topics: Mapping[str, Topic]) -> None:
    """Choose the columns for this run's `topics`, or else for all the work that the out folder holds."""
    book, notes = register.book, term.records.notes
    if not book:
        return
    scheme = Scheme(term.course, {**notes.topics, **topics})
    if isinstance(book, CanvasGradebook):
        _choose_in_canvas(book, scheme, list(topics), notes.columns)
    else:
        is_download = any(entry.labels for entry in register.entries.values())
        _choose_in_moodle(book, scheme, list(topics), _fits(term, register, list(scheme.graded)), is_download)


def _choose_in_canvas(
    book: CanvasGradebook, scheme: Scheme, run: list[str], taken: dict[str, list[str]]
) -> None:
    """`taken` says, by column title, which ids' total the column got before. This updates it."""
    ids = run or list(scheme.graded)
    named, wholes, parts = (
        _titles(scheme, each) for each in (_by_assignment(scheme, ids), scheme.owners(ids), ids)
    )
    titles = named
    if not book.wanted:
        titles = next(
            (each for each in (named, wholes, parts) if book.own_columns(each).keys() == each.keys()), wholes
        )
    book.find_columns(titles, _spans_assignments(scheme, list(titles)))
    if run and (book.wanted or book.guessed):
        (column,) = book.columns.values()
        title = book.rows[0][column]
        if taken.get(title) == list(wholes) or list(book.own_columns(wholes).values()) == [column]:
            book.find_columns(wholes)
        elif book.guessed and named != wholes:
            raise _whole_or_part(book, scheme, ids)
        taken[title] = list(book.titles)


def _choose_in_moodle(
    book: LmsSheet, scheme: Scheme, run: list[str], fits: Mapping[str, bool], is_download: bool
) -> None:
    ids = run or [id for id in scheme.graded if fits.get(id) or not fits]
    if not ids or (not is_download and {fits.get(id) for id in ids} == {False}):
        raise GradeError(
            f"{book.path} is the worksheet of another assignment: the work came under other participant "
            "numbers. Download the worksheet of its own assignment, or name this one's hand-ins and id."
        )
    rest = [topic.id for id in scheme.owners(ids) for topic in scheme.unit(id).topics if topic.id not in ids]
    verdicts = {fits.get(id) for id in rest}
    in_doubt = None in verdicts and False not in verdicts and not book.wanted
    apart = _spans_assignments(scheme, ids) or (not run and not fits and len(scheme.units) > 1)
    book.find_columns(
        _titles(scheme, _by_assignment(scheme, ids + [id for id in rest if fits.get(id) or in_doubt])), apart
    )
    if in_doubt and run:
        raise _whole_or_part(book, scheme, ids)


def _fits(term: Term, register: Register, ids: Sequence[str]) -> dict[str, bool]:
    """For each id that came from Moodle, whether it came under this worksheet's participant numbers."""
    book = register.book
    found: dict[str, bool] = {}
    assert book
    numbers = {
        student.id: book.people[row].id for student, row in register.rows(term.roster.students).items()
    }
    for id in ids:
        for student in [each for each in numbers if each in term.records.seals[id]][:_SAMPLE]:
            work = term.records.work(student, id)
            if work and work.participant:
                found[id] = found.get(id, False) or work.participant == numbers[student]
            elif work and not work.digest and numbers[student] == student:  # it was taken over
                found[id] = True
    return found


def _by_assignment(scheme: Scheme, ids: Sequence[str]) -> list[str]:
    """The ids, with an assignment's id in place of its exercises wherever all of those are given."""
    whole = {id for id in scheme.owners(ids) if all(topic.id in ids for topic in scheme.unit(id).topics)}
    return list(dict.fromkeys(scheme.owner(id) if scheme.owner(id) in whole else id for id in ids))


def _titles(scheme: Scheme, ids: Sequence[str]) -> dict[str, str]:
    return {id: scheme.unit(id).title for id in ids}


def _spans_assignments(scheme: Scheme, ids: Sequence[str]) -> bool:
    owners = scheme.owners(ids)
    return len(owners) > 1 and not scheme.course.assignments.keys().isdisjoint(owners)


def _whole_or_part(book: LmsSheet, scheme: Scheme, ids: Sequence[str]) -> GradeError:
    part, whole, column = (
        ", ".join(ids),
        ", ".join(scheme.owners(ids)),
        book.rows[0][max(book.columns.values())],
    )
    return GradeError(
        f"Is {book.path} for all of {whole}, or for {part} alone? For all of it, name {whole} in place of "
        f'{part}. For {part} alone, add --column "{column}".'
    )
