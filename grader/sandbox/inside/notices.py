"""The warnings and log records of the student's code, kept for checks that expect them."""

import sys
import warnings
from typing import Any

MAX_NOTICES = 1000
_kept: list[tuple[Any, ...]] = []


def listen() -> None:
    warnings.simplefilter("always")
    warnings.showwarning = lambda message, category, *_: _keep("warning", category, str(message))
    if logging := sys.modules.get("logging"):
        make = logging.getLogRecordFactory()

        def make_and_keep(*args: Any, **kwargs: Any) -> Any:
            record = make(*args, **kwargs)
            _keep("log", record.name, record.levelno, record.getMessage())
            return record

        logging.setLogRecordFactory(make_and_keep)


def set_level(name: str, level: int) -> None:
    if logging := sys.modules.get("logging"):
        logging.getLogger(name).setLevel(level)


def _keep(*notice: Any) -> None:
    if len(_kept) < MAX_NOTICES:
        _kept.append(notice)


def take() -> tuple[tuple[Any, ...], ...]:
    if not _kept:
        return ()
    taken = tuple(_kept)
    _kept.clear()
    return taken
