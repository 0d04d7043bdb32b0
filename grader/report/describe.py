"""Words a verdict. It says all that the verdict holds, so what is hidden must be withheld before."""

import re
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from msgspec.structs import replace

from grader import cells
from grader.course import kinds
from grader.course.course import Course
from grader.course.model import Exercise, RubricItem
from grader.grading.compare import normal_output, without_colour
from grader.grading.verdict import Finding, Observation, Status, Turn, Verdict
from grader.report.result import Check, Diagnosis, DiffLine, Evidence, PartScore, Result
from grader.report.templating import render
from grader.report.text import command_line, excerpt, safe, shorten

_MOST_CELLS = 20
_CONVERSATION_LINES = 30
_LINES = ("line", "source", "stop", "explained_line")  # the facts of a finding that are lines of its file
_SHORT = 60  # a value up to this length is quoted within the message


def describe(course: Course, exercise: Exercise, verdict: Verdict) -> Result:
    by_hand = kinds.of(exercise).by_hand
    unproven = by_hand or (exercise.released and not exercise.is_checked_openly)
    fine = verdict.passed or all(seen.cause == "teacher" for seen in verdict.observations)
    unchecked = unproven and verdict.passed and (exercise.kind == "code" or bool(exercise.module))
    recorded = unproven and fine and not unchecked
    checks = tuple(_check(course, exercise, verdict, seen) for seen in verdict.observations)
    if unchecked:  # loading is not passing, so no output may count it as a check that passed
        message = _words(course, "cause/unchecked.txt", **_about(exercise, verdict))
        checks = (Check(name="the checks after hand-in", hidden=True, status="skipped", message=message),)
    return Result(
        student=safe(verdict.student),
        exercise=exercise.id,
        passed=verdict.passed and not unchecked,
        score=0 if unproven else float(verdict.score),
        max_score=verdict.points,
        checks=checks,
        diagnosis=_diagnosis(course, exercise, verdict, verdict.finding) if verdict.finding else None,
        evidence=_evidence(course, exercise, verdict),
        title=safe(exercise.title),
        kind=exercise.kind,
        cells=tuple(_cell(course, exercise, verdict, seen) for seen in verdict.failed_cells[:_MOST_CELLS]),
        parts=_parts(verdict),
        rubric=_rubric(exercise),
        hints=() if verdict.passed or recorded else tuple(map(safe, exercise.hints)),
        provisional=exercise.released,
        recorded=recorded,
        by_hand=by_hand,
        unchecked=unchecked,
        figures=tuple(dict.fromkeys(verdict.figures + verdict.hidden_figures)),
    )


def combine(id: str, title: str, results: Sequence[Result]) -> Result:
    """One result for a quiz, with one check a question, from the results of its questions in order."""

    def total(scores: list[float]) -> float:
        return float(sum(Fraction(score).limit_denominator(10**6) for score in scores))

    def summary(result: Result) -> Check:
        return replace(
            result.first_problem or result.checks[0], name=result.title, reason=result.checks[0].reason
        )

    return Result(
        student=results[0].student if results else "",
        exercise=id,
        passed=bool(results) and all(result.passed for result in results),
        score=total([result.score for result in results]),
        max_score=total([result.max_score for result in results]),
        checks=tuple(map(summary, results)),
        title=safe(title),
        kind="quiz",
        provisional=any(result.provisional for result in results),
        recorded=any(result.recorded for result in results) and all(result.done for result in results),
        unchecked=any(r.unchecked for r in results) and not any(r.needs_work for r in results),
    )


def ungraded(exercise: Exercise, student: str, status: Status, reason: str) -> Result:
    """For work that was not run or marked. Whoever reads the result may see `reason`."""
    check = Check(
        name="the hand-in can be graded", hidden=False, status=status, message=excerpt(reason, width=600)
    )
    return Result(
        student=safe(student),
        exercise=exercise.id,
        passed=False,
        score=0,
        max_score=exercise.points,
        checks=(check,),
        title=safe(exercise.title),
        kind=exercise.kind,
        rubric=_rubric(exercise),
        by_hand=kinds.of(exercise).by_hand,
    )


