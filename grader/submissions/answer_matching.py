"""Which of today's questions each stored answer belongs to, and how it is to be marked there.

An answer's stamp says what was asked. It is the student's to edit, so it only ever selects a question
of the teacher's own: today's, or that of a release. An answer without one was typed by hand, or written by
an earlier grader.
"""

from contextlib import suppress
from functools import cache, cached_property

from msgspec import Struct
from msgspec.structs import replace

from grader.course import editions, kinds, succession
from grader.course.course import Course
from grader.course.kind import Answer, Kind, NoKey, Stamp, Unreadable
from grader.course.model import Exercise
from grader.course.problems import SpecError
from grader.course.succession import Changed, Reading, is_numbered
from grader.submissions.answers import Answers

_ASIDE = "~"


class Origin(Struct, frozen=True, kw_only=True):
    """Where an answer comes from, if it is not simply what is stored for today's question."""

    key: str
    typed: Answer
    """The answer as it is stored under that key."""
    student: str = ""
    """Whose version was answered. A question may have had versions, and have none now."""
    edition: int = 0
    id: str = ""
    """The question's id in that edition."""
    as_released: bool = False
    several: bool = False
    is_vague: bool = False
    """The answer means something else in each edition that it may be for."""
    is_renamed: bool = False
    """The answer is stored under an id that the exercise or quiz no longer has."""

    def exercise(self, course: Course, task: str, id: str) -> Exercise:
        """The exercise against which the answer is marked."""
        if self.as_released:
            old = editions.of(course, task)[self.edition].source(self.id)
            return succession.as_released(old, course.source(id), self.student)
        return succession.as_now(course.source(id), self.student, self.id or id, self.several)


class Matched(Struct, frozen=True):
    answer: Answer = ()
    origin: Origin | None = None
    doubt: str = ""
    """Why the answer cannot be marked with certainty."""


