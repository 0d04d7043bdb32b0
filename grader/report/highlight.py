"""Source code as coloured HTML, a line at a time, so that a page can number, mark or click each line."""

from functools import cache

from markupsafe import Markup, escape
from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

_CLASSES = (
    (token.Comment, "c"),
    (token.Keyword, "k"),
    (token.Operator.Word, "k"),
    (token.String, "s"),
    (token.Number, "m"),
    (token.Name.Function, "nf"),
    (token.Name.Class, "nf"),
    (token.Name.Builtin, "nb"),
)
_LONGEST_COLOURED = 100_000  # characters; lexing more would keep the page waiting


def lines(source: str, language: str = "python") -> list[Markup]:
    """One piece of HTML for each line, counted as Python counts them."""
    source = source.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n")
    lexer = _lexer(language if len(source) <= _LONGEST_COLOURED else "text")
    rows: list[list[str]] = [[]]
    for kind, text in lexer.get_tokens(source):
        name = next((name for parent, name in _CLASSES if token.is_token_subtype(kind, parent)), None)
        for index, piece in enumerate(text.split("\n")):
            if index:
                rows.append([])
            if piece:
                rows[-1].append(f'<span class="{name}">{escape(piece)}</span>' if name else escape(piece))
    return [Markup("".join(row)) for row in rows[: source.count("\n") + 1]]


@cache
def _lexer(language: str) -> Lexer:
    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return get_lexer_by_name("text", stripnl=False)
