"""Keeps SQL that may be the student's away from other files, which `ATTACH` and `VACUUM INTO` would open."""

import os
import sys
from functools import partial
from typing import Any

from grader.grading.checks.bridge import Bridge


def confine(connection: Any, bridge: Bridge) -> None:
    """Restrict a connection that is being opened, at Python's next call or return: before any SQL."""
    earlier, sqlite = sys.getprofile(), sys.modules["_sqlite3"]

    def once_open(*_: object) -> None:
        sys.setprofile(earlier)
        sqlite.Connection.set_authorizer(connection, partial(_authorize, sqlite, bridge))

    sys.setprofile(once_open)


def _authorize(sqlite: Any, bridge: Bridge, action: int, name: str | None, *_: object) -> Any:
    """Allow or deny one step of an SQL statement. `name` is None if the statement computes the file."""
    if action != sqlite.SQLITE_ATTACH or name in ("", ":memory:"):
        return sqlite.SQLITE_OK
    if bridge.loading is None or not bridge.session.context.has_given_text:
        return sqlite.SQLITE_OK
    if name and not name.startswith("file:") and os.path.abspath(name).startswith(bridge.session.scratch):
        return sqlite.SQLITE_OK
    return sqlite.SQLITE_DENY
