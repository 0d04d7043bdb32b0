"""What a notebook has saved beside its cells, as plain text and pictures. None of it can run or load."""

import re
from base64 import b64encode
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from grader.analysis import html_text
from grader.report.text import safe

_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")
_EMBEDDED = re.compile(r"data:image/(?:png|jpeg|gif|webp|svg\+xml);base64,[A-Za-z0-9+/=]+")
_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_ONLY_A_NAME = re.compile(r"<[\w.]+( object)?( at 0x\w+)?>")
_MOST_TEXT = 10_000  # characters of one output
_MOST_HTML = 300_000
_MOST_OUTPUTS = 1000
_ROOM = 16_000_000  # characters, for all of a notebook's outputs


class Output(Struct, frozen=True, omit_defaults=True):
    text: str = ""
    picture: str = ""
    """A `data:` address. In an `img` element, SVG runs no script and loads nothing."""
    error: bool = False


class OutputReader:
    """Reads one notebook's cells in order. A value of the wrong type counts as missing."""

    def __init__(self) -> None:
        self._room = _ROOM

    def outputs(self, cell: dict[str, Any]) -> tuple[Output, ...]:
        given = cell.get("outputs")
        return self._fitted(each for output in _list(given) for each in _output(_dict(output)))

    def text_cell(self, cell: dict[str, Any], source: str) -> tuple[str, tuple[Output, ...]]:
        """Its text without the pictures that were pasted into it, and those pictures."""
        attached = (_picture(_dict(bundle)) for bundle in _dict(cell.get("attachments")).values())
        pictures = (*filter(None, attached), *_EMBEDDED.findall(source))
        return _EMBEDDED.sub("below", source), self._fitted(Output(picture=each) for each in pictures)

    def _fitted(self, outputs: Iterator[Output]) -> tuple[Output, ...]:
        kept: list[Output] = []
        for output in outputs:
            self._room -= max(len(output.text) + len(output.picture), _ROOM // _MOST_OUTPUTS // 4)
            if self._room < 0:
                return (*kept, Output("[The rest of the output is too large to show.]"))
            kept.append(output)
        return tuple(kept)


def _output(output: dict[str, Any]) -> Iterator[Output]:
    data = _dict(output.get("data"))
    if output.get("output_type") == "error":
        yield _said(f"{_text(output.get('ename'))}: {_text(output.get('evalue'))}", error=True)
    elif output.get("output_type") == "stream":
        yield _said(_text(output.get("text")), error=output.get("name") == "stderr")
    elif picture := _picture(data):
        yield Output(picture=picture)
    elif (plain := _text(data.get("text/plain"))) and not _ONLY_A_NAME.fullmatch(plain.strip()):
        yield _said(plain)
    else:
        page = _text(data.get("text/html"))
        pictures = _EMBEDDED.findall(page)
        words = _text(data.get("text/markdown")) or _text(data.get("text/latex"))
        words = words or html_text.words(_EMBEDDED.sub("", page)[:_MOST_HTML])
        yield from (Output(picture=picture) for picture in pictures)
        if words or not pictures:
            is_active = any(kind != "text/plain" for kind in data)
            yield _said(
                words or ("[This output needs a script, so it is not shown.]" if is_active else plain)
            )


def picture_file(name: str, content: bytes) -> Output | None:
    """A file as a picture, if its name says that it is one."""
    ending = name.rpartition(".")[2].lower()
    kind = "image/" + {"jpg": "jpeg", "svg": "svg+xml"}.get(ending, ending)
    return Output(picture=_picture({kind: b64encode(content).decode()})) if kind in _PICTURES else None


def _picture(data: dict[str, Any]) -> str:
    for kind in _PICTURES:
        if content := _text(data.get(kind)):
            if kind == "image/svg+xml" and "<" in content:
                content = b64encode(content.encode(errors="replace")).decode()
            if _EMBEDDED.fullmatch(address := f"data:{kind};base64,{''.join(content.split())}"):
                return address
    return ""


def _said(text: str, error: bool = False) -> Output:
    """The text as a terminal leaves it: without colours, and with only the last state of a progress bar."""
    lines = _COLOURS.sub("", text).rstrip().split("\n")
    text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)
    if (more := len(text) - _MOST_TEXT) > 0:
        half = _MOST_TEXT // 2
        text = f"{text[:half]}\n[{more:,} characters are left out.]\n{text[-half:]}"
    return Output(safe(text), error=error)


def _text(value: object) -> str:
    """A notebook holds a text whole, or as a list of lines."""
    return value if isinstance(value, str) else "".join(x for x in _list(value) if isinstance(x, str))


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _dict(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
