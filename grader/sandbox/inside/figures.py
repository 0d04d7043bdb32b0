"""matplotlib draws into memory here. A figure counts as shown when a window or a notebook would show it."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial, partialmethod
from importlib import import_module
from itertools import count
from typing import Any

MAX_FIGURES = 4
"""How many become pictures for the feedback."""
MAX_SHOWN = 200
_DPI = 80
_PYPLOT = "matplotlib.pyplot"


class ShownFigure:
    """A figure as it was shown. A later cell may clear it or draw on it, so it is also kept as a pickle."""

    def __init__(self, figure: Any, may_change: bool = True) -> None:
        self.original, self._manager, self._pickle = figure, figure.canvas.manager, b""
        self._figure = figure
        if may_change:
            self._pickle = _pickled(figure)
            figure.stale = False  # matplotlib sets this at any change

    @property
    def figure(self) -> Any:
        if self._pickle and self.original.stale:
            opened = dict(_managers())
            with suppress(Exception):
                self._figure = import_module("pickle").loads(self._pickle)
                self._manager = self._figure.canvas.manager
            _managers().clear()  # loading has opened it
            _managers().update(opened)
            self._pickle = b""
        return self._figure

    @property
    def manager(self) -> Any:
        """The object by which pyplot keeps track of the figure while it is open."""
        return self.figure and self._manager

    def repeats(self, figure: Any) -> bool:
        """Whether `figure` is this one, unchanged since it was shown."""
        return self.figure is figure


def _pickled(figure: Any) -> bytes:
    """Pickle a figure. The result is empty if it holds something such as a lambda."""
    pickler = import_module("pickle").Pickler(file := io.BytesIO())
    # An axis of categories holds a counter, which Python 3.14 does not pickle by itself.
    counters = {count: lambda counter: (count, (int(repr(counter)[len("count(") : -1]),))}
    pickler.dispatch_table = import_module("copyreg").dispatch_table | counters
    with suppress(Exception):
        pickler.dump(figure)
        return file.getvalue()
    return b""


def add(shown: list[ShownFigure], figure: Any, may_change: bool = True) -> None:
    """Add a figure. Of very many, only the first and last are kept, so an animation hides no other plot."""
    if not any(each.repeats(figure) for each in shown if each.original is figure):
        shown.append(ShownFigure(figure, may_change))
        del shown[MAX_SHOWN // 2 : -MAX_SHOWN // 2]


_shown: list[ShownFigure] = []
_drawn_by_loading: list[Any] = []
_cells_running = 0
_is_inline = False
"""Jupyter turns interactive mode on once: at `%matplotlib`, or else when the first figure is made."""
_is_due = False
"""A figure has been made in interactive mode, so the cell ends by showing all that are open."""


def prepare() -> None:
    """Patch pyplot to work without a screen, whatever backend a program asks for."""
    pyplot = sys.modules.get(_PYPLOT)
    if pyplot is not None and pyplot.show is not _show:
        with suppress(Exception):
            # The first figure loads the backend and the fonts.
            pyplot.plot([0, 1])
            pyplot.bar(["a"], [1])
            pyplot.xlabel("x")
            _pickled(pyplot.gcf())
            pyplot.savefig(io.BytesIO(), format="png", dpi=_DPI)
            pyplot.close("all")
            manage = partial(_new_manager, pyplot.new_figure_manager)
            vars(pyplot).update(show=_show, switch_backend=_keep_backend, new_figure_manager=manage)
            manager = import_module("matplotlib.backend_bases").FigureManagerBase
            manager.show = partialmethod(_show_one, manager.show)
    if "matplotlib" in sys.modules:
        vars(sys.modules["matplotlib"])["use"] = _keep_backend


def _keep_backend(*args: Any, **kwargs: Any) -> None:
    pass


def _new_manager(make: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    global _is_due
    if _cells_running:
        if not _is_inline:
            interactive()
        _is_due |= sys.modules[_PYPLOT].isinteractive()
    return make(*args, **kwargs)


def _show(close: Any = None, **kwargs: Any) -> None:
    for figure in _open():
        note_shown(figure)
    # As when a program's window is closed. After a call from a check, that check may still want to look.
    if close is not False if _cells_running else getattr(sys.modules["__main__"], "__file__", None):
        _managers().clear()


def _show_one(manager: Any, show: Callable[[Any], None]) -> None:
    """`figure.show()`. In Jupyter it only warns, and the figure appears when the cell ends."""
    if _is_inline:
        show(manager)
    else:
        note_shown(manager.canvas.figure)


def _managers() -> Any:
    helpers = sys.modules.get("matplotlib._pylab_helpers")
    return helpers.Gcf.figs if helpers else {}


def _open() -> list[Any]:
    return [manager.canvas.figure for manager in _managers().values()]


def note_shown(thing: Any) -> None:
    kind = getattr(sys.modules.get("matplotlib.figure"), "Figure", ())
    if issubclass(type(thing), kind) and (thing.axes or thing.lines):
        add(_shown, thing, may_change=_cells_running > 0)


def shown() -> tuple[Any, ...]:
    """The figures that have been shown, then those that are still open."""
    return tuple(dict.fromkeys([*(each.figure for each in _shown), *_open()]))


def note_loaded() -> None:
    """A Python file has been imported, so the figures up to now are those of its top-level code."""
    _drawn_by_loading[:] = shown()
    for figure in _drawn_by_loading:
        figure.stale = False  # matplotlib sets this at any change


def pictures(with_loading: bool) -> tuple[bytes, ...]:
    """The first figures, as PNG files."""
    found = []
    wanted = [each for each in shown() if with_loading or each.stale or each not in _drawn_by_loading]
    for figure in wanted[:MAX_FIGURES]:
        with suppress(Exception):
            file = io.BytesIO()
            figure.savefig(file, format="png", dpi=_DPI)
            found.append(file.getvalue())
    return tuple(found)


# In a notebook


def interactive() -> None:
    global _is_inline
    if _PYPLOT in sys.modules:
        _is_inline = True
        sys.modules["matplotlib"].interactive(True)


@contextmanager
def in_a_cell() -> Iterator[None]:
    global _cells_running
    _cells_running += 1
    try:
        yield
    finally:
        _cells_running -= 1


def end_cell() -> None:
    """Jupyter shows and closes a cell's figures, unless they were made after `plt.ioff()`."""
    global _is_due
    pyplot = sys.modules.get(_PYPLOT)
    if pyplot is not None and (_is_due or pyplot.show is not _show):
        _show()
    _is_due = False


