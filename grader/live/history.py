"""What a kernel has run: the latest run of each cell, with what it raised and the figures that it showed."""

import linecache
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from grader import cells
from grader.course.files import defined_in
from grader.sandbox.inside import figures
from grader.sandbox.inside.figures import ShownFigure

_MOST_BYTES = 50_000  # of the latest cells, which a diagnosis reads


@dataclass
class CellRun:
    number: int
    source: str
    error: BaseException | None = None
    figures: list[ShownFigure] = field(default_factory=list)


class History:
    def __init__(self, shell: Any) -> None:
        self.shell = shell
        earlier = list(enumerate(shell.history_manager.input_hist_raw))[1:]
        self._runs: dict[str, CellRun] = {source: CellRun(number, source) for number, source in earlier}
        self._unplaced = set(self._runs)
        """The keys of the runs for which the front end gave no cell id."""
        self._present = CellRun(0, "")
        self.has_seen_cells = False
        shell.events.register("pre_run_cell", self._before)
        shell.events.register("post_run_cell", self._after)
        formatter = shell.display_formatter.mimebundle_formatter
        formatter.for_type_by_name("matplotlib.figure", "Figure", self._note_figure)

    def _before(self, info: Any) -> None:
        if info.store_history:
            number = len(self.shell.history_manager.input_hist_raw)  # this cell is added next
            self._runs.pop(info.raw_cell, None)
            key = getattr(info, "cell_id", None) or info.raw_cell
            self._unplaced |= {key} if key == info.raw_cell else set()
            self._present = self._runs[key] = CellRun(number, info.raw_cell)

    def _after(self, result: Any) -> None:
        if result is not None and result.info.store_history:
            self._present.error = result.error_before_exec or result.error_in_exec
            self.has_seen_cells |= bool(self._present.source)

    def _note_figure(self, figure: Any, *_: Any, **__: Any) -> None:
        """IPython calls this as it shows a figure. Returning None lets it show the figure as usual."""
        figures.add(self._present.figures, figure)

    def figures(self) -> list[ShownFigure]:
        return [each for run in self._runs.values() for each in run.figures]

    def latest(self) -> list[CellRun]:
        """The latest run of each cell, oldest first. A run whose functions were all redefined is left out."""
        kept: list[CellRun] = []
        defined: set[str] = set()
        room = _MOST_BYTES
        for key, run in sorted(self._runs.items(), key=lambda pair: -pair[1].number):
            own = set(defined_in(run.source.encode(errors="replace")))
            is_replaced = key in self._unplaced and own and own <= defined
            if not is_replaced and run.source.strip() and len(run.source) < room:
                kept.append(run)
                room -= len(run.source)
            defined |= own
        return kept[::-1]

    def number_of(self, filename: str) -> int | None:
        """The number of the run that has this file name. Each front end makes up its own file names."""
        text = "".join(linecache.getlines(filename)).strip()
        parsed = self.shell.history_manager.input_hist_parsed
        return next((n for n in range(len(parsed) - 1, 0, -1) if text and parsed[n].strip() == text), None)


@cache
def of(shell: Any) -> History:
    """The shell's history. Recording starts at the first call."""
    return History(shell)


def script(runs: Iterable[CellRun]) -> bytes:
    numbered = {run.number: run.source for run in runs}
    return cells.script(((source, ()) for source in numbered.values()), numbered).encode(errors="replace")
