"""JSON Schemas of the spec types, for completion and errors in editors."""

import json
from typing import Any

import msgspec

from grader.course.spec import WRITTEN_BY_RELEASE

_TEXT = ["string", "number", "boolean"]  # an editor's YAML guesses types for `007` and `No`; ours does not


def schema(spec: type[msgspec.Struct]) -> str:
    whole = msgspec.json.schema(spec)
    definitions = whole.pop("$defs")
    for definition in definitions.values():
        definition["additionalProperties"] = False
        for key in WRITTEN_BY_RELEASE:
            definition["properties"].pop(key, None)
        for key, value in definition["properties"].items():
            definition["properties"][key] = _loosen(value, key)
    top = definitions.pop(spec.__name__)
    header = {"$schema": "http://json-schema.org/draft-07/schema#"}
    text = json.dumps({**header, **top, "definitions": definitions}, indent=2, ensure_ascii=False)
    return text.replace("#/$defs/", "#/definitions/") + "\n"


def _loosen(node: dict[str, Any], key: str) -> dict[str, Any]:
    """Widen a schema to all that the YAML reader accepts, which is more than the types say."""
    node = {
        name: value
        for name, value in node.items()
        if name != "default" or isinstance(value, str | int | float)
    }
    options = [option for option in node.pop("anyOf", ()) if option != {"type": "null"}]
    if len(options) == 1:
        return _loosen(options[0] | node, key)
    if options:
        return node | {"anyOf": [_loosen(option, key) for option in options]}
    if node.get("type") == "string":
        del node["type"]
        return node if key in _ANY_SHAPE else node | {"type": _TEXT}
    for part in ("items", "additionalProperties"):
        if isinstance(node.get(part), dict):
            node[part] = _loosen(node[part], key)
    return node


_ANY_SHAPE = (
    "returns",
    "prints",
    "call",
    "replace",
    "with",
    "text",
    "answer",
    "see",
    "type",
    "files",
    "writes",
)  # [1, 2] and {{ n }} are text
