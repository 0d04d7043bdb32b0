"""The warnings, log records and random draws of the student's code, kept for checks that expect them."""

import sys
import warnings
from contextlib import suppress
from importlib import import_module
from typing import Any

MAX_NOTICES = 1000
_kept: list[tuple[Any, ...]] = []
_states: dict[str, Any] = {}
"""How each random generator that a check cares about was last seen."""


def listen() -> None:
    warnings.simplefilter("always")
    warnings.showwarning = lambda message, category, *_: _keep("warning", category, str(message))
    if logging := sys.modules.get("logging"):
        make = logging.getLogRecordFactory()

        def make_and_keep(*args: Any, **kwargs: Any) -> Any:
            record = make(*args, **kwargs)
            _keep("log", vars(record), _formatted(record))  # `extra` is added to it in a moment
            return record

        logging.setLogRecordFactory(make_and_keep)


def set_level(name: str, level: int) -> None:
    if logging := sys.modules.get("logging"):
        logging.getLogger(name).setLevel(level)


def watch_generator(module: str) -> None:
    _states[module] = _state(module)


def _state(module: str) -> Any:
    generator = import_module(module)
    if module == "random":
        return generator._inst.getstate()
    return [bytes(part) if hasattr(part, "dtype") else part for part in generator.mtrand._rand.get_state()]


def _keep(*notice: Any) -> None:
    if len(_kept) < MAX_NOTICES:
        _kept.append(notice)


def _formatted(record: Any) -> dict[str, Any]:
    """Format a log record now. It may need a repr from the check's process, which is not possible later."""
    fields = {"msg": str(record.msg), "args": (), "pathname": record.filename}
    with suppress(Exception):  # Python survives a message that does not fit its arguments
        fields["msg"] = record.getMessage()
    if record.exc_info:
        fields["exc_text"] = sys.modules["logging"].Formatter().formatException(record.exc_info)
        fields["exc_info"] = (*record.exc_info[:2], None)
    return fields


def take() -> tuple[tuple[Any, ...], ...]:
    for module, state in _states.items():
        if state != (now := _state(module)):
            _states[module] = now
            _keep("drew", module)
    if not _kept:
        return ()
    taken = tuple(("log", *(each[1] | each[2]).items()) if each[0] == "log" else each for each in _kept)
    _kept.clear()
    return taken
