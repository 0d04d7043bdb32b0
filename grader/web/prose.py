"""Markdown as HTML: a task, a hint, or a whole lesson with things set into it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from msgspec import Struct

from grader.course import lessons
from grader.report import highlight


class Heading(Struct, frozen=True):
    anchor: str
    text: str


def blocks(text: str) -> Markup:
    return Markup(_parser().render(text))


def lesson(text: str, insets: Mapping[int, Markup]) -> tuple[Markup, list[Heading]]:
    """`insets` holds, by line, what replaces an embed, or else follows the example or the text there."""
    tokens = _parser().parse(text)
    if tokens and tokens[0].type == "heading_open" and not any(token.tag == "h1" for token in tokens):
        tokens[0].tag = tokens[2].tag = "h1"  # it is the title
    headings = list(_anchored(tokens))
    whole = list(_with_insets(tokens, insets))
    return Markup(_parser().renderer.render(whole, _parser().options, {"insets": insets})), headings


def _with_insets(tokens: Sequence[Token], insets: Mapping[int, Markup]) -> Iterator[Token]:
    """The tokens, with each inset after the whole paragraph, list or table that holds its line."""
    lines: set[int] = set()
    for token in tokens:
        yield token
        if token.type == "inline" and token.map:
            lines.update(range(lessons.line_of(token), token.map[1] + 1))
        elif token.level == 0 and token.nesting < 0:
            yield Token("html_block", "", 0, content="".join(insets.get(line, "") for line in sorted(lines)))
            lines.clear()


def _anchored(tokens: Sequence[Token]) -> Iterator[Heading]:
    """Gives each heading the anchor that GitHub would, and yields those of the second level."""
    taken: dict[str, int] = {}
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            text = lessons.plain(tokens[index + 1])
            slug = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") or "section"
            repeat = taken[slug] = taken.get(slug, -1) + 1
            anchor = f"{slug}-{repeat}" if repeat else slug
            token.attrSet("id", anchor)
            if token.tag == "h2":
                yield Heading(anchor, text)


@cache
def _parser() -> MarkdownIt:
    parser = lessons.markdown()
    rules: dict[str, Callable[..., str]] = {
        "embed": _embed,
        "fence": _code,
        "code_block": _code,
        "table_open": lambda *_: '<div class="table" tabindex="0"><table>',
        "table_close": lambda *_: "</table></div>",
        "th_open": _cell,
        "td_open": _cell,
    }
    for name, rule in rules.items():
        parser.add_render_rule(name, rule)
    return parser


def _embed(_: Any, tokens: Sequence[Token], index: int, __: Any, env: dict[str, Any]) -> str:
    token = tokens[index]
    written = Markup("<p>::{} {}</p>").format(token.info, token.content)
    return str(env.get("insets", {}).get(lessons.line_of(token), written))


def _code(_: Any, tokens: Sequence[Token], index: int, __: Any, env: dict[str, Any]) -> str:
    token = tokens[index]
    language = next(iter(token.info.split()), "text")
    code = Markup('<pre class="code" tabindex="0"><code>{}</code></pre>').format(
        Markup("\n").join(highlight.lines(token.content, language))
    )
    output = env.get("insets", {}).get(lessons.line_of(token))
    return str(Markup('<div class="example">{}{}</div>').format(code, output) if output else code)


def _cell(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    # The content security policy forbids the style attribute in which Markdown puts a column's alignment.
    token = tokens[index]
    side = str(token.attrGet("style") or "").removeprefix("text-align:")
    return f'<{token.tag} class="{side}">' if side else f"<{token.tag}>"
