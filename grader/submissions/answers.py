"""`answers.yaml`: the student's id, and what they answered to each question."""

from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct

from grader.course.model import VERBATIM, Exercise
from grader.course.problems import Problem, SpecError
from grader.course.yaml_read import Document
from grader.submissions.folder import Refused

if TYPE_CHECKING:
    from grader.course.course import Course

NAME = "answers.yaml"
VERSION = 1

_Text = Annotated[str, Meta(extra=VERBATIM)]


class Answers(Struct, frozen=True, kw_only=True):
    student: str = ""
    typed: Mapping[str, tuple[str, ...]] = {}
    """By exercise id, for `Submission.answer`."""
    seen: Mapping[str, str] = {}
    """What the student was given: an exercise's `Source.stamp`, or a quiz's questions' ids."""

    def outdated(self, course: "Course", exercise: Exercise, student: str) -> str:
        """Why the work on `exercise` cannot be marked, if it was done on another version."""
        stamp = self.seen.get(exercise.id)
        if stamp is None or stamp == course.source(exercise.id).stamp(student):
            return ""
        return (
            f"The work on {exercise.id} was done with other values than it has now. "
            "Its variables, or the student id, have changed since."
        )

    def unasked(self, quiz: str, question: str) -> str:
        """Why `question` must not count as missed, if the quiz did not ask it."""
        if quiz not in self.seen or question in self.seen[quiz].split():
            return ""
        return (
            f"{question} was not asked when the quiz was taken. "
            "The quiz's questions, or the student id, have changed since."
        )


class _Stored(Struct, frozen=True, kw_only=True):
    version: int = VERSION
    student: str = ""
    answers: dict[str, _Text | tuple[_Text, ...]] = {}
    seen: dict[str, str] = {}


@lru_cache(maxsize=1)  # a command asks several times
def parse(content: bytes, name: str = NAME) -> Answers:
    """Raises `Refused`, with each line at fault, if the file is damaged."""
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
    return Answers(student=stored.student.strip(), typed=typed, seen=stored.seen)


def dump(answers: Answers) -> bytes:
    from grader.course import yaml_write

    typed = {id: texts[0] if len(texts) == 1 else texts for id, texts in answers.typed.items()}
    student = {"student": answers.student} if answers.student else {}
    seen = {"seen": dict(answers.seen)} if answers.seen else {}
    text = yaml_write.dump({"version": VERSION, **student, "answers": typed, **seen})
    return f"# Your answers. Hand this file in with your code.\n{text}".encode()
