"""Puts off work that libraries do as they are imported, and that grading one exercise seldom needs."""

import re
import sys
from functools import partial
from importlib.util import find_spec, module_from_spec
from typing import Any

# These compile large patterns on import, and use them only through their methods.
_EAGER = frozenset(
    {
        "yaml.reader",
        "yaml.resolver",
        "yaml.constructor",
        "jinja2.utils",
        "jinja2._identifier",
        "pygments.util",
    }
    | {"platform", "textwrap", "fractions", "gettext", "logging", "string"}
)
_compile = re.compile


class _Pattern:
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._recipe = (args, kwargs)

    def __getattr__(self, name: str) -> Any:
        args, kwargs = self._recipe
        vars(self)[name] = found = getattr(_compile(*args, **kwargs), name)
        return found


def defer_patterns() -> None:
    def compile_later(*args: Any, **kwargs: Any) -> Any:
        is_eager = sys._getframe(1).f_globals.get("__name__") in _EAGER
        return (_Pattern if is_eager else _compile)(*args, **kwargs)

    re.compile = compile_later


def defer_modules(*names: str) -> None:
    """Let `import name` succeed at once, and run the module when it is first used.

    `importlib.util.LazyLoader` would not do: an import statement counts as a use of its modules.
    """
    for name in names:
        if name not in sys.modules and (spec := find_spec(name)) is not None:
            module = sys.modules[name] = module_from_spec(spec)
            vars(module)["__getattr__"] = partial(_run, module)
            package, _, last = name.rpartition(".")
            if package:
                setattr(sys.modules[package], last, module)


def _run(module: Any, attribute: str) -> Any:
    if attribute.startswith("__") and attribute != "__all__":  # the import system is only looking
        raise AttributeError(attribute)
    del module.__getattr__
    module.__spec__.loader.exec_module(module)
    return getattr(module, attribute)
