"""Builds the students' copy of an exercise or a quiz. It copies only what students may see."""

import re
import shutil
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from grader import cells
from grader.analysis import mistaken
from grader.api import Grader
from grader.course import kinds, notebook, variables
from grader.course.decoding import source_of
from grader.course.files import rewrite_code, templates
from grader.course.model import Case, DialogueStep, Exercise, Files, Limits, handed_out
from grader.course.problems import Problem, SpecError, quoted, shown
from grader.course.source import SHOWN, Source
from grader.course.spec import QuizSpec, rewrite
from grader.course.yaml_write import Python, dump
from grader.errors import GradeError

Spec = dict[str, Any]


def refusals(source: Source, grader: Grader) -> list[Problem]:
    """All that keeps an exercise whose versions load from being released. `verify` asks here too."""
    exercise = source.version(0)
    if "solution" not in kinds.of(exercise).keys:
        return []
    if kinds.of(exercise).by_hand:
        model = exercise.solution.get(source.main, b"").split()
        is_given = (b" ".join(model) in b" ".join(text.split()) for text in exercise.starter.values())
        # A few words, such as "The median", may well be part of the question.
        if len(model) > 5 and any(is_given):
            return [source.problem(("starter",), "The starter holds the model answer. Take it out.", line=1)]
    if source.master:
        is_solved = exercise.is_checked and not source.master.hides_code
    else:
        starter, solution = exercise.starter, exercise.solution
        same = {
            name: _same_code(solution[name], starter.get(name)) for name in templates(solution, source.main)
        }
        # A main file that is given whole is no answer, if the work is in the modules around it.
        is_solved = bool(same) and all(same.values())
        if not is_solved and same.get(source.main) and exercise.is_checked:
            is_solved = grader.marking.engine.run(exercise, {}, stop_early=True).passed
    message = "The starter is the solution, so a release would give it away. Take the answer out of it."
    return [source.problem(("starter",), message, line=1)] * is_solved


def lacks(source: Source, grader: Grader) -> list[Problem]:
    """What is wrong with the visible checks where they stand alone, as they do in the students' copy."""
    exercise = source.version(0)
    if not (path := exercise.visible_checks) or not exercise.solution or exercise.derived:
        return []
    with TemporaryDirectory() as folder:
        alone = Path(shutil.copy(path, folder))
        copy = msgspec.structs.replace(exercise, folder=alone.parent, visible_checks=alone, checks=None)
        solved = grader.verdict(copy, exercise.solution)
        if solved.failures:
            name = quoted(solved.failures[0].name)
            message = f"The solution fails {name} in the students' copy, where this file stands alone."
            return [Problem(shown(path), 1, f"{message} Put data in starter/.")]
        if not solved.counted:
            message = "Every check here is skipped, so students cannot pass. Use one, or delete the file."
            return [Problem(shown(path), 1, message)]
        if grader.marking.engine.run(copy, {}, stop_early=True).passed:
            message = "The starter passes all that students can run, so it counts as done for them."
            return [Problem(shown(path), 1, f"{message} Add a check that it fails.", warning=True)]
    return []


def exercise_files(source: Source, grader: Grader) -> Files:
    """The students' files, by their paths in the exercise's folder."""
    spec, starter = _visible(source, grader)
    files = {"exercise.yaml": dump(spec).encode()} | {f"starter/{name}": starter[name] for name in starter}
    if source.visible_checks:
        files[source.visible_checks.name] = source.version(0).content_of(source.visible_checks)
    return files


def quiz_file(quiz: QuizSpec, sources: tuple[Source, ...], grader: Grader) -> bytes:
    questions: list[str | Spec] = []
    for source in sources:
        if source.place:
            spec, starter = _visible(source, grader)
            code = {"starter": starter[source.main].decode()} if starter else {}
            questions.append({"id": source.id.partition(".")[2], **spec, **code})
        else:
            questions.append(source.id)
    return dump(
        {"title": quiz.title, **({"draw": quiz.draw} if quiz.draw else {}), "questions": questions}
    ).encode()


