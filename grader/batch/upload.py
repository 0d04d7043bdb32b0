"""What goes back to the LMS: its own sheet with the marks filled in, and the feedback."""

from collections.abc import Collection, Iterator

from grader.batch import out
from grader.batch.publish import Publisher
from grader.batch.term import Term
from grader.gradebook import feedback_zip, filling
from grader.gradebook.register import Register
from grader.gradebook.score import Score
from grader.gradebook.standing import Standing

SHEET = "gradebook.csv"


def fill(term: Term, publisher: Publisher, register: Register, units: Collection[str]) -> filling.Filled:
    """`units` are those of this run."""
    counted, earlier = term.scheme.counted(units), term.history.earlier()
    marks = {
        standing.person.student: dict(_marks(standing, units, counted, id in register.entries, earlier))
        for id, standing in publisher.standings.items()
    }
    titles = {id: unit.title for id, unit in term.scheme.units.items()}
    policy_off = bool(term.course.assignments and term.course.settings.lms_late_policy)
    return filling.fill(register, marks, titles, policy_off=policy_off)


def _marks(
    standing: Standing,
    units: Collection[str],
    counted: Collection[str],
    handed_in: bool,
    earlier: dict[tuple[str, str], list[float]],
) -> Iterator[tuple[str, filling.Mark]]:
    """Each unit's total, and under the empty id the sum of this run's."""
    scores: dict[str, tuple[Score, Collection[str]]] = {id: (t, [id]) for id, t in standing.totals.items()}
    scores[""] = standing.sum_of(units, counted), units
    for id, (score, ids) in scores.items():
        totals = [standing.totals[each] for each in ids]
        decided = bool(not id and score.steps) or any(total.changed for total in totals)
        if decided or not all(total.absent for total in totals):
            comments = [score.comment * (not id), *(total.comments for total in totals)]
            yield (
                id,
                filling.Mark(
                    score=score.points,
                    most=score.most,
                    excused=score.excused,
                    missing=not decided and all(total.missing or total.absent for total in totals),
                    penalised=any(total.penalty for total in totals),
                    comment=" ".join(filter(None, comments)),
                    given=(not id or id in units) and (handed_in or decided),
                    earlier=tuple(earlier.get((standing.person.student.id, " ".join(ids)), ())),
                ),
            )


def write_feedback(term: Term, publisher: Publisher, register: Register, units: Collection[str]) -> list[str]:
    """Returns what there is to say about it."""
    path = term.folder / feedback_zip.NAME
    if not feedback_zip.wanted(register):
        path.unlink(missing_ok=True)
        return []
    with out.replacing(path) as file:
        return feedback_zip.write(
            file, register, lambda entry: publisher.page(publisher.standings[entry.student.id], units)
        )


def outdated(term: Term, register: Register) -> Iterator[str]:
    """Call this when marks have changed. What an earlier run made for the LMS must not pass for new."""
    feedback, filled = term.folder / feedback_zip.NAME, term.folder / SHEET
    if not register.entries and feedback.exists():
        feedback.unlink()
        yield f"{feedback} was out of date, and was removed. Grade the download again for a new one."
    if not register.book and filled.exists():
        yield f"{filled} is from an earlier run. Add --gradebook for one with the present marks."
