"""One student's graded work on one id, and which of two gradings the records keep."""

from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from grader.gradebook.record import Intake, Record
from grader.submissions.download import Arrival


class Work(Struct, frozen=True, kw_only=True, omit_defaults=True):
    record: Record
    intake: Intake = Intake()
    arrival: Arrival = Arrival()
    seen: datetime | None = None
    """When this work was first graded. It came in no later than that."""
    digest: str = ""
    """Of the files and answers. It is empty in work that was taken over from an earlier release."""
    exercise: str = ""
    """The digest of the exercise's files, as they were when it was graded."""
    flags: tuple[str, ...] = ()
    """Doubts for the teacher alone."""
    untouched: bool = False
    """It has no code but the starter's."""
    empty: bool = False
    """The hand-in held no work on any id of its run."""
    reveal: bool = False

    @property
    def missing(self) -> bool:
        return bool(self.intake.trouble) and not self.intake.refused

    @property
    def is_real(self) -> bool:
        """Whether the student's own work was found."""
        return not self.intake.trouble and not self.untouched

    @property
    def counts(self) -> bool:
        """Whether there is anything to lose, or to be late with."""
        return self.is_real or self.record.result.score > 0

    @property
    def fault(self) -> str:
        """Why it has no automatic score, if it has none."""
        result = self.record.result
        if not result.broken:
            return ""
        if not self.intake.fault and result.diagnosis and result.diagnosis.kind == "forbidden":
            return f"{result.diagnosis.message} Read it, and give a score in overrides.csv."
        return self.intake.fault or "the exercise or the grader is at fault."


def kept(old: Work | None, new: Work) -> Work:
    """Only the student's own work, graded, replaces a mark. New work that has no grade makes it pending."""
    if old is None:
        return new
    id = new.record.id
    is_worse = new.digest != old.digest and new.record.result.score <= old.record.result.score
    if old.counts and not new.is_real and is_worse:
        if not new.intake.refused:
            return old
        return _flagged(old, f"{id} keeps its mark, as a later hand-in was refused: {new.intake.trouble}")
    if old.digest in (new.digest, "") and new.fault and old.counts and not old.fault:
        return _flagged(old, f"{id} keeps its mark, as it could not be graded again: {new.fault}")
    told = [work.arrival for work in (new, old) if work.arrival != Arrival()] or [Arrival()]
    if old.digest == new.digest:  # the same work, handed in twice, counts from the first time
        return replace(new, arrival=min(told, key=_earliness), seen=old.seen)
    return replace(new, arrival=told[0]) if old.counts else new


def _flagged(work: Work, flag: str) -> Work:
    others = (other for other in work.flags if " keeps its mark, as " not in other)
    return replace(work, flags=(*others, flag))


def _earliness(arrival: Arrival) -> tuple[bool, bool, str]:
    return bool(arrival.late), not arrival.time, arrival.time.isoformat() if arrival.time else ""
