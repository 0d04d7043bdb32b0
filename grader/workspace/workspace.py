"""A student's folder: their code, their answers and their progress. Terminal and browser share it."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from msgspec.structs import replace

from grader.api import Audience, Graded, Grader
from grader.course import kinds
from grader.course.course import Course
from grader.course.kind import Answer
from grader.course.model import Exercise, Files, Quiz, handed_out
from grader.errors import GradeError
from grader.submissions import answer_matching, answers, handin
from grader.submissions.folder import Folder, Refused, read_file
from grader.submissions.names import is_answers
from grader.submissions.task import Submission, Task, assemble
from grader.workspace import files, progress, progress_file
from grader.workspace.progress import Progress

WithGrader = Callable[[Callable[[Grader], Graded]], Graded]
"""Does a job with a grader, which may have to be started or waited for."""


class Workspace:
    """A student's folder. It caches nothing, so it sees at once what a terminal or the browser changes.

    `path` is the folder, or the work itself where the student named a file. `nested` looks in subfolders too.
    Without `keep`, neither answers nor progress are written. `only_part` runs one part of an exercise.
    """

    def __init__(
        self,
        course: Course,
        path: Path,
        *,
        nested: bool = False,
        keep: bool = True,
        audience: Audience = Audience.TEACHER,
        only_part: str = "",
    ) -> None:
        if not os.path.lexists(path):
            raise GradeError(
                f"There is no file or folder {path}. Check its name, or leave it out to work here."
            )
        self.course = course
        self.file = None if path.is_dir() else path
        self.folder = path.parent if self.file else path
        # Nothing is left beside a file that was only named, such as a solution.
        self.keep = keep and (not self.file or self.folder.samefile(Path()))
        self.audience = audience
        self.only_part = only_part
        self._nested = nested
        self._student = ""

    # Whose workspace it is

    @property
    def student(self) -> str:
        """The student's id. It is empty where none is stored, or the file that holds it is damaged."""
        with suppress(Refused):
            return self._student or self._answers().student
        return ""

    def lacks_student(self, id: str) -> bool:
        """Whether the student's id must be asked for before `id` can be shown."""
        return self.course.needs_student(id) and not (self._student or self._answers().student)

    def set_student(self, typed: str) -> None:
        student = typed.strip()
        if not student or len(student) > 200 or not student.isprintable():
            raise GradeError("A student id is one short line of text, such as s1234567.")
        if not self.keep:
            self._student = student
        elif student != self._answers().student:
            self._store(student=student)

    def exercise(self, id: str) -> Exercise:
        return self.course.exercise(id, self.student)

    def quiz(self, id: str) -> Quiz:
        return self.course.quiz(id, self.student)

    # Code

    def work(self, exercise: Exercise) -> handin.Picked:
        return handin.find(exercise, self.file or self.folder, nested=self._nested)

    def path(self, exercise: Exercise) -> Path | None:
        """The file that would be graded."""
        source = self.work(exercise).source
        return self.folder / source if source else None

    def start(self, exercise: Exercise) -> list[Path]:
        """Write those of the starter's files that are not there yet, and return them."""
        starter = {exercise.file: b"", **handed_out(exercise.id, exercise.starter, exercise.notebook)}
        # The graded file comes last, so that a start that fails halfway is taken up again.
        names = sorted(starter, key=lambda name: name == exercise.file)
        try:
            written = [name for name in names if files.create(self.folder / name, starter[name])]
        except OSError as error:
            raise GradeError(
                f"The starter cannot be written to {self.folder}: {error.strerror}. Use a folder of your own."
            ) from error
        if exercise.values and exercise.file in written:
            self._keep_seen(self._stamps(exercise))
        return [self.folder / name for name in sorted(written, key=lambda name: name != exercise.file)]

    # Answers

    def record(self, given: Iterable[tuple[Exercise, Sequence[str]]]) -> dict[str, Answer]:
        """Store answers. What is no answer at all raises `Unreadable`, and replaces nothing."""
        new = [(exercise, kinds.of(exercise).stored(typed)) for exercise, typed in given]
        if self.keep:
            self._store(given=new)
        return {exercise.id: answer for exercise, answer in new}

    def named_answer(self, id: str) -> dict[str, Answer]:
        """Record the answer that `file` stands for, where it is not an answers.yaml. Raises `Unreadable`."""
        if not self.file or is_answers(self.file.name):
            return {}
        if self.course.lookup(id) == "quiz":
            raise GradeError(f"{id} is a quiz, so PATH must be a folder or its answers.yaml.")
        kind = kinds.of(exercise := self.exercise(id))
        if not kind.typed:
            return {}
        return self.record([(exercise, kind.from_file(read_file(self.file, str(self.file))))])

    def _stamps(self, exercise: Exercise) -> dict[str, str]:
        """The stamp of this version, wherever the teacher's course could later give another."""
        if exercise.values or exercise.released:
            return {exercise.id: self.course.source(exercise.id).stamp(self.student)}
        return {}

    def _keep_seen(self, seen: Mapping[str, str], *, anew: bool = True) -> None:
        # Work can be graded from a folder that cannot be written to.
        with suppress(GradeError):
            old = self._answers().seen if self.keep else seen
            if any(old.get(id) != seen[id] and (anew or id not in old) for id in seen):
                self._store(seen=seen)

    def _answers_path(self) -> Path:
        if self.file and is_answers(self.file.name):
            return self.file
        name = handin.answers_file(Folder(self.folder, nested=self._nested))
        return self.folder / (name or answers.NAME)

    def _answers(self) -> answers.Answers:
        path = self._answers_path()
        if not path.exists():
            return answers.Answers()
        try:
            return answers.parse(read_file(path, path.name), path.name)
        except Refused as error:
            raise Refused(f"{error}\nMend {path.name}, or move it away to answer afresh.") from error

    def _store(
        self,
        *,
        student: str = "",
        given: Sequence[tuple[Exercise, Answer]] = (),
        seen: Mapping[str, str] = {},
    ) -> None:
        path = self._answers_path()
        try:
            with files.locked(self.folder):
                old = self._answers()
                new = replace(old, student=student or old.student, seen={**old.seen, **seen})
                for exercise, answer in given:
                    new = answer_matching.with_answer(self.course, new, exercise, answer)
                    new = replace(new, seen={**new.seen, **self._stamps(exercise)})
                files.replace(path, answers.dump(new), durable=True)
        except OSError as error:
            raise GradeError(f"{path} cannot be written: {error.strerror}. Nothing was changed.") from error

    # Grading

    def task(self, id: str, typed: Mapping[str, Answer] = {}, code: Files | None = None) -> Task:
        """The work on an exercise or a quiz. `typed` and `code` stand in for what is in the folder."""
        try:
            stored: answers.Answers | Refused = self._answers()
        except Refused as error:
            stored = error

        def find(exercise: Exercise) -> Files:
            return self.work(exercise).files if code is None else code

        student = self._student or ("" if isinstance(stored, Refused) else stored.student)
        task = assemble(self.course, id, student, stored, find, version=self._student, ongoing=self.keep)
        given = {name: Submission(exercise=name, answer=answer) for name, answer in typed.items()}
        submissions = tuple(given.get(submission.exercise, submission) for submission in task.submissions)
        for submission in submissions:
            if submission.problem or submission.detail:
                raise GradeError(submission.problem or submission.detail)
        return replace(task, submissions=submissions, only_part=self.only_part)

    def grade(self, grader: Grader, task: Task, *, explain: bool = False) -> list[Graded]:
        """Grade each submission, and note the progress. `explain` is for a question within a quiz."""
        is_quiz = self.course.lookup(task.id) == "quiz"
        submissions = grader.grade(self.course, task, self.audience, explain=explain or is_quiz)
        if is_quiz:
            if self.course.released or self.course.needs_student(task.id):
                asked = " ".join(submission.exercise for submission in task.submissions)
                self._keep_seen({task.id: asked}, anew=self.course.released)
        elif (only := submissions[0]).submission.files and only.exercise.values:
            # A teacher who looks at a hand-in in their own course must not wipe out what the student saw.
            self._keep_seen(self._stamps(only.exercise), anew=only.exercise.released or only.result.passed)
        with self._notes() as noted:
            if is_quiz:  # from now on, its standing follows from that of its questions
                noted.quizzes[task.id] = {
                    graded.exercise.id: graded.exercise.points for graded in submissions
                }
            for graded in submissions if self.keep and not self.only_part else ():
                if not (graded.submission.absent or graded.result.broken):
                    noted.add(graded.exercise.id, progress.note(graded, task.version))
        return submissions

    # Progress

    def progress(self, run: WithGrader) -> Progress:
        """The progress of the whole folder, even where a file or a part was named."""
        whole = Workspace(self.course, self.folder, nested=self._nested)

        def grade(task: Task) -> Graded:
            return run(lambda grader: grader.grade(self.course, task, self.audience)[0])

        return Progress(self.course, self.folder, whole.task, grade)

    def hints(self, exercise: Exercise) -> tuple[str, ...]:
        """The hints that have been shown."""
        return exercise.hints[: max(progress_file.load(self.folder).hints.get(exercise.id, 0), 0)]

    def next_hint(self, exercise: Exercise) -> tuple[str, ...]:
        """The hints that have been shown, and one more if there is one."""
        shown = exercise.hints[: len(self.hints(exercise)) + 1]
        with self._notes() as noted:
            noted.hints[exercise.id] = len(shown)
        return shown

    def _notes(self) -> AbstractContextManager[progress_file.ProgressFile]:
        return progress_file.editing(self.folder) if self.keep else nullcontext(progress_file.ProgressFile())
