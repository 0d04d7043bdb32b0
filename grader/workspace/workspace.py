"""A student's folder: their code, their answers and their progress. Terminal and browser share it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from grader.course.course import Course
from grader.course.model import Entry, Exercise, Quiz
from grader.errors import GradeError
from grader.grading.judge import Judge
from grader.grading.questions import kinds
from grader.grading.questions.question import Answer, Unreadable, broken
from grader.grading.verdict import Verdict
from grader.report.describe import describe, ungraded
from grader.report.result import Result
from grader.submissions import answers, handin
from grader.submissions.folder import Folder, Refused, read_file
from grader.submissions.submission import Submission
from grader.workspace import files, progress
from grader.workspace.progress import Progress


class Graded(Struct, frozen=True):
    exercise: Exercise
    submission: Submission
    verdict: Verdict
    result: Result

    @property
    def attempted(self) -> bool:
        return bool(self.submission.files or self.submission.answer)


class Workspace:
    """Holds no state of its own, so it sees at once what another terminal or the browser changes.

    `file` is the work itself, where the student named one. `nested` looks for it in subfolders too.
    Without `keep`, neither answers nor progress are written. `student` stands in for the stored id.
    """

    def __init__(
        self,
        course: Course,
        folder: Path,
        *,
        file: Path | None = None,
        nested: bool = False,
        keep: bool = True,
        reveal: bool = True,
        student: str = "",
    ) -> None:
        self.course = course
        self.folder = folder
        self.file = file
        self.keep = keep
        self.reveal = reveal
        self._nested = nested
        self._student = student

    # Whose workspace it is

    @property
    def student(self) -> str:
        """Empty where no id is stored, or the file that holds it is damaged."""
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
        starter = {exercise.main: b""} | dict(exercise.starter)
        # The graded file comes last, so that a start that fails halfway is taken up again.
        names = sorted(starter, key=lambda name: name == exercise.main)
        try:
            written = [name for name in names if files.create(self.folder / name, starter[name])]
        except OSError as error:
            raise GradeError(
                f"The starter cannot be written to {self.folder}: {error.strerror}. Use a folder of your own."
            ) from error
        if exercise.values and exercise.main in written:
            self._keep_seen(self._stamps(exercise))
        return [self.folder / name for name in sorted(written, key=lambda name: name != exercise.main)]

    # Answers

    def answer(self, exercise: Exercise) -> Answer | None:
        """The stored answer in its plainest form, if there is one that can be read."""
        with suppress(Unreadable):
            typed = self._answered(exercise, self._answers()).answer
            return kinds.read(exercise, typed) if typed else None
        return None

    def record(self, exercise: Exercise, typed: Sequence[str]) -> Submission:
        """Store an answer. What is no answer at all raises `Unreadable`, and replaces nothing."""
        return self.record_all([(exercise, typed)])[exercise.id]

    def record_all(self, given: Iterable[tuple[Exercise, Sequence[str]]]) -> dict[str, Submission]:
        new: dict[str, Answer] = {}
        seen: dict[str, str] = {}
        for exercise, typed in given:
            new[exercise.id] = kinds.stored(exercise, kinds.read(exercise, typed))
            seen |= self._stamps(exercise)
        if self.keep:
            self._store(typed=new, seen=seen)
        student = self.student
        return {id: Submission(student=student, answer=answer) for id, answer in new.items()}

    def _stamps(self, exercise: Exercise) -> dict[str, str]:
        """Which version this is, wherever the teacher's course could come to hold another."""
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
        if self.file and handin.is_answers(self.file.name):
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
        self, *, student: str = "", typed: Mapping[str, Answer] = {}, seen: Mapping[str, str] = {}
    ) -> None:
        path = self._answers_path()
        try:
            with files.turn(self.folder):
                old = self._answers()
                # A new answer does not inherit the stamp of the one that it replaces.
                stamps = {id: stamp for id, stamp in old.seen.items() if id not in typed}
                new = answers.Answers(
                    student=student or old.student, typed={**old.typed, **typed}, seen={**stamps, **seen}
                )
                files.replace(path, answers.dump(new), durable=True)
        except OSError as error:
            raise GradeError(f"{path} cannot be written: {error.strerror}. Nothing was changed.") from error

    # Grading

    def submission(self, exercise: Exercise) -> Submission:
        if exercise.kind == "code":
            return Submission(student=self.student, files=self.work(exercise).files)
        return self._answered(exercise, self._answers())

    def grade(
        self, judge: Judge, exercise: Exercise, submission: Submission | None = None, *, explain: bool = False
    ) -> Graded:
        """Grade what is on the workspace, and note the progress. `explain` is for the questions of a quiz."""
        graded = self._graded(judge, exercise, submission or self.submission(exercise), explain)
        if exercise.kind == "code" and exercise.values and graded.attempted:
            # A teacher who looks at a hand-in in their own course must not wipe out what the student saw.
            self._keep_seen(self._stamps(exercise), anew=exercise.released or graded.result.passed)
        self._note([graded])
        return graded

    def grade_quiz(
        self, judge: Judge, quiz: Quiz, given: Mapping[str, Submission] | None = None
    ) -> list[Graded]:
        """Each question's stored answer, unless it has one in `given`."""
        stored = self._answers()
        parts = []
        for question in quiz.questions:
            found = self.submission(question) if question.kind == "code" else self._answered(question, stored)
            parts.append(self._graded(judge, question, (given or {}).get(question.id, found), True, quiz.id))
        self.begin_quiz(quiz)
        self._note(parts)
        return parts

    def _answered(self, exercise: Exercise, stored: answers.Answers) -> Submission:
        """An answer to another version is no answer to this one, so the question is asked again."""
        student = self._student or stored.student
        outdated = stored.outdated(self.course, exercise, student)
        return Submission(student=student, answer=None if outdated else stored.typed.get(exercise.id))

    def _unmarkable(self, exercise: Exercise, submission: Submission, quiz: str) -> str:
        """Why the work has no grade. A student at their own workspace just goes on with the new version."""
        if self.keep or submission.answer or (submission.files and not exercise.values):
            return ""
        with suppress(Refused):
            stored = self._answers()
            if submission.files or exercise.id in stored.typed:
                return stored.outdated(self.course, exercise, submission.student)
            return stored.unasked(quiz, exercise.id)
        return ""

    def _graded(
        self, judge: Judge, exercise: Exercise, submission: Submission, explain: bool, quiz: str = ""
    ) -> Graded:
        if reason := self._unmarkable(exercise, submission, quiz):
            result = ungraded(exercise, submission.student, "broken", reason)
            return Graded(exercise, submission, broken(exercise, reason), result)
        verdict = judge.grade(exercise, submission)
        result = describe(self.course, exercise, verdict, reveal=self.reveal, explain=explain)
        return Graded(exercise, submission, verdict, result)

    def repair(self, judge: Judge, graded: Graded, abandon: Callable[[], bool] | None = None) -> Graded:
        """The slow search for a line to look at. Returns `graded` itself if it finds none."""
        verdict = judge.repair(graded.exercise, graded.submission, graded.verdict, abandon)
        if verdict is graded.verdict:
            return graded
        result = describe(self.course, graded.exercise, verdict, reveal=self.reveal)
        return replace(graded, verdict=verdict, result=result)

    # Progress

    def progress(self) -> Progress:
        return progress.load(self.folder)

    def begin_quiz(self, quiz: Quiz) -> None:
        """From now on, the quiz's standing follows from that of its questions."""
        if self.course.released or self.course.needs_student(quiz.id):
            asked = " ".join(question.id for question in quiz.questions)
            self._keep_seen({quiz.id: asked}, anew=self.course.released)
        with self._progress() as noted:
            noted.quizzes[quiz.id] = {question.id: question.points for question in quiz.questions}

    def hints(self, exercise: Exercise) -> tuple[str, ...]:
        """Those that have been shown."""
        return exercise.hints[: max(self.progress().hints.get(exercise.id, 0), 0)]

    def next_hint(self, exercise: Exercise) -> tuple[str, ...]:
        """Those that have been shown, and one more if there is one."""
        shown = exercise.hints[: len(self.hints(exercise)) + 1]
        with self._progress() as noted:
            noted.hints[exercise.id] = len(shown)
        return shown

    def next(self, after: str = "") -> Entry | None:
        """The first exercise or quiz that is not done, looking on from `after` and then from the start."""
        noted = self.progress()
        entries = [entry for entry in self.course.order() if entry.kind != "lesson"]
        start = next((index for index, entry in enumerate(entries) if entry.id == after), 0)
        waiting = (entry for entry in entries[start:] + entries[:start] if entry.id != after)
        return next((entry for entry in waiting if not noted.of(entry.id).done), None)

    def _note(self, parts: Iterable[Graded]) -> None:
        with self._progress() as noted:
            for part in parts:
                if not part.attempted:
                    noted.exercises.pop(part.exercise.id, None)
                elif not part.result.broken:
                    noted.exercises[part.exercise.id] = progress.standing(part.result)

    @contextmanager
    def _progress(self) -> Iterator[Progress]:
        if not self.keep:
            yield Progress()
            return
        with files.turn(self.folder):
            noted = self.progress()
            yield noted
            if noted != self.progress():
                progress.save(self.folder, noted)
