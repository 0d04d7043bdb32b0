"""`answers.yaml`: the student's id, and what they answered to each question."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, NamedTuple, TypeVar

from msgspec import Meta, Struct
from msgspec.structs import replace

from grader.course import randomness
from grader.course.kind import Answer, Kind
from grader.course.model import VERBATIM, Exercise
from grader.course.problems import Problem, SpecError
from grader.course.yaml_read import Document
from grader.submissions.folder import Refused

if TYPE_CHECKING:
    from grader.course.course import Course

NAME = "answers.yaml"
VERSION = 1
_ASKED = " asked"
"""A key of `seen` with this ending belongs to `Answers.asked`. Up to 0.3, a new section is refused."""

_Text = Annotated[str, Meta(extra=VERBATIM)]
T = TypeVar("T")


class Asked(NamedTuple):
    question: str
    anchor: str


class Answers(Struct, frozen=True, kw_only=True):
    student: str = ""
    typed: Mapping[str, tuple[str, ...]] = {}
    """What was typed for each question, by its id."""
    seen: Mapping[str, str] = {}
    """What the student was given: an exercise's `Source.stamp`, or a quiz's questions' ids."""
    asked: Mapping[str, str] = {}
    """For each answer, what its question asked: `Kind.stamp`, a digest of the answer, and `Kind.anchor`."""

    @property
    def is_from_earlier_grader(self) -> bool:
        """Whether release 0.3 or earlier wrote this. Those noted an answer's values, but not its question."""
        return any(key in self.seen and key not in self.asked for key in self.typed)

    def outdated(self, course: "Course", exercise: Exercise, student: str) -> bool:
        """Whether the work on `exercise` was done on another version."""
        stamp = self.seen.get(exercise.id)
        return stamp is not None and stamp != course.source(exercise.id).stamp(student)

    def stamp(self, key: str) -> Asked | None:
        """What was asked for this answer. It is None if the answer was typed or changed in the file."""
        question, _, rest = self.asked.get(key, "").partition(" ")
        answer, _, anchor = rest.partition(" ")
        return Asked(question, anchor) if answer and answer == _digest(self.typed.get(key, ())) else None

    def with_answer(self, kind: Kind, answer: Answer) -> "Answers":
        id, asked = kind.exercise.id, f"{kind.stamp} {_digest(answer)} {kind.anchor(answer)}".rstrip()
        return replace(self, typed={**self.typed, id: answer}, asked={**self.asked, id: asked})

    def only(self, is_kept: Callable[[str], bool]) -> "Answers":
        return self._rekeyed(lambda key: key if is_kept(key) else "")

    def moved(self, old: str, new: str) -> "Answers":
        return self._rekeyed(lambda key: new if key == old else key)

    def _rekeyed(self, name: Callable[[str], str]) -> "Answers":
        def rekeyed(values: Mapping[str, T]) -> dict[str, T]:
            return {name(key): value for key, value in values.items() if name(key)}

        return replace(self, typed=rekeyed(self.typed), seen=rekeyed(self.seen), asked=rekeyed(self.asked))


def _digest(answer: Answer) -> str:
    return randomness.digest(*answer)


class _Stored(Struct, frozen=True, kw_only=True):
    version: int = VERSION
    student: str = ""
    answers: dict[str, _Text | tuple[_Text, ...]] = {}
    seen: dict[str, str] = {}


@lru_cache(maxsize=1)  # a command asks several times
def parse(content: bytes, name: str = NAME) -> Answers:
    """Read the file. If it is damaged, this raises `Refused` with each line at fault."""
    try:
        document = Document(content, name)
        # Someone who writes the file by hand may well list the answers alone.
        keys = {key.text for key, _ in document.root.pairs()} if document.root else set()
        if keys - {"student", "version"} and "answers" not in keys and "version" not in keys:
            flat = document.read(dict[str, _Text | tuple[_Text, ...]])
            stored = _Stored(student="".join(flat.pop("student", "")), answers=flat)
        else:
            stored = document.read_partly(_Stored)
        if stored.version > VERSION:
            raise SpecError(
                [Problem(name, 1, "A later release of the grader wrote this. Upgrade to read it.")]
            )
        document.check()
    except SpecError as error:
        raise Refused(str(error)) from error
    typed = {id: (text,) if isinstance(text, str) else text for id, text in stored.answers.items()}
    seen = {key: value for key, value in stored.seen.items() if not key.endswith(_ASKED)}
    asked = {key.removesuffix(_ASKED): value for key, value in stored.seen.items() if key not in seen}
    return Answers(student=stored.student.strip(), typed=typed, seen=seen, asked=asked)


def dump(answers: Answers) -> bytes:
    from grader.course import yaml_write

    typed = {id: texts[0] if len(texts) == 1 else texts for id, texts in answers.typed.items()}
    student = {"student": answers.student} if answers.student else {}
    noted = {**answers.seen, **{key + _ASKED: value for key, value in answers.asked.items()}}
    seen = {"seen": noted} if noted else {}
    text = yaml_write.dump({"version": VERSION, **student, "answers": typed, **seen})
    return f"# Your answers. Hand this file in with your code.\n{text}".encode()
