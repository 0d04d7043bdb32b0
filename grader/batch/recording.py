"""Puts a run's work in the records, unless it is older than what they hold, or is for another deadline."""

from collections import defaultdict
from collections.abc import Collection

from msgspec.structs import replace

from grader.batch import worksheet_times
from grader.batch.term import Term
from grader.gradebook import work
from grader.gradebook.decisions import Decisions
from grader.gradebook.register import Registration
from grader.gradebook.scheme import Scheme, Unit
from grader.gradebook.work import Work
from grader.submissions.download import Arrival

_CAME_ALONG = (
    "New work for {0} came along with later work, after its deadline, and was not counted. "
    "To count it, grade those hand-ins with the id {0}. It is from"
)
_OLDER = (
    "These hand-ins for {0} are older than the work that has the mark, which stays and was not graded again. "
    "To regrade it, give the later hand-ins of"
)
_OVERRIDDEN = (
    "Your earlier score for {0} still counts, although new work has come. "
    "To count that work, remove the score from your overrides. It is from"
)


class WorkRecorder:
    """Decides, for each student and id, whether this run's work is stored. Create it before `Term.read`."""

    def __init__(self, term: Term, units: Collection[Unit], named: bool) -> None:
        """`named` says that the teacher gave the ids of these units."""
        self._term = term
        dues = {unit.due for unit in units if unit.due}
        self._several = len(dues) > 1
        graded = Scheme(term.course, term.records.notes.topics).units
        self.past = {
            unit.id
            for unit in units
            if not named and unit.id in graded and unit.due and unit.due < min(term.now, max(dues))
        }
        """The units of earlier weeks. Their work comes again when students hand in their whole folder."""
        self.given: set[tuple[str, str]] = set()
        """Each student and id whose work from this run was stored."""
        self.stayed = 0
        self._ignored: dict[str, dict[str, None]] = defaultdict(dict)

    def enter(self, entry: Registration, new: Work, rezoned: bool) -> bool:
        """Store `new` unless it must be ignored, and say which. `rezoned` is as for `Work.with_arrival`."""
        term, student, id = self._term, entry.student, new.record.id
        old, unit = term.records.work(student.id, id), term.scheme.units[term.scheme.owner(id)]
        is_same = bool(old and old.is_same(new))
        if unit.id in self.past and old and is_same:
            new = replace(new, arrival=old.arrival, participant=old.participant)
        elif unit.id in self.past and (old or student.lms):
            if new.counts:
                self._ignored[_CAME_ALONG.format(unit.id)][student.who] = None
            return False
        elif new.arrival.late is False and not new.arrival.time:  # Canvas's "on time" is for one deadline
            for_later = not (old and is_same and old.arrival.is_known) and self._is_for_later(new, unit)
            if for_later or self._several:
                new = replace(new, arrival=Arrival(upload=new.arrival.upload, for_later=for_later))
        if old and (worksheet_times.is_after(term, new.arrival, old) if is_same else _is_mended(old, new)):
            new = replace(new, arrival=old.arrival)
        elif old and not is_same and new.arrival.listed and not entry.labels and not old.arrival.time:
            # This came by another way, and the worksheet's time may be that of the work before it.
            old = (
                old
                if old.replaced or worksheet_times.is_after(term, new.arrival, old)
                else old.with_arrival(new.arrival)
            )
        if old and old.is_later_than(new):
            self._ignored[_OLDER.format(unit.id)][student.who] = None
            return False
        kept = work.kept(old, new, term.history.typed_time(student, id), rezoned)
        term.records.keep(kept)
        self.stayed += kept is old
        if kept is not old and unit.id not in self.past:
            self.given.add((student.id, id))
        if new.is_real and not is_same:
            overrides = term.inputs.decisions.get((student.id, unit.id), Decisions()).overrides
            for each in {id, unit.id} & overrides.keys():
                if overrides[each].score and term.history.was_set(student, each):
                    self._ignored[_OVERRIDDEN.format(each)][student.who] = None
        return True

    def _is_for_later(self, new: Work, unit: Unit) -> bool:
        """Whether the same upload has been graded for an assignment with a later deadline."""
        later = (u for u in self._term.scheme.units.values() if u.due and unit.due and u.due > unit.due)
        works = (self._term.records.work(new.record.student, t.id) for each in later for t in each.topics)
        return not self._several and any(
            w and w.counts and w.arrival.upload == new.arrival.upload for w in works
        )

    @property
    def troubles(self) -> list[str]:
        return [f"{sentence}: {'; '.join(names)}." for sentence, names in self._ignored.items()]


def _is_mended(old: Work, new: Work) -> bool:
    """Whether `new` is the ambiguous Canvas hand-in `old`, after the teacher removed some of its files."""
    mine, theirs = old.arrival, new.arrival
    is_less = 0 < theirs.upload < mine.upload and theirs.late == mine.late
    return bool(old.intake.fault) and is_less and not old.has_replaced(new)
