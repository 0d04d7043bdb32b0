"""What a run has to tell the teacher."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping

import msgspec

from grader.batch.term import Term
from grader.gradebook import marks
from grader.gradebook.history import Change
from grader.gradebook.score import Score
from grader.gradebook.standing import Standing
from grader.report.text import plural

_MOST_APART = 3
"""When more students than this have one trouble, it takes one line."""


class Summary(msgspec.Struct, kw_only=True):
    totals: list[tuple[str, Score, bool]] = []
    """For each student of this run who has a score: the name, the total, and whether all of it passed."""
    students: int = 0
    passed: Counter[str] = msgspec.field(default_factory=Counter)
    marked: dict[str, int] = {}
    """For each id that nothing checks, how many have a mark."""
    moved: list[tuple[str, Change]] = []
    troubles: list[str] = []
    faults: list[str] = []
    """Why some work has no grade. These may quote hidden checks."""
    remarks: list[str] = []
    """What was written, and where."""

    def add_students(
        self, term: Term, standings: Mapping[str, Standing], given: Collection[str], ids: Collection[str]
    ) -> None:
        """`given` are the students of this run, and `ids` its exercises and quizzes."""
        units, untimed = term.scheme.owners(ids), 0
        counted = term.scheme.counted(units)
        troubled = defaultdict(list)
        for id, standing in standings.items():
            who = standing.person.student.who
            # Of other students and other weeks, only what keeps a mark from being given.
            totals = (t for t in standing.totals.values() if t.pending or (id in given and t.id in units))
            for trouble in dict.fromkeys(trouble for total in totals for trouble in total.troubles):
                troubled[trouble].append(who)
            if id in given:
                own = [standing.mark(each) for each in ids]
                self.passed.update(mark.id for mark in own if mark.passed)
                for mark in (mark for mark in own if term.scheme.topic(mark.id).by_hand):
                    self.marked[mark.id] = self.marked.get(mark.id, 0) + (not mark.pending)
                total = standing.sum_of(units, counted)
                if total.pending:
                    total = marks.add_up("", [_so_far(term, id, mark) for mark in own])
                waiting = [mark for mark in own if mark.pending and mark.id in self.marked]
                if not waiting or len(waiting) < len(own):
                    self.totals.append((who, total, all(m.passed or m.excused or m in waiting for m in own)))
                self.students += 1
                if waiting or not all(mark.pending for mark in own):  # some work has been graded
                    untimed += any(standing.totals[unit].lateness.untimed for unit in units)
        for trouble, names in troubled.items():
            if names[_MOST_APART:]:
                self.troubles.append(f"{trouble} This is so for {len(names)} students: {'; '.join(names)}.")
            else:
                self.troubles += [f"{who}: {trouble}" for who in names]
        self.moved = term.history.moved()
        if untimed:
            self.remarks.append(
                f"Nothing says when {plural(untimed, 'student')} handed in, so their work counts as on time. "
                f"Give the time of late work in {term.folder / 'times.csv'}."
            )


def class_troubles(
    term: Term, standings: Collection[Standing], exercises: Mapping[str, str]
) -> Iterator[str]:
    """Troubles that concern no single student. `exercises` has a digest for each id of this run."""
    yield from term.inputs.remarks
    yield from term.joiner.doubts()
    for id in term.scheme.stale:
        yield f"The course has no {id} that loads. Its marks still count, until `--forget {id}`."
    for id, digest in exercises.items():
        if others := term.records.graded_otherwise(id, digest):
            names = ", ".join(others[:3]) + ", ..." * bool(others[3:])
            yield (
                f"{id} has changed since it was graded for {plural(len(others), 'student')} ({names}). "
                "Their marks stand until you grade their hand-ins again."
            )
    for unit in term.scheme.units.values():
        if unit.ungraded:
            yield f"{unit.id} has no total until {', '.join(unit.ungraded)} is graded too."
        for id in (topic.id for topic in unit.topics if topic.rubric):
            marked = [each.mark(id) for each in standings]
            if count := sum(any(item.pending for item in mark.items) for mark in marked):
                yield f"{id} is still to be marked by hand for {plural(count, 'student')}. Use `grade mark`."
            if count := sum(mark.outdated for mark in marked):
                yield (
                    f"{id} has changed since it was marked for {plural(count, 'student')}. "
                    "Until a marker has looked again, the earlier marks count here but are not uploaded."
                )


def _so_far(term: Term, student: str, mark: Score) -> Score:
    """The mark, or the checks' score while the mark is pending. `--min-score` must not take that for 0."""
    work = term.records.work(student, mark.id) if mark.pending else None
    return (
        Score(id=mark.id, points=work.record.result.score, most=work.record.result.max_score)
        if work
        else mark
    )
