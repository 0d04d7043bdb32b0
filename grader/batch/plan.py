"""Turns one hand-in into tasks: the files or the answer for each exercise, in that student's version."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from grader.api import Part, Task, assemble
from grader.course.course import Course
from grader.course.model import Exercise, Files
from grader.gradebook.record import Intake
from grader.report.text import safe, shorten
from grader.submissions import answers, handin
from grader.submissions.download import Arrival, Handin
from grader.submissions.folder import Refused
from grader.submissions.tree import Contents


class Planned(Struct, frozen=True):
    claimed: str
    """The id in `answers.yaml`."""
    tasks: list[tuple[Task, Intake]]
    flags: list[str]
    """Doubts about which work is meant, for the teacher."""
    arrival: Arrival


class Planner:
    def __init__(self, course: Course, ids: Sequence[str]) -> None:
        self._course = course
        self._ids = ids
        self.personal = {id for id in ids if course.needs_student(id)}

    def plan(self, handed: Handin) -> Planned:
        student = handed.student.id
        work = _Work(handed, self._ids)
        claimed = work.answers.student if isinstance(work.answers, answers.Answers) else ""
        tasks = []
        for id in self._ids:
            before = len(work.picks)
            task = assemble(self._course, id, student, work.answers, work.find)
            picks = [picked for _, picked in work.picks[before:]]
            notes = [note for picked in picks for note in picked.notes]
            if task.version and not claimed and not all(part.absent for part in task.parts):
                notes.append(f"No answers.yaml names a student id, so the version for {student} was graded.")
            tasks.append(
                (task, _intake(task.parts, work.attempts, notes, picks[-1].source if picks else None))
            )
        used = {name for _, picked in work.picks for name in (picked.source, *picked.files) if name}
        lacking = [exercise for exercise, picked in work.picks if not picked.files]
        unplaced = handin.unplaced(lacking[0], work.attempts[0], used) if lacking and used else []
        flags = [f"Not graded, as its name fits no exercise: {', '.join(unplaced[:4])}."] if unplaced else []
        return Planned(claimed if self.personal else "", tasks, flags, handed.arrival)


class _Work:
    """One opened hand-in. It notes what was picked from it, for the teacher's remarks."""

    def __init__(self, handed: Handin, ids: Sequence[str]) -> None:
        self._ids = list(ids)
        self._refusal: Refused | None = None
        self.attempts: list[Contents] = []
        self.picks: list[tuple[Exercise, handin.Picked]] = []
        try:
            self.attempts = handed.open()
        except Refused as error:
            self._refusal = error
        self.answers = self._refusal or _answers(self.attempts)

    def find(self, exercise: Exercise) -> Files:
        if self._refusal:
            raise self._refusal
        sole = self._ids == [exercise.id]
        found = (handin.choose(exercise, files, guess=True, sole=sole) for files in self.attempts)
        picked = next((picked for picked in found if picked.files), handin.Picked())
        if picked.files and len(self.attempts) > 1:
            picked = replace(
                picked, notes=(*picked.notes, "The latest attempt that holds this work was graded.")
            )
        self.picks.append((exercise, picked))
        return picked.files


def _answers(attempts: list[Contents]) -> answers.Answers | Refused:
    try:
        for files in attempts:
            if name := handin.answers_file(files):
                return answers.parse(files[name], name)
    except Refused as error:
        return error
    return answers.Answers()


def _intake(parts: Sequence[Part], attempts: list[Contents], notes: list[str], source: str | None) -> Intake:
    notes = notes + [note for files in attempts for note in files.notes][:3]
    trouble = next((part.problem for part in parts if part.problem), "")
    refused = bool(trouble)
    fault = next((f"{part.fault} {_way_out(part)}" for part in parts if part.fault), "")
    if not trouble and not fault and all(part.absent for part in parts):
        trouble, notes = " ".join([_holds(attempts), *notes]), []
    return Intake(
        source=source, notes=tuple(map(_fit, notes)), trouble=_fit(trouble), refused=refused, fault=fault
    )


def _way_out(part: Part) -> str:
    if part.detail:
        return "`grade verify` shows it."
    return "Grade with the course as it was released, or give a score in overrides.csv."


def _holds(attempts: list[Contents]) -> str:
    try:
        names = sorted((name for files in attempts for name in files), key=lambda name: "/" in name)
    except Refused as error:
        return str(error)
    if not names:
        return "Missing: the hand-in holds no file."
    return (
        f"Missing: no work was found. The hand-in holds {', '.join(names[:4])}{', ...' if names[4:] else '.'}"
    )


def _fit(text: str) -> str:
    return shorten(safe(" ".join(text.split())), 400)