def _parts(verdict: Verdict) -> tuple[PartScore, ...]:
    groups: dict[str, list[Observation]] = {}
    for seen in verdict.counted:
        groups.setdefault(seen.part, []).append(seen)
    parts = []
    for name in _in_order(list(groups)) if any(groups) else ():
        score, most = map(float, verdict.shares(groups[name]))
        passed = all(seen.status == "passed" for seen in groups[name])
        parts.append(PartScore(name=safe(name), passed=passed, score=score, max_score=most))
    return tuple(parts)


def _in_order(names: list[str]) -> list[str]:
    """As they first appear, with visible ones before hidden ones. So `q1` to `q10` go by their numbers."""
    numbers = {name: tuple(map(int, re.findall(r"\d{1,9}", name))) for name in names}
    are_numbered = all(numbers[name] for name in names if name)
    return sorted(names, key=lambda name: (not name, numbers[name] if are_numbered else ()))


def _rubric(exercise: Exercise) -> tuple[RubricItem, ...]:
    items = (item for item in exercise.rubric if exercise.only_part in ("", item.part))
    return tuple(replace(item, text=safe(item.text), part=safe(item.part)) for item in items)


def _check(course: Course, exercise: Exercise, verdict: Verdict, seen: Observation) -> Check:
    name = shorten(safe(seen.name), 200)
    if seen.status == "passed":
        return Check(name=name, hidden=seen.hidden, status="passed", message="", part=safe(seen.part))
    withheld = not seen.cause or (seen.cause == "answer" and not seen.actual)
    rows = _diff(course, seen)
    facts: dict[str, Any] = {"hidden": withheld, "diff": rows, **_about(exercise, verdict, seen)}
    facts["call"] = call = shorten(seen.call or "", 200)
    facts["expected"] = expected = seen.expected.text if seen.expected else ""
    facts["got"] = got = seen.actual.text if seen.actual else ""
    message = _words(course, f"cause/{seen.cause or 'hidden'}.txt", **facts)
    compared, lines = _compared_text(seen), 12 if seen.cause in ("absent", "unmatched") else 6
    return Check(
        name=name,
        hidden=seen.hidden,
        status=seen.status,
        message=excerpt(message, lines=30, width=600),
        part=safe(seen.part),
        cause=seen.cause,
        call=safe(call),
        stdin=excerpt(seen.stdin),
        command=command_line(seen.arguments, exercise.main) if seen.arguments else "",
        files=tuple((excerpt(name), excerpt(text, lines=6)) for name, text in seen.files),
        conversation=_conversation(seen.conversation),
        expected=excerpt(expected or seen.expected_output or ""),
        got=excerpt(compared if compared is not None else got),
        printed="" if seen.cause == "output" or seen.conversation else excerpt(seen.printed, lines=lines),
        diff=rows,
    )


def _compared_text(seen: Observation) -> str | None:
    """The output, or the file, that was to equal `expected_output`."""
    return {"output": seen.printed, "written": seen.written}.get(seen.cause)


def _conversation(turns: Sequence[Turn]) -> tuple[Turn, ...]:
    """The last lines of a conversation, since that is where it went wrong."""
    kept, room = [], _CONVERSATION_LINES
    for turn in reversed(turns):
        if room <= 0:
            kept.append(Turn("...\n"))
            break
        rows = without_colour(turn.shown).replace("\r\n", "\n").split("\n")
        shown = ["..."] * (len(rows) > room) + [shorten(row, 200) for row in rows[-room:]]
        typed = turn.typed and shorten(turn.typed[:-1], 200) + "\n"
        kept.append(Turn(safe("\n".join(shown)), "(Ctrl-D)\n" if typed == "" else typed and safe(typed)))
        if (room := room - len(rows)) < 0:
            break
    return tuple(reversed(kept))


