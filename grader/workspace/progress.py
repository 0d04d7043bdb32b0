"""How far a student has come, with the work and the course as they are now.

A noted grade counts while both are what it was earned on. If the student's code has changed, the exercise
waits for them to grade it. If anything else has, it is graded again here, once.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

from grader.api import Graded
from grader.course import kinds, needed
from grader.course.course import Course
from grader.course.model import Entry
from grader.course.randomness import student_key
from grader.errors import GradeError
from grader.report.result import Result
from grader.submissions.folder import MEGABYTE
from grader.submissions.names import is_untouched
from grader.submissions.task import Submission, Task
from grader.workspace import progress_file
from grader.workspace.progress_file import Standing, State, StoredGrade


class Progress:
    """Looks at an exercise when it is first asked about. To see later changes, make a new one.

    `task` gives the work on an id as it is now, and `grade` grades that.
    """

    def __init__(
        self, course: Course, folder: Path, task: Callable[[str], Task], grade: Callable[[Task], Graded]
    ) -> None:
        self._course, self._folder, self._task, self._grade = course, folder, task, grade
        self._notes = progress_file.load(folder)
        self._known: dict[str, Standing] = {}

    def of(self, id: str) -> Standing:
        """The standing of an exercise or a quiz. Work that cannot be read or marked has none."""
        if id not in self._known:
            self._known[id] = Standing()
            with suppress(GradeError, OSError):
                if id in self._notes.quizzes and self._course.lookup(id) == "quiz":
                    self._known[id] = self._of_quiz(self._task(id))
                elif id in self._notes.exercises or id.partition(".")[0] in self._notes.quizzes:
                    self._known[id] = self._of_exercise(self._task(id))
        return self._known[id]

    def unchecked(self) -> list[str]:
        """The ids of the work that loads, and that nothing here can check."""
        return [id for id in self._course.graded_ids() if self.of(id).state == "unchecked"]

    def next(self, after: str) -> Entry | None:
        """The first exercise or quiz that needs work, looking on from `after` and then from the start."""
        entries = [entry for entry in self._course.order() if entry.kind != "lesson"]
        start = next((index for index, entry in enumerate(entries) if entry.id == after), 0)
        waiting = (entry for entry in entries[start:] + entries[:start] if entry.id != after)
        return next((entry for entry in waiting if self.of(entry.id).needs_work), None)

    def _of_quiz(self, task: Task) -> Standing:
        ids = [submission.exercise for submission in task.submissions]
        points = sum(self._course.exercise(id, task.version).points for id in ids)
        parts = [self.of(id) for id in ids]
        return Standing(_together(parts), sum(part.score for part in parts), points)

    def _of_exercise(self, task: Task) -> Standing:
        submission = task.submissions[0]
        if submission.absent or (self._course.needs_student(task.id) and not task.version):
            return Standing()
        work, exercise = _work_digest(submission), _exercise_digest(self._course, task.id, task.version)
        noted = self._notes.of(task.id)
        same_work = next((note for note in noted if note.work in (work, "")), None)
        if same_work and same_work.exercise == exercise:
            return same_work
        asked = self._course.exercise(task.id, task.version)
        if submission.files and not same_work and not kinds.of(asked).by_hand:
            return Standing() if is_untouched(asked, submission.files) else Standing("changed")
        fresh = note(self._grade(task), task.version)
        with progress_file.editing(self._folder) as stored:
            stored.add(task.id, fresh)
        return fresh


def standing(result: Result) -> Standing:
    if result.by_hand and not result.recorded:
        return Standing()
    state: State = "recorded" if result.recorded else "passed" if result.passed else "tried"
    return Standing("unchecked" if result.unchecked else state, result.score, result.max_score)


def note(graded: Graded, student: str) -> StoredGrade:
    earned = Standing("changed") if graded.result.broken else standing(graded.result)
    if graded.result.unchecked and is_untouched(graded.exercise, graded.files):
        earned = Standing()
    exercise = _exercise_digest(graded.course, graded.exercise.id, student)
    return StoredGrade(
        earned.state, earned.score, earned.max_score, _work_digest(graded.submission), exercise
    )


def _together(parts: Sequence[Standing]) -> State:
    states = {part.state for part in parts}
    if len(states) == 1:
        return parts[0].state
    if any(part.needs_work for part in parts):
        return "tried"
    return "unchecked" if "unchecked" in states else "recorded"


def _work_digest(submission: Submission) -> str:
    """A digest of the work. Line ends do not count, since Git and editors change them."""
    files = sorted((name, text.replace(b"\r\n", b"\n")) for name, text in submission.files.items())
    return digest(files, submission.answer)


def _exercise_digest(course: Course, id: str, student: str) -> str:
    """A digest of the exercise's files. Their times count only for large data, as a release rewrites all."""
    contents = []
    for path in needed.files(course, [id]):
        found = path.stat()
        content = (found.st_size, found.st_mtime_ns) if found.st_size > MEGABYTE else path.read_bytes()
        contents.append((path.name, content))
    return digest(contents, student_key(student) if course.needs_student(id) else "")


def digest(*values: object) -> str:
    return blake2b(ascii(values).encode(), digest_size=8).hexdigest()
