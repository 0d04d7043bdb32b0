"""Reads the files that a program has left. Inside the sandbox, a link cannot lead to a secret."""

import os
from io import FileIO  # bound now, since a check may patch `open`
from itertools import islice

MAX_LISTED = 1000


def names(folder: str) -> tuple[str, ...]:
    paths = (os.path.join(parent, name) for parent, _, files in os.walk(folder) for name in files)
    return tuple(os.path.relpath(path, folder).replace(os.sep, "/") for path in islice(paths, MAX_LISTED))


def read(folder: str, name: str, most: int) -> bytes | None:
    path = os.path.join(folder, name)
    try:
        # The name must be spelt the same, also on a system that ignores letter case.
        if os.path.basename(path) not in os.listdir(os.path.dirname(path)):
            return None
        with FileIO(path) as file:
            return file.read(min(most, os.path.getsize(path)))
    except OSError:
        return None


def write(folder: str, name: str, content: bytes) -> None:
    with FileIO(os.path.join(folder, name), "r+") as file:
        file.write(content)
        file.truncate()  # emptying it first would make some file systems wait for the disk
