"""A course's folder. Nothing is read before it is needed, so one exercise costs the same in any course."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from grader.course import files, randomness, rules
from grader.course.model import Entry, Exercise, Quiz
from grader.course.outline import CourseSpec, Step, meanings, names_nothing
from grader.course.problems import Place, Problem, SpecError, did_you_mean, quoted
from grader.course.reading import read_exercise, read_question
from grader.course.source import Source
from grader.course.spec import QuizSpec
from grader.course.yaml_read import FLAGS, Document, top_text
from grader.errors import GradeError

if TYPE_CHECKING:
    from grader.course.assignments import Assignment

ELSEWHERE = "This is the bundled course. For another, go to its folder, or name it with --course DIR."
_PLAIN_HEADING = re.compile(r"# ([^\W_](?:[^\W_]|[ ,.:?'()-])*)(?<! )\n")  # it has no sign of Markdown's
_DIGITS = re.compile(r"\d+")


class Course:
    """Each exercise and quiz is read once. To see later edits, make a new `Course`."""

    def __init__(self, root: Path, *, bundled: bool = False) -> None:
        """`bundled` says that this course stands in, since the user is in no course's folder."""
        self.root = root.resolve()
        self.bundled = bundled
        self._listings: dict[str, frozenset[str]] = {}
        self._sources: dict[str, Source] = {}
        self._quizzes: dict[str, tuple[QuizSpec, tuple[Source, ...]]] = {}
        self._versions: dict[str, Exercise] = {}

    @cached_property
    def title(self) -> str:
        return self._setting("title") or self.root.name

    @cached_property
    def released(self) -> bool:
        return FLAGS.get(self._setting("released").lower(), False)

    def order(self) -> list[Entry]:
        """Every lesson, exercise and quiz: as in `order`, then as in the assignments, then by name."""
        return self._ordered()[0]

    def graded_ids(self) -> list[str]:
        """The ids of the exercises and quizzes, in the course's order."""
        return [entry.id for entry in self.order() if entry.kind != "lesson"]

    def outline(self) -> tuple[list[Entry], list[Problem]]:
        """The order, and the problems of course.yaml: those of its order and of its assignments."""
        entries, problems = self._ordered()
        return entries, problems + [
            problem for each in self.assignments.values() for problem in each.problems
        ]

    def _ordered(self) -> tuple[list[Entry], list[Problem]]:
        """The order, and a problem for each step of course.yaml that names nothing."""
        present = dict.fromkeys(self.contents())
        document, spec = self._outline
        steps, problems = spec.order, []
        spelt_out = {entry for step in steps if isinstance(step, Step) for entry in meanings(step)}
        listed = []
        for n, step in enumerate(steps):
            named = [entry for entry in meanings(step) if entry in present]
            listed += [entry for entry in named if isinstance(step, Step) or entry not in spelt_out]
            if not named:
                problems.append(document.problem(("order", n), names_nothing(step, present)))
        for id, assignment in spec.assignments.items():
            named = [Entry("lesson", id), *(entry for step in assignment.work for entry in meanings(step))]
            listed += [entry for entry in named if entry in present]
        return list(dict.fromkeys([*listed, *present])), problems

    @property
    def settings(self) -> CourseSpec:
        """course.yaml as it is written."""
        return self._outline[1]

    @cached_property
    def assignments(self) -> "dict[str, Assignment]":
        """The assignments by id. A faulty course.yaml raises only if it seems to have assignments."""
        path = self.root / "course.yaml"
        if not path.is_file() or not re.search(rb"\b(assignments|work)\W? *:", path.read_bytes()):
            return {}
        from grader.course import assignments

        return assignments.read(*self._outline, set(self.contents()))

    def expand(self, ids: Iterable[str]) -> list[str]:
        """The ids, with each assignment's exercises and quizzes in its place."""
        found = []
        for id in ids:
            assignment = self.assignments.get(id)
            if assignment and assignment.problems:
                raise SpecError(assignment.problems)
            found += assignment.work if assignment else [id]
        return list(dict.fromkeys(found))

    def contents(self) -> list[Entry]:
        """What is on disk, by kind and name, whatever course.yaml says."""
        lessons = [Entry("lesson", name[:-3]) for name in self._names("lessons") if name.endswith(".md")]
        exercises = [Entry("exercise", id) for id in self._names("exercises") if self._has_exercise(id)]
        quizzes = [Entry("quiz", name[:-5]) for name in self._names("quizzes") if name.endswith(".yaml")]
        return lessons + exercises + quizzes

    def lookup(self, id: str) -> Literal["exercise", "quiz"]:
        """What `id` names. A question written inside a quiz, QUIZ.KEY, is an exercise."""
        if self._has_exercise(id):
            return "exercise"
        quiz, dot, _ = id.partition(".")
        if f"{quiz}.yaml" in self._listing("quizzes"):
            if not dot:
                return "quiz"
            if any(question.id == id for question in self.quiz_source(quiz)[1]):
                return "exercise"
        if id in self.assignments:
            work = ", ".join(map(quoted, self.assignments[id].work))
            raise GradeError(f"{quoted(id)} is an assignment. Name one part of its work: {work}.")
        contents = self.contents()
        if Entry("lesson", id) in contents:
            raise GradeError(f"{quoted(id)} is a lesson. Read it with `grade serve`.")
        near = did_you_mean(
            id, [*(entry.id for entry in contents if entry.kind != "lesson"), *self.assignments]
        )
        raise GradeError(
            f"The course {quoted(self.title)} has no exercise or quiz {quoted(id)}."
            + (near or " Run `grade` to list them.")
            + (f"\n{ELSEWHERE}" if self.bundled and not near else "")
        )

    def exercise(self, id: str, student: str = "") -> Exercise:
        """That student's version of an exercise."""
        return self._version(self.source(id), student)

    def quiz(self, id: str, student: str = "") -> Quiz:
        """That student's questions, each in their version."""
        questions = []
        problems: list[Problem] = []
        for question in self.drawn(id, student):
            try:
                questions.append(self.exercise(question, student))
            except SpecError as error:
                problems += error.problems
        if problems:
            raise SpecError(problems)
        return Quiz(id, self.quiz_source(id)[0].title, tuple(questions))

    def drawn(self, id: str, student: str) -> list[str]:
        """The ids of that student's questions in a quiz."""
        spec, sources = self.quiz_source(id)
        ids = [source.id for source in sources]
        if not spec.draw:
            return ids
        return [
            ids[n] for n in sorted(randomness.shuffled(ids, randomness.student_key(student), id)[: spec.draw])
        ]

    def needs_student(self, id: str) -> bool:
        """Whether students get different versions of this exercise or quiz."""
        if self.lookup(id) == "exercise":
            return self.source(id).personal
        spec, sources = self.quiz_source(id)
        return (spec.draw or len(sources)) < len(sources) or any(source.personal for source in sources)

    def title_of(self, entry: Entry) -> str | None:
        """A title, found quickly enough to list hundreds. None where the file cannot be read."""
        try:
            if entry.kind == "lesson":
                text = self.lesson_path(entry.id).read_text(encoding="utf-8-sig")
                if plain := _PLAIN_HEADING.match(text):
                    return plain[1]
                from grader.course import lessons  # its Markdown parser is slow to import

                return lessons.title(text) or entry.id
            path = self.quiz_path(entry.id) if entry.kind == "quiz" else self.spec_path(entry.id)
            title = top_text(path, "title")
            return (
                self.exercise(entry.id).title
                if title and "{{" in title and entry.kind == "exercise"
                else title
            )
        except (OSError, ValueError, GradeError):
            return None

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
                self._sources[id] = read_exercise(self.root, id)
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
    def _outline(self) -> tuple[Document, CourseSpec]:
        path = self.root / "course.yaml"
        document = Document.open(path) if path.is_file() else Document(b"", path.name)
        return document, document.read(CourseSpec)

    def _setting(self, key: str) -> str:
        try:
            return top_text(self.root / "course.yaml", key) or ""
        except (OSError, ValueError, SpecError):
            return ""  # a faulty course.yaml must not stop anyone's grading; `order` reports it

    def _listing(self, folder: str) -> frozenset[str]:
        """Ids are looked up here, and not as paths, which ignore letter case on Windows and macOS."""
        if folder not in self._listings:
            found = os.listdir(self.root / folder) if (self.root / folder).is_dir() else []
            self._listings[folder] = frozenset(found)
        return self._listings[folder]

    def _names(self, folder: str) -> list[str]:
        """The names in a folder, with numbers in order: week2 before week10."""
        names = (name for name in self._listing(folder) if not files.is_litter(name))
        return sorted(names, key=lambda name: (_DIGITS.sub(lambda digits: digits[0].zfill(12), name), name))

    def _has_exercise(self, id: str) -> bool:
        # Plain strings, since pathlib would take most of the time that a long course's order needs.
        return id in self._listing("exercises") and os.path.isfile(
            f"{self.root}/exercises/{id}/exercise.yaml"
        )

    def spec_path(self, id: str) -> Path:
        return self.root / "exercises" / id / "exercise.yaml"

    def _version(self, source: Source, student: str) -> Exercise:
        if source.personal:
            return source.for_student(student)
        if source.id not in self._versions:
            self._versions[source.id] = source.version(0)
        return self._versions[source.id]

    def _read_quiz(self, id: str) -> tuple[QuizSpec, tuple[Source, ...]]:
        document = Document.open(self.quiz_path(id))
        spec = document.read_partly(QuizSpec)
        faults: list[tuple[Place, str | None]] = [((), rules.id_fault(id))]
        problems: list[Problem] = []
        sources: dict[str, Source] = {}
        for n, question in enumerate(spec.questions or ()):
            if isinstance(question, str) and not self._has_exercise(question):
                remedy = did_you_mean(question, self._names("exercises")) or " Add it, or remove this line."
                faults.append((("questions", n), f"There is no exercise {quoted(question)}.{remedy}"))
            elif question is not None:
                try:
                    if isinstance(question, str):
                        source = self.source(question)
                    else:
                        source = read_question(self.quiz_path(id), n, question, document)
                    if source.id in sources:
                        faults.append(
                            (("questions", n), f"{quoted(source.id)} is in the quiz twice. Keep one.")
                        )
                    if source.task.rubric:
                        message = f"{quoted(source.id)} has a rubric, which a quiz cannot count. Take it out."
                        faults.append((("questions", n), message))
                    sources[source.id] = source
                    self._version(source, "")
                except SpecError as error:
                    problems += error.problems
        if spec.questions == ():
            faults.append((("questions",), "The quiz has no questions. Add one."))
        if spec.questions and spec.draw and spec.draw > len(spec.questions):
            faults.append((("draw",), f"`draw` is more than the {len(spec.questions)} questions. Lower it."))
        problems += [document.problem(place, message) for place, message in faults if message]
        if problems or document.problems:
            raise SpecError(document.problems + problems)
        return spec, tuple(sources.values())
