"""Gathers one student's work on an exercise or a quiz into a task, which `api.Grader` then grades."""

from collections.abc import Callable
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from grader.course import kinds
from grader.course.course import Course
from grader.course.kind import Answer
from grader.course.model import Exercise, Files
from grader.course.problems import SpecError
from grader.course.succession import OTHER_VALUES
from grader.submissions.answer_matching import AnswerMatcher, Matched, Origin
from grader.submissions.answers import Answers
from grader.submissions.folder import Refused


class Submission(Struct, frozen=True, kw_only=True):
    """The work on one exercise. A quiz has a submission for each question."""

    exercise: str
    files: Files = {}
    """The student's Python files, with the graded one under the name `Exercise.main`."""
    answer: Answer = ()
    """What was typed for a question: one text for each blank, choice or line."""
    problem: str = ""
    """Why the hand-in was refused."""
    fault: str = ""
    """Why the course cannot mark this student's version, which is no fault of theirs."""
    detail: str = ""
    """What is wrong with the spec, where the version cannot be made. It may quote a key."""
    notebook: bytes = b""
    """The notebook's own file, where a person marks it. Its text and outputs are shown, and never graded."""
    origin: Origin | None = None
    """Where the answer comes from, if its question has changed or moved since."""
    changed: str = ""
    """For a student who is still at work: why their stored answer is not shown."""

    @property
    def absent(self) -> bool:
        return not self.files and not self.answer


class Task(Struct, frozen=True, kw_only=True):
    """One student's work on an exercise or a quiz. It is plain data, so it can be sent to a worker."""

    student: str
    id: str
    version: str = ""
    """The id whose version the student was given, where there are versions."""
    submissions: tuple[Submission, ...]
    only_part: str = ""
    """The one part of the exercise to run, if not all."""


def assemble(
    course: Course,
    id: str,
    student: str,
    answers: Answers | Refused,
    find: Callable[[Exercise], Files],
    *,
    version: str = "",
    ongoing: bool = False,
) -> Task:
    """The student's work on `id`. `answers` is their answers.yaml, or the reason why it cannot be read.

    `find` gives their files for an exercise, or raises `Refused`. They are graded on the version for the id
    in `version`, or else in their answers, or else in `student`. Work that was done on another version has
    no grade, unless it is `ongoing`: a student who is still at work just goes on with the new one.
    """
    stored = answers if isinstance(answers, Answers) else Answers()
    personal = course.needs_student(id)
    is_unknown = personal and not version
    whose = version or stored.student or student
    version = whose if personal else ""
    matcher = cache(lambda: AnswerMatcher(course, id, whose, stored))

    def submission(name: str) -> Submission:
        try:
            exercise = course.exercise(name, version)
            typed = kinds.of(exercise).typed
            if isinstance(answers, Refused) and (typed or is_unknown):
                return Submission(exercise=name, problem=str(answers))
            files = {} if typed else find(exercise)
        except SpecError as error:
            fault = f"This student's version of {name} cannot be made, as the course has a fault."
            return Submission(exercise=name, fault=fault, detail=str(error))
        except Refused as error:
            return Submission(exercise=name, problem=str(error))
        matched = matcher().of(name) if typed else Matched()
        if ongoing and matched.doubt:
            return Submission(exercise=name, changed=matched.doubt)
        found = Submission(
            exercise=name, files=files, answer=matched.answer, origin=matched.origin, fault=matched.doubt
        )
        if ongoing or found.answer or found.fault:
            return found
        if found.absent:
            return replace(found, fault=matcher().unasked(name) if name != id else "")
        is_outdated = stored.outdated(course, exercise, version)
        return replace(found, fault=OTHER_VALUES.format(name) if is_outdated else "")

    names = [id]
    if course.lookup(id) == "quiz":
        names = course.drawn(id, version) if ongoing else matcher().asked()
    return Task(student=student, id=id, version=version, submissions=tuple(map(submission, names)))
