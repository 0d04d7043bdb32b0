"""Turns one hand-in into tasks: the files or the answer for each exercise, in that student's version."""

from collections.abc import Sequence
from contextlib import suppress
from posixpath import basename

from msgspec import Struct
from msgspec.structs import replace

from grader.course import editions, kinds, starters
from grader.course.course import Course
from grader.course.model import EDITIONS, Exercise, Files
from grader.gradebook.task_record import Intake
from grader.report.text import safe, shorten
from grader.submissions import answers, duplicates, handin
from grader.submissions.download import Arrival, Handin
from grader.submissions.folder import Refused
from grader.submissions.mixups import Mixups, is_text
from grader.submissions.names import (
    MOST_CANDIDATES,
    Ambiguous,
    is_code,
    is_named_for,
    is_notebook,
    is_starter,
    is_untouched,
    outside_courses,
    students_own,
)
from grader.submissions.task import Submission, Task, assemble
from grader.submissions.tree import Contents


class Planned(Struct, frozen=True):
    claimed: str
    """The student id in `answers.yaml`."""
    tasks: list[tuple[Task, Intake]]
    flags: list[str]
    """Doubts about which work is meant, for the teacher."""
    arrival: Arrival
    """When the latest attempt came from which something was graded."""
    other_work: bool
    """The hand-in holds work for an exercise that is not being graded."""
    arrivals: dict[str, Arrival] = {}
    """When the work on each id came. Only a repository has a time for each."""


class Planner:
    """Finds the work in hand-ins. Where several files could be the work, it gets no grade yet.

    With `at_once`, the student sees the result at once and can hand in again, so the hand-in is refused.
    """

    def __init__(self, course: Course, ids: Sequence[str], *, at_once: bool = False) -> None:
        self._course = course
        self._ids = ids
        self._at_once = at_once
        self._mixups = Mixups(course)
        self._others = [e.id for e in course.contents() if e.kind != "lesson" and e.id not in ids]
        self.personal = {id for id in ids if course.needs_student(id)}
        self._unnoted: set[str] = set()

    def remarks(self) -> list[str]:
        """Remarks for the teacher about all the hand-ins that were planned."""
        return [
            f"The answers to {_some(sorted(self._unnoted), 10)[:-1]} come from an earlier grader, which did "
            "not note what it asked. They were marked on the questions as they are now. If you have edited "
            "one since, run `grade release` into the folder that you gave out, and grade again."
        ] * (bool(self._unnoted) and not self._course.bundled)

    def plan(self, handed: Handin, only: str = "") -> Planned:
        """A task for each id, or with `only` for that one id."""
        student = handed.student.id
        work = _Work(handed, self._ids, self._mixups)
        claimed = work.answers.student if isinstance(work.answers, answers.Answers) else ""
        tasks = []
        for id in [only] if only else self._ids:
            before = len(work.picks)
            task = assemble(self._course, id, student, work.answers, work.find)
            picks = [picked for _, picked in work.picks[before:]]
            notes = [note for picked in picks for note in picked.notes]
            if task.version and not claimed and not all(submission.absent for submission in task.submissions):
                notes.append(f"No answers.yaml names a student id, so the version for {student} was graded.")
            if any(submission.answer for submission in task.submissions):
                work.graded.add(work.answered)
                if isinstance(work.answers, answers.Answers) and work.answers.is_from_earlier_grader:
                    self._unnoted.update(() if editions.of(self._course, id) else [id])
            doubts = set() if self._at_once else work.doubts
            submissions = (
                replace(each, problem="", fault=_one_line(each.problem))
                if each.problem in doubts
                else replace(each, notebook=work.notebooks.pop(each.exercise, b""))
                for each in task.submissions
            )
            task = replace(task, submissions=tuple(submissions))
            source = picks[-1].source if picks else None
            tasks.append(
                (task, _intake(task.submissions, work.attempts, notes, source, {*map(_one_line, doubts)}))
            )
        done = next(
            (n for n, (task, _) in enumerate(tasks) if not all(each.absent for each in task.submissions)),
            None,
        )
        unused = work.unused()
        if done is not None and unused:
            task, intake = tasks[done]
            tasks[done] = (
                task,
                replace(intake, notes=(*intake.notes, _one_line(f"Not used: {_some(unused, 10)}"))),
            )
            lacking = [exercise for exercise, picked in work.picks if not picked.files]
            if lacking and (unplaced := handin.unplaced(lacking[0], work.attempts[0], unused)):
                work.flags.append(f"Not graded, as its name fits no exercise: {_some(unplaced, 4)}")
        arrival = handed.attempts[min(work.graded, default=0)].arrival if handed.attempts else Arrival()
        other = work.misplaced or any(is_named_for(basename(name), self._others) for name in unused)
        return Planned(
            claimed if self.personal else "", tasks, list(map(_one_line, work.flags)), arrival, other
        )