@contextmanager
def set_aside(shown: list[ShownFigure]) -> Iterator[None]:
    """In a real kernel, let a check see these figures, and drop those that it draws."""
    pyplot, kept = sys.modules.get(_PYPLOT), dict(_managers())
    show = getattr(pyplot, "show", None)
    _shown.extend(shown)
    if pyplot is not None:
        vars(pyplot)["show"] = _show
    try:
        yield
    finally:
        if pyplot is not None:
            vars(pyplot)["show"] = show
        _shown.clear()
        _managers().clear()
        _managers().update(kept)


class Reopening:
    """Lets a check find a notebook's figures through pyplot, as it finds those of a Python file.

    They are opened when the check first asks pyplot for something and no other figure is open. They are
    closed again before the student's code runs, which must start on a new figure as it would in a cell.
    """

    def __init__(self) -> None:
        self._opened: list[Any] = []
        self._has_opened = False

    def before_call(self, function: Any) -> None:
        module = str(getattr(function, "__module__", ""))
        if module == _PYPLOT and not self._has_opened:
            self._opened, self._has_opened = (
                [] if _managers() else [s.manager for s in _shown if s.manager],
                True,
            )
            for number, manager in enumerate(self._opened, 1):
                manager.num, _managers()[number] = number, manager
        elif not module.startswith("matplotlib") and self._close():
            self._has_opened = False

    def new_check(self) -> None:
        self._close()
        self._has_opened = False

    def _close(self) -> bool:
        """Close the reopened and the shown figures, as a kernel would. Returns whether there were any."""
        was_shown = {each.original for each in _shown}
        closing = [m for m in _managers().values() if m in self._opened or m.canvas.figure in was_shown]
        for manager in closing:
            del _managers()[manager.num]
        self._opened = []
        return bool(closing)
