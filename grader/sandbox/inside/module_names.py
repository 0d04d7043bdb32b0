"""What cases and checks get of the names in the student's module."""

import builtins
from types import ModuleType
from typing import Any

CASE = "<case>"
_BUILT_IN = {name for name in vars(builtins) if not name.startswith("_")}


def evaluate(module: ModuleType, statements: str, expression: str, redefined: tuple[str, ...] | None) -> Any:
    scope = dict(vars(module))  # a copy, so that a case adds nothing to the student's globals
    for name in _BUILT_IN & scope.keys():  # a beginner's `list = [...]` must not break `list(evens(4))`
        if f"{name}(" in statements + expression and not (
            callable(scope[name]) if redefined is None else name in redefined
        ):
            del scope[name]
    if redefined:  # nor may the built-in stand in for one that is not written yet
        scope["__builtins__"] = {
            name: value for name, value in vars(builtins).items() if name not in redefined
        }
    if statements:
        exec(compile(statements, CASE, "exec"), scope)
    return eval(compile(expression, CASE, "eval"), scope)


def exports(module: ModuleType, words: str) -> tuple[str, ...]:
    """What `import *` gives. Data that the checks never name stays here, since it may be huge."""
    names = getattr(module, "__all__", None) or [name for name in vars(module) if name[:1] != "_"]
    wanted = set(words.split())
    return tuple(name for name in names if name in wanted or callable(getattr(module, name)))