class _Work:
    """One opened hand-in. It notes what was picked from it, for the teacher's remarks."""

    def __init__(self, handed: Handin, ids: Sequence[str], mixups: Mixups) -> None:
        self._ids = list(ids)
        self._mixups = mixups
        self._refusal: Refused | None = None
        self._used: set[str] = set()
        self.attempts: list[Contents] = []
        self.picks: list[tuple[Exercise, handin.Picked]] = []
        self.notebooks: dict[str, bytes] = {}
        """By exercise, the notebooks that are marked by hand."""
        self.flags: list[str] = []
        self.graded: set[int] = set()
        """The attempts that work was taken from."""
        self.answered = 0
        """The attempt that holds the answers."""
        self.doubts: set[str] = set()
        self.misplaced = False
        self.answers: answers.Answers | Refused
        try:
            self.attempts = handed.open()
        except Refused as error:
            self._refusal = error
        try:
            self.answers = self._answers()
        except Refused as error:
            self.answers = self._noted(error)

    def _noted(self, error: Refused) -> Refused:
        if isinstance(error, Ambiguous):
            self.doubts.add(str(error))
        return error

    def _answers(self) -> answers.Answers:
        if self._refusal:
            raise self._refusal
        for n, files in enumerate(self.attempts):
            if names := duplicates.answers_files(files):
                self.answered = n
                self._used.update(names)
                return answers.parse(files[names[0]], names[0])
        if name := next(filter(None, map(handin.misnamed_answers, self.attempts)), None):
            raise Ambiguous(f"{name} seems to hold the answers that belong in {answers.NAME}.")
        return answers.Answers()

    def find(self, exercise: Exercise) -> Files:
        try:
            picked = self._pick(exercise)
        except Refused as error:
            self._noted(error)
            raise
        self.picks.append((exercise, picked))
        self._used |= picked.used
        return picked.files

    def _pick(self, exercise: Exercise) -> handin.Picked:
        if self._refusal:
            raise self._refusal
        untouched = None
        for n, files in enumerate(self.attempts):
            picked = duplicates.choose(exercise, files, sole=self._ids == [exercise.id])
            is_prose, is_blank = kinds.of(exercise).by_hand, is_untouched(exercise, picked.files)
            if is_blank and not is_prose:
                self._look_for_misnamed(exercise, files, picked)
            elif is_blank and files.notes:  # the answer may be in what could not be read
                raise Refused(files.notes[0])
            if not is_blank:
                return self._take(exercise, n, picked)
            if picked.files and not untouched:
                untouched = n, picked
        return self._take(exercise, *untouched) if untouched else handin.Picked()

    def _take(self, exercise: Exercise, attempt: int, picked: handin.Picked) -> handin.Picked:
        self.graded.add(attempt)
        if not kinds.of(exercise).by_hand:
            self._look_for_mixup(exercise, picked)
        if exercise.rubric and picked.source and is_notebook(picked.source):
            self.notebooks[exercise.id] = self.attempts[attempt][picked.source]
        latest = ["The latest attempt that holds this work was graded."] * (len(self.attempts) > 1)
        return replace(picked, notes=(*picked.notes, *latest))

    def _look_for_misnamed(self, exercise: Exercise, files: Files, picked: handin.Picked) -> None:
        names = [name for name in students_own(files) if name not in picked.used and name not in self._used]
        candidates = handin.unplaced(exercise, files, names) + handin.unlikely(exercise, files, names)
        for name in candidates[:MOST_CANDIDATES]:
            code = _content(files, name)
            if self._mixups.has_work_on(exercise, code) and not is_starter(
                code, starters.of(exercise, exercise.main)
            ):
                raise Ambiguous(f"{name} seems to hold the work that belongs in {exercise.file}.")

    def _look_for_mixup(self, exercise: Exercise, picked: handin.Picked) -> None:
        code = b"\n".join(picked.files.values())
        if unreadable := [name for name, content in picked.files.items() if not is_text(content)]:
            self.flags.append(f"This cannot be read as text: {_some(unreadable, 4)}")
        elif other := self._mixups.defined_instead(exercise, code):
            self.misplaced = True
            raise Ambiguous(f"{picked.source} seems to be work on {other}, and has nothing of {exercise.id}.")
        elif other := self._mixups.printed_instead(exercise, code):
            self.flags.append(f"{picked.source} was graded as {exercise.id}, but may be work on {other}.")

    def unused(self) -> list[str]:
        """The files that no exercise used, programs first. Unchanged files of the course are left out."""
        if self._refusal or not self.attempts:
            return []
        given = {
            (basename(name), content)
            for exercise, _ in self.picks
            for name, content in exercise.starter.items()
        }
        names = {name for name, _ in given}
        files = self.attempts[0]
        with suppress(Refused):
            unused = [
                name
                for name in outside_courses(files)
                if name not in self._used
                and not (basename(name) in names and (basename(name), _content(files, name)) in given)
            ]
            return sorted(unused, key=lambda name: not is_code(name))
        return []


