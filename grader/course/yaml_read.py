"""Reading YAML into typed values.

YAML never guesses here. Every value is text until the type that is asked for says otherwise, so `No`,
`007` and `12:30` stay as typed, and `1e-9` is a number wherever a number is wanted.
"""

import re
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, cast, get_args, get_origin

from msgspec import Meta, Struct, structs

from grader.course import yaml_tree
from grader.course.files import strict_text
from grader.course.model import PYTHON, VERBATIM
from grader.course.problems import Place, Problem, SpecError, did_you_mean, quoted, shown
from grader.course.yaml_tree import Node

MOST_BYTES = 32_000_000

T = TypeVar("T")

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?", re.ASCII)
FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NO_META = Meta()
_FAULTY: Any = object()


class Document:
    """One YAML file. Problems gather in it until `check` raises them all at once."""

    def __init__(self, data: bytes, file: str) -> None:
        self.file = file
        if len(data) > MOST_BYTES:
            raise SpecError([Problem(file, 1, f"The file is larger than the limit, {MOST_BYTES:,} bytes.")])
        text = strict_text(data, file).lstrip("\ufeff")
        self.root, self._text, self.problems = yaml_tree.parse(text, file)

    @classmethod
    def open(cls, path: Path) -> "Document":
        try:
            with path.open("rb") as file:
                return cls(file.read(MOST_BYTES + 1), shown(path))
        except OSError as error:
            raise SpecError([Problem(shown(path), 1, f"Cannot read the file: {error.strerror}.")]) from None

    def read(self, wanted: type[T]) -> T:
        """The whole file as a `wanted`, which is made of Structs, tuples, dicts, unions and scalars."""
        value = self.read_partly(wanted)
        self.check()
        return value

    def read_partly(self, wanted: type[T]) -> T:
        """Like `read`, but faulty keys are left out, so that the caller can look for more problems."""
        if self.root is None or self.root.empty:
            self.root = yaml_tree.parse("{}", self.file)[0]
        value = self._value(cast(Node, self.root), wanted, "The file")
        if value is _FAULTY:
            self.check()
        return cast(T, value)

    def check(self) -> None:
        if self.problems:
            raise SpecError(self.problems)

    def find(self, place: Place) -> tuple[int, Node | None]:
        """A value and its line. If it is not there, the line of what would hold it."""
        line, node, there = self._follow(place)
        return line, node if there else None

    def explains(self, place: Place, problems: list[Problem]) -> bool:
        """Whether one of the problems lies in the value at `place`, or in what would hold it."""
        line, node, _ = self._follow(place)
        while node is not None and node.items:
            node = node.items[-1]
        last = max(line, node.line if node else line)
        return any(problem.file == self.file and line <= problem.line <= last for problem in problems)

    def _follow(self, place: Place) -> tuple[int, Node | None, bool]:
        node, line = self.root, 1
        for step in place:
            if node is not None and node.kind == "map":
                found = next(((k, v) for k, v in node.pairs() if k.text == step), None)
            elif node is not None and isinstance(step, int) and step < len(node.items):
                found = node.items[step], node.items[step]
            else:
                found = None
            if found is None:
                return line, node, False
            line, node = found[0].line, found[1]
        return line, node, True

    def problem(self, place: Place, message: str) -> Problem:
        return Problem(self.file, self.find(place)[0], message)

    def _fault(self, node: Node, message: str) -> Any:
        self.problems.append(Problem(self.file, node.line, message))
        return _FAULTY

    def cut_at_hash(self, node: Node) -> bool:
        """Whether YAML took the end of a sentence for a comment: `Count the # signs`."""
        plain = node.kind == "text" and node.text and not node.style
        return bool(plain) and self._text[node.end : node.end + 2] == " #"

    def _source(self, node: Node) -> str:
        source = self._text[node.start : node.end]
        return re.sub(r"^&\S+\s+", "", source) if source.startswith("&") else source

    def _value(self, node: Node, wanted: Any, name: str) -> Any:
        options = _options(wanted)
        kind = "text" if node.style == "[" and self._is_template(node) else node.kind
        shape, base, meta = next((option for option in options if option[0] == kind), options[0])
        if shape == "any":
            return self._any(node, name)
        if base is str:
            return self._text_value(node, meta, name)
        if shape == "text":
            return self._scalar(node, base, meta, name)
        if node.kind != shape and not node.empty:
            how = "a list, with `- ` before each item" if shape == "list" else "`key: value` lines"
            return self._fault(node, f"{name} must be {how}.{_missing_space(node)}")
        if shape == "list":
            # A faulty item keeps its position, so that later items are still found at theirs.
            item_type = get_args(base)[0]
            items = [self._value(item, item_type, f"An item of {_lower(name)}") for item in node.items]
            return tuple(None if item is _FAULTY else item for item in items)
        if not isinstance(base, type):  # a dict[str, ...]
            values = {k.text: self._value(v, get_args(base)[1], quoted(k.text)) for k, v in self._pairs(node)}
            return {key: value for key, value in values.items() if value is not _FAULTY}
        return self._struct(node, base, name)

    def _is_template(self, node: Node) -> bool:
        return self._source(node).startswith("{{")

    def _text_value(self, node: Node, meta: Meta, name: str) -> Any:
        if meta.extra == PYTHON:
            if node.kind != "text" and not node.style:
                return self._fault(
                    node, f"{name} is Python, so write it in brackets: `[1, 2]`, `{{'a': 1}}`."
                )
            return (self._source(node) if node.style in ("'", '"', "[") else node.text).strip()
        if node.kind == "text":
            if meta.min_length and not node.text.strip():
                return self._fault(node, f"{name} is empty. Write its text; one with a `#` needs quotes.")
            return node.text
        if node.style == "[" and (meta.extra == VERBATIM or self._is_template(node)):
            return self._source(node)
        if node.kind == "map" and not node.style:
            return self._fault(node, f"{name} must be text. A text with a colon in it must be in quotes.")
        return self._fault(
            node, f"{name} must be text, not a list or keys. Put it in quotes or a block (`|`)."
        )

    def _scalar(self, node: Node, base: Any, meta: Meta, name: str) -> Any:
        text = node.text.strip()
        found = f", not {quoted(text)}" if text else ""
        if base is bool:
            if text.lower() not in FLAGS:
                return self._fault(node, f"{name} must be `true` or `false`{found}.")
            return FLAGS[text.lower()]
        if get_origin(base) is Literal:
            known = get_args(base)
            if text not in known:
                return self._fault(
                    node, f"{name} must be one of {', '.join(known)}{found}.{did_you_mean(text, known)}"
                )
            return text
        number = as_number(text)
        if number is None or (base is int and number != int(number)):
            kind = "a whole number, such as 2" if base is int else "a number, such as 2, 0.5 or 1e-9"
            return self._fault(node, f"{name} must be {kind}{found}.")
        if meta.gt is not None and number <= meta.gt:
            return self._fault(node, f"{name} must be more than {meta.gt}{found}.")
        if meta.ge is not None and number < meta.ge:
            return self._fault(node, f"{name} must be at least {meta.ge}{found}.")
        if meta.le is not None and number > meta.le:
            return self._fault(node, f"{name} must be at most {meta.le}{found}.")
        return int(number) if base is int else number

    def _any(self, node: Node, name: str) -> Any:
        """Plain data. Only an unquoted number that has no leading zero is not text."""
        if node.kind == "list":
            return [self._any(item, name) for item in node.items]
        if node.kind == "map":
            return {key.text: self._any(value, name) for key, value in self._pairs(node)}
        number = None if node.style or re.match(r"0\d", node.text) else as_number(node.text)
        return node.text if number is None else number

    def _pairs(self, node: Node) -> list[tuple[Node, Node]]:
        merged: dict[str, tuple[Node, Node]] = {}
        own: dict[str, tuple[Node, Node]] = {}
        for key, value in node.pairs():
            if key.kind != "text":
                self._fault(key, "A key must be a word. If this line is text, put it in quotes.")
            elif key.text == "<<" and value.kind == "map":
                merged |= {pair[0].text: pair for pair in self._pairs(value)}
            elif key.text in own:
                first = own[key.text][0].line
                self._fault(
                    key, f"{quoted(key.text)} is repeated from line {first}. Keep one, or start a new item."
                )
            else:
                own[key.text] = key, value
        return list((merged | own).values())

    def _struct(self, node: Node, struct: type[Struct], name: str) -> Any:
        fields = _fields(struct)
        values = {}
        meant = ""
        for key, child in self._pairs(node):
            if key.text in fields:
                values[fields[key.text].name] = self._value(child, fields[key.text].type, f"`{key.text}`")
                continue
            if child.empty and node.style:
                remedy = " Inside { }, a text with a comma in it must be in quotes."
            elif " " in key.text and len(node.items) == 2:
                remedy = " A text with a colon in it must be in quotes."
            else:
                from grader.course.unknown_keys import advice

                remedy = advice(key.text, struct)
                meant += remedy
            self._fault(key, f"Unknown key {quoted(key.text)}.{remedy}")
        for key_name, info in fields.items():
            if info.required and info.name not in values and f"`{key_name}`" not in meant:
                self._fault(node, f"{name} needs `{key_name}`. Add it.")
            if info.required and values.get(info.name, _FAULTY) is _FAULTY:
                values[info.name] = None
        return struct(**{key: value for key, value in values.items() if value is not _FAULTY})


