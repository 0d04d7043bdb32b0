"""What a check changes in its own process, meaning it for the student's: patched libraries, seeds,
settings and the environment. Before each message, the student's process is told what is new.
"""

import builtins
import decimal
import inspect
import logging
import os
import random
import sys
import time
from collections.abc import Callable, Iterator
from functools import wraps
from types import ModuleType
from typing import Any

import pytest

from grader.grading.checks.pytest_internals import patch_target
from grader.sandbox.wire.handles import MACHINERY, is_handle

_ABSENT = object()
_SEED = 20_240_229
_watched: dict[tuple[str, str], tuple[Any, str, Any]] = {}
"""By module and dotted name: the owner, the attribute and its unpatched value."""
_seeded: dict[str, int] = {}
"""How often each generator has been seeded. It is 0 for one whose state a check has only looked at."""
_environment: dict[str, str | None] = {}
_levels: dict[str, int] = {}
_limits: list[int] = []
_wrapped: set[str] = set()
_STATE = {"random": ("getstate", "setstate"), "numpy.random": ("get_state", "set_state")}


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
    _watch_generator(random)
    set_level = logging.Logger.setLevel

    def noting_level(logger: logging.Logger, level: Any) -> None:
        set_level(logger, level)
        _levels[logger.name] = logger.level

    logging.Logger.setLevel = noting_level  # type: ignore[method-assign,assignment]
    setattr_ = pytest.MonkeyPatch.setattr

    @wraps(setattr_)
    def watching(self: Any, target: Any, name: Any, *args: Any, **kwargs: Any) -> None:
        _watch(*patch_target(target) if type(target) is str else (target, name))
        setattr_(self, target, name, *args, **kwargs)

    pytest.MonkeyPatch.setattr = watching  # type: ignore[method-assign]


def watch_libraries(unsupported: Callable[[str], BaseException]) -> None:
    """Hook into the libraries that the checks have imported by now."""
    if not _watched:  # nothing is installed where the checks run beside the student's code
        return
    if "unittest.mock" in sys.modules and _first_time("mock"):
        patcher = sys.modules["unittest.mock"]._patch
        get_original = patcher.get_original

        def watching(self: Any) -> Any:
            _watch(self.getter(), self.attribute)
            return get_original(self)

        patcher.get_original = watching
    if "tracemalloc" in sys.modules and _first_time("tracemalloc"):

        def refuse(*_: object) -> None:
            raise unsupported("`tracemalloc` cannot see the student's process; set `limits` instead")

        vars(sys.modules["tracemalloc"])["start"] = refuse
    if "numpy" in sys.modules and _first_time("numpy"):
        _watch_generator(sys.modules["numpy"].random)
        inspect.unwrap(sys.modules["numpy.random"].seed)(_SEED)
        _DEFAULTS.update(_numpy_settings())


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


def _watch_generator(module: ModuleType) -> None:
    def counting(function: Any, step: int) -> Any:
        @wraps(function)
        def counted(*args: Any, **kwargs: Any) -> Any:
            _seeded[module.__name__] = _seeded.get(module.__name__, 0) + step
            return function(*args, **kwargs)

        return counted

    get, put = _STATE[module.__name__]
    for name, step in (("seed", 1), (put, 1), (get, 0)):
        setattr(module, name, counting(getattr(module, name), step))


def move_generator(module: str) -> None:
    """Advance a generator when the student's code draws. Copying its state would let it pick inputs."""
    if module in _seeded:
        (random._inst if module == "random" else sys.modules[module].mtrand._rand).random()


def seed_checks() -> None:
    """Give every student the same random inputs. Their process is not told the seed."""
    for module in filter(None, (random, sys.modules.get("numpy.random"))):
        inspect.unwrap(module.seed)(_SEED)


def note_environment(name: Any, value: Any = None) -> None:
    if (key := os.fsdecode(name)) != "PYTEST_CURRENT_TEST":
        _environment[key] = None if value is None else os.fsdecode(value)


def input_is_supplied() -> bool:
    keys = _watched.keys() & {("builtins", "input"), ("sys", "stdin")}
    return any(vars(owner)[name] is not plain for owner, name, plain in map(_watched.__getitem__, keys))


def news(told: dict[Any, Any]) -> list[tuple[Any, ...]]:
    found: list[tuple[Any, ...]] = []
    for key, message in _settings():
        if message != told.get(key, _DEFAULTS.get(key)):
            found.append(message)
            told[key] = message
    for key, (owner, name, plain) in _watched.items():
        now = vars(owner).get(name, _ABSENT)
        if now is not told.get(key, plain):
            told[key] = now
            found.append(("patch", *key) if now is plain or now is _ABSENT else ("patch", *key, now))
    for module, times in _seeded.items():
        if told.get(module) != times:
            told[module] = times
            get, put = _STATE[module]
            found += [("apply", module, put, (getattr(sys.modules[module], get)(),))] if times else []
            found.append(("generator", module))
    return found


def _settings() -> Iterator[tuple[Any, tuple[Any, ...]]]:
    """Each setting as it is now, in the form of the news that sets it."""
    yield "listen", ("listen",)
    yield "merged", ("merged", sys.stdout is sys.stderr)
    yield "decimal", _decimal_news(decimal.getcontext())
    for limit in _limits:
        yield "limit", ("limit", limit)
    for name, level in _levels.items():
        yield ("level", name), ("level", name, level)
    for name, value in _environment.items():
        yield (
            ("environ", name),
            ("apply", "os", "environ.pop" if value is None else "environ.__setitem__", (name, value)),
        )
    if "numpy" in _wrapped:
        yield from _numpy_settings()


def _numpy_settings() -> Iterator[tuple[str, tuple[Any, ...]]]:
    for get, put in (("geterr", "seterr"), ("get_printoptions", "set_printoptions")):
        yield get, ("apply", "numpy", put, (), tuple(getattr(sys.modules["numpy"], get)().items()))


def _decimal_news(context: decimal.Context) -> tuple[Any, ...]:
    return (
        "decimal",
        context.prec,
        context.rounding,
        tuple(kind.__name__ for kind, on in context.traps.items() if on),
    )


_DEFAULTS: dict[Any, tuple[Any, ...]] = {
    "merged": ("merged", False),
    "decimal": _decimal_news(decimal.DefaultContext),
}
