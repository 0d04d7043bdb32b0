"""What goes back to the LMS: its own sheet with the marks filled in, and the feedback."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from grader.batch import out
from grader.batch.publish import Publisher
from grader.batch.term import Term
from grader.gradebook import feedback_zip, lms_marks
from grader.gradebook.marks import Total, add_up
from grader.gradebook.records import Mailing
from grader.gradebook.register import Register
from grader.gradebook.score import Score
from grader.gradebook.standing import Standing

SHEET = "gradebook.csv"


_NO_SHARE = (
    "Lateness or your own score changes the whole assignment, so it has no share for one exercise's column. "
    "Give the assignment a column of its own, or type the mark in the LMS. Left as it was"
)
_OUTDATED = "The work has changed since it was marked, so look again with `grade mark`. Left as it was"


def fill(
    term: Term, publisher: Publisher, register: Register, given: Collection[tuple[str, str]]
) -> lms_marks.Filled:
    """Fill in the LMS's sheet. `given` has each student and id whose work this run has stored."""
    assert register.book
    ids, units = list(register.book.titles), term.scheme.units
    counted, earlier = term.scheme.counted(ids), term.history.earlier()
    fresh = {*given, *term.history.decided()}
    fresh |= {(student, term.scheme.owner(id)) for student, id in fresh}
    marks = {}
    for student, standing in publisher.standings.items():
        found = dict(_marks(standing, ids, counted))
        for id, mark in found.items():
            is_given = any((student, each) in fresh for each in ([id] if id else ["", *ids]))
            found[id] = replace(mark, given=is_given, earlier=tuple(earlier.get((student, id), ())))
        marks[standing.person.student] = found
    parts = {topic.id: topic.title for unit in units.values() if unit.is_assignment for topic in unit.topics}
    return lms_marks.fill(
        register,
        marks,
        parts | {id: unit.title for id, unit in units.items()},
        parts=parts,
        policy_off=bool(term.course.assignments and term.course.settings.lms_late_policy),
        comments=term.records.notes.comments,
    )


def _marks(
    standing: Standing, ids: Sequence[str], counted: Collection[str]
) -> Iterator[tuple[str, lms_marks.UploadMark]]:
    """The mark of each unit and exercise by its id, and under the empty id the sum of `ids`."""
    scores: dict[str, tuple[Score, Total]] = {}
    for total in standing.totals.values():
        is_whole = total.excused or len(total.marks) == 1
        scores |= {mark.id: (total if is_whole else mark, total) for mark in total.marks}
        scores[total.id] = total, total
    for id, (score, _) in scores.items():
        yield from _mark(id, score, {id: scores[id]})
    run = {id: scores[id] for id in ids if id in scores}
    if run.keys() <= standing.totals.keys():
        is_set = bool(standing.own and standing.own[1].sets and standing.own[0] == run.keys())
        yield from _mark("", standing.sum_of(ids, counted), run, is_set)
    else:
        yield from _mark("", add_up("", [score for score, _ in run.values()]), run)


def _mark(
    id: str, score: Score, sources: Mapping[str, tuple[Score, Total]], is_set: bool = False
) -> Iterator[tuple[str, lms_marks.UploadMark]]:
    """The mark to upload for one id, unless there was no hand-in.

    `sources` has the scores that add up to `score`, each with its unit's total. `is_set` says that the
    teacher has set the sum itself.
    """
    pairs = sources.values()
    decided = bool(not id and score.steps) or any(total.changed for _, total in pairs)
    if all(each.absent for each, _ in pairs) and not (not id and score.steps):
        return
    comments = [total.comments if each is total else each.comment for each, total in pairs]
    wholes = [total for each, total in pairs if each is not total and not each.excused]
    unshared = any(t.penalty or t.own.counts or (t.pending and t.lateness.days is None) for t in wholes)
    outdated = any(
        each.outdated
        for source, total in pairs
        for each in total.marks
        if not total.own.sets and source.id in (total.id, each.id)
    )
    mark = lms_marks.UploadMark(
        score=score.points,
        most=score.most,
        excused=score.excused,
        missing=not decided and all(total.missing or total.absent for _, total in pairs),
        penalised=any(total.penalty for _, total in pairs),
        comment=" ".join(filter(None, [score.comment * (not id), *comments])),
        withheld=_NO_SHARE if unshared else _OUTDATED * (outdated and not is_set),
    )
    yield id, mark


def write_feedback(term: Term, publisher: Publisher, register: Register, units: list[str]) -> list[str]:
    """Write the feedback zip for this download, and again for each earlier one whose feedback has changed.

    Marks by hand often come a week later. It returns remarks for the teacher.
    """
    notes, scheme, said = term.records.notes, term.scheme, []
    touched = {(student, scheme.owner(id)) for student, id in term.history.touched}
    sent, kept = feedback_zip.addressees(register), []
    if register.entries:
        same = [each for each in notes.mailings if each.units[:1] == units[:1]]
        known = same[0].addressees if same and same[0].units == units else {}
        notes.mailings = [
            *(each for each in notes.mailings if each not in same),
            Mailing(known | sent, units),
        ]
        _earlier_zip(term, units).unlink(missing_ok=True)
    for mailing in notes.mailings:
        is_last = mailing is notes.mailings[-1]
        is_given = is_last and bool(register.entries)
        now = Mailing(
            {id: each for id, each in mailing.addressees.items() if id in publisher.standings},
            [id for id in mailing.units if id in scheme.units],
        )
        others = now.addressees.keys() - sent.keys() if is_given else now.addressees
        is_changed = any((student, unit) in touched for student in others for unit in now.units)
        path = term.folder / feedback_zip.NAME if is_last else _earlier_zip(term, mailing.units)
        if is_given and not is_changed:
            said += _pack(path, publisher, Mailing(sent, units))
        elif is_changed or (now != mailing and path.exists()):
            if packed := _pack(path, publisher, now):
                said += [f"{path} was made again, for {', '.join(now.units)}.", *packed]
            else:
                said.append(f"{path} was out of date, and was removed.")
        kept.append(now)
    notes.mailings = [each for each in kept if each.units]
    term.records.commit()
    return said


def _earlier_zip(term: Term, units: Sequence[str]) -> Path:
    return term.folder / f"feedback-{units[0]}.zip"


def _pack(path: Path, publisher: Publisher, mailing: Mailing) -> list[str]:
    standings = publisher.standings
    readers = {standings[id].person.student: each for id, each in mailing.addressees.items()}
    if not readers or not mailing.units:
        path.unlink(missing_ok=True)
        return []
    with out.replacing(path) as file:
        return feedback_zip.write(
            file, path.name, readers, lambda student: publisher.page(standings[student.id], mailing.units)
        )


def outdated(term: Term, register: Register) -> Iterator[str]:
    """A warning that the filled sheet is from an earlier run. Call this when marks have changed."""
    if not register.book and (filled := term.folder / SHEET).exists():
        yield f"{filled} is from an earlier run. Add --gradebook for one with the present marks."