def _evidence(course: Course, exercise: Exercise, verdict: Verdict) -> Evidence | None:
    if (found := verdict.evidence) is None:
        return None
    from grader.report import steps

    lines, walked = steps.shown(found.steps, found.sources)
    check = _check(course, exercise, verdict, found.seen) if found.is_smaller or not found.is_first else None
    return Evidence(
        name=shorten(safe(found.seen.name), 200),
        call="" if found.is_whole_check else excerpt(found.seen.call or "").replace("\n", "; "),
        is_smaller=found.is_smaller,
        message=check.message if check else "",
        diff=check.diff if check and check.cause == "output" else (),
        follows_others=found.follows_others,
        lines=lines,
        steps=walked,
        is_cut=found.is_cut,
    )


def _cell(course: Course, exercise: Exercise, verdict: Verdict, seen: Observation) -> Check:
    message = excerpt(_words(course, "cause/cell.txt", **_about(exercise, verdict, seen)), width=600)
    return Check(name=seen.name, hidden=False, status=seen.status, cause=seen.cause, message=message)


def _about(exercise: Exercise, verdict: Verdict, seen: Observation | None = None) -> dict[str, Any]:
    """The facts that every template has."""
    if seen and seen.raised and verdict.notebook:
        frames = (replace(f, line=_line(exercise, verdict, f.file, f.line)) for f in seen.raised.frames)
        seen = replace(seen, raised=replace(seen.raised, frames=tuple(frames)))
    work = "text" if kinds.of(exercise).by_hand else "notebook" if verdict.notebook else "file"
    return {"exercise": exercise, "check": seen, "work": work}


class _CellLine(int):
    """A line's number within its cell. It reads `2 of cell 3`, so no template has to know of notebooks."""

    cell: int

    def __str__(self) -> str:
        return f"{int(self)} of cell {self.cell}"


def _line(exercise: Exercise, verdict: Verdict, file: str | None, line: Any) -> Any:
    cell = cells.at(verdict.notebook, line) if type(line) is int and file in (None, exercise.main) else None
    if cell is None:
        return line
    within = _CellLine(line - cell.line + 1)
    within.cell = cell.number
    return within


def _diff(course: Course, seen: Observation) -> tuple[DiffLine, ...]:
    if seen.cause not in ("output", "written", "value"):
        return ()
    from grader.report import diff  # a pass does not pay for difflib

    remark = partial(_words, course, "diff_note.txt")
    if (compared := _compared_text(seen)) is not None:
        texts = [normal_output(text) for text in (seen.expected_output or "", compared)]
        expected, got = (text.split("\n") if text else [] for text in texts)
        return diff.of_lines(expected, got, remark)
    if not seen.expected or not seen.actual:
        return ()
    left, right = seen.expected.text, seen.actual.text
    long = max(len(left), len(right)) > _SHORT
    if seen.difference and (long or left == right):
        _, left, right = seen.difference
    texts_differ = seen.expected.type == seen.actual.type == "str" or not (left + right).isascii()
    return diff.of_values(left, right, remark) if left != right and (long or texts_differ) else ()


def _diagnosis(course: Course, exercise: Exercise, verdict: Verdict, finding: Finding) -> Diagnosis:
    facts: dict[str, Any] = {
        **finding.facts,
        "problem": finding.problem,
        "line": finding.line,
        "file": finding.file,
    }
    facts |= {name: _line(exercise, verdict, finding.file, facts[name]) for name in _LINES if name in facts}
    if finding.kind == "cell":
        facts["cell_message"] = _cell(course, exercise, verdict, facts["first"]).message
        facts["why_message"] = facts["why"] and _diagnosis(course, exercise, verdict, facts["why"]).message
    message = _words(course, f"diagnosis/{finding.kind}.txt", **_about(exercise, verdict) | facts)
    return Diagnosis(
        kind=finding.kind,
        line=facts["line"] and int(facts["line"]),
        message=excerpt(message, lines=40, width=1000),
        file=finding.file and safe(finding.file),
        cell=getattr(facts["line"], "cell", None),
    )


def _words(course: Course, template: str, /, **facts: Any) -> str:
    return render(course, template, **facts).strip()
