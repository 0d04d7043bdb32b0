"""Explains why Python refuses a file."""

import keyword
import re
import unicodedata
from itertools import chain

from grader.diagnosis.attempt import Attempt, matches
from grader.grading.verdict import Finding
from grader.sandbox.trouble import Raised

# Python's own words, as versions 3.11 to 3.13 put them. Named groups become the template's facts.
_BY_MESSAGE = {
    "tabs": r"inconsistent use of tabs",
    "no_block": r"expected an indented block(?:.* on line (?P<opener>\d+))?",
    "indent": r"unexpected indent",
    "dedent": r"unindent does not match|unexpected unindent",
    "unclosed": r"'(?P<bracket>.)' was never closed",
    "mismatched": r"closing parenthesis '(?P<closer>.)' does not match opening parenthesis '(?P<bracket>.)'",
    "unopened": r"^unmatched '(?P<bracket>.)'",
    "quote": r"unterminated (?:triple-quoted )?(?:f-)?string",
    "print": r"Missing parentheses in call to 'print'",
    "character": r"invalid (?:non-printable )?character.*U\+(?P<point>[0-9A-F]{4,5})",
    "encoding": r"codec can't decode byte 0x|Non-UTF-8 code|null bytes|invalid or missing encoding",
    "backslash": r"unicodeescape",
    "outside_function": r"'(?P<word>return|yield)' outside function",
    "outside_loop": r"'(?P<word>break|continue)' (?:outside|not properly in) loop",
    "number": r"invalid decimal literal",
    "f_string": r"f-string",
}
# Slips for which Python's words are vague or point the wrong way, told from the line without its strings.
_BY_LINE = {
    "prompt": r"^>>>",
    "else_if": r"^(?:else\s+if|elseif|elsif)\b",
    "else_condition": r"^else\s+[^\s:].*:",
    "symbol": r"(?P<symbol>=<|=>|<>|&&|\|\||\+\+$|--$|!(?!=))",
    "equals": r"^(?:if|elif|while)\b[^(]*(?:\([^()]*\)[^(]*)*?[^=!<>:]=(?!=)",
    "keyword": rf"^(?P<word>{'|'.join(keyword.kwlist)})\s*=[^=]",
    "capital": r"^(?P<word>If|Elif|Else|For|While|Def|Return|Import|Class)\b",
    "def_brackets": r"^def\s+\w+\s*:",
    "colon": r"^(?P<word>if|elif|else|for|while|def|class|try|except|finally|with)\b.*[^:]$",
    "stray_else": r"^(?=else\s*:|elif .*[\w)\]]\s*:$)(?P<word>else|elif)",
}
_VAGUE = {
    "colon": r"expected ':'",
    "comma": r"forgot a comma",
    "assign": r"cannot assign to|illegal expression for augmented assignment",
    "equals": r"Maybe you meant '=='",
}


def explain(attempt: Attempt, raised: Raised) -> Finding:
    frame = raised.frames[-1] if raised.frames else None
    file, line = (frame.file, frame.line) if frame else (attempt.exercise.main, None)
    text = attempt.line(file, line)[:300] if line else ""
    bare = re.sub(r"""(["']).*?\1""", "_", text).partition("#")[0].strip()
    message = raised.message[:300]
    # A header can lack its colon only because it goes on, or goes wrong, before its end.
    by_line = (found for found in matches(_BY_LINE, bare) if found[0] != "colon" or "expected ':'" in message)
    candidates = chain(matches(_BY_MESSAGE, message), by_line, matches(_VAGUE, message))
    problem, facts = next(candidates, ("other", {}))
    if "point" in facts:
        character = chr(int(facts["point"], 16))
        facts |= {"character": character, "called": unicodedata.name(character, "").lower()}
    return attempt.finding("error", problem, line, file=file, topic="syntax", **facts)
