"""Turns what a check raised into an outcome: whose fault it was and the values involved, never its source."""

import re
import sys
from collections.abc import Collection
from fractions import Fraction
from traceback import walk_tb
from typing import Any

import pytest
from msgspec.structs import replace

from grader.grading import observations, showing, tables
from grader.grading.checks import plot_failures
from grader.grading.checks.bridge import Bridge
from grader.grading.checks.loader import Loader
from grader.grading.checks.messages import Outcome
from grader.grading.checks.operands import Operands
from grader.grading.checks.programs import Output, Unmet
from grader.grading.checks.pytest_internals import is_approx
from grader.grading.observations import EARLIER, NOT_RUN, SET_ASIDE, broken
from grader.grading.verdict import Observation, Value
from grader.sandbox.session import Session
from grader.sandbox.trouble import Trouble

_EQUALITIES = re.compile(r"assert(Almost|Dict|List|Tuple|Set|Sequence|MultiLine|Count)?Equals?$|assertIs$")
_OPERANDS = (("first", "second"), ("expr1", "expr2"), ("seq1", "seq2"), ("list1", "list2"), ("d1", "d2"))
_ABOUT_OPERATORS = re.compile(r"operand|not supported between|object (is not|does not|cannot)|has no len")
_TRUTHS = {"assertTrue": True, "assertFalse": False}


def is_skip(error: BaseException) -> bool:
    unittest = sys.modules.get("unittest")
    skips = (pytest.skip.Exception, pytest.xfail.Exception, *([unittest.SkipTest] if unittest else []))
    return issubclass(type(error), skips)


