"""A Jupyter notebook as the Python file that "Run all" would run."""

import re
import textwrap

import msgspec

from grader.submissions.folder import Refused, check_size

_PYTHON_CELLS = frozenset({"time", "timeit", "capture", "prun", "debug", "python", "python3"})
_TIMED = re.compile(r"(\s*+(?:[\w, ]++=\s*)?)%time\s+")
_MAGIC = re.compile(
    r"""(\s*+)(?:
        [%!?].*                                  # %matplotlib inline, !pip install numpy, ?len
        | [\w, ]+=\s*[%!].*                      # names = !ls
        | [\w.]+\?\??\s*                         # len?
        | (?:pip|conda)\s+install\s.*            # IPython takes these without the %
    )""",
    re.VERBOSE,
)
_TOKEN = re.compile(
    r"""\#.* | \\\n | [\n()\[\]{}]
    | (\"{3}|'{3}) (?:\\[\s\S]|[^\\])*? (?:\1|\\?\Z)
    | (["']) (?:\\[\s\S]|[^\\\n])*? (?:\2|\\?$)""",
    re.VERBOSE | re.MULTILINE,
)
_LINE = re.compile(r"(?:\\\n|.)*\n?")
_DISPLAY = "def display(*objects, **options): pass  # Jupyter's own; what it shows is not printed\n"


class _Cell(msgspec.Struct):
    cell_type: str
    source: str | list[str] = ""


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


def code(name: str, content: bytes) -> bytes:
    """The code cells in order, each under a comment with its number, without IPython's own commands."""
    try:
        cells = msgspec.json.decode(content.decode("utf-8-sig"), type=_Notebook).cells
    except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError) as error:
        raise Refused(f"{name} is not a notebook that can be read ({error}). Save it again.") from error
    texts = ["".join(cell.source).replace("\r\n", "\n") for cell in cells if cell.cell_type == "code"]
    check_size(f"The code in {name}".replace(".ipynb", ""), sum(map(len, texts)))
    parts = [
        f"# Cell {number}\n{_python(text)}\n"
        for number, (text, before) in enumerate(zip(texts, ["", *texts], strict=False), 1)
        # A cell pasted twice is a slip, and would print everything twice.
        if text.strip() and text.strip() != before.strip()
    ]
    source = "\n".join(parts)
    futures = re.findall(r"^from __future__ import [\w, ]+$", source, re.MULTILINE)
    for future in set(futures):
        source = source.replace(future, "")
    header = "".join(f"{future}\n" for future in dict.fromkeys(futures))
    return (header + (_DISPLAY if re.search(r"(?<![\w.])display\(", source) else "") + source).encode()


def place(code: str, line: int) -> tuple[int, int] | None:
    """The code cell that a line of a notebook's `code` came from, and its line there."""
    above = code.split("\n")[: line - 1]
    for distance, text in enumerate(reversed(above), 1):
        if found := re.fullmatch(r"# Cell (\d{1,9})", text):
            return int(found[1]), distance
    return None


def _python(cell: str) -> str:
    lines = textwrap.dedent(cell).split("\n") if cell[0] in " \t" else cell.split("\n")
    first = next(n for n, line in enumerate(lines) if line.strip())
    if magic := re.match(r"%%(\w+)", lines[first]):
        if magic[1] not in _PYTHON_CELLS and not re.fullmatch(r"%%(write)?file .*\.py\s*", lines[first]):
            return f"# {magic[0]}"
        lines[first] = f"# {magic[0]}"
    text = "\n".join(lines)
    pieces = []
    at = 0
    # Only the start of a statement can be IPython's: `% 2` may go on from the line above, or be in a string.
    while at < len(text):
        line = _LINE.match(text, at)
        assert line
        joined = line[0].replace("\\\n", " ").rstrip()
        if timed := _TIMED.match(joined):
            pieces.append(timed[1])
            at += timed.end()
        elif other := _MAGIC.fullmatch(joined):
            pieces.append(f"{other[1]}pass  # {joined.strip()}\n")
            at = line.end()
            continue
        end = _end_of_statement(text, at)
        pieces.append(text[at:end])
        at = end
    return "".join(pieces)


def _end_of_statement(text: str, start: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] == "\n" and depth <= 0:
            return token.end()
    return len(text)
