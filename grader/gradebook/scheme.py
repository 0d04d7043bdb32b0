"""The marking scheme: which columns the gradebook has, and what each is worth."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from datetime import datetime

from msgspec import Struct

from grader.course import kinds, needed
from grader.course.assignments import LateRule
from grader.course.course import Course
from grader.course.model import RubricItem
from grader.errors import GradeError
from grader.gradebook.score import exact_sum


class Topic(Struct, frozen=True, kw_only=True):
    """An exercise or a quiz."""

    id: str
    title: str
    points: float = 0
    """Its points, including those of the rubric."""
    rubric: tuple[RubricItem, ...] = ()
    quiz: bool = False
    by_hand: bool = False
    """No check runs on it, so only markers give points."""
    asks: tuple[str, ...] = ()
    """The exercises of a quiz, whose points are part of its own."""


class Unit(Struct, frozen=True, kw_only=True):
    """What gets one total: an assignment, or an exercise or quiz that belongs to none."""

    id: str
    title: str
    topics: tuple[Topic, ...]
    is_assignment: bool = False
    due: datetime | None = None
    late: LateRule = LateRule()
    ungraded: tuple[str, ...] = ()
    """Its topics that no run has graded yet, for anybody."""

    @property
    def counted(self) -> list[Topic]:
        """The topics that add up to the total. An exercise within one of its quizzes counts only there."""
        asked = {id for topic in self.topics for id in topic.asks}
        return [topic for topic in self.topics if topic.id not in asked]

    @property
    def points(self) -> float:
        return exact_sum(topic.points for topic in self.counted)

    @property
    def columns(self) -> list[str]:
        return [topic.id for topic in self.topics] + [self.id] * self.is_assignment


def topic(course: Course, id: str) -> Topic:
    """The topic as the course has it now. It raises `GradeError` if that is missing or does not load."""
    if course.lookup(id) == "quiz":
        quiz = course.quiz(id)
        points = sum(question.points for question in quiz.questions)
        asks = tuple(sorted(needed.within_quizzes(course, [id])))
        return Topic(id=id, title=quiz.title, points=points, quiz=True, asks=asks)
    exercise = course.exercise(id)
    points = exercise.points + sum(item.points for item in exercise.rubric)
    return Topic(
        id=id, title=exercise.title, points=points, rubric=exercise.rubric, by_hand=kinds.of(exercise).by_hand
    )


class Scheme:
    """The assignments in the course's order, and then the other work in the order of its first grading."""

    def __init__(self, course: Course, graded: Mapping[str, Topic]) -> None:
        """`graded` has the topics in the out folder. They are used where the course no longer has one."""
        self.course = course
        current = {id: self.current(id) for id in graded}
        self.graded = {id: current[id] or known for id, known in graded.items()}
        self.stale = [id for id in graded if not current[id]]
        self._owners = {id: each.id for each in course.assignments.values() for id in each.work}
        begun = {self.owner(id) for id in graded}
        ids = [*(id for id in course.assignments if id in begun), *(id for id in graded if id in begun)]
        self.units = {id: self.unit(id) for id in ids}
        self.columns = [column for unit in self.units.values() for column in unit.columns]

    def current(self, id: str) -> Topic | None:
        with suppress(GradeError):
            return topic(self.course, id)
        return None

    def owner(self, id: str) -> str:
        """The id of the unit that an id is part of."""
        return self._owners.get(id, id)

    def unit(self, id: str) -> Unit:
        """Any unit of the course, graded or not."""
        if not (assignment := self.course.assignments.get(id)):
            only = self.topic(id)
            return Unit(id=id, title=only.title, topics=(only,))
        return Unit(
            id=id,
            title=assignment.title,
            topics=tuple(map(self.topic, assignment.work)),
            is_assignment=True,
            due=assignment.due,
            late=assignment.late,
            ungraded=tuple(id for id in assignment.work if id not in self.graded),
        )

    def topic(self, id: str) -> Topic:
        return self.graded.get(id) or self.current(id) or Topic(id=id, title=id)

    def owners(self, ids: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(map(self.owner, ids)))

    def summed(self, ids: list[str]) -> list[str]:
        """The units that `ids` fill, or nothing if they fill only part of one. A single id stays as it is."""
        covered = {topic.id for id in ids for topic in self.unit(id).topics}
        whole = all(topic.id in covered for id in self.owners(ids) for topic in self.unit(id).topics)
        return ids if len(ids) == 1 else self.owners(ids) * whole

    def counted(self, ids: Collection[str]) -> frozenset[str]:
        """Those of `ids` that count in their sum. An exercise that one of the quizzes asks does not."""
        units = [self.units[id] for id in ids if id in self.units]
        asked = {id for unit in units for topic in unit.topics for id in topic.asks}
        return frozenset(unit.id for unit in units if unit.id not in asked)