class Failures:
    def __init__(self, bridge: Bridge, loader: Loader) -> None:
        self.has_failed = False
        """Whether an earlier check has failed, and so may not have left what a later one relies on."""
        self._bridge = bridge
        self._loader = loader
        self._at_collection: Observation | None = None

    def note_collection(self, is_personal: bool) -> None:
        """Note if the student's code may have affected skip marks or parameters during collection."""
        self._at_collection = self._reason_to_skip() if is_personal else None

    def of_error(self, error: BaseException, fixtures: Collection[str] = ()) -> Outcome:
        bridge, session = self._bridge, self._bridge.session
        while type(error) in (ExceptionGroup, BaseExceptionGroup) and not session.is_students(error):
            error = error.exceptions[0]  # type: ignore[attr-defined]
        if isinstance(error, Trouble):
            if error.cause == "load" and bridge.loading is not None:
                return Outcome(bridge.loading.failure)
            is_missing = error.cause == "missing"
            return Outcome(
                observations.of_missing(session, error.note) if is_missing else observations.of_trouble(error)
            )
        if type(error) is Unmet:
            return Outcome(error.seen)
        if note := self._refusal(error):
            return Outcome(broken(note))
        if (
            type(error) in (AttributeError, ImportError)
            and bridge.absent
            and repr(bridge.absent) in str(error)
        ):
            return Outcome(observations.of_missing(session, bridge.absent))
        operands = self._loader.operands.behind(error)
        is_variable = operands and operands.subject and "figures" not in operands.subject
        looked_at = (
            None
            if is_variable and not session.record.calls
            else plot_failures.looked_at(error, bridge, fixtures)
        )
        is_assertion = issubclass(type(error), AssertionError | pytest.fail.Exception)
        if session.is_students(error):
            outcome = Outcome(observations.of_error(session, error))
        elif is_assertion and looked_at and operands:
            note = operands.message if operands.has_raised else _message(error)
            outcome = Outcome(Observation(cause="assertion", note=note))
        elif is_assertion:
            outcome = Outcome(replace(_of_assertion(error, session, operands), credit=_credit(error)))
        else:
            outcome = self._of_checks_own(error, operands)
        if looked_at is None or not (own := outcome.if_own or outcome.seen):
            return outcome
        restated = plot_failures.restated(own, looked_at, operands, session)
        return outcome._replace(
            seen=restated if outcome.seen is own else outcome.seen, if_own=outcome.if_own and restated
        )

    def _refusal(self, error: BaseException) -> str:
        """What the student's code was denied that one process would allow, if that is why it raised."""
        policy = self._bridge.session.context.surroundings.access_policy
        if policy.refused is not None and any(each is policy.refused for each in _chain(error)):
            return f"The student's code was refused something by an object of the check's ({policy.refused})."
        if type(error) is TypeError and self._bridge.session.is_students(error):
            text = _message(error)
            # Python's own words about an operator would be the same for the real object.
            if not _ABOUT_OPERATORS.search(text) and policy.library_objects & set(re.findall(r"\w+", text)):
                return f"The student's code gives a library's C code an object of the check's ({text})."
        return ""

    def _of_checks_own(self, error: BaseException, operands: Operands | None) -> Outcome:
        """Judge an error in the check's own code. The student caused it, unless the solution has it too."""
        session, note = self._bridge.session, f"{type(error).__name__}: {_message(error)}"
        if isinstance(error, pytest.FixtureLookupError):
            note = error.msg or f"there is no fixture `{error.argname}`"
        files = [(frame.f_code.co_filename, line) for frame, line in walk_tb(error.__traceback__)]
        ours = [(name, line) for name, line in files if name.startswith(self._bridge.folder)]
        # A syntax error's message has the place, and derived checks have no file to open.
        is_placed = ours and not (isinstance(error, SyntaxError) or self._bridge.setup.derived)
        shared = broken(
            f"{note} ({ours[-1][0][len(self._bridge.folder) + 1 :]}, line {ours[-1][1]})"
            if is_placed
            else note
        )
        if isinstance(error, pytest.FixtureLookupError | ModuleNotFoundError):
            return Outcome(shared)
        if type(error) is NameError and ours and ours[-1] == files[-1]:
            for name in filter(None, (each.absent.get(str(error.name)) for each in self._loader.namespaces)):
                return Outcome(observations.of_missing(session, name))  # a shared fixture has read it
            if error.name and any(namespace.has_starred for namespace in self._loader.namespaces):
                return _in_doubt(shared, observations.of_missing(session, error.name), True)
        elif session.is_loaded or session.record.was_used:
            own = Observation(cause="unusable", note=note, actual=_last_value(session))
            if column := showing.missing_column(error):
                own = replace(own, compared=column, note="")
            # Tables of different shapes cannot even be compared.
            elif operands and (values := _of_values(session, operands, "")).compared:
                own = values
            return _in_doubt(shared, own, True)
        return _in_doubt(shared, EARLIER, True) if self.has_failed else Outcome(shared)

    def of_import(self, error: BaseException) -> Outcome:
        """Judge an error from importing the checks. It may wrap an error of the student's code."""
        error = next(filter(self._bridge.session.is_students, _chain(error)), error)
        if is_skip(error):
            return _in_doubt(
                broken("every check is skipped"),
                self._reason_to_skip() or NOT_RUN,
                self._bridge.session.is_loaded,
            )
        return self.of_error(error)

    def of_reference(self, note: str) -> Outcome:
        """Judge a failure of the `reference` fixture, which may have been given the student's value."""
        own = Observation(cause="unusable", note=note)
        return (
            _in_doubt(broken(note), own, True) if self._bridge.session.record.calls else Outcome(broken(note))
        )

    def of_skip(self, error: BaseException, item: pytest.Item) -> Outcome:
        """Judge a skip. It removes the check's weight, so it counts only if the student did not cause it."""
        session, mark = self._bridge.session, item.get_closest_marker("skip")
        if mark is not None and not str(mark.kwargs.get("reason")).startswith("got empty parameter set"):
            return Outcome(SET_ASIDE)
        if error.__context__ is not None and session.is_students(error.__context__):
            reason: Observation | None = observations.of_error(session, error.__context__)
        else:
            reason = (
                self._reason_to_skip()
                or self._at_collection
                or (NOT_RUN if mark and session.is_loaded else None)
            )
        return _in_doubt(SET_ASIDE, reason or NOT_RUN, reason is not None)

    def _reason_to_skip(self) -> Observation | None:
        if self._bridge.absent is not None:
            return observations.of_missing(self._bridge.session, self._bridge.absent)
        return NOT_RUN if self._bridge.session.record.has_raised else None


