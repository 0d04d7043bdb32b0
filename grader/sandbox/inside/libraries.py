"""Libraries are imported before the clock starts, and matplotlib is made to draw into memory."""

import io
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from typing import Any

MAX_FIGURES = 4
_shown: list[Any] = []


def preload(names: Iterable[str], folder: str) -> None:
    """Import what can be imported. The student's own `import` reports what cannot."""
    for name in names:
        if name.startswith(("matplotlib", "seaborn")) and not os.access(os.environ["MPLCONFIGDIR"], os.W_OK):
            os.environ["MPLCONFIGDIR"] = os.path.join(folder, "matplotlib")
        if name not in sys.modules:
            with suppress(Exception, SystemExit):
                import_module(name)
    pyplot = sys.modules.get("matplotlib.pyplot")
    if pyplot is not None and pyplot.show is not _show:
        with suppress(Exception):
            # The first figure loads the backend and the fonts.
            pyplot.plot([0, 1])
            pyplot.savefig(io.BytesIO(), format="png", dpi=10)
            pyplot.close("all")
            # There is no screen, so a program that asks for a window's backend goes on with this one.
            vars(pyplot).update(show=_show, switch_backend=_keep_backend)
    if "matplotlib" in sys.modules:
        vars(sys.modules["matplotlib"])["use"] = _keep_backend


def _keep_backend(*args: Any, **kwargs: Any) -> None:
    pass


def _show(*args: Any, **kwargs: Any) -> None:
    pyplot = sys.modules["matplotlib.pyplot"]
    _shown.extend(figure for figure in _open_figures() if figure not in _shown)
    del _shown[MAX_FIGURES:]
    if getattr(sys.modules["__main__"], "__file__", None):
        pyplot.close("all")  # as when a program's window is closed; a check may still want to look


def _open_figures() -> list[Any]:
    return [manager.canvas.figure for manager in sys.modules["matplotlib._pylab_helpers"].Gcf.figs.values()]


def figures() -> tuple[bytes, ...]:
    """What has been drawn so far, as PNG files."""
    if "matplotlib.pyplot" not in sys.modules:
        return ()
    pictures = []
    for figure in list(dict.fromkeys(_shown + _open_figures()))[:MAX_FIGURES]:
        with suppress(Exception):
            file = io.BytesIO()
            figure.savefig(file, format="png", dpi=80)
            pictures.append(file.getvalue())
    return tuple(pictures)
