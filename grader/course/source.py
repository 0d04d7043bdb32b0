"""An exercise as its teacher wrote it, and the version of it that each student gets.

An exercise with variables has a fixed number of versions, and a student's id picks one. That lets
`verify` try them all, and lets a release hold what each one shows without the formulas behind it.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct, structs

from grader import cells
from grader.course import kinds, notebook, randomness, rules
from grader.course.files import rewrite_code, templates
from grader.course.model import Exercise, Files, Mistake, main_file, notebook_file
from grader.course.problems import MOST_SHOWN, Place, Problem, SpecError, shown
from grader.course.spec import CommonSpec, rewrite
from grader.course.yaml_read import Document

if TYPE_CHECKING:
    from grader.course.master.master import Master

SHOWN = "shown"
"""The name by which a released exercise's templates know this version's row of `table`."""

_SAMPLES = 10


class Source(Struct, frozen=True, kw_only=True):
    """An exercise as it is written. If it has variables, its texts and files are still templates."""

    id: str
    title: str
    task: CommonSpec
    document: Document
    place: Place = ()
    """Where the task lies in the document."""
    folder: Path
    starter: Files = {}
    """As it is handed out, but with a notebook's code in place of the notebook."""
    notebook: bytes | None = None
    released_starters: frozenset[tuple[str, str]] = frozenset()
    solution: Files = {}
    solution_folder: Path | None = None
    checks: Path | None = None
    visible_checks: Path | None = None
    master: "Master | None" = None
    drawn_as: str = ""
    """The id that its values are drawn by, if that is not its own."""

    @property
    def main(self) -> str:
        """The name of the file that is graded."""
        return main_file(self.id, kinds.named(self.task.kind).work_file)

    @property
    def versions(self) -> int:
        return len(self.task.table) or (self.task.versions if self.task.variables else 1)

    @property
    def personal(self) -> bool:
        return self.versions > 1 or self.task.shuffles

    def problem(self, place: Place, message: str, line: int = 0, warning: bool = False) -> Problem:
        """A problem at a key of the task. With `line`, it is on that line of the code that the key names."""
        if line:
            return self.code_problem(str(place[0]), self.main, line, message, warning)
        return Problem(self.document.file, self.document.find((*self.place, *place))[0], message, warning)

    def code_problem(self, part: str, name: str, line: int, message: str, warning: bool = False) -> Problem:
        """A problem on a line of the `starter` or the `solution`, in a file or in the spec."""
        if self.master and name == self.main:
            return self.master.in_solution(line if part == "solution" else 0, message, warning)
        folder = self.folder / "starter" if part == "starter" else self.solution_folder
        if folder and (folder / name).is_file():
            return Problem(shown(folder / name), line, message, warning)
        code = (self.starter if part == "starter" else self.solution).get(name, b"")
        if folder and (cell := cells.at(cells.split(code), line) or next(iter(cells.split(code)), None)):
            place = f"Cell {cell.number}, line {max(line - cell.line, 0) + 1}"
            return Problem(shown(folder / notebook_file(self.id)), 1, f"{place}: {message}", warning)
        key_line, node = self.document.find((*self.place, part))
        in_block = node and node.style == "|"
        return Problem(self.document.file, key_line + line if in_block else key_line, message, warning)

    def for_student(self, student: str) -> Exercise:
        """The student's version. With no student, it is any version that can be made."""
        student = randomness.student_key(student)
        exercise = self.version(self._number(student)) if student else self._sample()
        if not self.task.shuffles:
            return exercise
        order = randomness.shuffled([choice.text for choice in exercise.choices], student, self.id)
        return structs.replace(exercise, choices=tuple(exercise.choices[n] for n in order))

    def _number(self, student: str) -> int:
        return randomness.lot(randomness.student_key(student), self.drawn_as or self.id) % self.versions

    def _sample(self) -> Exercise:
        first = self._number("")
        errors = []
        for n in range(min(self.versions, _SAMPLES)):
            try:
                return self.version((first + n) % self.versions)
            except SpecError as error:
                errors.append(error)
        raise errors[0]

    def stamp(self, student: str) -> str:
        """A digest of the values that this student is shown, the same in the course and in its release.

        It leaves out the words around them and the key, so that a teacher can still mend those.
        """
        seen = []
        if values := self.values(self._number(student)):
            from grader.course import variables

            def filled(*texts: str) -> list[str]:
                pieces = (piece for text in texts for piece in variables.pieces(text))
                return [variables.render(p, values).strip() for p in pieces if variables.is_template(p)]

            code = (self.starter[name].decode() for name in sorted(templates(self.starter, self.main)))
            seen = filled(self.title, self.task.prompt, *code)
            seen += sorted(text for choice in self.task.choice_specs for text in filled(choice.text))
            if not seen and kinds.named(self.task.kind).shows_cases:
                for case in self.task.cases:
                    seen += filled(case.call or "", case.stdin, case.returns or "", case.prints or "")
                    steps = (step.see or step.matches or step.type or "" for step in case.dialogue)
                    seen += filled(*case.args, *case.files.values(), *steps, *case.texts, *case.patterns)
                    seen += filled(*case.written.values())
        return randomness.digest(*seen)

    def version(self, number: int) -> Exercise:
        """The version with this number, with its choices still in the teacher's order."""
        values, earlier = self.values(number), list(self.document.problems)
        filled = self._filled(values, earlier) if values else self  # without variables, `{{` is ordinary text
        task = filled.task
        mistakes = task.mistakes if all(task.mistakes) else ()  # an unreadable one has its problem already
        exercise = Exercise(
            id=self.id,
            title=filled.title,
            folder=self.folder,
            kind=task.kind,
            work_file=kinds.named(task.kind).work_file,
            prompt=task.prompt,
            points=task.points,
            cases=tuple(
                structs.replace(case, tolerance=task.tolerance) if case and case.tolerance is None else case
                for case in task.cases
            ),
            forbid=task.forbid,
            limits=task.limits,
            hints=task.hints,
            mistakes=_shipped(mistakes) if task.released and not task.module else mistakes,
            starter=filled.starter,
            notebook=filled.notebook,
            released_starters=self.released_starters,
            solution=filled.solution,
            new_modules=task.new_modules,
            checks=self.checks,
            visible_checks=self.visible_checks,
            derived=self.master.checks if self.master else {},
            students_files=tuple(self.master.draft.students_files) if self.master else (),
            prelude=self.master.draft.prelude if self.master else "",
            rubric=task.rubric,
            module=task.module or "",
            tolerance=task.tolerance,
            why=task.why,
            values=values,
            released=task.released,
        )
        # A key that could not be read is absent, and what follows from that is no second problem.
        if len(earlier) > MOST_SHOWN:
            raise SpecError(earlier)
        problems = earlier + [
            self.problem(fault.place, fault.message)
            for fault in rules.faults(task, exercise)
            if not self.document.explains((*self.place, *fault.place), earlier)
        ]
        if problems:
            raise SpecError(problems)
        return kinds.of(exercise).with_key(task)

    def _filled(self, values: dict[str, Any], problems: list[Problem]) -> "Source":
        """A copy with one version's values filled in. A faulty template stays, and adds to `problems`."""
        from grader.course import variables

        def fill(text: str, place: Place, file: str = "") -> str:
            try:
                return variables.render(text, values)
            except variables.TemplateFault as fault:
                in_code = file and self.code_problem(str(place[0]), file, fault.line, str(fault))
                problems.append(in_code or self.problem(place, str(fault)))
                return text

        return structs.replace(
            self,
            title=self.title and fill(self.title, ("title",)),  # None if it could not be read
            task=rewrite(self.task, fill),
            starter=rewrite_code(self.starter, self.main, lambda code, file: fill(code, ("starter",), file)),
            notebook=self.notebook
            and notebook.rewritten(self.notebook, lambda code: fill(code, ("starter",))),
            solution=rewrite_code(
                self.solution, self.main, lambda code, file: fill(code, ("solution",), file)
            ),
        )

    def values(self, number: int) -> dict[str, Any]:
        if self.task.table:
            return {SHOWN: list(self.task.table[number] or ())}
        if not self.task.variables:
            return {}
        from grader.course import variables  # most exercises have no need of Jinja's sandbox

        values: dict[str, Any] = {}
        problems = []
        for name, variable in self.task.variables.items():
            try:
                values[name] = variables.draw(name, variable, values, self.drawn_as or self.id, number)
            except variables.TemplateFault as fault:
                problems.append(self.problem(("variables", name), str(fault)))
                values[name] = 1  # so that formulas which use it are not blamed too
        if problems:
            raise SpecError(self.document.problems + problems)
        return values


def _shipped(mistakes: tuple[Mistake, ...]) -> tuple[Mistake, ...]:
    """A released mistake's digests are one text, which is empty in a version that does not show it."""
    digests = ((mistake, tuple(" ".join(mistake.behaviour).split())) for mistake in mistakes)
    return tuple(structs.replace(mistake, behaviour=behaviour) for mistake, behaviour in digests if behaviour)
