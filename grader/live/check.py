"""What `grader.check` does."""

from pathlib import Path

from IPython.core.getipython import get_ipython
from IPython.display import display
from msgspec.structs import replace

from grader import api
from grader.course import kinds
from grader.course.course import Course
from grader.course.locate import find_course, from_environment
from grader.course.model import Exercise
from grader.errors import GradeError
from grader.grading import cases, engine, plans
from grader.grading.observations import Loading, Report, of_cells
from grader.grading.verdict import Verdict
from grader.live import history, names
from grader.live.session import LiveSession
from grader.report import html, terminal
from grader.report.templating import render
from grader.sandbox.session import NEEDS_FRESH_START
from grader.workspace.workspace import Workspace


class _Refusal(GradeError):
    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback."""
        return [str(self)]


def check(id: str, part: str, named: Path | None, student: str) -> None:
    if (shell := get_ipython()) is None:
        raise GradeError(
            f"grader.check works in a notebook. For a file, run `grade {id}`, or call grader.grade."
        )
    try:
        found = find_course(named or from_environment())
        course = Course(found.root, bundled=found.bundled)
        shown = _shown(course, _exercise(course, id, part, student), history.of(shell))
    except GradeError as error:
        raise _Refusal(error) from None
    display(shown, raw=True)


def _exercise(course: Course, id: str, part: str, student: str) -> Exercise:
    workspace = Workspace(course, Path(), keep=False)
    if student:
        workspace.set_student(student)
    if workspace.lacks_student(id):
        raise GradeError(f'{id} differs from student to student. Add your id: student="ID".')
    kind = None if course.lookup(id) == "quiz" else kinds.of(exercise := workspace.exercise(id))
    if not kind or kind.typed or kind.by_hand:
        raise GradeError(f"{id} is not answered with code. Run `grade {id}` in a terminal.")
    return replace(exercise, only_part=part, checks=None, forbid=())


def _shown(course: Course, exercise: Exercise, past: history.History) -> dict[str, str]:
    """What the cell shows, by media type."""
    runs = past.latest()
    files = {exercise.main: history.script(runs)}
    session = LiveSession(past, plans.plan(replace(exercise, starter={}), files), runs)
    notes = []
    try:
        verdict = _verdict(exercise, session, past)
    except engine.NothingToRun as nothing:
        return {"text/plain": str(nothing)}
    kept = tuple(seen for seen in verdict.observations if seen.note != NEEDS_FRESH_START)
    if len(kept) < len(verdict.observations):
        notes.append(f"Checks that run your whole notebook are left to `grade {exercise.id}`.")
    if not past.has_seen_cells and any(seen.plots is not None for seen in kept):
        notes.append("Your plots could not be seen until now. Run their cells again, and then this one.")
    if not kept:
        return {"text/plain": notes[0]}
    with api.Grader(course.root) as grader:
        result = grader.explained(course, exercise, files, replace(verdict, observations=kept))
    result = replace(result, cells=(), provisional=True)
    found = result.diagnosis
    source = next((cell.source for cell in verdict.notebook if found and cell.number == found.cell), "")
    facts = {"exercise": exercise, "result": result, "source": source, "notes": notes}
    page = render(course, "html/cell.html", styles=html.assets(course, "result.css"), **facts)
    text = terminal.page(course, terminal.Pen(), "result", **facts)
    return {"text/html": page, "text/plain": text}


def _verdict(exercise: Exercise, session: LiveSession, past: history.History) -> Verdict:
    text = " ".join(case.call or "" for case in exercise.cases)
    text += exercise.code_of(exercise.visible_checks)
    report = Report([], [], None, of_cells(session))
    if exercise.cases:
        with names.restored(past.shell.user_ns, text), session.running(past.figures()):
            report = cases.run_all(Loading(session), exercise.cases, False, exercise.only_part)
    if exercise.visible_checks:
        from grader.live import checks  # pytest is slow to import

        with names.restored(past.shell.user_ns, text), session.running(past.figures()):
            report = report.then(checks.run(exercise, session))
    return engine.verdict_of(exercise, session.plan, report, Report([], [], None))