class AnswerMatcher:
    """One student's answers to an exercise, a quiz or a quiz's question."""

    def __init__(self, course: Course, id: str, student: str, stored: Answers) -> None:
        self._course, self._student, self._stored = course, student, stored
        self._id = id.partition(".")[0]
        self._pool = editions.sources(course, self._id)
        self._keys = [key for key in stored.typed if self._is_own(key)]
        self._kind = cache(self._kind_in)
        self._successors = cache(self._successors_of)
        self._matched: dict[str, Matched] = {}
        self._targets: dict[str, str] = {}
        stamped = [key for key in reversed(self._keys) if stored.stamp(key)]  # the latest answer counts
        for key in stamped:
            if not self._is_unchanged(key) and not self._is_released(key):
                self._is_unchanged(key, comments=False)
        for key in stamped:
            if key in self._pool and key not in self._targets:
                self._put(key, key, self._by_earlier_answers(key))
        self._match_unstamped([key for key in self._keys if key not in stamped])

    def of(self, id: str) -> Matched:
        if id not in self._matched and (former := self._former_id):
            doubt = f"The answer was given to {former}, which seems to have been renamed to {self._id} since."
            return Matched(origin=Origin(key=former, typed=(), is_renamed=True), doubt=doubt)
        return self._matched.get(id, Matched())

    def asked(self) -> list[str]:
        """A quiz's questions for this student. Those that a release drew stay, if the pool changes."""
        drawn = self._course.drawn(self._id, self._student)
        if len(drawn) < len(self._pool) and not self._matched.keys() >= set(drawn) and self._likeliest:
            number = self._likeliest[-1]
            earlier = {self._successors(number).get(id) for id in self._drawn(self._editions[number])}
            if len(earlier) == len(drawn) and None not in earlier:
                return [id for id in self._pool if id in earlier]
        return drawn

    def unasked(self, id: str) -> str:
        """Why a quiz's question without an answer must not count as missed."""
        seen = self._stored.seen.get(self._id)
        if self._likeliest:
            was_asked = all(self._was_asked(number, id) for number in self._likeliest)
        else:
            has_moved = any(self._targets.get(key) != key for key in self._keys if _ASIDE not in key)
            was_asked = (seen is None or id in seen.split()) and not (has_moved and is_numbered(id))
        if was_asked or not self._pool[id].task.points:
            return ""
        return (
            f"{id} was not asked when the quiz was taken. "
            "The quiz's questions, or the student id, have changed since."
        )

    def making_room(self, id: str) -> Answers:
        """The answers, ready for a new one to `id`. Another question's answer under that key is renamed."""
        stored, origin = self._stored, self.of(id).origin
        is_doubtful = self._targets.get(id) != id or self.of(id).doubt
        if self._targets.get(id, id) != id or (is_numbered(id) and is_doubtful and stored.stamp(id)):
            aside = id + _ASIDE
            while aside in stored.typed:
                aside += _ASIDE
            stored = stored.moved(id, aside)
        return stored.only(lambda key: not origin or key != origin.key)

    # Answers with a stamp

    def _is_unchanged(self, key: str, *, comments: bool = True) -> bool:
        """Match the answer to a question that asks exactly the same today, and say whether there is one."""
        for id in (key, *self._pool):
            if id not in self._matched and (answer := self._recalled(self._course, id, key, comments)):
                self._put(key, id, self._on_todays(key, id, answer))
                return True
        return False

    def _is_released(self, key: str) -> bool:
        """Match the answer to a question that an edition asked, and say whether there is one."""
        for number, edition in reversed(self._editions.items()):
            for old in sorted(editions.sources(edition, self._id), key=lambda id: id != key):
                if answer := self._recalled(edition, old, key):
                    self._targets[key] = ""  # its question may be gone
                    if id := self._successors(number).get(old):
                        self._put(key, id, self._carried(key, number, old, id, answer)[0])
                    return True
        return False

    # Answers without one

    def _match_unstamped(self, keys: list[str]) -> None:
        """Match answers without a stamp. Each may be for any likeliest edition, so those must agree."""
        readings: dict[str, list[tuple[Matched, object]]] = {}
        numbers = self._likeliest if keys else []
        for number in numbers:
            for key in keys:
                if answer := self._recalled(self._editions[number], key, key):
                    self._targets[key] = id = self._successors(number).get(key, "")
                    if id:
                        carried = self._carried(key, self._with_key(number, key), key, id, answer)
                        readings.setdefault(id, []).append(carried)
        for id, found in readings.items():
            matched = next((each for each, _ in found if each.doubt), found[-1][0])
            is_sure = len(found) == len(numbers) and len({worth for _, worth in found}) == 1
            if (
                matched.origin
                and not matched.doubt
                and not (is_sure and len({p.answer for p, _ in found}) == 1)
            ):
                doubt = f"{id} has changed between releases, and nothing says which of them was answered."
                origin = replace(matched.origin, is_vague=True)
                matched = Matched(matched.answer, origin) if is_sure else Matched(origin.typed, origin, doubt)
            self._matched.setdefault(id, matched)
        for key in keys:
            id = self._successors(numbers[-1]).get(key, key) if numbers else key
            if id in self._pool and key not in self._targets:
                doubt = f"The answer to {key} cannot be read, and its question has moved since."
                self._put(key, id, self._as_typed(key) if id == key else self._doubted(key, doubt))

    def _with_key(self, number: int, id: str) -> int:
        """The latest edition that showed the question just as that one did, since it has the latest key."""
        shown = {n: kind.shown for n, each in self._editions.items() if (kind := self._kind(each, id))}
        successor = self._successors(number)[id]
        return max(n for n in shown if shown[n] == shown[number] and self._successors(n).get(id) == successor)

    def _as_typed(self, key: str) -> Matched:
        kind, typed = self._kind(self._course, key), self._stored.typed[key]
        if not kind:
            return Matched()
        if not self._has_values_of(self._course, key, key):
            return self._by_earlier_answers(key)
        is_read = self._recalled(self._course, key, key)
        is_renamed = isinstance(self._pool[key].task.earlier_answers, dict) and not kind.present().options
        if is_renamed or (not is_read and kind.may_have_offered(typed)):
            return self._by_earlier_answers(key)
        return Matched(typed)

    @cached_property
    def _likeliest(self) -> list[int]:
        """The editions that fit the most answers. It is empty if today's course fits more."""

        def fit(course: Course) -> int:
            is_drawn = self._stored.seen.get(self._id, "").split() == self._drawn(course)
            return is_drawn + sum(bool(self._recalled(course, key, key)) for key in self._keys)

        fits = {number: fit(edition) for number, edition in self._editions.items()}
        best = max(fits.values(), default=0)
        return [n for n in fits if fits[n] == best] if best and best >= fit(self._course) else []

    # Reading one answer

    def _recalled(self, course: Course, id: str, key: str, comments: bool = True) -> Answer:
        """The answer under `key`, if it can have been given to that question."""
        kind, stamp = self._kind(course, id), self._stored.stamp(key)
        is_asked = kind and (not stamp or kind.stamp.matches(stamp.question, comments=comments))
        if kind and is_asked and self._has_values_of(course, id, key):
            with suppress(Unreadable):
                return kind.recall(self._stored.typed[key], stamp.anchor if stamp else "")
        return ()

    def _has_values_of(self, course: Course, id: str, key: str) -> bool:
        seen = self._stored.seen.get(key)
        return seen is None or seen == course.source(id).stamp(self._student)

    def _on_todays(self, key: str, id: str, answer: Answer) -> Matched:
        exercise, typed = self._course.exercise(id, self._student), self._stored.typed[key]
        answer = kinds.of(exercise).stored(answer)
        if (key, typed) == (id, answer):
            return Matched(answer)
        return Matched(answer, Origin(key=key, typed=typed, student=self._student, several=exercise.several))

    def _carried(self, key: str, number: int, old: str, id: str, answer: Answer) -> tuple[Matched, object]:
        """An edition's answer as one to today's question, and a value by which to compare the editions."""
        source = self._editions[number].source(old)
        try:
            reading = succession.carry(source, self._pool[id], self._student, answer)
        except SpecError:
            return Matched(), None  # it is reported when the student's version is made
        except Changed as error:
            return self._doubted(key, str(error)), None
        origin = Origin(
            key=key,
            typed=self._stored.typed[key],
            student=self._student,
            edition=number,
            id=old,
            as_released=reading.as_released,
            several=reading.exercise.several,
        )
        return Matched(kinds.of(reading.exercise).stored(reading.answer), origin), _worth(reading)

    def _by_earlier_answers(self, key: str) -> Matched:
        """Match an answer whose question no edition shows, as the teacher's `earlier_answers` says."""
        kind, typed, stamp = self._kind(self._course, key), self._stored.typed[key], self._stored.stamp(key)
        if not kind or not kind.exercise.points:
            return Matched()
        moved = (
            f"{key} is not the question that was answered. The quiz, or the student id, has changed since."
        )
        if not self._has_values_of(self._course, key, key):
            return self._doubted(key, moved if is_numbered(key) else succession.OTHER_VALUES.format(key))
        settled = self._pool[key].task.earlier_answers
        if settled and settled != "old_key":
            with suppress(Unreadable):
                answer = kind.recall(succession.renamed(typed, settled), stamp.anchor if stamp else "")
                several = kind.exercise.several and not (stamp and Stamp.is_for_one(stamp.question))
                origin = Origin(key=key, typed=typed, student=self._student, several=several)
                return Matched(kind.stored(answer), origin)
        return self._doubted(key, f"The question {key} has changed since it was answered.")

    def _doubted(self, key: str, doubt: str) -> Matched:
        typed = self._stored.typed[key]
        return Matched(typed, Origin(key=key, typed=typed), doubt)

    def _put(self, key: str, id: str, matched: Matched) -> None:
        if id not in self._matched:
            self._matched[id], self._targets[key] = matched, id

    # The courses

    @cached_property
    def _editions(self) -> dict[int, Course]:
        return editions.of(self._course, self._id)

    def _is_own(self, key: str) -> bool:
        """Whether a key belongs here. A quiz's questions may be exercises, now or in an edition."""
        pools = (editions.sources(edition, self._id) for edition in self._editions.values())
        return key in self._pool or key.startswith(f"{self._id}.") or any(key in pool for pool in pools)

    @cached_property
    def _former_id(self) -> str:
        """The id that the student's answers are under, if the exercise or quiz has been given another."""
        answered = {key.partition(".")[0] for key in self._stored.typed}
        for id in () if self._id in answered else editions.former_ids(self._course):
            for edition in editions.of(self._course, id).values() if id in answered else ():
                if id not in self._keys and succession.is_renamed(editions.sources(edition, id), self._pool):
                    return id
        return ""

    def _kind_in(self, course: Course, id: str) -> Kind | None:
        with suppress(SpecError):
            if id in (self._pool if course is self._course else editions.sources(course, self._id)):
                kind = kinds.of(course.exercise(id, self._student))
                return kind if kind.typed else None
        return None

    def _successors_of(self, number: int) -> dict[str, str]:
        return succession.successors(editions.sources(self._editions[number], self._id), self._pool)

    def _drawn(self, course: Course) -> list[str]:
        return course.drawn(self._id, self._student) if course.lookup(self._id) == "quiz" else [self._id]

    def _was_asked(self, number: int, id: str) -> bool:
        """Whether that edition asked the question. One that the teacher gave a new id counts as new."""
        earlier = (
            old for old in self._drawn(self._editions[number]) if self._successors(number).get(old) == id
        )
        seen = self._stored.seen.get(self._id)
        return any(
            (old == id or is_numbered(old) or is_numbered(id)) and (seen is None or old in seen.split())
            for old in earlier
        )


def with_answer(course: Course, stored: Answers, exercise: Exercise, answer: Answer) -> Answers:
    """The answers with a new one, which comes last and replaces only that to the same question."""
    if "." in exercise.id:
        stored = AnswerMatcher(course, exercise.id, stored.student, stored).making_room(exercise.id)
    return stored.only(lambda key: key != exercise.id).with_answer(kinds.of(exercise), answer)


def _worth(reading: Reading) -> object:
    kind = kinds.of(reading.exercise)
    credit = None
    with suppress(NoKey):
        credit = kind.credit(reading.answer)
    if credit is not None:
        return credit
    return tuple(kind.program(reading.answer).values()) or (kind.stamp.code, reading.answer)