def _content(files: Files, name: str) -> bytes:
    with suppress(Refused):
        return files[name]
    return b""


def _some(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more." if names[most:] else ".")


def _intake(
    submissions: Sequence[Submission],
    attempts: list[Contents],
    notes: list[str],
    source: str | None,
    doubts: set[str],
) -> Intake:
    notes = notes + [note for files in attempts for note in files.notes][:3]
    trouble = next((submission.problem for submission in submissions if submission.problem), "")
    refused = bool(trouble)
    fault = next(
        (
            f"{submission.fault} {_remedy(submission, doubts)}"
            for submission in submissions
            if submission.fault
        ),
        "",
    )
    if not trouble and not fault and all(submission.absent for submission in submissions):
        trouble, notes = " ".join([_missing_message(attempts), *notes]), []
    return Intake(
        source=source,
        notes=tuple(map(_one_line, notes)),
        trouble=_one_line(trouble),
        refused=refused,
        fault=fault,
    )


def _remedy(submission: Submission, doubts: set[str]) -> str:
    if submission.fault in doubts:
        return "Grade the right file, or give a score in overrides.csv."
    if submission.detail:
        return "`grade verify` shows it."
    if submission.origin and submission.origin.is_vague:
        return f"In {EDITIONS}/, delete the release that was not answered, or give a score in overrides.csv."
    if submission.origin and submission.origin.is_renamed:
        return "Give it that id again, or give a score in overrides.csv."
    if submission.origin:
        return (
            "For the whole class, add `earlier_answers:` to that question, with `old_key`, `new_key` or "
            "`{old word: new word}`. Or give a score in overrides.csv."
        )
    if submission.absent:
        return (
            "Take it out of the quiz, or give it `points: 0`. If it was drawn in place of one that you "
            "removed, put that back with `points: 0`. Or give a score in overrides.csv."
        )
    return "Grade with the course as it was released, or give a score in overrides.csv."


def _missing_message(attempts: list[Contents]) -> str:
    try:
        names = sorted((name for files in attempts for name in files), key=lambda name: "/" in name)
    except Refused as error:
        return str(error)
    if not names:
        return "Missing: the hand-in holds no file."
    return f"Missing: no work was found. The hand-in holds {_some(names, 10)}"


def _one_line(text: str) -> str:
    return shorten(safe(" ".join(text.split())), 400)