def _credit(error: BaseException) -> Fraction | None:
    """The share of its points that a master notebook's test cell gives, although it fails."""
    credit = vars(error).get("grader_credit")
    return credit if type(credit) is Fraction else None


def _in_doubt(if_shared: Observation, if_own: Observation, is_likely_own: bool) -> Outcome:
    return Outcome(if_own if is_likely_own else if_shared, if_shared, if_own)


def _chain(error: BaseException) -> list[BaseException]:
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) is not None and len(chain) < 10:
        chain.append(cause)
    return chain


def _message(error: BaseException) -> str:
    try:
        return showing.ADDRESS.sub("", str(error))[: showing.MAX_TEXT].strip()
    except (Exception, Trouble):
        return ""


def _last_value(session: Session) -> Value | None:
    for call, value in session.record.calls[-1:]:
        if call is session.record.last_call and not issubclass(type(value), type):
            return showing.shown(value)
    return None


def _of_assertion(error: BaseException, session: Session, operands: Operands | None) -> Observation:
    note = _message(error)
    if found := re.match(r"DID NOT RAISE (?:<class ')?([\w.]+)|(\w+) not raised", note):
        expected_error = (found[1] or found[2]).rpartition(".")[2]
        return Observation(cause="no_raise", expected_error=expected_error, actual=_last_value(session))
    if operands is None and (unit := _unittest_operands(error)) is not None:
        (actual, expected), note = unit
        return _of_values(session, Operands(actual, expected), note)
    if operands is None:
        return Observation(cause="assertion", note=note, actual=_last_value(session))
    if not operands.has_raised:
        return _of_values(session, operands, note)
    seen = _of_values(session, operands, operands.message)
    # The library's own account is the better one where a table's difference could not be restated.
    is_untold = tables.is_table(operands.actual) and not (seen.compared and seen.compared.problem)
    return replace(seen, note=note) if is_untold else seen


def _of_values(session: Session, operands: Operands, note: str) -> Observation:
    actual, expected = operands.actual, operands.expected
    returned = [value for _, value in session.record.calls[-1:]]
    if (
        is_approx(actual)
        or type(expected) is Output
        or any(expected is v and actual is not v for v in returned)
    ):
        operands = Operands(expected, actual)
        actual, expected = expected, actual
    if type(actual) is Output and isinstance(expected, str):
        return Observation(cause="output", expected_output=str(expected), printed=str(actual), note=note)
    expected = expected.expected if is_approx(expected) else expected
    is_returned = any(actual is value for value in returned)
    subject = "" if session.record.calls else operands.subject
    compared = showing.compared(expected, actual, subject, operands.accepts)
    behaviour = showing.behaviour_of(actual, compared) if compared else ""
    seen = replace(showing.comparison(expected, actual), compared=compared, behaviour=behaviour, note=note)
    if is_returned:
        return seen
    # The check compared something else, such as a length or an argument, so the call's own value is not it.
    assert seen.expected and seen.actual
    if seen.compared is None:
        part = f"expected {seen.expected.text}, got {seen.actual.text}"
        note = f"{note} ({part})" if note else part
    got = seen.actual if subject else _last_value(session)
    return replace(seen, cause="assertion", note=note, expected=None, actual=got, difference=None)


def _unittest_operands(error: BaseException) -> tuple[tuple[Any, Any], str] | None:
    """The values that the outermost `assert...` method compared, and the teacher's message."""
    for frame, _ in walk_tb(error.__traceback__):
        name, names = frame.f_code.co_name, frame.f_locals
        if "__unittest" in frame.f_globals and name.startswith("assert"):
            if name in _TRUTHS and type(names["expr"]) is bool:
                return (names["expr"], _TRUTHS[name]), ""
            pair = next((pair for pair in _OPERANDS if pair[0] in names), None)
            if pair is None or not _EQUALITIES.match(name):
                return None
            return (names[pair[0]], names[pair[1]]), _message(error).partition(" : ")[2]
    return None
