"""A student's Markdown as inert HTML, whose blocks know their lines.

The parser has no rule for HTML, links or pictures, so those stay as they were typed.
"""

import re
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markupsafe import Markup

_LONGEST = 200_000  # characters
_DEEPEST = 20
_OPENINGS = frozenset({"paragraph_open", "heading_open", "table_open"})
_WHOLE = frozenset({"fence", "code_block", "hr"})
_ENDINGS = frozenset({"paragraph_close", "heading_close", "table_close"}) | _WHOLE
_FORMULA = re.compile(r"\$\$[^$]{1,2000}\$\$|\$(?!\s)[^$\n]{1,500}(?<!\s)\$")


class Block(NamedTuple):
    """The HTML up to the end of a paragraph, heading, table or code. A comment can follow it."""

    html: Markup
    lines: range
    """The block's own lines, and the empty ones up to the next block."""


@lru_cache(maxsize=256)
def blocks(text: str) -> tuple[Block, ...] | None:
    """The text as blocks, or None where it must be shown as typed: the parser would drop some or be slow."""
    if len(text) > _LONGEST:
        return None
    parser = _parser()
    tokens = parser.parse(text)
    if any(token.level >= _DEEPEST - 1 for token in tokens):
        return None
    starts, ends, columns = [], [], 0
    lines = text.split("\n")
    for n, token in enumerate(tokens):
        token.hidden = False
        token.attrs.pop("style", None)
        if token.type in ("heading_open", "heading_close"):  # the page's own headings come first
            token.tag = f"h{min(int(token.tag[1]) + 3, 6)}"
        columns = 0 if token.type == "table_open" else columns + (token.type == "th_open")
        if token.map and token.type == "tr_open" and 0 < columns < _cells(lines[token.map[0]]):
            return None
        if token.map and token.type in _OPENINGS | _WHOLE:
            starts.append(token.map[0] + 1)
            token.attrs |= {"data-line": token.map[0] + 1, "data-last": token.map[1]}
        if token.type in _ENDINGS:
            ends.append(n + 1)
    # What closes the lists around the last block follows as a block without lines.
    firsts, cuts = [1, *starts[1:], len(lines) + 1, len(lines) + 1], [0, *ends, len(tokens)]
    return tuple(
        Block(Markup(parser.renderer.render(tokens[a:b], parser.options, {})), range(*firsts[n : n + 2]))
        for n, (a, b) in enumerate(pairwise(cuts))
    )


def _cells(row: str) -> int:
    return row.strip().strip("|").replace("\\|", "").count("|") + 1


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": _DEEPEST})
    parser.enable(["table", "strikethrough"]).disable(["link", "image", "autolink", "reference"])
    parser.inline.ruler.before("escape", "formula", _formula)
    return parser


def _formula(state: StateInline, silent: bool) -> bool:
    """LaTeX stays as it was typed. Markdown would take its stars and backslashes away."""
    found = _FORMULA.match(state.src, state.pos, state.posMax)
    if found:
        state.pending += "" if silent else found[0]
        state.pos = found.end()
    return bool(found)
