"""Facts become typed observations. Some of them come from the student's process, so they are validated."""

from fractions import Fraction
from typing import Any

import msgspec

from grader.grading.facts import Facts
from grader.grading.verdict import Observation, Status

MAX_PRINTED = 100_000
"""How much is kept of an output that is not being compared."""

_STATUS: dict[str, Status] = {
    "": "passed",
    **dict.fromkeys(("value", "output", "no_raise", "assertion", "unusable", "liar"), "failed"),
    **dict.fromkeys(("raised", "load", "missing", "no_file", "exited", "input", "crashed"), "error"),
    **dict.fromkeys(("cpu", "wall", "steps"), "timeout"),
    **dict.fromkeys(("memory", "too_much_output", "disk", "threads", "too_big"), "limit"),
    **dict.fromkeys(("earlier", "teacher"), "skipped"),
    "broken": "broken",
}


def observe(name: str, hidden: bool, weight: Fraction, facts: Facts) -> Observation:
    cause = facts.get("cause", "")
    if not cause and len(facts) == 0:
        return Observation(name=name, hidden=hidden, status="passed", weight=weight, behaviour="passed")
    fields = {"name": name, "hidden": hidden, "status": _STATUS[cause], "behaviour": cause, **facts}
    if cause not in ("", "output"):
        fields["printed"] = fields.get("printed", "")[:MAX_PRINTED]
    try:
        seen = msgspec.convert(_encodable(fields), Observation)
    except (msgspec.ValidationError, RecursionError):
        seen = msgspec.convert(_encodable(fields | {"raised": None, "stuck": None}), Observation)
        if cause in ("raised", "load", "exited", "input"):
            note = "it sent something that the grader cannot read"
            seen = msgspec.structs.replace(seen, cause="crashed", note=note)
    return msgspec.structs.replace(seen, weight=weight)


def _encodable(value: Any) -> Any:
    """With no lone surrogate, which could not be written to any file."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="backslashreplace").decode()
    if isinstance(value, dict):
        return {_encodable(key): _encodable(item) for key, item in value.items()}
    return [_encodable(item) for item in value] if isinstance(value, list | tuple) else value
