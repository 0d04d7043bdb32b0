"""Keeps report.html small enough to open: pictures past a limit lie in a folder beside it."""

import binascii
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from grader.batch import out

FOLDER = "report-figures"
ROOM = 20_000_000  # bytes of pictures within the report
# SVG is never a file, in which its scripts would run.
_PICTURE = re.compile(r"[0-9a-f]{16}\.(png|jpeg|gif|webp)")


def placed(folder: Path, keys: Iterable[str], read: Callable[[str], bytes]) -> dict[str, bytes]:
    """The content for each key from `class_report.section`. A picture that does not fit becomes a link."""
    found, room, beside = {}, ROOM, set()
    for key in sorted(keys):
        is_picture = bool(_PICTURE.fullmatch(key))
        if room > 0 or not is_picture:
            found[key] = read(key)
            room -= len(found[key]) * is_picture
            continue
        path = folder / FOLDER / key
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            with suppress(binascii.Error):  # a damaged picture in a notebook
                out.write(path, binascii.a2b_base64(read(key).partition(b",")[2]))
        found[key] = f'"{FOLDER}/{key}"'.encode()
        beside.add(key)
    for path in (folder / FOLDER).glob("*"):
        if _PICTURE.fullmatch(path.name) and path.name not in beside:
            path.unlink()
    return found
