"""Runs one case, or one `student.run()`, and says whether it did all that is expected of it."""

import ast
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from grader.course import literals
from grader.course.model import NONZERO, Case
from grader.grading import dialogue, observations, showing, text_search
from grader.grading.compare import normal_output, same_output, same_value
from grader.grading.verdict import Observation
from grader.sandbox.context import Given, Record
from grader.sandbox.conversation import Conversation
from grader.sandbox.session import Session
from grader.sandbox.trouble import Trouble

expected_value = lru_cache(maxsize=4096)(literals.parse)

_BROAD = ("NameError", "Exception", "BaseException")
_MOST_FILES, _LONGEST_FILE = 3, 3000  # of those that are shown


def given(case: Case, files: Mapping[str, bytes] | None = None) -> Given:
    """What a case gives to the code. `files` replace the case's own, which can only be text."""
    if case.files or case.writes:
        files = files or {name: text.encode() for name, text in case.files.items()}
    conversation = Conversation(dialogue.lines(case.dialogue)) if case.dialogue else None
    return Given(case.stdin, conversation, case.args, files)


def attempt(session: Session, case: Case) -> tuple[Any, BaseException | None]:
    """Run a case, and return its value and its error. A case with a call needs the file loaded."""
    if case.call is None:
        return None, session.run()
    try:
        return session.evaluate(*_split(case.call)), None
    except BaseException as error:
        if not session.is_students(error):
            raise
        return None, error


@lru_cache(maxsize=4096)
def _split(call: str) -> tuple[str, str]:
    """A call's leading statements, and its last expression."""
    *leading, last = ast.parse(call.strip()).body
    if not isinstance(last, ast.Expr):
        return call.strip(), "None"
    return ("\n".join(map(ast.unparse, leading)), ast.unparse(last)) if leading else ("", call.strip())


def judge(session: Session, case: Case, value: Any, error: BaseException | None) -> Observation | None:
    """The first thing that went wrong, if anything did."""
    crash = None if error is None else _crash(session, case, error)
    seen = None
    if conversation := session.record.given.conversation:
        seen = dialogue.failure(case.dialogue, conversation, has_crashed=crash is not None)
    seen = seen or crash or (_wrong_value(session, case, value) if error is None else None)
    seen = seen or next(filter(None, _wrong_effects(session, case, value, error)), None)
    if seen and seen.cause != "no_raise" and case.call is None and (cells := observations.of_cells(session)):
        return cells[0]  # a notebook goes on after an error, but that is the likeliest reason
    return seen


def with_run(seen: Observation, record: Record) -> Observation:
    """Adds what the code was given, and what it showed."""
    stdin, conversation, arguments, files = record.given
    printed = seen.printed if seen.cause == "output" else record.output
    shown = list((files or {}).items())[:_MOST_FILES]
    return replace(
        seen,
        stdin=stdin,
        arguments=arguments,
        files=tuple((name, content[:_LONGEST_FILE].decode(errors="replace")) for name, content in shown),
        conversation=seen.conversation or (dialogue.turns(conversation) if conversation else ()),
        printed=_screen(record) if seen.cause in observations.OF_THE_SCREEN else printed,
    )


def exit_status(error: BaseException | None) -> int:
    code = getattr(error, "code", None) if isinstance(error, SystemExit) else error
    return code if type(code) is int else int(code is not None)


def written_text(content: bytes) -> str:
    """Decode a written file. Bytes that are not UTF-8 are escaped, so that different ones stay different."""
    return content.decode("utf-8-sig", "backslashreplace")


def _crash(session: Session, case: Case, error: BaseException) -> Observation | None:
    """The failure that an error means. None if the case expects it, or a program has simply exited."""
    wanted = (case.raises or "").rpartition(".")[2]
    if not any(kind.__name__ == wanted for kind in type(error).__mro__):
        may_exit = case.call is None and isinstance(error, SystemExit) and not case.raises
        # Where only `prints` says what is asked, an `exit()` before all is printed is the fault.
        is_done = case.has_program_keys or (case.prints is not None and _prints_well(session.record, case))
        return None if may_exit and is_done else _of_error(session, case, error)
    # A function or a method that is not there raises an Exception too.
    if wanted in _BROAD and case.call is not None:
        found = _of_error(session, case, error)
        is_absent = type(error) in (AttributeError, TypeError) and not (found.raised and found.raised.frames)
        return found if found.cause == "missing" or is_absent else None
    return None


