"""YAML text as a tree of untyped nodes that know their line and their source.

The tree is built here, from the parser's events, because PyYAML's own composer recurses in C without
a limit, lets aliases multiply without one, and stops at the first fault.
"""

import json
import re
from typing import Any, Literal

import yaml

from grader.course.problems import Problem, SpecError, quoted

MOST_DEPTH = 100
MOST_REPEATED = 32_000_000
"""How many characters aliases may stand for. Each value counts as `_NODE_SIZE` more."""
_NODE_SIZE = 100
_MOST_REPAIRS = 20
_PASTED_SPACE = "The line has a no-break space, as pasted text often does. Type an ordinary space."
_TOO_DEEP = f"Values are nested more than {MOST_DEPTH} deep."

_Loader = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader


class Node:
    __slots__ = ("end", "items", "kind", "line", "size", "start", "style", "text")

    def __init__(self, kind: Literal["text", "list", "map"], event: Any, text: str, style: str) -> None:
        self.kind = kind
        self.text = text
        self.style = style
        """Empty for plain text and for indented lists and maps; else a quote, `|`, `>` or `[`."""
        self.items: list[Node] = []
        """A map's keys and values alternate."""
        self.line: int = event.start_mark.line + 1
        self.start: int = event.start_mark.index
        self.end: int = event.end_mark.index
        self.size = len(text) + _NODE_SIZE

    @property
    def empty(self) -> bool:
        return self.kind == "text" and not self.text and not self.style

    def pairs(self) -> list[tuple["Node", "Node"]]:
        return list(zip(self.items[::2], self.items[1::2], strict=True))


class _Fault(Exception):
    def __init__(self, message: str, *lines: int, final: bool = False) -> None:
        self.message = message
        self.lines = lines
        """Where it may lie, the likeliest first."""
        self.final = final


def parse(text: str, file: str) -> tuple[Node | None, str, list[Problem]]:
    """The tree, the text that it points into, and the faults that were mended on the way.

    A line with a common fault is reported and then mended, so that later faults are found too.
    """
    problems: list[Problem] = []
    while True:
        try:
            return _compose(text), text, problems
        except _Fault as fault:
            lines = text.split("\n")
            repair = None if fault.final else _repair(lines, fault)
            if repair is None:
                line = min(fault.lines[0], len(text.rstrip("\n").split("\n")))
                raise SpecError([*problems, Problem(file, line, fault.message)]) from None
            line, lines[line - 1], message = repair
            problems.append(Problem(file, line, message))
            if len(problems) > _MOST_REPAIRS:
                raise SpecError(problems) from None
            text = "\n".join(lines)


def _compose(text: str) -> Node | None:
    try:
        return _build(_Loader(text))
    except yaml.MarkedYAMLError as error:
        lines = [mark.line + 1 for mark in (error.problem_mark, error.context_mark) if mark]
        what = error.problem or ""
        if "nesting depth" in what:  # libyaml looks ahead, and may meet its own limit first
            raise _Fault(_TOO_DEEP, *lines, final=True) from None
        if "end of stream" in what or "expected ':'" in what or "expected ','" in what:
            lines.reverse()  # the fault is where the quote, key or bracket began
        raise _Fault(f"This is not valid YAML: {what}. {_remedy(what)}", *lines) from None
    except yaml.YAMLError:
        found = yaml.reader.Reader.NON_PRINTABLE.search(text)
        line = text.count("\n", 0, found.start() if found else 0) + 1
        message = "The line holds a control character. Remove it, and save the file as UTF-8."
        raise _Fault(message, line, final=True) from None


def _remedy(what: str) -> str:
    if "end of stream" in what or "expected ','" in what:
        return (
            "Close the quote or bracket that opens here. Python that YAML cannot read goes in a block (`|`)."
        )
    if "expected ':'" in what:
        return "Write `key: value`, with a space after the colon, or indent the line if it continues a text."
    return "Check that the line is indented like its neighbours, and that each colon has a space after it."