def top_text(path: Path, key: str) -> str | None:
    """The text of one top-level key. Only its own lines are parsed, however long the file is."""
    text = path.read_text(encoding="utf-8-sig")
    if lines := re.search(rf"^{key}:.*\n?([ \t].*\n?|\n)*", text, re.MULTILINE):
        return Document(lines[0].encode(), shown(path)).read(dict[str, str]).get(key, "").strip() or None
    value = Document.open(path).read(dict[str, Any]).get(key) if key in text else None
    return None if value is None else str(value)


def as_number(text: str) -> int | float | None:
    if len(text) > 100 or not _NUMBER.fullmatch(text):
        return None
    return int(text) if text.lstrip("+-").isdigit() else float(text)


@cache
def _options(wanted: Any, meta: Meta = _NO_META) -> tuple[tuple[str, Any, Meta], ...]:
    """Each type that a value may have, with the shape of the YAML that holds it."""
    origin = get_origin(wanted)
    if origin is Annotated:
        return _options(*get_args(wanted)[:2])
    if origin in (Union, UnionType):
        return tuple(
            o for member in get_args(wanted) if member is not NoneType for o in _options(member, meta)
        )
    if wanted is Any:
        return (("any", wanted, meta),)
    if origin is tuple:
        return (("list", wanted, meta),)
    if origin is dict or (origin is None and issubclass(wanted, Struct)):
        return (("map", wanted, meta),)
    return (("text", wanted, meta),)


@cache
def _fields(struct: type[Struct]) -> dict[str, structs.FieldInfo]:
    return {info.encode_name: info for info in structs.fields(struct)}


def _lower(name: str) -> str:
    return name[0].lower() + name[1:]


def _missing_space(node: Node) -> str:
    return " Put a space after each `-` and `:`." if re.match(r"-\S|\w+:\S", node.text) else ""
