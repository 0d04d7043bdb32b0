"""Libraries are imported before the clock starts."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module

from grader.sandbox.inside import figures

SHELL = "grader.sandbox.inside.shell"
"""The module to preload for code that needs IPython."""


def preload(names: Iterable[str], folder: str) -> None:
    """Import what can be imported. The student's own `import` reports what cannot."""
    for name in names:
        if name.startswith(("matplotlib", "seaborn")) and not os.access(os.environ["MPLCONFIGDIR"], os.W_OK):
            os.environ["MPLCONFIGDIR"] = os.path.join(folder, "matplotlib")
        if name not in sys.modules:
            with suppress(Exception, SystemExit):
                import_module(name)
    figures.prepare()