def _visible(source: Source, grader: Grader) -> tuple[Spec, Files]:
    task, first = source.task, source.version(0)
    table = _Table(source)
    kind, starter = kinds.of(first), source.starter
    main = source.main
    if problems := refusals(source, grader):
        raise SpecError(problems)

    cases = task.cases if kind.shows_cases else ()
    spec = {
        "title": table.hide(source.title),
        "kind": task.kind,
        "released": True,
        "prompt": table.hide(task.prompt),
        "cases": [_case(rewrite(case, lambda text, _: table.hide(text)), task.tolerance) for case in cases],
        "rubric": [
            msgspec.to_builtins(rewrite(item, lambda text, _: table.hide(text))) for item in task.rubric
        ],
        "new_modules": _new_modules(first),
        "forbid": first.forbid,
        "limits": _changed(task.limits, Limits()),
        "hints": [table.hide(hint) for hint in task.hints],
        "mistakes": _mistakes(source, grader, table) if cases or source.visible_checks else (),
    }
    files = rewrite_code(starter, main, lambda code, _: table.hide(code))
    handout = source.notebook and (
        notebook.rewritten(source.notebook, table.hide) if task.variables else source.notebook
    )
    files = handed_out(source.id, files, handout)
    spec = {key: value for key, value in spec.items() if value}
    spec |= {**kind.release(task, table.hide), "points": task.points}
    if task.variables:
        spec["table"] = table.rows
    return spec, files


def _same_code(solution: bytes, starter: bytes | None) -> bool:
    return starter is not None and cells.without_markers(starter) == cells.without_markers(solution)


def _new_modules(exercise: Exercise) -> list[str]:
    """The solution's new modules that the checks name. They are part of the work, and others stay secret."""
    beside = (source_of(path.read_bytes()) for path in exercise.folder.glob("*.py"))
    checks = map(exercise.code_of, (exercise.checks, exercise.visible_checks))
    words = set(
        re.findall(r"\w+", " ".join([*beside, *checks, *(case.call or "" for case in exercise.cases)]))
    )
    return [
        name
        for name in exercise.solution
        if name.endswith(".py")
        and name not in (*exercise.starter, exercise.main)
        and words.issuperset(name.removesuffix(".py").removesuffix("/__init__").split("/"))
    ]


def _case(case: Case, tolerance: float | None) -> Spec:
    spec = _changed(case, Case())
    if case.dialogue:
        spec["dialogue"] = [_changed(step, DialogueStep()) for step in case.dialogue]
    if case.returns is not None:
        spec["returns"] = Python(case.returns)
    return spec if tolerance is None else {"tolerance": tolerance} | spec


def _changed(value: msgspec.Struct, default: msgspec.Struct) -> Spec:
    defaults = msgspec.structs.asdict(default)
    return {key: item for key, item in msgspec.structs.asdict(value).items() if item != defaults[key]}


def _mistakes(source: Source, grader: Grader, table: "_Table") -> list[Spec]:
    if not source.task.mistakes:
        return []
    by_values: dict[str, list[str]] = {}
    for number, values in enumerate(table.values):
        if repr(values) not in by_values:
            by_values[repr(values)] = _behaviours(source.version(number), grader)
    shipped = []
    for n, mistake in enumerate(source.task.mistakes):
        column = [by_values[repr(values)][n] for values in table.values]
        if any(column):
            shipped.append({"say": table.hide(mistake.say), "behaviour": [table.add(column)]})
    return shipped


def _behaviours(exercise: Exercise, grader: Grader) -> list[str]:
    """What each mistake does in the visible cases. Nothing, where those cannot tell it from other code."""
    visible = msgspec.structs.replace(exercise, checks=None)
    behaviours = []
    for mistake in exercise.mistakes:
        try:
            verdict = grader.marking.engine.run(visible, mistaken.apply(exercise, mistake))
        except GradeError:  # it does not fit this version's solution, which costs only its message
            behaviours.append("")
            continue
        digests = [seen.behaviour or "-" for seen in verdict.observations]
        behaviours.append("" if verdict.passed else " ".join(digests))
    says = Counter(
        behaviour for behaviour, _ in {*zip(behaviours, (m.say for m in exercise.mistakes), strict=True)}
    )
    return [behaviour if says[behaviour] == 1 else "" for behaviour in behaviours]


class _Table:
    """The texts that each version shows. Variables and formulas are left out, as they give the key."""

    def __init__(self, source: Source) -> None:
        self.values = [source.values(number) for number in range(source.versions)]
        self._columns: dict[tuple[str, ...], int] = {}

    @property
    def rows(self) -> list[list[str]]:
        return [[column[n] for column in self._columns] for n in range(len(self.values))]

    def hide(self, template: str) -> str:
        """A template that shows the same in each version, from the table alone."""
        if not self.values[0] or not variables.is_template(template):
            return template
        return "".join(
            self.add([variables.render(piece, values) for values in self.values])
            if variables.is_template(piece)
            else piece
            for piece in variables.pieces(template)
        )

    def add(self, column: list[str]) -> str:
        """The template for a text that differs by version."""
        if not self.values[0]:
            return column[0]
        return f"{{{{ {SHOWN}[{self._columns.setdefault(tuple(column), len(self._columns))}] }}}}"
