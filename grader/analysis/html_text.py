"""The words of a piece of HTML."""

import re
from contextlib import suppress
from html.parser import HTMLParser

_BLOCKS = frozenset({"p", "div", "ul", "ol", "table", "pre", "blockquote", *(f"h{n}" for n in range(1, 7))})
_MARKS = {"td": " | ", "th": " | ", "tr": "\n", "br": "\n", "li": "\n- ", "img": " [a picture] "}


class _Words(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[str] = []
        self._within = ""

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.found.append("\n\n" if tag in _BLOCKS else _MARKS.get(tag, ""))
        if tag in ("script", "style", "title", "pre"):
            self._within = tag

    def handle_endtag(self, tag: str) -> None:
        self.found.append("\n\n" * (tag in _BLOCKS))
        if tag == self._within:
            self._within = ""

    def handle_data(self, data: str) -> None:
        if self._within in ("", "pre"):
            self.found.append(data if self._within else re.sub(r"\s+", " ", data))


def words(page: str) -> str:
    """The page as text, with a line for each row or list item, and an empty line between paragraphs."""
    reader = _Words()
    with suppress(AssertionError):  # how the parser refuses a declaration that it does not know
        reader.feed(page)
        reader.close()
    lines = (line.strip() for line in "".join(reader.found).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
