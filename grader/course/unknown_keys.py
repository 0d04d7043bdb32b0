"""What to tell a teacher who wrote a key that does not exist."""

from collections.abc import Iterator
from typing import Any, get_args

from msgspec import Struct, structs

from grader.course.problems import did_you_mean
from grader.course.spec import WRITTEN_BY_RELEASE

# What other graders and quiz formats call these keys.
_OTHER_NAMES = {
    "title": "name",
    "prompt": "description question task text instructions statement",
    "cases": "tests test examples test_cases testcases",
    "points": "score marks max_score weight",
    "kind": "type",
    "starter": "code template skeleton",
    "forbid": "forbidden banned disallow",
    "choices": "options answers",
    "answer": "correct key expected",
    "why": "explanation feedback reason",
    "call": "function expression code",
    "stdin": "input inputs",
    "returns": "expected expect result value output",
    "prints": "output stdout expected expected_output",
    "args": "argv arguments command",
    "exits": "exit exit_code returncode status",
    "matches": "regex pattern",
    "dialogue": "dialog conversation",
    "see": "expect prints contains stdout output prompt",
    "type": "send stdin input enter",
    "raises": "error exception throws",
    "weight": "points",
    "seconds": "timeout time time_limit cpu",
    "megabytes": "memory",
    "say": "message feedback hint",
    "order": "exercises",
    "draw": "pick",
}


def advice(key: str, struct: type[Struct]) -> str:
    """Advice about an unknown key, as a sentence with a space before it."""
    known = _keys(struct)
    word = key.lower().replace("-", "_")
    if meant := [name for name in known if _means(word, name)]:
        return f" Did you mean {' or '.join(f'`{name}`' for name in meant)}?"
    for field in structs.fields(struct):
        for inner in _structs(field.type):
            if name := next((name for name in _keys(inner) if word == name), None):
                where = "" if field.type is inner else "an item of "
                return f" Indent it, so that `{name}` is under {where}`{field.encode_name}`."
    if "limits" in known and (name := next((n for n in ("seconds", "megabytes") if _means(word, n)), None)):
        return f" Write `limits: {{{name}: ...}}`."
    return did_you_mean(key, known, cutoff=0.7) or f" The keys here are {', '.join(known)}."


def _means(word: str, name: str) -> bool:
    return word == name or word in _OTHER_NAMES.get(name, "").split()


def _keys(struct: type[Struct]) -> list[str]:
    return [f.encode_name for f in structs.fields(struct) if f.encode_name not in WRITTEN_BY_RELEASE]


def _structs(annotation: Any) -> Iterator[type[Struct]]:
    if isinstance(annotation, type) and issubclass(annotation, Struct):
        yield annotation
    for argument in get_args(annotation):
        yield from _structs(argument)
