"""A feedback page as plain text, for a place that takes no HTML."""

import re
from html.parser import HTMLParser

_PARAGRAPHS = frozenset({"section", "h1", "h2", "h3", "ul", "ol", "table", "details"})
_LINES = frozenset({"p", "div", "li", "tr", "pre", "br", "summary", "header", "dt", "dd", "h4", "h5", "h6"})
_UNSHOWN = frozenset({"style", "script", "title", "stepper"})
_UNCLOSED = frozenset({"img", "br", "meta", "hr", "link", "input", "tr", "td", "th", "tbody", "thead"})
_OPENINGS = ("", "✓", "✗", "\N{EN DASH}", "!")
_PNG = "data:image/png;base64,"


class PageText(HTMLParser):
    def __init__(self, page: str) -> None:
        super().__init__()
        self.pictures: list[str] = []
        """PNG files, in base 64."""
        self._lines = [""]
        self._open: list[tuple[str, list[str]]] = []
        """Each element around this place, with its classes."""
        self._numbers: list[int] = []
        """How far each open list has counted."""
        self.feed(page)
        self.text = "\n".join(line.rstrip() for line in self._lines).strip()

    def _within(self, *names: str) -> bool:
        return any(name == tag or name in classes for tag, classes in self._open for name in names)

    def _part(self, tag: str) -> None:
        # What follows a check's sign, or the mark of an item in a student's list, stays on its line.
        line = self._lines[-1].strip()
        if self._within("stepper"):
            return
        is_item = tag == "p" and self._within("prose") and (line == "-" or line.isdecimal())
        if (tag in _LINES or tag in _PARAGRAPHS) and line not in _OPENINGS and not is_item:
            self._lines.append("")

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        classes = given.get("class", "").split()
        self._part(tag)
        if tag in _PARAGRAPHS and any(self._lines[-2:]) and not self._within("li", "stepper"):
            self._lines.append("")
        if tag == "p" and self._open[-1:] == [("div", ["prose"])] and any(self._lines[-2:]):
            self._lines.append("")
        if tag == "ol":
            self._numbers.append(int(given["start"]) - 1 if given.get("start", "").isdecimal() else 0)
        elif "comment" in classes:
            self._lines[-1] = "      ^ "
        elif tag == "li" and "comments" not in classes and self._open[-1:] and self._open[-1][0] == "ol":
            self._numbers[-1] += 1
            self._lines[-1] = f"{'>' if 'marked' in classes else ' '}{self._numbers[-1]:3}  "
        elif tag == "li" and self._within("prose"):
            self._lines[-1] = "  - "
        elif tag == "input":  # a step of the stepper
            self._lines.append("  " + given.get("aria-label", ""))
        elif tag == "img":
            self._lines[-1] += f"[{given.get('alt') or 'A picture'}]"
            self._part("p")
            if given.get("src", "").startswith(_PNG) and not self._within("outputs"):
                self.pictures.append(given["src"].removeprefix(_PNG))
        elif tag == "code" and self._within("message", "prose") and not self._within("pre"):
            self._lines[-1] += "`"
        elif "tag" in classes:
            self._lines[-1] += "("
        elif tag in ("td", "th") and self._lines[-1].strip():
            self._lines[-1] = f"{self._lines[-1].rstrip()}: "
        if tag not in _UNCLOSED:
            self._open.append((tag, classes))

    def handle_endtag(self, tag: str) -> None:
        classes = self._open.pop()[1] if self._open and self._open[-1][0] == tag else []
        if tag == "ol":
            del self._numbers[-1:]
        if tag == "code" and self._within("message", "prose") and not self._within("pre"):
            self._lines[-1] += "`"
        elif "tag" in classes:
            self._lines[-1] += ")"
        elif tag == "span" and not self._within("listing"):
            self._lines[-1] = f"{self._lines[-1]} ".ljust(10 if "side" in classes else 0)
        self._part(tag)

    def handle_data(self, data: str) -> None:
        if self._within(*_UNSHOWN):
            return
        if not self._within("pre", "code", "message", "li") or (
            data.isspace() and "\n" in data and not self._within("pre", "message")
        ):
            data = re.sub(r"\s+", " ", data)
            data = data if self._lines[-1][-1:].strip() else data.lstrip()
        first, *rest = data.split("\n")
        self._lines[-1] += first
        self._lines += [" " * 8 + line for line in rest] if self._within("comment") else rest
