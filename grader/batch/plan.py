"""Turns one hand-in into tasks: the files or the answer for each exercise, in that student's version."""

from collections.abc import Sequence

from msgspec import Struct

from grader.batch.task import Part, Task
from grader.course.course import Course
from grader.course.model import Exercise
from grader.course.problems import SpecError
from grader.gradebook.record import Intake
from grader.report.text import safe, shorten
from grader.submissions import answers, handin
from grader.submissions.download import Handin
from grader.submissions.folder import Refused
from grader.submissions.submission import Submission
from grader.submissions.tree import Contents


class Planned(Struct, frozen=True):
    claimed: str
    """The id in `answers.yaml`."""
    tasks: list[tuple[Task, Intake]]
    unplaced: list[str]
    """Programs that were not graded although an exercise lacks its file. They may be misnamed work."""


class Planner:
    def __init__(self, course: Course, ids: Sequence[str]) -> None:
        self._course = course
        self._kinds = {id: course.lookup(id) for id in ids}
        self.personal = {id for id in ids if course.needs_student(id)}
        exercises = [course.exercise(part) for id in ids for part in self._parts(id, "")]
        self._needs_answers = bool(self.personal) or any(e.kind != "code" for e in exercises)

    def plan(self, handed: Handin) -> Planned:
        student = handed.student.id
        attempts: list[Contents] = []
        typed, problem, unreadable = answers.Answers(), "", ""
        try:
            attempts = handed.open()
        except Refused as error:
            problem = str(error)
        try:
            typed = _answers(attempts) if self._needs_answers else typed
        except Refused as error:
            unreadable = str(error)
        tasks = []
        used: set[str] = set()
        lacking = []
        for id in self._kinds:
            version = (typed.student or student) if id in self.personal else ""
            parts, source = [], None
            notes: list[str] = []
            for name in self._parts(id, version):
                try:
                    exercise = self._course.exercise(name, version)
                except SpecError as error:
                    fault = f"This student's version of {name} cannot be made, as the course has a fault."
                    nothing = Submission(student=student)
                    parts.append(Part(exercise=name, submission=nothing, fault=fault, detail=str(error)))
                    continue
                # Without the id in it, a damaged answers.yaml leaves the student's version unknown.
                refusal = problem or (unreadable if exercise.kind != "code" or version else "")
                submission = Submission(student=student, answer=typed.typed.get(exercise.id))
                if exercise.kind == "code" and not refusal:
                    try:
                        picked = self._pick(exercise, attempts)
                    except Refused as error:
                        picked, refusal = handin.Picked(), str(error)
                    submission = Submission(student=student, files=picked.files)
                    notes += picked.notes
                    source = picked.source
                    used |= {source or "", *picked.files}
                    lacking += [exercise] * (not picked.files and not refusal)
                fault = ""
                if submission.files or submission.answer:
                    fault = typed.outdated(self._course, exercise, version)
                elif not refusal:
                    fault = typed.unasked(id, name)
                parts.append(Part(exercise=name, submission=submission, problem=refusal, fault=fault))
            if version and not typed.student and not all(part.absent for part in parts):
                notes.append(f"No answers.yaml names a student id, so the version for {student} was graded.")
            task = Task(student=student, id=id, version=version, parts=tuple(parts))
            tasks.append((task, _intake(parts, attempts, notes, source)))
        unplaced = handin.unplaced(lacking[0], attempts[0], used) if lacking and used != {""} else []
        return Planned(typed.student if self.personal else "", tasks, unplaced)

    def _parts(self, id: str, version: str) -> list[str]:
        return self._course.drawn(id, version) if self._kinds[id] == "quiz" else [id]

    def _pick(self, exercise: Exercise, attempts: list[Contents]) -> handin.Picked:
        sole = list(self._kinds) == [exercise.id]
        for files in attempts:
            picked = handin.choose(exercise, files, guess=True, sole=sole)
            if picked.files:
                older = ("The latest attempt that holds this work was graded.",) * (len(attempts) > 1)
                return handin.Picked(files=picked.files, source=picked.source, notes=picked.notes + older)
        return handin.Picked()


def _answers(attempts: list[Contents]) -> answers.Answers:
    for files in attempts:
        if name := handin.answers_file(files):
            return answers.parse(files[name], name)
    return answers.Answers()


def _intake(parts: list[Part], attempts: list[Contents], notes: list[str], source: str | None) -> Intake:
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
