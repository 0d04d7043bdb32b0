"""Says what a matplotlib figure shows, so that a failed check can tell the student what was drawn."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from itertools import islice
from typing import Any

from grader.grading.verdict import Plot, PlotElement

MOST = 4


def is_drawn(value: Any) -> bool:
    """Whether it is a figure, or a part of one."""
    return _is(value, "Artist")


def _is(value: Any, name: str) -> bool:
    return any(k.__name__ == name and str(k.__module__).startswith("matplotlib") for k in type(value).__mro__)


def describe(parts: Iterable[Any]) -> tuple[Plot, ...]:
    """A plot for each pair of axes in these figures. A smaller part stands for the axes that it is in."""
    axes: dict[int, Any] = {}
    for part in islice(parts, 50):
        found = islice(part.axes, 50) if _is(part, "FigureBase") else [part.axes]
        axes |= {id(each): each for each in found if each is not None and each.get_label() != "<colorbar>"}
    return tuple(_plot(each) for each in islice(axes.values(), MOST))


def _plot(axes: Any) -> Plot:
    titles = [*(axes.get_title(side) for side in ("center", "left", "right")), axes.figure.get_suptitle()]
    return Plot(
        marks=tuple(islice(_marks(axes), MOST + 1)),
        x_label=str(axes.get_xlabel())[:80],
        y_label=str(axes.get_ylabel())[:80],
        title=str(next(filter(None, titles), ""))[:80],
        has_legend=axes.get_legend() is not None,
    )


def _marks(axes: Any) -> Iterator[PlotElement]:
    others = 0
    for collection in islice(axes.collections, 50):
        if _is(collection, "PathCollection"):
            yield _points("points", collection.get_offsets())
        else:
            others += 1
    for line in islice(axes.lines, 50):
        if line.get_transform() is axes.transData:
            yield _points("points" if line.get_linestyle() == "None" else "line", line.get_xydata())
        else:  # it spans the plot, so its coordinates are not the data's
            yield PlotElement("line", 0)
    bars = [len(group) for group in islice(axes.containers, 50) if _is(group, "BarContainer")]
    yield from (PlotElement("bars", count) for count in bars)
    if others := others + len(axes.images) + max(len(axes.patches) - sum(bars), 0):
        yield PlotElement("other", others)


def _points(kind: str, coordinates: Any) -> PlotElement:
    numpy = import_module("numpy")
    points = numpy.asarray(coordinates, dtype=float).reshape(-1, 2)
    points = points[numpy.isfinite(points).all(axis=1)]
    if not len(points):
        return PlotElement("other", 1)
    x, y = ((f"{values.min():.6g}", f"{values.max():.6g}") for values in points.T)
    return PlotElement(kind, len(points), x, y)
