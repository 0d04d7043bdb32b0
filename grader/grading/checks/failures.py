"""Turns what a check raised into facts: whose fault it was and the values involved, never its source."""

import re
import sys
from types import FrameType
from typing import Any

import pytest

from grader.grading import facts, showing
from grader.grading.checks.bridge import Bridge
from grader.grading.checks.plugin import Output
from grader.grading.facts import Facts
from grader.sandbox.session import Session
from grader.sandbox.trouble import Trouble

_EQUALITIES = re.compile(r"assert(Almost|Dict|List|Tuple|Set|Sequence|MultiLine|Count)?Equals?$|assertIs$")
_OPERANDS = (("first", "second"), ("expr1", "expr2"), ("seq1", "seq2"), ("list1", "list2"), ("d1", "d2"))
_TRUTHS = {"assertTrue": True, "assertFalse": False}


def is_skip(error: BaseException) -> bool:
    unittest = sys.modules.get("unittest")
    skips = (pytest.skip.Exception, pytest.xfail.Exception, *([unittest.SkipTest] if unittest else []))
    return issubclass(type(error), skips)


def explain(error: BaseException, session: Session, bridge: Bridge, comparison: Any) -> Facts:
    while type(error) in (ExceptionGroup, BaseExceptionGroup) and not session.is_students(error):
        error = error.exceptions[0]  # type: ignore[attr-defined]
    if isinstance(error, Trouble):
        return facts.of_trouble(error)
    if is_skip(error):
        if error.__context__ is None or not session.is_students(error.__context__):
            return {"cause": "teacher"}
        error = error.__context__
    if type(error) in (AttributeError, ImportError) and bridge.absent and repr(bridge.absent) in str(error):
        return facts.of_missing(session, bridge.absent)
    if session.is_students(error):
        return facts.of_error(session, error)
    if issubclass(type(error), AssertionError | pytest.fail.Exception):
        return _of_assertion(error, session, comparison)
    note = f"{type(error).__name__}: {_message(error)}"
    if _is_teachers_fault(error, session, bridge):
        is_certain = isinstance(error, pytest.FixtureLookupError | ImportError)
        return {
            "cause": "broken",
            "note": note + place(error, bridge.folder),
            "unless_earlier": not is_certain,
        }
    return {"cause": "unusable", "note": note, **_last_value(session)}


def of_collection(error: BaseException, session: Session, bridge: Bridge) -> Facts:
    """pytest wraps what importing the checks raised, and a teacher may have wrapped it too."""
    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) is not None and len(causes) < 10:
        causes.append(cause)
    found = explain(next(filter(session.is_students, causes), causes[-1]), session, bridge, None)
    return {"cause": "broken", "note": "every check is skipped"} if found["cause"] == "teacher" else found


def _is_teachers_fault(error: BaseException, session: Session, bridge: Bridge) -> bool:
    if isinstance(error, pytest.FixtureLookupError):
        return True
    if type(error) in (
        NameError,
        ModuleNotFoundError,
    ):  # after `import *`, the name may be the student's to define
        return type(error) is ModuleNotFoundError or not bridge.has_starred
    return not session.record.was_used


def place(error: BaseException, folder: str) -> str:
    if isinstance(error, SyntaxError):
        return ""  # its message has the place
    ours = [(frame, line) for frame, line in _frames(error) if frame.f_code.co_filename.startswith(folder)]
    return f" ({ours[-1][0].f_code.co_filename[len(folder) + 1 :]}, line {ours[-1][1]})" if ours else ""


def _frames(error: BaseException) -> list[tuple[FrameType, int]]:
    frames, traceback = [], error.__traceback__
    while traceback is not None:
        frames.append((traceback.tb_frame, traceback.tb_lineno))
        traceback = traceback.tb_next
    return frames


def _message(error: BaseException) -> str:
    try:
        return re.sub(r" at 0x[0-9a-fA-F]+", "", str(error))[: showing.MAX_TEXT].strip()
    except (Exception, Trouble):
        return ""


def _last_value(session: Session) -> Facts:
    if (
        not session.record.calls
        or session.record.last_call is None
        or session.record.calls[-1][0] is not session.record.last_call
    ):
        return {}
    value = session.record.calls[-1][1]
    return {} if issubclass(type(value), type) else {"actual": showing.shown(value)}


def _of_assertion(error: BaseException, session: Session, comparison: Any) -> Facts:
    message = _message(error)
    if found := re.match(r"DID NOT RAISE (?:<class ')?([\w.]+)|(\w+) not raised", message):
        return {
            "cause": "no_raise",
            "expected_error": (found[1] or found[2]).rpartition(".")[2],
            **_last_value(session),
        }
    # pytest adds the assertion itself after the teacher's own message.
    note, is_rewritten, _ = f"\n{message}".partition("\nassert")
    if is_rewritten and comparison is not None and comparison[0] in ("==", "is"):
        operands: tuple[Any, ...] | None = comparison[1:]
    elif not is_rewritten and (unit := _unittest_operands(error)) is not None:
        operands, note = unit
    else:
        operands = None
    note = note.strip()
    if operands is None:
        return {"cause": "assertion", "note": note, **_last_value(session)}
    actual, expected = operands
    returned = [value for _, value in session.record.calls[-1:]]
    if (
        _is_matcher(actual)
        or type(expected) is Output
        or any(expected is v and actual is not v for v in returned)
    ):
        actual, expected = expected, actual
    if type(actual) is Output and isinstance(expected, str):
        return {"cause": "output", "expected_output": str(expected), "printed": str(actual), "note": note}
    compared = showing.comparison(expected.expected if _is_matcher(expected) else expected, actual)
    if any(actual is value for value in returned):
        return compared | {"note": note}
    # The check compared something else, such as a length or an argument, so the call's own value is not it.
    part = f"expected {compared['expected']['text']}, got {compared['actual']['text']}"
    return {"cause": "assertion", "note": f"{note} ({part})" if note else part, **_last_value(session)}


def _is_matcher(value: Any) -> bool:
    return type(value).__module__.startswith("_pytest") and "expected" in vars(value)


def _unittest_operands(error: BaseException) -> tuple[tuple[Any, Any], str] | None:
    """The values that the outermost `assert...` method compared, and the teacher's message."""
    for frame, _ in _frames(error):
        name, names = frame.f_code.co_name, frame.f_locals
        if "__unittest" in frame.f_globals and name.startswith("assert"):
            if name in _TRUTHS and type(names["expr"]) is bool:
                return (names["expr"], _TRUTHS[name]), ""
            pair = next((pair for pair in _OPERANDS if pair[0] in names), None)
            if pair is None or not _EQUALITIES.match(name):
                return None
            return (names[pair[0]], names[pair[1]]), _message(error).partition(" : ")[2]
    return None
