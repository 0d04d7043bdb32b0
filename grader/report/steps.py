"""A recorded run in the form that is shown: the lines of code, and a bounded number of steps through them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from msgspec.structs import replace

from grader import cells
from grader.report.result import SourceLine, Step
from grader.report.text import safe, shorten
from grader.sandbox.trouble import Traced

MOST_STEPS = 60
_MOST_VARIABLES = 12
_NEAR = 3  # lines that did not run are listed if they are so near to one that did
_FIRST_ROUNDS = 2


def shown(
    traced: Sequence[Traced], sources: Mapping[str, str]
) -> tuple[tuple[SourceLine, ...], tuple[Step, ...]]:
    """What the student's process has said may be anything, so each text is cut and made safe."""
    texts = {file: text.split("\n") for file, text in sources.items()}
    steps = fold(_with_variables(traced), MOST_STEPS)
    places = [(traced[step.row].file, traced[step.row].line) for step in steps]
    listed = _listed(places, texts, sources)
    rows = {place: row for row, place in enumerate(listed)}
    steps = tuple(replace(step, row=rows[place]) for step, place in zip(steps, places, strict=True))
    return tuple(listed.values()), steps


def _with_variables(traced: Sequence[Traced]) -> list[Step]:
    """Each one's `row` is for now the position of the first step on its line."""
    frames: dict[int, dict[str, str]] = defaultdict(dict)
    firsts: dict[tuple[str, int], int] = {}
    steps = []
    for n, step in enumerate(traced):
        changes = {_short(name): _short(text) for name, text in list(step.changes.items())[:_MOST_VARIABLES]}
        variables = frames[step.frame] = frames[step.frame] | changes
        others = [name for name in variables if name not in changes][: _MOST_VARIABLES - len(changes)]
        steps.append(
            Step(
                row=firsts.setdefault((step.file, step.line), n),
                function="" if step.function == "<module>" else _short(step.function),
                frame=step.frame,
                depth=max(0, min(step.depth, 1000)),
                is_call=step.is_call,
                variables=tuple(
                    pair for pair in variables.items() if pair[0] in changes or pair[0] in others
                ),
                changed=tuple(changes),
                shown=safe(shorten(step.shown, 200)),
                typed=safe(shorten(step.typed, 200)),
                returns=_short(step.returns),
                yields=_short(step.yields),
                raises=_short(step.raises),
            )
        )
    return steps


def _short(text: str) -> str:
    return shorten(safe(text[:100]).replace("\n", " "), 80)


def fold(steps: Sequence[Step], most: int) -> tuple[Step, ...]:
    """At most so many. The middle rounds of loops go first, and then the middle of what is left."""
    kept = list(steps)
    while len(kept) > most:
        start, stop = _middle_rounds(kept) or ((most + 1) // 2, len(kept) - most // 2)
        left_out = sum(1 + step.after for step in kept[start:stop])
        kept[start : stop + 1] = [replace(kept[stop], after=kept[stop].after + left_out)]
    return tuple(kept)


def _middle_rounds(steps: Sequence[Step]) -> tuple[int, int] | None:
    """The longest stretch between a loop's first rounds and its last. A round starts at the loop's head."""
    visits: dict[tuple[int, int], list[int]] = defaultdict(list)
    last: dict[int, int] = {}
    for n, step in enumerate(steps):
        if last.get(step.frame) != step.row:  # a line that goes on after a call is no new visit
            visits[step.frame, step.row].append(n)
        last[step.frame] = step.row
    stretches = [(each[_FIRST_ROUNDS], each[-2]) for each in visits.values() if len(each) > _FIRST_ROUNDS + 2]
    return max(stretches, key=lambda pair: pair[1] - pair[0], default=None)


def _listed(
    places: Sequence[tuple[str, int]], texts: Mapping[str, list[str]], sources: Mapping[str, str]
) -> dict[tuple[str, int], SourceLine]:
    listed, files = {}, dict.fromkeys(file for file, _ in places)
    for file in files:
        lines, notebook = texts[file], cells.split(sources[file])
        ran = sorted({line for name, line in places if name == file})
        numbers = set(ran)
        for one, other in pairwise(ran):
            numbers.update(range(one, other) if other - one <= 2 * _NEAR + 1 else ())
        for line in ran:
            for following in range(line + 1, min(line + _NEAR, len(lines)) + 1):
                if not lines[following - 1][:1].isspace():
                    break
                numbers.add(following)
        for number in sorted(numbers):
            cell = cells.at(notebook, number)
            if cell or not notebook or number in ran:
                own = number - cell.line + 1 if cell else number
                holder = f"cell {cell.number}:" if cell else f"{safe(file)}:" if len(files) > 1 else ""
                listed[file, number] = SourceLine(
                    file=safe(file),
                    cell=cell and cell.number,
                    number=own,
                    label=f"{holder}{own}",
                    text=safe(shorten(lines[number - 1], 200)),
                )
    return listed
