"""One student's graded work on one id, and which of two gradings the records keep."""

from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from grader.gradebook.task_record import Intake, Record
from grader.submissions.download import Arrival


class Replaced(Struct, frozen=True):
    """Work that later work has taken the place of."""

    digest: str = ""
    arrival: Arrival = Arrival()
    seen: datetime | None = None
    typed: datetime | None = None
    """The time that times.csv gave for it."""
    questions: dict[str, str] = {}
    code: tuple[str, ...] = ()
    """The code itself, kept only for work that was taken over, since that has no digest."""


class Work(Struct, frozen=True, kw_only=True, omit_defaults=True):
    record: Record
    intake: Intake = Intake()
    arrival: Arrival = Arrival()
    """When this very work came in. It is never the time of work that it replaced."""
    seen: datetime | None = None
    """When this work was first graded. It came in no later than that."""
    replaced: tuple[Replaced, ...] = ()
    participant: str = ""
    """The student's number in the Moodle assignment that it came from."""
    digest: str = ""
    """A digest of the files and answers. It is empty in work that was taken over from an earlier release."""
    questions: dict[str, str] = {}
    """In a quiz, a digest of the work on each question. It is empty for one without an answer."""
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
        return (self.is_found and not self.untouched) or self.record.result.score > 0

    @property
    def is_found(self) -> bool:
        """Whether anything was handed in. A written answer that was refused counts: markers can open it."""
        return not self.intake.trouble or (self.intake.refused and self.record.result.by_hand)

    @property
    def needs_marking(self) -> bool:
        """Whether there is anything for a marker to read. Work that was held back has nothing to show."""
        return self.is_found and not (self.intake.fault and not self.record.code)

    @property
    def fault(self) -> str:
        """Why it has no automatic score, if it has none."""
        result = self.record.result
        if not result.broken:
            return ""
        if not self.intake.fault and result.diagnosis and result.diagnosis.kind == "forbidden":
            return f"{result.diagnosis.message} Read it, and give a score in overrides.csv."
        return self.intake.fault or "the exercise or the grader is at fault."

    @property
    def code(self) -> tuple[str, ...]:
        return tuple(file.text for file in self.record.code if file.form in ("code", "answer"))

    @property
    def stamps(self) -> tuple[str, ...]:
        """The stamps that a marker's row about this work can have. A new row gets the first.

        Work that was taken over got its digest later.
        """
        own, shown = stamp(self.digest), self.record.for_markers
        is_first = all(each.digest for each in self.replaced)
        return (own + (shown.saved if shown else ""), own, "", *[stamp("")] * is_first)

    def as_replaced(self) -> Replaced:
        return Replaced(self.digest, questions=self.questions, code=() if self.digest else self.code)

    def is_same(self, new: "Work") -> bool:
        """Whether `new` is the same work, handed in or graded again.

        Work that was taken over has no digest. Its code is compared if that is known, but not its answers,
        which may be shown in other words now. Failing that, its time or its score is compared.
        """
        if self.digest:
            return self.missing == new.missing and _is_same_work(self, new)
        if self.code and (self.code == new.code or all(piece.form != "answer" for piece in new.record.code)):
            return self.counts == new.counts and self.code == new.code
        mine, theirs = self.arrival, new.arrival
        came_alike = mine.is_known and (mine.late, mine.time) == (theirs.late, mine.time and theirs.time)
        scores_alike = self.record.result.score == new.record.result.score
        return self.counts == new.counts and (came_alike or scores_alike)

    def has_replaced(self, other: "Work") -> bool:
        return any(_is_same_work(each, other) for each in self.replaced)

    def is_later_than(self, new: "Work") -> bool:
        """Whether this came after `new`: by the LMS's order, or else because it once replaced `new`."""
        if self.is_same(new) or not self.counts or not new.counts or (self.untouched and new.is_real):
            return False
        mine, theirs = self.arrival, new.arrival
        if mine.upload and theirs.upload and mine.upload != theirs.upload:
            return mine.upload > theirs.upload
        if mine.time and theirs.time and mine.time != theirs.time:
            return mine.time > theirs.time or (theirs.listed and self.has_replaced(new))
        return self.has_replaced(new)

    def with_arrival(self, arrival: Arrival, rezoned: bool = False) -> "Work":
        """This work, with what the LMS now says of its time. Work handed in twice counts from the first time.

        `rezoned` says that the worksheet may be in another time zone than the one before.
        """
        old = self.arrival
        # A worksheet that was downloaded before this work came still has the time of the work before it.
        if not arrival.is_known or (
            arrival.listed and any(arrival.time == r.arrival.time for r in self.replaced)
        ):
            return self
        if old.is_known and not old.draft and not (rezoned and _is_correction(old, arrival)):
            arrival = replace(_first(old, arrival), upload=max(old.upload, arrival.upload))
        return replace(self, arrival=arrival)


