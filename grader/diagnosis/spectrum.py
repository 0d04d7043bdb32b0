"""Which statements the failing checks run and the passing ones do not, and so which edits to try first."""

import ast
from collections import Counter
from collections.abc import Sequence

from grader.analysis.changes.source import Change, EditableSource, last_line
from grader.grading.verdict import Observation, Verdict

_MOVES = ("depth", "order", "too_late", "missing_return")  # the line may be one that never runs


class Spectrum:
    def __init__(
        self, file: str, source: EditableSource, verdict: Verdict, wanted: Sequence[Observation]
    ) -> None:
        """`wanted` are the failures that are to be mended."""
        self._file = file
        self._starts = {
            line: node.lineno
            for node in source.every(ast.stmt)
            for line in range(node.lineno, last_line(node) + 1)
        }
        self._failing = self._runs(verdict.failures)
        self._passing = self._runs([seen for seen in verdict.observations if seen.status == "passed"])
        self._needed = {line for line, count in self._runs(wanted).items() if count == len(wanted)}
        self._failures = len(verdict.failures)
        # What one check leaves in a variable of the module can make a later one fail.
        self._keeps_state = any(
            isinstance(line, ast.Assign | ast.AnnAssign) for line in source.program.tree.body
        )

    def _runs(self, observations: Sequence[Observation]) -> Counter[int]:
        """How many of the checks ran each statement. One that was cut short may have run any."""
        runs = Counter[int]()
        for seen in observations:
            lines = (line for file, line in seen.lines if file == self._file) if seen.lines else self._starts
            runs.update({self._starts[line] for line in lines if line in self._starts})
        return runs

    def odds(self, change: Change) -> tuple[bool, float] | None:
        """Whether it must leave other checks failing, and the odds against it. None if it cannot help."""
        lines = range(change.line, change.line - (4 if change.kind in _MOVES else 1), -1)
        for line in filter(self._needed.__contains__, map(self._starts.get, lines)):
            assert line
            return self._failing[line] < self._failures, 1 + self._passing[line] / self._failing[line]
        is_earlier = self._keeps_state and self._passing[self._starts.get(change.line, 0)]
        return (True, 100) if is_earlier else None

    def lone_line(self) -> int | None:
        """The statement that every failing check runs and no passing one, if there is only one."""
        lines = [n for n, count in self._failing.items() if count == self._failures and not self._passing[n]]
        return lines[0] if len(lines) == 1 and max(self._passing.values(), default=0) > 1 else None
