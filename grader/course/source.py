"""An exercise as its teacher wrote it, and the version of it that each student gets."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, cast

from msgspec import Struct, structs

from grader.course import chance, rules
from grader.course.model import Choice, Exercise, Files, main_file
from grader.course.problems import Problem, SpecError, quoted, shown
from grader.course.spec import Task
from grader.course.yaml_read import Document, Place

T = TypeVar("T")


class Source(Struct, frozen=True, kw_only=True):
    """Its texts and files are still templates, if it has variables."""

    id: str
    title: str
    task: Task
    document: Document
    place: Place = ()
    """Where the task lies in the document."""
    folder: Path
    starter: Files = {}
    solution: Files = {}
    solution_folder: Path | None = None
    checks: Path | None = None

    @property
    def personal(self) -> bool:
        return bool(self.task.variables) or self.task.shuffles

    def problem(self, place: Place, message: str) -> Problem:
        return self.document.problem((*self.place, *place), message)

    def code_problem(self, part: str, name: str, line: int, message: str) -> Problem:
        """A problem on a line of the `starter` or the `solution`, in a file or in the spec."""
        folder = self.folder / "starter" if part == "starter" else self.solution_folder
        if folder and (folder / name).is_file():
            return Problem(shown(folder / name), line, message)
        key_line, written = self.document.find((*self.place, part))
        return Problem(self.document.file, key_line + line if written else key_line, message)

    def shown_starter(self) -> Files:
        """The starter as it is handed out. Lines to order are shuffled, the same way for everyone."""
        if self.task.kind != "order_lines" or self.task.released:
            return self.starter
        main = main_file(self.id)
        written = (self.starter.get(main) or self.solution.get(main, b"")).decode()
        lines = [
            line for line in "\n".join([written, *filter(None, self.task.spare)]).split("\n") if line.strip()
        ]
        needed = [
            line
            for line in (self.solution.get(main) or written.encode()).decode().split("\n")
            if line.strip()
        ]
        for attempt in range(20):
            mixed = [lines[n] for n in chance.shuffled(lines, self.id, attempt)]
            if [line for line in mixed if line in needed] != needed:
                break
        return {**self.starter, main: "".join(line + "\n" for line in mixed).encode()}

    def version(self, student: str = "") -> Exercise:
        filler = _Filler(self, chance.student_key(student))
        task = filler.fill(self.task, ())
        solution = self.solution
        if task.kind == "order_lines" and not solution and not task.released:
            solution = self.starter
        mark = version_mark(filler.values) if task.variables and task.released else ""
        exercise = Exercise(
            id=self.id,
            title=filler.fill(self.title, ("title",)),
            folder=self.folder,
            kind=task.kind,
            prompt=task.prompt,
            points=task.points,
            cases=tuple(
                structs.replace(case, tolerance=task.tolerance) if case and case.tolerance is None else case
                for case in task.cases
            ),
            forbid=task.forbid,
            limits=task.limits,
            hints=task.hints,
            mistakes=tuple(mistake for mistake in task.mistakes if mistake and mistake.version in ("", mark)),
            starter=filler.fill_files(self.shown_starter(), "starter"),
            solution=filler.fill_files(solution, "solution"),
            checks=self.checks,
            answer=task.answer.strip() if task.kind == "number" and isinstance(task.answer, str) else None,
            tolerance=task.tolerance,
            why=task.why,
            values=filler.values,
            released=task.released,
        )
        self._check(task, exercise, filler.problems)
        return self._with_choices(exercise, task, filler.student) if task.choices else exercise

    def _check(self, task: Task, exercise: Exercise, problems: list[Problem]) -> None:
        # A key that could not be read is absent, and what follows from that is no second problem.
        earlier = self.document.problems + problems
        problems = earlier + [
            self.problem(place, message)
            for place, message in rules.faults(task, exercise)
            if not self.document.explains((*self.place, *place), earlier)
        ]
        if problems:
            raise SpecError(problems)

    def _with_choices(self, exercise: Exercise, task: Task, student: str) -> Exercise:
        written = task.choice_specs
        texts = [choice.text.strip() for choice in written]
        right = {rules.right_choice(answer, texts) for answer in task.answers}
        order = list(range(len(texts)))
        if task.shuffles:
            order = chance.shuffled([choice.text for choice in self.task.choice_specs], student, self.id)
        choices = tuple(Choice(text=texts[n], why=written[n].why, right=n in right) for n in order)
        return structs.replace(exercise, choices=choices, several=task.several or len(right) > 1)


def version_mark(values: Mapping[str, Any]) -> str:
    return f"{chance.lot(sorted(values.items())):064x}"[:12]


class _Filler:
    """Sets one student's values into an exercise. Without variables, `{{` is ordinary text."""

    def __init__(self, source: Source, student: str) -> None:
        self.source = source
        self.student = student
        self.values: dict[str, Any] = {}
        self.problems: list[Problem] = []
        if not source.task.variables:
            return
        from grader.course import variables  # Jinja's sandbox is not needed for most exercises

        self.variables = variables
        for name, variable in source.task.variables.items():
            try:
                if not name.isidentifier():
                    raise variables.TemplateFault(
                        f"{quoted(name)} is not a name. Use letters, digits and `_`."
                    )
                self.values[name] = variables.draw(variable, self.values, student, source.id, name)
            except variables.TemplateFault as fault:
                self.problems.append(source.problem(("variables", name), str(fault)))
        if self.problems:
            raise SpecError(source.document.problems + self.problems)

    def fill(self, value: T, place: Place) -> T:
        if not self.values:
            return value
        if isinstance(value, str):
            try:
                return cast(T, self.variables.render(value, self.values))
            except self.variables.TemplateFault as fault:
                self.problems.append(self.source.problem(place, str(fault)))
        elif isinstance(value, tuple):
            return cast(T, tuple(self.fill(item, (*place, n)) for n, item in enumerate(value)))
        elif isinstance(value, Struct):
            keys = zip(value.__struct_fields__, value.__struct_encode_fields__, strict=True)  # type: ignore[attr-defined]
            texts = {name: key for name, key in keys if key not in ("starter", "solution")}
            return structs.replace(
                value, **{n: self.fill(getattr(value, n), (*place, k)) for n, k in texts.items()}
            )
        return value

    def fill_files(self, files: Files, part: str) -> Files:
        filled = dict(files)
        for name in files if self.values else ():
            try:
                if name.endswith(".py"):
                    filled[name] = self.variables.render(files[name].decode(), self.values).encode()
            except self.variables.TemplateFault as fault:
                self.problems.append(self.source.code_problem(part, name, fault.line, str(fault)))
        return filled
