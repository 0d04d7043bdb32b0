"""The students' copy of an exercise or quiz. It is built from what may be shown, never by taking away."""

from collections import Counter
from typing import Any

import msgspec

from grader.course import randomness, variables
from grader.course.model import Case, Exercise, Files, Limits, main_file
from grader.course.problems import SpecError
from grader.course.rules import CHECKED
from grader.course.source import SHOWN, Source
from grader.course.spec import QuizSpec, rewrite
from grader.course.yaml_write import Python, dump
from grader.diagnosis import mistakes
from grader.errors import GradeError
from grader.grading.judge import Judge

Spec = dict[str, Any]


def exercise_files(source: Source, judge: Judge) -> Files:
    """By their paths in the exercise's folder."""
    spec, starter = _visible(source, judge)
    return {"exercise.yaml": dump(spec).encode()} | {f"starter/{name}": starter[name] for name in starter}


def quiz_file(quiz: QuizSpec, sources: tuple[Source, ...], judge: Judge) -> bytes:
    questions: list[str | Spec] = []
    for source in sources:
        if source.place:
            spec, starter = _visible(source, judge)
            code = {"starter": starter[main_file(source.id)].decode()} if starter else {}
            questions.append({"id": source.id.partition(".")[2], **spec, **code})
        else:
            questions.append(source.id)
    return dump(
        {"title": quiz.title, **({"draw": quiz.draw} if quiz.draw else {}), "questions": questions}
    ).encode()


def _visible(source: Source, judge: Judge) -> tuple[Spec, Files]:
    task, first = source.task, source.version(0)
    table = _Table(source)
    starter = source.shown_starter()
    main = main_file(source.id)
    if task.kind in CHECKED and main in starter and first.starter[main] == first.solution.get(main):
        message = "The starter is the solution, so a release would give it away. Take the answer out of it."
        raise SpecError([source.code_problem("starter", main, 1, message)])

    choices = [choice.text.strip() for choice in task.choice_specs]
    if task.shuffles:  # the teacher's own order, with the right one first, must not show through
        choices = [choices[n] for n in randomness.shuffled(choices, source.id)]
    # The cases of `find_bug` only prove its key, and show what the mended code gives.
    cases = task.cases if task.kind != "find_bug" else ()
    spec = {
        "title": table.hide(source.title),
        "kind": task.kind,
        "released": True,
        "prompt": table.hide(task.prompt),
        "cases": [_case(rewrite(case, lambda text, _: table.hide(text)), task.tolerance) for case in cases],
        "forbid": first.forbid,
        "limits": _changed(task.limits, Limits()),
        "hints": [table.hide(hint) for hint in task.hints],
        "choices": [table.hide(choice) for choice in choices],
        "several": first.several,
        "mistakes": _mistakes(source, judge, table) if cases else (),
    }
    files = {
        name: table.hide(content.decode()).encode() if name.endswith(".py") else content
        for name, content in starter.items()
    }
    spec = {key: value for key, value in spec.items() if value} | {"points": task.points}
    if choices:
        spec["shuffle"] = task.shuffles
    if task.variables:
        spec["table"] = table.rows
    return spec, files


def _case(case: Case, tolerance: float | None) -> Spec:
    spec = _changed(case, Case())
    if case.returns is not None:
        spec["returns"] = Python(case.returns)
    return spec if tolerance is None else {"tolerance": tolerance} | spec


def _changed(value: msgspec.Struct, default: msgspec.Struct) -> Spec:
    defaults = msgspec.structs.asdict(default)
    return {key: item for key, item in msgspec.structs.asdict(value).items() if item != defaults[key]}


def _mistakes(source: Source, judge: Judge, table: "_Table") -> list[Spec]:
    if not source.task.mistakes:
        return []
    by_values: dict[str, list[str]] = {}
    for number, values in enumerate(table.values):
        if repr(values) not in by_values:
            by_values[repr(values)] = _behaviours(source, source.version(number), judge)
    shipped = []
    for n, mistake in enumerate(source.task.mistakes):
        column = [by_values[repr(values)][n] for values in table.values]
        if any(column):
            shipped.append({"say": table.hide(mistake.say), "behaviour": [table.add(column)]})
    return shipped


def _behaviours(source: Source, exercise: Exercise, judge: Judge) -> list[str]:
    """What each mistake does in the visible cases. Nothing, where those cannot tell it from other code."""
    visible = msgspec.structs.replace(exercise, checks=None)
    behaviours = []
    for n, mistake in enumerate(exercise.mistakes):
        try:
            verdict = judge.engine.run(visible, mistakes.apply(exercise, mistake))
        except GradeError as error:
            raise SpecError([source.problem(("mistakes", n, "replace"), str(error))]) from None
        digests = [seen.behaviour or "-" for seen in verdict.observations]
        behaviours.append("" if verdict.passed else " ".join(digests))
    says = Counter(
        behaviour for behaviour, _ in {*zip(behaviours, (m.say for m in exercise.mistakes), strict=True)}
    )
    return [behaviour if says[behaviour] == 1 else "" for behaviour in behaviours]


class _Table:
    """What each version shows. Variables and formulas stay behind, since the key is made of them too."""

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
