"""What is left of a verdict when it is handed back: of a hidden check, its title and whether it passed.

The student's code sees a hidden check's arguments, and chooses how it fails. So its error, its limit and
its line could each spell them out. The handed-back verdict is therefore built anew from what may be
shown, and whatever is said to the student, the diagnosis too, is worked out from that alone.
"""

from msgspec.structs import replace

from grader.course.kind import Runnable
from grader.grading.marking import Marking
from grader.grading.verdict import Observation, Verdict

_NOT_CHOSEN_BY_CODE = ("answer", "unanswered", "teacher", "forbidden", "missed")


def withhold(verdict: Verdict, program: Runnable | None, marking: Marking) -> Verdict:
    broken = verdict.broken
    shown = [
        _bare(s, broken, bool(program)) if s.hidden or s.status == "broken" else s
        for s in verdict.observations
    ]
    failed = [n for n, seen in enumerate(shown) if seen.status == "failed" and not seen.cause]
    if program and failed and not any(seen.hidden and seen.status == "passed" for seen in shown):
        # Whether the file loads is learnt where no hidden check has given it anything.
        unloadable = any(seen.cause == "load" for seen in shown)
        if (
            not verdict.notebook
            and all(seen.hidden for seen in shown)
            and (fault := _load_fault(program, marking))
        ):
            first, unloadable = failed.pop(0), True
            was = shown[first]
            shown[first] = replace(fault, name=was.name, part=was.part, hidden=True, weight=was.weight)
        for n in failed if unloadable else ():
            shown[n] = replace(shown[n], status="skipped", cause="earlier")
    return Verdict(
        student=verdict.student,
        exercise=verdict.exercise,
        points=verdict.points,
        observations=tuple(shown),
        finding=verdict.finding if verdict.finding and verdict.finding.kind == "forbidden" else None,
        notebook=verdict.notebook,
        failed_cells=verdict.failed_cells,
        figures=() if program and program.secret else verdict.figures,
    )


def _bare(seen: Observation, broken: bool, has_program: bool) -> Observation:
    bare = Observation(
        name=seen.name,
        part=seen.part,
        hidden=seen.hidden,
        status="failed",
        weight=seen.weight,
        credit=seen.credit,
    )
    if seen.status == "passed":
        return replace(bare, status="passed", behaviour="passed")
    if seen.cause in _NOT_CHOSEN_BY_CODE or (seen.cause == "earlier" and not has_program):
        return replace(bare, status=seen.status, cause=seen.cause, say=seen.say)
    # That there is no grade has to be told, but not which of the checks is the reason.
    return replace(bare, status="broken", cause="broken") if broken else bare


def _load_fault(program: Runnable, marking: Marking) -> Observation | None:
    """Why the file does not load alone. That is no fault where the solution needs the checks' help too."""
    alone = replace(program.exercise, cases=(), checks=None, visible_checks=None, only_part="")
    verdict = marking.engine.run(alone, program.files)
    if verdict.passed or verdict.broken:
        return None
    return (
        verdict.observations[0]
        if not alone.solution or marking.engine.run(alone, alone.solution).passed
        else None
    )
