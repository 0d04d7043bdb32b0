"""A course's folder. Nothing is read before it is needed, so one exercise costs the same in any course."""

import os
import re
from functools import cached_property
from pathlib import Path
from typing import Literal

from msgspec import structs

from grader.course import chance, files, rules
from grader.course.model import Entry, Exercise, Files, Quiz, main_file
from grader.course.problems import Problem, SpecError, did_you_mean, quoted
from grader.course.source import Source
from grader.course.spec import CourseSpec, ExerciseSpec, QuestionSpec, QuizSpec, Step, Task
from grader.course.yaml_read import Document, Place
from grader.errors import GradeError


class Course:
    """Each exercise and quiz is read once. To see later edits, make a new `Course`."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._sources: dict[str, Source] = {}
        self._quizzes: dict[str, tuple[QuizSpec, tuple[Source, ...]]] = {}
        self._versions: dict[str, Exercise] = {}

    @property
    def title(self) -> str:
        return self._settings.title or self.root.name

    @property
    def released(self) -> bool:
        return self._settings.released

    def order(self) -> list[Entry]:
        """Every lesson, exercise and quiz: those that course.yaml lists, then the others by name."""
        return self.outline()[0]

    def outline(self) -> tuple[list[Entry], list[Problem]]:
        """The order, and a problem for each step of course.yaml that names nothing."""
        present = dict.fromkeys(self.contents())
        if not (self.root / "course.yaml").is_file():
            return list(present), []
        document = Document.open(self.root / "course.yaml")
        steps = document.read(CourseSpec).order
        spelt_out = {entry for step in steps if isinstance(step, Step) for entry in _entries(step)}
        listed = []
        for n, step in enumerate(steps):
            named = [entry for entry in _entries(step) if entry in present]
            listed += [entry for entry in named if isinstance(step, Step) or entry not in spelt_out]
            if not named:
                id = next((entry.id for entry in _entries(step)), "")
                remedy = did_you_mean(id, (entry.id for entry in present)) or " Add it, or remove this line."
                document.problems.append(document.problem(("order", n), f"There is no {quoted(id)}.{remedy}"))
        return list(dict.fromkeys([*listed, *present])), document.problems

    def contents(self) -> list[Entry]:
        """What is on disk, by kind and name, whatever course.yaml says."""
        lessons = [Entry("lesson", name[:-3]) for name in self._names("lessons") if name.endswith(".md")]
        exercises = [
            Entry("exercise", id) for id in self._names("exercises") if self._spec_path(id).is_file()
        ]
        quizzes = [Entry("quiz", name[:-5]) for name in self._names("quizzes") if name.endswith(".yaml")]
        return lessons + exercises + quizzes

    def lookup(self, id: str) -> Literal["exercise", "quiz"]:
        """What `id` names. A question written inside a quiz, QUIZ.KEY, is an exercise."""
        if _is_exactly(self._spec_path(id), self.root / "exercises", id):
            return "exercise"
        quiz, dot, _ = id.partition(".")
        if _is_exactly(self.quiz_path(quiz), self.root / "quizzes", f"{quiz}.yaml"):
            if not dot:
                return "quiz"
            if any(question.id == id for question in self.quiz_source(quiz)[1]):
                return "exercise"
        contents = self.contents()
        if Entry("lesson", id) in contents:
            raise GradeError(f"{quoted(id)} is a lesson. Read it with `grade serve`.")
        near = did_you_mean(id, (entry.id for entry in contents if entry.kind != "lesson"))
        raise GradeError(
            f"The course {quoted(self.title)} has no exercise or quiz {quoted(id)}."
            + (near or " Run `grade` to list them.")
        )

    def exercise(self, id: str, student: str = "") -> Exercise:
        """That student's version of an exercise."""
        return self._version(self.source(id), student)

    def quiz(self, id: str, student: str = "") -> Quiz:
        """That student's questions, each in their version."""
        spec, sources = self.quiz_source(id)
        drawn = (
            chance.shuffled([s.id for s in sources], chance.student_key(student), id) if spec.draw else None
        )
        asked = sources if drawn is None else [sources[n] for n in sorted(drawn[: spec.draw])]
        questions, problems = [], []
        for source in asked:
            try:
                questions.append(self._version(source, student))
            except SpecError as error:
                problems += error.problems
        if problems:
            raise SpecError(problems)
        return Quiz(id, spec.title, tuple(questions))

    def needs_student(self, id: str) -> bool:
        """Whether students get different versions of this exercise or quiz."""
        if self.lookup(id) == "exercise":
            return self.source(id).personal
        spec, sources = self.quiz_source(id)
        return (spec.draw or len(sources)) < len(sources) or any(source.personal for source in sources)

    def lesson_path(self, id: str) -> Path:
        return self.root / "lessons" / f"{id}.md"

    def quiz_path(self, id: str) -> Path:
        return self.root / "quizzes" / f"{id}.yaml"

    def source(self, id: str) -> Source:
        """An exercise as it is written. Its problems are raised when a version of it is made."""
        if id not in self._sources:
            if self.lookup(id) == "quiz":
                raise GradeError(f"{quoted(id)} is a quiz, not an exercise.")
            if id not in self._sources:  # looking up a question reads its quiz
                self._sources[id] = self._read_exercise(id)
        return self._sources[id]

    def quiz_source(self, id: str) -> tuple[QuizSpec, tuple[Source, ...]]:
        """A quiz as it is written, with its whole pool of questions."""
        if id not in self._quizzes:
            if self.lookup(id) != "quiz":
                raise GradeError(f"{quoted(id)} is an exercise, not a quiz.")
            self._quizzes[id] = self._read_quiz(id)
            self._sources |= {source.id: source for source in self._quizzes[id][1]}
        return self._quizzes[id]

    @cached_property
    def _settings(self) -> CourseSpec:
        # A faulty course.yaml must not stop anyone's grading; `order` reports it.
        try:
            return Document.open(self.root / "course.yaml").read_partly(CourseSpec)
        except SpecError:
            return CourseSpec()

    def _names(self, folder: str) -> list[str]:
        try:
            names = [name for name in os.listdir(self.root / folder) if not files.is_litter(name)]
        except OSError:
            return []
        return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(12), name))

    def _spec_path(self, id: str) -> Path:
        return self.root / "exercises" / id / "exercise.yaml"

    def _version(self, source: Source, student: str) -> Exercise:
        if source.personal:
            return source.version(student)
        if source.id not in self._versions:
            self._versions[source.id] = source.version()
        return self._versions[source.id]

    def _read_exercise(self, id: str) -> Source:
        folder, main = self._spec_path(id).parent, main_file(id)
        document = Document.open(self._spec_path(id))
        spec = document.read_partly(ExerciseSpec)
        if fault := rules.id_fault(id):
            document.problems.append(document.problem((), f"{fault} Rename the folder."))
        solutions = self.root / "solutions"
        if (solutions / id).is_dir():
            solutions, solution = solutions / id, files.read_folder(solutions / id)
        else:
            solution = {main: files.read_file(solutions / main)} if (solutions / main).is_file() else {}
        return Source(
            id=id,
            title=spec.title,
            task=spec,
            document=document,
            folder=folder,
            starter=_with_inline(files.read_folder(folder / "starter"), id, spec, "starter", document),
            solution=_with_inline(solution, id, spec, "solution", document),
            solution_folder=solutions,
            checks=folder / "checks.py" if (folder / "checks.py").is_file() else None,
        )

    def _read_quiz(self, id: str) -> tuple[QuizSpec, tuple[Source, ...]]:
        document = Document.open(self.quiz_path(id))
        spec = document.read_partly(QuizSpec)
        faults: list[tuple[Place, str | None]] = [((), rules.id_fault(id))]
        problems: list[Problem] = []
        sources: dict[str, Source] = {}
        for n, question in enumerate(spec.questions or ()):
            place = ("questions", n)
            try:
                if question is None:
                    continue
                if isinstance(question, str) and not os.path.isfile(self._spec_path(question)):
                    near = did_you_mean(question, self._names("exercises")) or " Add it, or remove this line."
                    raise GradeError(f"There is no exercise {quoted(question)}.{near}")
                source = (
                    self.source(question)
                    if isinstance(question, str)
                    else self._question(id, n, question, document)
                )
                if source.id in sources:
                    faults.append(
                        (place, f"{quoted(source.id)} is in the quiz twice. Keep one, or rename it.")
                    )
                sources[source.id] = source
                self._version(source, "")
            except SpecError as error:
                problems += error.problems
            except GradeError as error:
                faults.append((place, str(error)))
        if spec.questions == ():
            faults.append((("questions",), "The quiz has no questions. Add one."))
        if spec.questions and spec.draw and spec.draw > len(spec.questions):
            faults.append(
                (("draw",), f"`draw` must be at most {len(spec.questions)}, the number of questions.")
            )
        problems += [document.problem(place, message) for place, message in faults if message]
        if problems or document.problems:
            raise SpecError(document.problems + problems)
        return spec, tuple(sources.values())

    def _question(self, quiz: str, n: int, spec: QuestionSpec, document: Document) -> Source:
        place = ("questions", n)
        if spec.choices and not document.find((*place, "kind"))[1]:
            spec = structs.replace(spec, kind="choice")
        if spec.kind == "code" and document.explains(place, document.problems):
            raise SpecError(document.problems)
        if spec.kind == "code":
            raise GradeError(
                "Add the question's `kind`. A `code` question needs a folder: list it by its id."
            )
        if spec.id and not re.fullmatch(r"\w+", spec.id):
            raise GradeError(f"{quoted(spec.id)} cannot be a question's id. Use letters, digits and `_`.")
        id = f"{quiz}.{spec.id or n + 1}"
        return Source(
            id=id,
            title=spec.title or f"Question {n + 1}",
            task=spec,
            document=document,
            place=place,
            folder=self.root / "quizzes",
            starter=_with_inline({}, id, spec, "starter", document),
            solution=_with_inline({}, id, spec, "solution", document),
        )


def _is_exactly(path: Path, folder: Path, name: str) -> bool:
    """Whether `path` is a file, and `name` is in `folder` as spelt: Windows and macOS ignore letter case."""
    try:
        return name in os.listdir(folder) and path.is_file()
    except OSError:
        return False


def _entries(step: str | Step) -> list[Entry]:
    kinds: tuple[Literal["lesson", "exercise", "quiz"], ...] = ("lesson", "exercise", "quiz")
    ids = {kind: step if isinstance(step, str) else getattr(step, kind) for kind in kinds}
    return [Entry(kind, id) for kind, id in ids.items() if id]


def _with_inline(found: Files, id: str, task: Task, part: str, document: Document) -> Files:
    """The files of the `starter` or the `solution`, with the one that the spec holds as text."""
    text: str | None = getattr(task, part)
    if text is None:
        return found
    if main_file(id) in found:
        document.problems.append(
            document.problem((part,), f"The {part} is also a file. Keep one of the two.")
        )
    return {**found, main_file(id): text.encode()}
