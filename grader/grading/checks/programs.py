"""`student.run()`: a check runs the file as a program, and it is judged by the code that judges a case."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from grader.course import case_rules
from grader.course.model import Case, DialogueStep
from grader.grading import expectations
from grader.grading.compare import normal_output
from grader.grading.verdict import Observation
from grader.sandbox.session import Session
from grader.sandbox.trouble import Trouble

KEYS = ("files", "dialogue", "prints", "contains", "matches", "writes", "exits")


class Output(str):
    """What a program printed. It equals any text that a reader would take for the same."""

    __slots__ = ("files", "returncode", "stderr", "stdout")
    stdout: str
    stderr: str
    returncode: int
    files: dict[str, "Output"]
    """After a run in a folder of its own: the files that it was given, and those that it has made."""

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, str):
            return NotImplemented
        return normal_output(self) == normal_output(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(normal_output(self))


class Unmet(AssertionError):
    """The program has not done what the keys of `run` ask."""

    def __init__(self, seen: Observation) -> None:
        super().__init__(f"the program did not do what `run` expects ({seen.cause})")
        self.seen = seen


def run(session: Session, stdin: object, args: Iterable[object], keys: Mapping[str, Any]) -> Output:
    if not isinstance(stdin, str):
        raise Trouble("broken", "`run` takes text as `stdin`; import the student's own `run` instead")
    case, files = _case(stdin, args, dict(keys))
    for _, message in case_rules.of_program(case, session.plan.main + ".py"):
        raise Trouble("broken", f"in `run`: {message}")
    record = session.record
    with session.giving(given := expectations.given(case, files)):
        _, error = expectations.attempt(session, case)
        is_judged = case.has_program_keys or case.prints is not None
        seen = expectations.judge(session, case, None, error) if is_judged else None
        if error is not None and not isinstance(error, SystemExit) and (seen is None or seen.raised):
            raise error
        if seen is not None:
            raise Unmet(seen)
        output = Output(record.output)
        output.stdout, output.stderr = record.output, record.errors
        output.returncode = expectations.exit_status(error)
        is_there = given.files is not None and not (given.conversation and given.conversation.is_waiting)
        names = dict.fromkeys((*case.files, *case.writes, *session.new_files())) if is_there else ()
        contents = ((name, session.read(name)) for name in names)
        output.files = {
            name: Output(expectations.written_text(it)) for name, it in contents if it is not None
        }
    return output


def _case(stdin: str, args: Iterable[object], keys: dict[str, Any]) -> tuple[Case, dict[str, bytes] | None]:
    """Turn the arguments of `run` into a case. The files are returned apart, since they may be bytes."""
    try:
        if unknown := keys.keys() - KEYS:
            raise TypeError(f"it has no key `{min(unknown)}`, but stdin, args, {', '.join(KEYS)}")
        if (files := keys.pop("files", None)) is not None:
            files = {
                str(k): v.encode() if isinstance(v, str) else bytes(memoryview(v)) for k, v in files.items()
            }
        for step in (steps := list(keys.pop("dialogue", ()))):
            if unknown := step.keys() - DialogueStep.__struct_fields__:
                raise TypeError(f"a step of a dialogue has no key `{min(unknown)}`")
        plain = _plain({**keys, "dialogue": steps, "files": dict.fromkeys(files or (), "")})
        return msgspec.convert({**plain, "stdin": str(stdin), "args": list(map(str, args))}, Case), files
    except (TypeError, AttributeError, msgspec.ValidationError) as error:
        raise Trouble("broken", f"in `run`: {error}") from None


def _plain(value: Any) -> Any:
    """As in YAML, a number may stand for its text."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return str(value) if isinstance(value, str) or type(value) in (int, float) else value
