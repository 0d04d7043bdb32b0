"""What a check changes in its own process, meaning it for the student's: patched libraries, seeds and
the environment. Before each message, the student's process is told what is new.
"""

import builtins
import inspect
import logging
import os
import random
import sys
import time
from collections.abc import Callable
from functools import wraps
from types import ModuleType
from typing import Any

import pytest

from grader.sandbox.wire.handles import MACHINERY, is_handle

_ABSENT = object()
_watched: dict[tuple[str, str], tuple[Any, str, Any]] = {}
"""By module and dotted name: the owner, the attribute and its unpatched value."""
_seeded: dict[str, int] = {}
"""How often each generator has been seeded."""
_environment: dict[str, str | None] = {}
_levels: dict[str, int] = {}
_limits: list[int] = []
_wrapped: set[str] = set()


def install(folder: str, students_time: Callable[[], float]) -> None:
    set_limit, own_time = sys.setrecursionlimit, time.process_time

    def noting_limit(limit: int) -> None:
        if sys._getframe(1).f_code.co_filename.startswith(folder):
            _limits[:] = [limit]
            limit = max(limit, sys.getrecursionlimit())  # the grader's own frames are on this side's stack
        set_limit(limit)

    sys.setrecursionlimit = noting_limit
    time.process_time = lambda: own_time() + students_time()
    _watch(builtins, "input")
    for name in ("stdin", "argv"):
        _watch(sys, name)
    _count_seeds(random, "seed", "setstate")
    set_level = logging.Logger.setLevel

    def noting_level(logger: logging.Logger, level: Any) -> None:
        set_level(logger, level)
        _levels[logger.name] = logger.level

    logging.Logger.setLevel = noting_level  # type: ignore[method-assign,assignment]
    setattr_ = pytest.MonkeyPatch.setattr

    @wraps(setattr_)
    def watching(self: Any, target: Any, name: Any, *args: Any, **kwargs: Any) -> None:
        if type(target) is str:
            from _pytest.monkeypatch import derive_importpath

            attribute, owner = derive_importpath(target, raising=False)
            _watch(owner, attribute)
        else:
            _watch(target, name)
        setattr_(self, target, name, *args, **kwargs)

    pytest.MonkeyPatch.setattr = watching  # type: ignore[method-assign]


def watch_libraries() -> None:
    """Hook into the libraries that the checks have imported by now."""
    if "unittest.mock" in sys.modules and _first_time("mock"):
        patcher = sys.modules["unittest.mock"]._patch
        get_original = patcher.get_original

        def watching(self: Any) -> Any:
            _watch(self.getter(), self.attribute)
            return get_original(self)

        patcher.get_original = watching
    if "numpy" in sys.modules and _first_time("numpy"):
        _count_seeds(sys.modules["numpy"].random, "seed", "set_state")


def configure_hypothesis() -> None:
    """The same examples for everyone, and no verdict that depends on the machine's speed."""
    from hypothesis import HealthCheck, settings

    settings.register_profile(
        "grader",
        derandomize=True,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        phases=("explicit", "generate", "shrink"),
    )
    settings.load_profile("grader")


def _first_time(name: str) -> bool:
    is_new = name not in _wrapped
    _wrapped.add(name)
    return is_new


def _watch(owner: Any, name: str) -> None:
    if type(owner) is ModuleType:
        key = (owner.__name__, name)
    elif issubclass(type(owner), type) and not is_handle(owner):
        key = (owner.__module__, f"{owner.__qualname__}.{name}")
    else:
        return
    # What the student's code prints is written to this side's streams already.
    if key[0].partition(".")[0] not in MACHINERY and key not in (("sys", "stdout"), ("sys", "stderr")):
        _watched.setdefault(key, (owner, name, vars(owner).get(name, _ABSENT)))


def _count_seeds(module: ModuleType, *names: str) -> None:
    def counting(function: Any) -> Any:
        @wraps(function)
        def seed(*args: Any, **kwargs: Any) -> Any:
            _seeded[module.__name__] = _seeded.get(module.__name__, 0) + 1
            return function(*args, **kwargs)

        return seed

    for name in names:
        setattr(module, name, counting(getattr(module, name)))


def seed_checks() -> None:
    """The same random inputs for every student, whose process is not told and cannot foresee them."""
    for module in filter(None, (random, sys.modules.get("numpy.random"))):
        inspect.unwrap(module.seed)(20_240_229)


def note_environment(name: Any, value: Any = None) -> None:
    if (key := os.fsdecode(name)) != "PYTEST_CURRENT_TEST":
        _environment[key] = None if value is None else os.fsdecode(value)


def input_is_supplied() -> bool:
    keys = (("builtins", "input"), ("sys", "stdin"))
    return any(vars(owner)[name] is not plain for owner, name, plain in map(_watched.__getitem__, keys))


def news(told: dict[Any, Any]) -> list[tuple[Any, ...]]:
    found: list[tuple[Any, ...]] = []
    if not told.get("listens"):
        told["listens"] = True
        found.append(("listen",))
    if _limits and told.get("limit") != _limits[0]:
        told["limit"] = _limits[0]
        found.append(("limit", _limits[0]))
    for name, level in _levels.items():
        if told.get(("level", name)) != level:
            told["level", name] = level
            found.append(("level", name, level))
    for key, (owner, name, plain) in _watched.items():
        now = vars(owner).get(name, _ABSENT)
        if now is not told.get(key, plain):
            told[key] = now
            found.append(("patch", *key) if now is plain or now is _ABSENT else ("patch", *key, now))
    # One way only: if its draws came back, the student's code could choose a check's random inputs.
    for module, times in _seeded.items():
        if told.get(module) != times:
            told[module] = times
            get, put = ("getstate", "setstate") if module == "random" else ("get_state", "set_state")
            found.append(("apply", module, put, getattr(sys.modules[module], get)()))
    for name, value in _environment.items():
        if told.get(("environ", name)) != value:
            told["environ", name] = value
            change = ("environ.pop", name, None) if value is None else ("environ.__setitem__", name, value)
            found.append(("apply", "os", *change))
    return found
