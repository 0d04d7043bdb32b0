"""Writing YAML that reads back exactly, and that people can read too."""

import json
import re
from collections.abc import Iterator, Mapping

# What YAML cannot hold as it is, or takes for a line end.
_SPECIAL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_WORD = re.compile(r"[A-Za-z_][\w.-]*", re.ASCII)
_GUESSED = {"true", "false", "yes", "no", "on", "off", "null", "y", "n"}


class Python(str):
    """Source text, such as that of `returns`. Quotes would change its meaning, so it goes in a block."""


def dump(data: Mapping[str, object]) -> str:
    """YAML for mappings, lists, tuples, text, numbers and booleans."""
    return "".join(line + "\n" for line in _lines(data))


def _lines(value: object) -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            first, *rest = _lines(item)
            if isinstance(item, Mapping | list | tuple) and item:
                first, rest = "", [first, *rest]
            yield f"{_text(key)}: {first}".rstrip(" ")
            yield from ("  " + line if line else "" for line in rest)
        if not value:
            yield "{}"
    elif isinstance(value, list | tuple):
        for item in value:
            first, *rest = _lines(item)
            yield "- " + first
            yield from ("  " + line if line else "" for line in rest)
        if not value:
            yield "[]"
    elif isinstance(value, Python) or (isinstance(value, str) and _suits_a_block(value)):
        yield "|" if value.endswith("\n") else "|-"
        yield from value.removesuffix("\n").split("\n")
    else:
        yield _text(value) if isinstance(value, str) else json.dumps(value)


def _suits_a_block(text: str) -> bool:
    several_lines = "\n" in text.removesuffix("\n")
    bare_ends = text.strip() == text.removesuffix("\n")
    return several_lines and bare_ends and not _SPECIAL.search(text) and not _SURROGATE.search(text)


def _text(text: str) -> str:
    if _WORD.fullmatch(text) and text.lower() not in _GUESSED:
        return text
    if '"' in text and "'" not in text and text.isprintable():
        return f"'{text}'"
    in_quotes = json.dumps(_SURROGATE.sub("\ufffd", text), ensure_ascii=False)
    return _SPECIAL.sub(lambda found: f"\\u{ord(found[0]):04x}", in_quotes)
