"""Read a lesson: Markdown, with exercises, quizzes, figures and runnable examples set into it.

    ::exercise courier_price        on a line of its own; so are `::quiz ID` and `::figure NAME`
    ```python run                   an example whose output is shown; `continue` goes on from the last one

A lesson's own files (figures, pictures, data for its examples) lie in the folder of the same name.
"""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from msgspec import Struct

from grader.course.problems import Problem, did_you_mean, quoted, shown
from grader.errors import GradeError

EMBED_KINDS = ("exercise", "quiz", "figure")
_DIRECTIVE = re.compile(r"::+\s*([A-Za-z]+)\b:?(.*)")
_NAME = re.compile(r"\w[\w-]*")
_INLINE_CODE = re.compile(r"<script\b|<style\b|<[^<>]*\s(?:style|on[a-z]+)\s*=", re.IGNORECASE)


class Embed(Struct, frozen=True):
    kind: str
    id: str
    line: int


class Example(Struct, frozen=True, kw_only=True):
    line: int
    """The line of the opening fence, so line N of `source` is line `line + N` of the lesson."""
    source: str
    continues: bool = False
    """Whether the example sees the names that the one before it defined."""
    raises: str | None = None
    """The error that it is meant to end with."""


class Lesson(Struct, frozen=True, kw_only=True):
    path: Path
    text: str
    embeds: tuple[Embed, ...]
    examples: tuple[Example, ...]
    faults: tuple[Problem, ...]
    """What is wrong with the lesson as written. Whether the course has the embedded ids is not asked."""

    @property
    def folder(self) -> Path:
        return self.path.with_suffix("")


def markdown() -> MarkdownIt:
    """The dialect of lessons: CommonMark with tables, where raw HTML is text."""
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.block.ruler.before("lheading", "embed", _embed, {"alt": ["paragraph", "list", "blockquote"]})
    return parser


def read(path: Path) -> Lesson:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise GradeError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise GradeError(f"Cannot read the lesson {path}: {error.strerror}.") from error
    found = list(_parts(markdown().parse(text), path))
    return Lesson(
        path=path,
        text=text,
        embeds=tuple(part for part in found if isinstance(part, Embed)),
        examples=tuple(part for part in found if isinstance(part, Example)),
        faults=tuple(part for part in found if isinstance(part, Problem)),
    )


@lru_cache(maxsize=256)
def title(text: str) -> str:
    """The first heading, of any level."""
    tokens = markdown().disable("inline").parse(text)
    heading = next((after for token, after in pairwise(tokens) if token.type == "heading_open"), None)
    return plain(markdown().parseInline(heading.content)[0]) if heading else ""


def plain(inline: Token) -> str:
    """The words of an inline token, without their markup."""
    return "".join(" " if child.type.endswith("break") else child.content for child in inline.children or ())


def line_of(token: Token) -> int:
    return token.map[0] + 1 if token.map else 1


def _embed(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    written = state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]
    match = _DIRECTIVE.fullmatch(written)
    if not match or state.is_code_block(line):
        return False
    if not silent:
        token = state.push("embed", "", 0)
        token.info, token.content, token.map = match[1].lower(), match[2].strip(), [line, line + 1]
        state.line = line + 1
    return True


def _parts(tokens: list[Token], path: Path) -> Iterator[Embed | Example | Problem]:
    first_lines: dict[tuple[str, str], int] = {}
    earlier: Example | None = None
    for token in tokens:
        if token.type == "embed":
            embed = Embed(token.info, token.content, line_of(token))
            first = first_lines.setdefault((embed.kind, embed.id), embed.line)
            complaint = _embed_complaint(embed, path.with_suffix(""))
            if first != embed.line:
                complaint = f"This {embed.kind} is already set in on line {first}. Remove one of the two."
            yield Problem(shown(path), embed.line, complaint) if complaint else embed
        elif token.type == "fence" and (part := _example(token, earlier, shown(path))):
            earlier = part if isinstance(part, Example) else earlier
            yield part
        elif token.type == "inline":
            yield from _missing_pictures(token, path)


def _missing_pictures(text: Token, lesson: Path) -> Iterator[Problem]:
    line, lessons = line_of(text), lesson.parent
    for token in text.children or ():
        line += token.type in ("softbreak", "hardbreak")
        name = unquote(str(token.attrs.get("src", "")))
        if token.type != "image" or name.startswith("data:"):
            continue
        path = os.path.realpath(lessons / name)
        if not (os.path.isfile(path) and Path(path).is_relative_to(lessons.resolve())):
            message = f"The picture {quoted(name)} is not in lessons/. Pages load nothing from elsewhere."
            yield Problem(shown(lesson), line, message)


def _embed_complaint(embed: Embed, folder: Path) -> str | None:
    if embed.kind not in EMBED_KINDS:
        remedy = did_you_mean(embed.kind, EMBED_KINDS) or " Use ::exercise, ::quiz or ::figure."
        return f"A lesson cannot hold ::{embed.kind}.{remedy}"
    if not _NAME.fullmatch(embed.id):
        return f"Write one name after ::{embed.kind}, with no path, quotes or extension."
    if embed.kind != "figure":
        return None
    page = folder / f"{embed.id}.html"
    try:
        html = page.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError):
        return f"The figure needs the UTF-8 file {folder.name}/{page.name} beside the lesson."
    if _INLINE_CODE.search(html):
        return (
            f"{page.name} holds a script or a style, which the browser would block. "
            f"Move them to {embed.id}.js and {embed.id}.css, which are loaded with the figure."
        )
    return None


def _example(token: Token, earlier: Example | None, file: str) -> Example | Problem | None:
    language, *options = token.info.lower().split() or [""]
    if language not in ("python", "py") or not options:
        return None
    line = line_of(token)
    raises = None
    for option in token.info.split()[1:]:
        key, _, value = option.partition("=")
        if key.lower() == "raises" and value.isidentifier():
            raises = value
        elif option.lower() not in ("run", "continue"):
            message = f"An example has no option {option}. Use run, continue or raises=ErrorName."
            return Problem(file, line, message)
    continues = "continue" in options
    if continues and (earlier is None or earlier.raises):
        return Problem(file, line, "There is no finished example before this one to continue. Use run.")
    return Example(line=line, source=token.content, continues=continues, raises=raises)
