"""A student's folder as a mapping from name to content, read on demand and never through a link."""

import os
import stat
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

from grader.errors import GradeError

MEGABYTE = 1024 * 1024
LARGEST_FILE = 2 * MEGABYTE
LARGEST_NOTEBOOK = 32 * MEGABYTE  # its outputs hold pictures
MOST_FILES = 5000
NOT_PLAIN = (".pdf", ".docx", ".doc", ".odt", ".rtf", ".pages", ".png", ".jpg", ".jpeg", ".heic")
"""The endings of documents that are not plain text, and may hold pictures."""
_CLUTTER = frozenset({"__MACOSX", "__pycache__", "node_modules", "site-packages", "Thumbs.db", "desktop.ini"})


class Refused(GradeError):
    """A file that a student handed in cannot be read. No other student's hand-in is affected."""


def is_clutter(name: str) -> bool:
    """Whether a file or folder of this name is left behind by a tool, and is nobody's work."""
    return name in _CLUTTER or name.startswith((".", "~$"))


def is_document(name: str) -> bool:
    """Whether a file of this name may be a written answer."""
    return name.lower().endswith((".md", ".markdown", ".txt", ".tex", ".htm", ".html", *NOT_PLAIN))


def check_size(name: str, size: int) -> None:
    has_pictures = ".ipynb" in name.lower() or name.lower().endswith((*NOT_PLAIN, ".zip"))
    limit = LARGEST_NOTEBOOK if has_pictures else LARGEST_FILE
    if size > limit:
        raise Refused(f"{name} is larger than the limit of {limit // MEGABYTE} MB.")


def link_refused(name: str) -> Refused:
    return Refused(f"{name} is a link, and links are not followed. Use the file itself.")


def read_file(path: str | Path, name: str) -> bytes:
    """Read one plain file, which messages call `name`."""
    try:
        found = os.lstat(path)
        if stat.S_ISLNK(found.st_mode):
            raise link_refused(name)
        if not stat.S_ISREG(found.st_mode):
            raise Refused(f"{name} is not a plain file.")
        check_size(name, found.st_size)
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise Refused(f"{name} cannot be read: {error.strerror}.") from error


class Folder(Mapping[str, bytes]):
    """Lists the top level and, if `nested` and the folder is small enough to be a hand-in, all below it.

    A file that is not listed can still be asked for by name, as a module of a package is.
    """

    def __init__(self, root: str | Path, *, nested: bool = True) -> None:
        self.root = os.fspath(root)
        self._nested = nested

    @cached_property
    def _names(self) -> list[str]:
        top, waiting = self._scan("")
        below: list[str] = []
        visited = 0
        while waiting and self._nested:
            files, folders = self._scan(waiting.pop())
            visited += len(files) + len(folders)
            if visited > MOST_FILES:
                return sorted(top)
            below += files
            waiting += folders
        return sorted(top + below)

    def _scan(self, prefix: str) -> tuple[list[str], list[str]]:
        files: list[str] = []
        folders: list[str] = []
        try:
            with os.scandir(os.path.join(self.root, prefix)) as entries:
                for entry in entries:
                    if is_clutter(entry.name):
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(f"{prefix}{entry.name}/")
                    else:
                        files.append(prefix + entry.name)
        except OSError as error:
            if not prefix:
                raise Refused(f"The folder {self.root} cannot be read: {error.strerror}.") from error
        is_environment = prefix and f"{prefix}pyvenv.cfg" in files
        return ([], []) if is_environment else (files, folders)

    def __contains__(self, name: object) -> bool:
        path = self.root
        for part in str(name).split("/"):
            if path != self.root and os.path.islink(path):
                return False
            path = os.path.join(path, part)
        return os.path.islink(path) or (os.path.exists(path) and not os.path.isdir(path))

    def __getitem__(self, name: str) -> bytes:
        if name not in self:
            raise KeyError(name)
        return read_file(os.path.join(self.root, name), name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