def stamp(digest: str) -> str:
    """Names one version of a student's work. The letter keeps a spreadsheet from taking it for a number."""
    return f"w{digest[:8]}"


def kept(old: Work | None, new: Work, typed: datetime | None = None, rezoned: bool = False) -> Work:
    """The work to store. Only real work replaces a mark, and new work without a grade makes it pending.

    `typed` is the time that times.csv has given for the old work. `rezoned` is as for `Work.with_arrival`.
    """
    if old is None:
        return new
    id = new.record.id
    if old.digest and old.is_same(new):
        new = replace(new, digest=old.digest, questions=old.questions | new.questions)
    is_other = new.digest != old.digest or new.missing
    is_worse = is_other and new.record.result.score <= old.record.result.score
    is_step_back = new.untouched and old.is_real and not old.is_same(new)
    if old.counts and not new.is_real and (is_worse or is_step_back):
        if not new.intake.refused:
            return old
        return _flagged(old, f"{id} keeps its mark, as a later hand-in was refused: {new.intake.trouble}")
    if old.is_later_than(new):
        return old
    if old.is_same(new) and new.fault and old.counts and not old.fault:
        return _flagged(old, f"{id} keeps its mark, as it could not be graded again: {new.fault}")
    arrival = new.arrival
    # The names in a download tell its hand-in, also after the teacher has mended a file in it.
    if old.is_same(new) or (
        arrival == old.arrival and (arrival.upload or arrival.time) and not arrival.listed
    ):
        new = replace(new, participant=new.participant or old.participant)
        mended = () if old.is_same(new) else (old.as_replaced(),)
        new = replace(new, arrival=old.arrival, seen=old.seen, replaced=old.replaced + mended)
        return new.with_arrival(arrival, rezoned)
    replaced = (*old.replaced, replace(old.as_replaced(), arrival=old.arrival, seen=old.seen, typed=typed))
    return replace(new, arrival=Arrival() if arrival.is_known else arrival, replaced=replaced).with_arrival(
        arrival
    )


def _is_same_work(old: Work | Replaced, new: Work) -> bool:
    """Whether `new` is the same work, even if the teacher has removed or moved a question of the quiz."""
    if not old.digest:
        return bool(old.code) and old.code == new.code
    return old.digest == new.digest or (
        bool(old.questions and any(new.questions.values()))
        and all(old.questions.get(id, "") == digest for id, digest in new.questions.items())
    )


def _flagged(work: Work, flag: str) -> Work:
    others = (other for other in work.flags if " keeps its mark, as " not in other)
    return replace(work, flags=(*others, flag))


def _is_correction(old: Arrival, new: Arrival) -> bool:
    """Whether two worksheets give one moment in two time zones, which differ by quarters of an hour."""
    if not (old.listed and new.listed and old.time and new.time) or (old.late is False and new.late):
        return False
    shift = abs(new.time - old.time)
    return shift < timedelta(days=1) and not shift % timedelta(minutes=15)


def _first(old: Arrival, new: Arrival) -> Arrival:
    if old.time and new.time:
        return new if new.time < old.time else old
    return min(old, new, key=lambda arrival: (bool(arrival.late), not arrival.time))