def _of_error(session: Session, case: Case, error: BaseException) -> Observation:
    seen = observations.of_error(session, error)
    is_unread = case.call is None and type(error) in (SyntaxError, IndentationError, TabError)
    return replace(seen, cause="load" if is_unread else seen.cause, behaviour=showing.behaviour(type(error)))


def _wrong_value(session: Session, case: Case, value: Any) -> Observation | None:
    if case.raises is not None and not (case.call is None and _a_cell_raised(session, case.raises)):
        return Observation(cause="no_raise", actual=showing.shown(value), behaviour=showing.behaviour(value))
    if case.returns is None or same_value(expected := expected_value(case.returns), value, case.tolerance):
        return None
    return replace(showing.comparison(expected, value), behaviour=showing.behaviour(value))


def _a_cell_raised(session: Session, wanted: str) -> bool:
    return any(
        cell.raised and wanted.rpartition(".")[2] in cell.raised.bases for cell in session.failed_cells
    )


def _wrong_effects(
    session: Session, case: Case, value: Any, error: BaseException | None
) -> Iterator[Observation | None]:
    record = session.record
    if not _prints_well(record, case):
        yield Observation(
            cause="output",
            expected_output=case.prints,
            printed=(printed := _screen(record) if _should_fail(case) else record.output),
            actual=None if case.call is None else showing.shown(value),
            behaviour=showing.behaviour(normal_output(printed)),
        )
    yield from (text_search.lacks(_screen(record), text) for text in case.texts)
    yield from (text_search.unmatched(_screen(record), pattern) for pattern in case.patterns)
    yield from (_wrong_file(session, name, case.written.get(name)) for name in case.writes)
    if case.exits is not None:
        yield _wrong_status(session, case.exits, error)


def _screen(record: Record) -> str:
    """The output, and then what went to standard error."""
    output, errors = record.output, record.errors
    return output + "\n" * bool(errors and output[-1:].strip("\n")) + errors


def _should_fail(case: Case) -> bool:
    return case.exits is not None and (case.exits == NONZERO or int(case.exits) != 0)


def _prints_well(record: Record, case: Case) -> bool:
    """Whether the output is right. A program that should fail may give its message to `sys.exit`."""
    if case.prints is None or same_output(case.prints, record.output):
        return True
    return _should_fail(case) and same_output(case.prints, _screen(record))


def _wrong_file(session: Session, name: str, expected: str | None) -> Observation | None:
    """Compare a file that the code should write. If `expected` is None, it only has to exist."""
    if expected is None and name in session.plan.files:
        raise Trouble("broken", f"`{name}` is there before the code runs, so `writes` must give its text.")
    if (content := session.read(name)) is None:
        others = tuple(observations.encodable(other)[:200] for other in session.new_files()[:_MOST_FILES])
        return Observation(cause="unwritten", file=name, defined=others)
    if expected is None or same_output(expected.removeprefix("\ufeff"), text := written_text(content)):
        return None
    return Observation(
        cause="written",
        file=name,
        written=text,
        expected_output=expected,
        behaviour=showing.behaviour(name, normal_output(text)),
    )


def _wrong_status(session: Session, wanted: str, error: BaseException | None) -> Observation | None:
    status = exit_status(error)
    for cell in session.failed_cells[:1]:  # as a script, a notebook would have ended there
        if not cell.raised or not cell.raised.is_exit:
            return Observation(cause="status")
        code = cell.raised.message
        status = int(code) if code.isdecimal() and len(code) < 10 else int(code not in ("", "None"))
    # The system keeps one byte of the number, so -1 is 255.
    if status % 256 != 0 if wanted == NONZERO else status % 256 == int(wanted) % 256:
        return None
    expected = None if wanted == NONZERO else showing.shown(int(wanted))
    actual = showing.shown(status % 256)
    return Observation(
        cause="status", expected=expected, actual=actual, behaviour=showing.behaviour(actual.text)
    )
