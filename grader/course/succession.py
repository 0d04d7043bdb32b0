"""What became of a released question, and what an answer to it is worth today."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from grader.course import kinds
from grader.course.decoding import text_of
from grader.course.kind import Answer, Kind, NoKey, Unreadable
from grader.course.model import Exercise, Files
from grader.course.problems import quoted
from grader.course.similarity import ALIKE, nearest_pairs, own_title
from grader.course.source import Source
from grader.errors import GradeError

OTHER_VALUES = (
    "The work on {} was done with other values than it has now. "
    "Its variables, or the student id, have changed since."
)


class Changed(GradeError):
    """The answer has no sure mark. The message says why, and a student may read it."""


class Reading(NamedTuple):
    """An earlier answer, with the edition of the question that it is marked on."""

    exercise: Exercise
    answer: Answer
    as_released: bool = False


def is_numbered(id: str) -> bool:
    """Whether the id is only a question's place in its quiz."""
    return id.partition(".")[2].isdecimal()


def successors(old: Mapping[str, Source], new: Mapping[str, Source]) -> dict[str, str]:
    """The present id of each released question that is still there.

    The later rules pair questions that have changed, and never two that each have an id of their own. A wrong
    pair cannot change a mark, since `carry` gives one only where the released question gives it too.
    """
    pairs: dict[str, str] = {}

    def left() -> tuple[list[str], list[str]]:
        return sorted(old.keys() - pairs.keys()), sorted(new.keys() - pairs.values())

    def add(found: Iterable[tuple[str, str]], *, is_sure: bool = False) -> None:
        pairs.update(pair for pair in found if is_sure or any(map(is_numbered, pair)))

    def alone_with(trait: Callable[[Source], Hashable]) -> list[tuple[str, str]]:
        groups: dict[Hashable, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, ids in enumerate(left()):
            for id in ids:
                groups[trait((old, new)[side][id])][side].append(id)
        groups.pop(None, None)
        return [(then[0], now[0]) for then, now in groups.values() if len(then) == len(now) == 1]

    add(alone_with(lambda s: (s.id, _words(s), _body(s))), is_sure=True)
    add(alone_with(lambda s: (_words(s), _body(s), repr(s.task.variables), s.task.answers)), is_sure=True)
    add(alone_with(lambda s: None if is_numbered(s.id) else s.id), is_sure=True)
    add(alone_with(lambda s: (_words(s), _body(s))), is_sure=True)
    before, after = (
        {_text(side[id]): id for id in ids} for side, ids in zip((old, new), left(), strict=True)
    )
    alike = ((before[then], after[now]) for then, now in nearest_pairs(tuple(before), tuple(after), ALIKE))
    add((then, now) for then, now in alike if old[then].task.kind == new[now].task.kind)
    add(alone_with(_words))
    add(alone_with(lambda s: (s.task.kind, _body(s))))
    if len(old) == len(new) and all(then == now for then, now in pairs.items()):  # nothing has moved
        add(alone_with(lambda s: (s.task.kind, s.id)))
    add(alone_with(lambda s: s.task.kind))
    return pairs


def is_renamed(old: Mapping[str, Source], new: Mapping[str, Source]) -> bool:
    """Whether two exercises or quizzes share a question: by all of its text, or by a title of its own."""

    def traits(sources: Mapping[str, Source]) -> set[Hashable]:
        titles = {(s.task.kind, s.title) for s in sources.values() if own_title(s.title)}
        return {*titles, *((_words(s), _body(s)) for s in sources.values())}

    return not traits(old).isdisjoint(traits(new))


def _words(source: Source) -> Hashable:
    return source.task.kind, own_title(source.title), source.task.prompt.strip()


def _body(source: Source) -> Hashable:
    lines = source.starter.get(source.main, b"").splitlines()
    return tuple(sorted(lines)), frozenset(choice.text for choice in source.task.choice_specs)


def _text(source: Source) -> str:
    choices = sorted(choice.text for choice in source.task.choice_specs)
    code = text_of(source.starter.get(source.main, b"")).split("\n")
    return "\n".join([own_title(source.title), source.task.prompt, *choices, *sorted(code)]).strip()


def as_released(old: Source, new: Source, student: str) -> Exercise:
    """The released question with its own key, under today's id and for today's points."""
    then, now = old.for_student(student), replace(new, drawn_as=old.id).for_student(student)

    def refiled(files: Files) -> Files:
        return {now.main if name == then.main else name: content for name, content in files.items()}

    is_alike = kinds.of(then).stamp[:2] == kinds.of(now).stamp[:2]
    return replace(
        then,
        id=now.id,
        title=now.title,
        points=now.points,
        limits=now.limits,
        starter=refiled(then.starter),
        solution=refiled(then.solution),
        why=now.why if is_alike else then.why,
    )


def as_now(new: Source, student: str, drawn_as: str, several: bool) -> Exercise:
    """Today's question, with the values that the student got, and for as many picks as they were allowed."""
    return replace(replace(new, drawn_as=drawn_as).for_student(student), several=several)


def carry(old: Source, new: Source, student: str, answer: Answer) -> Reading:
    """How to mark an answer to the released question. Raises `Changed` where only the teacher can say."""
    released = Reading(as_released(old, new, student), answer, as_released=True)
    before, settled = kinds.of(old.for_student(student)), new.task.earlier_answers
    after = kinds.of(as_now(new, student, old.id, before.exercise.several))
    has_key = not before.exercise.released
    is_same = before.stamp.matches(str(after.stamp), comments=has_key)
    if has_key and not is_same and (settled == "old_key" or not after.exercise.points):
        return released
    settled = None if settled == "old_key" else settled
    shows_others = old.stamp(student) != replace(new, drawn_as=old.id).stamp(student)
    if shows_others and before.exercise.values != after.exercise.values:
        raise Changed(OTHER_VALUES.format(new.id))
    if before.exercise.kind != after.exercise.kind:
        raise Changed(f"{new.id} has become another kind of question since it was answered.")
    today = None
    with suppress(Unreadable):
        today = Reading(after.exercise, after.follow(before, renamed(before.stored(answer), settled)))
    if today and (settled or is_same):
        return today
    if has_key and not settled and after.has_key_of(before):
        return released
    if today and after.is_fair_to(before, today.answer):
        return today
    if has_key and not settled and _marks_agree(before, after, answer):
        return released
    what = f"Both the question {new.id} and its key have" if has_key else f"The question {new.id} has"
    lost = f" Today's question has no {quoted(' / '.join(before.spelt_out(answer)))}." * (not today)
    raise Changed(f"{what} changed since it was answered.{lost}")


def renamed(answer: Answer, settled: str | Mapping[str, str] | None) -> Answer:
    """Replace the words that the teacher has listed under `earlier_answers`. Labels stay."""
    if not settled or isinstance(settled, str):
        return answer
    words = "|".join(map(re.escape, sorted(settled, key=len, reverse=True)))
    pattern = re.compile(rf"^\w+\) |(?<!\w)(?:{words})(?!\w)")
    return tuple(pattern.sub(lambda found: settled.get(found[0], found[0]), text) for text in answer)


def _marks_agree(before: Kind, after: Kind, answer: Answer) -> bool:
    """Whether the most similar answer today earns the same. This guess can only confirm a mark."""
    with suppress(Unreadable, NoKey):
        credit = before.credit(answer)
        return credit is not None and credit == after.credit(after.likeliest(before, answer))
    return False
