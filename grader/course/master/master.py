"""Reads a master notebook, and holds the exercise that it makes."""

from collections.abc import Collection, Iterator
from fractions import Fraction
from pathlib import Path

from grader import cells
from grader.course.master import markers, nbgrader, otter, translation
from grader.course.master.draft import Draft, MasterCell
from grader.course.master.notebook_names import NotebookNames
from grader.course.problems import Problem, SpecError, quoted, shown

_FROM = "master-cell-"  # with a number, it labels each cell of the solution


class Unmarked(SpecError):
    """The notebook is in neither convention."""


class Master:
    """The exercise that a master notebook makes. Raises SpecError with every fault of the notebook."""

    def __init__(self, id: str, path: Path, hidden_files: Collection[str] = ()) -> None:
        self.draft = draft = Draft(id, path)
        draft.hidden_files += hidden_files
        language = draft.metadata.get("kernelspec")
        language = str(language.get("language", "python")) if isinstance(language, dict) else "python"
        if not language.lower().startswith("python"):
            raise SpecError([Problem(shown(path), 1, f"This notebook is in {quoted(language)}, not Python.")])
        for cell in [cell for cell in draft.cells if otter.is_of_first_format(cell)][:1]:
            message = (
                "This question is in Otter's first format. Fence it with raw cells, as Otter 4 and later do."
            )
            raise SpecError([draft.problem(cell, message)])
        self.convention = "Otter" if otter.is_used(draft.cells) else "nbgrader"
        if self.convention == "Otter":
            otter.Reader(draft).read()
            for cell in filter(nbgrader.has_role, draft.cells):
                draft.fault(
                    cell, "nbgrader marks this cell, but the notebook has Otter's markers. Keep to one."
                )
        else:
            nbgrader.read(draft)
        for kept in draft.kept:
            markers.refuse_near_misses(draft, kept)
        self.hides_code = any(kept.text.secret and kept.cell.is_code for kept in draft.kept)
        if not (draft.faults or draft.checks or draft.rubric or any(k.text.secret for k in draft.kept)):
            message = "This notebook has none of nbgrader's or Otter's markers, so it is no master."
            raise Unmarked([Problem(shown(path), 1, message)])
        try:
            known = NotebookNames(draft)
            made = {"visible_checks.py": translation.checks_file(draft, known, hidden=False)}
            made["checks.py"] = translation.checks_file(draft, known, hidden=True)
        except RecursionError:
            raise SpecError(
                [Problem(shown(path), 1, "A cell's code is nested too deeply. Split it.")]
            ) from None
        if draft.faults:
            raise SpecError(draft.faults)
        self.checks = {name: code for name, code in made.items() if code}
        """The files of pytest checks, by the names that they would have."""
        self.handout = draft.handout()
        self.solution = cells.script(self._solution_cells()).encode()
        self.points = float(sum((check.weight for check in draft.checks), Fraction(0)))

    def _solution_cells(self) -> Iterator[tuple[str, list[str]]]:
        for kept in (kept for kept in self.draft.kept if kept.cell.is_code):
            labels = [
                *kept.tags,
                nbgrader.id_of(kept.cell),
                cells.TEST * kept.is_test,
                f"{_FROM}{kept.cell.number}",
            ]
            # Otherwise a cell with nothing but hidden tests would be dropped, and its place lost.
            yield kept.text.solution if kept.text.solution.strip() else "pass", labels

    def _origin(self, line: int) -> tuple[MasterCell | None, int]:
        """The master's cell, and its line, for a line of the solution."""
        found = cells.at(cells.split(self.solution), line)
        number = int(found.labels[-1].removeprefix(_FROM)) if found else 0
        return (self.draft.cells[number - 1], line - found.line + 1) if found and number else (None, 0)

    def is_written(self, line: int) -> bool:
        """Whether students have to write this line of the solution, for the checks to judge."""
        cell, number = self._origin(line)
        if cell is None or cell.number in self.draft.by_hand:
            return False
        return any(kept.cell is cell and number in kept.text.secret for kept in self.draft.kept)

    def in_solution(self, line: int, message: str, warning: bool = False) -> Problem:
        cell, number = self._origin(line)
        if cell is None:
            return Problem(shown(self.draft.path), 1, message, warning)
        return self.draft.problem(cell, message, number, warning)

    def at_check(self, title: str, part: str, hidden: bool, message: str) -> Problem:
        for check in self.draft.checks:
            if (check.title, check.part, check.hidden) == (title, part, hidden):
                return self.draft.problem(check.tests[0].cell, message)
        return Problem(shown(self.draft.path), 1, message)
