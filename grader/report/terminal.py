"""Draws text in a terminal. The words are in `templates/terminal/`, and those templates use `Pen`."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from grader.course.course import Course
from grader.grading.verdict import Turn
from grader.report.result import DiffLine, Evidence
from grader.report.templating import render
from grader.report.text import plural, safe, shorten

_STYLES = {"bold": "1", "dim": "2", "bad": "31", "good": "32", "warn": "33", "code": "36", "mark": "7"}
_SIGNS = {  # each with its stand-in for a console that lacks it
    "passed": ("✓", "+"),
    "failed": ("✗", "x"),
    "skipped": ("–", "-"),
    "recorded": ("●", "*"),
    "unchecked": ("?", "?"),
    "tried": ("◐", "~"),
    "changed": ("◐", "~"),
    "new": ("○", "."),
    "next": ("→", ">"),
    "gutter": ("│", "|"),
    "call": ("┊", ":"),
    "full": ("█", "#"),
    "empty": ("░", "."),
}
_MOST_STEPS = 16
_SIGN_STYLES = {
    "passed": "good",
    "recorded": "good",
    "failed": "bad",
    "tried": "warn",
    "changed": "warn",
    "unchecked": "warn",
    "next": "code",
}
# What starts a line of its own: code, a list's item, a table's row, a choice's reason, an error's name.
_OWN_LINE = r"    |\s*(?:$|```|[-*+>|#]+ |\d+\. |\w\) |\w+(?:Error|Exception)\b)"
_SPAN = r"`[^`]+`|(?<!\S)\*\*(\w[^*`]{0,40})\*\*"


class Pen(Struct, frozen=True, kw_only=True):
    """Draws for templates. Each method makes its text safe, except `paint`, so that styles can nest."""

    colour: bool = False
    unicode: bool = True
    width: int | None = None
    """None in a pipe, where nothing is wrapped."""

    def paint(self, text: str, *styles: str) -> str:
        if not self.colour or not text:
            return text
        return f"\x1b[{';'.join(_STYLES[style] for style in styles)}m{text}\x1b[0m"

    def sign(self, name: str) -> str:
        """The sign for a check's status or an exercise's state."""
        name = name if name in _SIGNS else "failed"
        return self.paint(_SIGNS[name][not self.unicode], _SIGN_STYLES.get(name, "dim"))

    def bar(self, share: float, length: int = 20) -> str:
        full = length if share >= 1 else min(max(int(share * length + 0.5), share > 0), length - 1)
        done = self.paint(_SIGNS["full"][not self.unicode] * full, "good")
        return done + self.paint(_SIGNS["empty"][not self.unicode] * (length - full), "dim")

    def prose(self, text: str, indent: int = 0, label: str = "") -> str:
        """Markdown, nearly as it was typed. `label` hangs before the first line."""
        margin = " " * (indent + len(label))
        rows = []
        fenced = False
        for line in self._paragraphs(safe(text).strip("\n")):
            if line.lstrip().startswith("```"):
                fenced = not fenced
            elif fenced or line.startswith("    "):
                rows.append(margin + "    " * fenced + self.paint(line, "code"))
            else:
                rows += [margin + self._inline(row) for row in self._wrapped(line, len(margin))]
        body = "\n".join(row.rstrip() for row in rows)
        return " " * indent + self.paint(label, "bold") + body[len(margin) :] if label else body

    def quote(self, text: str, indent: int = 2) -> str:
        """Text exactly as a program read or printed it."""
        return self._ruled(safe(text), indent)

    def conversation(self, turns: Sequence[Turn], indent: int = 2) -> str:
        """As the screen showed it, with what was typed set off."""
        typed = (self.paint(safe(t.typed[:-1]), "bold", "code") + "\n" if t.typed else "" for t in turns)
        text = "".join(safe(turn.shown) + line for turn, line in zip(turns, typed, strict=True))
        return self._ruled(text.removesuffix("\n"), indent)

    def _ruled(self, text: str, indent: int) -> str:
        return "\n".join(f"{' ' * indent}{self.sign('gutter')} {row}".rstrip() for row in text.split("\n"))

    def steps(self, evidence: Evidence, indent: int = 2) -> str:
        """A run as a short table: each line, and what it did."""
        from grader.report.steps import fold

        steps = fold(evidence.steps, _MOST_STEPS)
        lines = [evidence.lines[step.row] for step in steps]
        margin = min(len(line.text) - len(line.text.lstrip()) for line in lines)
        # Each call that is still open is a bar, so that recursion can be followed.
        bars = ((_SIGNS["call"][not self.unicode] + " ") * min(step.depth, 8) for step in steps)
        room = max(24, min(52, (self.width or 110) // 2))
        code = [shorten(bar + line.text[margin:], room) for bar, line in zip(bars, lines, strict=True)]
        digits, widest = max(len(line.label) for line in lines), max(map(len, code))
        gutter, rows = self.sign("gutter"), []
        for step, line, text in zip(steps, lines, code, strict=True):
            if step.after:
                rows.append(
                    f"{'':{digits}} {gutter} "
                    + self.paint(f"... {plural(step.after, 'step')} left out", "dim")
                )
            did = shorten(
                ", ".join(step.effects), max((self.width or 200) - widest - digits - indent - 6, 20)
            )
            label = self.paint(line.label.rjust(digits), "dim")
            rows.append(f"{label} {gutter} {text:{widest}}  {self.paint(did, 'code')}")
        if evidence.is_cut:
            rows.append(f"{'':{digits}} {gutter} " + self.paint("... and so on", "dim"))
        return "\n".join((" " * indent + row).rstrip() for row in rows)

    def listing(self, source: str, *, around: int | None = None, indent: int = 2) -> str:
        """Numbered code: all of it, or the line `around` with its neighbours."""
        lines = list(enumerate(source.split("\n"), 1))
        if around:
            near = lines[max(around - 2, 0) : around + 1]
            lines = [
                (n, shorten(line, max((self.width or 160) - 12, 20)))
                for n, line in near
                if line.strip() or n == around
            ]
        digits = len(str(lines[-1][0])) if lines else 0
        rows = []
        for number, line in lines:
            pointer = "" if not around else self.sign("next") + " " if number == around else "  "
            text = (
                self.paint(safe(line), "bold" if number == around else "dim") if around else self.code(line)
            )
            label = self.paint(f"{number:>{digits}}", "dim")
            rows.append(f"{' ' * indent}{pointer}{label} {self.sign('gutter')} {text}".rstrip())
        return "\n".join(rows)

    def code(self, line: str) -> str:
        """A line of code, with its blanks and its comment set off."""
        line = re.sub(
            r"""^([^#'"]*)(#.*)""", lambda found: found[1] + self.paint(found[2], "dim"), safe(line)
        )
        return re.sub("_{4,}", lambda found: self.paint(found[0], "bold", "warn"), line)

    def diff(self, rows: Sequence[DiffLine], expected: str, got: str, indent: int = 2) -> str:
        """`expected` and `got` label the two sides."""
        labels = {"same": "", "expected": expected, "got": got}
        digits = max((len(str(row.number)) + 1 for row in rows if row.number), default=0)
        lines = []
        for above, row in zip([None, *rows], rows, strict=False):
            if row.side == "note":
                lines.append(self.prose(row.before, indent))
                continue
            style = {"same": "dim", "expected": "good", "got": "bad"}[row.side]
            label = f"{labels[row.side]:<{max(len(expected), len(got))}}{row.number or '':>{digits}}"
            start = f"{' ' * indent}{self.paint(label, style)} {self.sign('gutter')} "
            before = self.paint(row.before, "dim") if row.side == "same" else row.before
            lines.append((start + before + self.paint(row.marked, style, "mark") + row.after).rstrip())
            paired = row.side == "got" and above and above.side == "expected" and (row.before or row.after)
            if paired and not (self.colour and row.marked):
                carets = " " * _columns(row.before) + "^" * max(_columns(row.marked), 1)
                margin = " " * (indent + len(label))
                lines.append(f"{margin} {self.sign('gutter')} {self.paint(carets, style)}")
        return "\n".join(lines)

    def _paragraphs(self, text: str) -> list[str]:
        """Lines that an author broke to fit an editor are joined, so that they can fit the window."""
        lines: list[str] = []
        fenced = flowing = False
        for line in text.split("\n"):
            fenced ^= line.lstrip().startswith("```")
            if self.width and flowing and not fenced and not re.match(_OWN_LINE, line):
                lines[-1] += " " + line.lstrip()
            else:
                lines.append(line)
            flowing = not fenced and len(line) > 60 and not line.startswith(("    ", "|"))
        return lines

    def _wrapped(self, line: str, used: int) -> list[str]:
        if not self.width or len(line) + used <= self.width:
            return [line]
        # Code or bold text stays on one line. NUL cannot be in safe text, so it holds the spaces.
        held = re.sub(_SPAN, lambda found: found[0].replace(" ", "\0"), line)
        bullet = re.match(r" *(?:[-*+] |\d+\. )?", line)
        rows = textwrap.wrap(
            held,
            max(self.width - used, 20),
            subsequent_indent=" " * (bullet.end() if bullet else 0),
            break_long_words=False,
            break_on_hyphens=False,
        )
        return [row.replace("\0", " ") for row in rows]

    def _inline(self, line: str) -> str:
        def styled(found: re.Match[str]) -> str:
            return self.paint(found[1], "bold") if found[1] else self.paint(found[0], "code")

        return re.sub(_SPAN, styled, line) if self.colour else line


def page(course: Course, pen: Pen, name: str, /, **facts: Any) -> str:
    return render(course, f"terminal/{name}.txt", pen=pen, **facts).rstrip()


def _columns(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)