def _build(loader: Any) -> Node | None:
    root: Node | None = None
    open_nodes: list[tuple[Node, str | None]] = []
    anchors: dict[str, Node] = {}
    repeated = 0
    while (event := loader.get_event()) is not None:
        kind = type(event)
        if getattr(event, "tag", None):
            message = "A value that starts with `!` must be in quotes."
            raise _Fault(message, event.start_mark.line + 1)
        if kind is yaml.ScalarEvent:
            node, anchor = Node("text", event, event.value, event.style or ""), event.anchor
        elif kind is yaml.SequenceStartEvent or kind is yaml.MappingStartEvent:
            shape: Literal["list", "map"] = "list" if kind is yaml.SequenceStartEvent else "map"
            node = Node(shape, event, "", "[" if event.flow_style else "")
            if len(open_nodes) >= MOST_DEPTH:
                raise _Fault(_TOO_DEEP, node.line, final=True)
            open_nodes.append((node, event.anchor))
            continue
        elif kind is yaml.SequenceEndEvent or kind is yaml.MappingEndEvent:
            node, anchor = open_nodes.pop()
            node.end = event.end_mark.index
        elif kind is yaml.AliasEvent:
            line = event.start_mark.line + 1
            if event.anchor not in anchors:
                raise _Fault("A value that starts with `*` must be in quotes, or name an earlier `&`.", line)
            node, anchor = anchors[event.anchor], None
            repeated += node.size
            if repeated > MOST_REPEATED:
                raise _Fault("The aliases (`*name`) repeat too much. Use fewer of them.", line, final=True)
        else:
            continue

        if anchor:
            anchors[anchor] = node
        if open_nodes:
            parent = open_nodes[-1][0]
            parent.items.append(node)
            parent.size += node.size
        elif root is None or root.empty:
            root = node
        elif not node.empty:
            raise _Fault("A second document starts here. Remove the `---` above.", node.line, final=True)
    return root


_LINE = re.compile(r"(?P<lead> *(?:- +)*)(?:(?P<key>[\w.-]+): +)?(?P<value>\S.*)")


def _repair(lines: list[str], fault: _Fault) -> tuple[int, str, str] | None:
    """The number of the line to blame, a line that can stand in for it, and what to tell its author."""
    numbers = [number for number in fault.lines if number <= len(lines)]
    for number in (*numbers, *(number - 1 for number in numbers if number > 1)):
        if re.match(r"[ -]*(\w+:)?\xa0", line := lines[number - 1]):
            return number, line.replace("\xa0", " "), _PASTED_SPACE
    for number in numbers:
        line = lines[number - 1]
        if line.startswith("```"):
            return number, "", "This line is Markdown, not YAML. Remove it."
        if "\t" in line[: len(line) - len(line.lstrip())]:
            mended = " " * _likely_indent(lines[: number - 1], line.lstrip()) + line.lstrip()
            return number, mended, "The line is indented with a tab. YAML needs spaces."
    for number in numbers:
        parts = _LINE.fullmatch(lines[number - 1])
        if not parts or not (parts["key"] or "-" in parts["lead"]):
            continue
        key, value = parts["key"], parts["value"].rstrip()
        if _stands_alone(value) or (number != fault.lines[0] and value[0] in "[{\"'"):
            continue  # a bracket or quote that opens here may well close on a later line
        start = parts.string[: parts.start("value")]
        if key == "returns":
            message = (
                "YAML cannot read this Python. Put it in a block: `returns: |`, then the value, indented."
            )
            return number, start + "None", message
        return number, start + json.dumps(value, ensure_ascii=False), _how_to_quote(value)
    return None


def _stands_alone(value: str) -> bool:
    try:
        _build(_Loader("key: " + value))
    except (yaml.YAMLError, _Fault):
        return False
    return True


def _how_to_quote(value: str) -> str:
    block = "or in a block (`|`, then the text on the next line, indented)"
    if value[0] == '"' and "\\" in value:
        return f"In double quotes a backslash starts an escape. Put the text in single quotes, {block}."
    if value.startswith("{{"):
        return f"A text that starts with a template must be in quotes, {block}."
    if value[0] in "[{\"'":
        return f"The {quoted(value[0])} must close at the value's end. Put the whole text in quotes, {block}."
    if value[0] in "`@%*&!|>,]}?-":
        return f"A text that starts with {quoted(value[0])} must be in quotes, {block}."
    return f"A text with a colon in it must be in quotes, {block}."


def _likely_indent(above: list[str], content: str) -> int:
    written = [line for line in above if line.strip()]
    if not written:
        return 0
    if written[-1].rstrip().endswith((":", "|", ">")):
        return len(written[-1]) - len(written[-1].lstrip(" -")) + 2
    if content.startswith("- "):
        item = next((line for line in reversed(written) if line.lstrip().startswith("- ")), "")
        return len(item) - len(item.lstrip())
    return len(written[-1]) - len(written[-1].lstrip(" -"))
