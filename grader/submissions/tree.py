"""A folder or a zip as one kind of tree. Nothing is unpacked to disk, and no link is followed."""

import io
import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path

from msgspec import Struct, structs

from grader.submissions.folder import (
    MEGABYTE,
    MOST_FILES,
    Refused,
    check_size,
    is_clutter,
    link_refused,
    read_file,
)
from grader.submissions.names import Ambiguous
from grader.submissions.packing import HANDIN_COMMENT

LARGEST_ZIP = 100 * MEGABYTE  # of a student's own; the class's download may be any size
MOST_ENTRIES = 100_000  # in a student's own zip, which may hold a whole virtual environment
DEEPEST_ZIP = 3
_DEEPEST = 50  # folders
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError, RuntimeError)

Read = Callable[[], bytes]


class Node(Struct, eq=False):
    """A file, a folder, or a zip, which is both."""

    name: str
    read: Read | None = None
    scan: Callable[[], list["Node"]] | None = None
    is_link: bool = False
    escapes: bool = False
    """An archive named it by a path that leads out of the archive."""
    is_packed: bool = False
    """It is a file in a zip that `grade handin` wrote."""

    @property
    def is_folder(self) -> bool:
        return self.read is None

    def children(self) -> list["Node"]:
        """The entries within. They are listed anew each time, so that only one zip is in memory at once."""
        nodes = self.scan() if self.scan else []
        return sorted((n for n in nodes if n.escapes or not is_clutter(n.name)), key=lambda node: node.name)

    def renamed(self, name: str) -> "Node":
        return structs.replace(self, name=name)


def open_tree(path: Path, skip: frozenset[str]) -> Node:
    """Open a folder or a zip. `skip` has the real paths of what is no hand-in, such as the out folder."""
    if path.is_dir():
        return Node(path.resolve().name, scan=partial(_on_disk, os.path.realpath(path), skip))
    return Node(path.stem, scan=partial(_in_zip, os.fspath(path), path.name))


def own_zip(path: Path) -> Node:
    """A student's zip, as it would lie in a download. It is read once, however often it is listed."""
    scan = cache(partial(_zip_on_disk, os.fspath(path), path.name))
    return Node(path.name, read=path.read_bytes, scan=scan)


def clean(name: str) -> str:
    """The name with one spelling for accents on every system, and nothing that UTF-8 cannot hold."""
    valid = re.sub(r"[\ud800-\udfff]", lambda found: f"%{ord(found[0]) & 0xFF:02X}", name)
    return unicodedata.normalize("NFC", valid)


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def _on_disk(folder: str, skip: frozenset[str]) -> list[Node]:
    try:
        with os.scandir(folder) as entries:
            return [_disk_node(entry, skip) for entry in entries if entry.path not in skip]
    except OSError as error:
        name = clean(os.path.basename(folder))
        raise Refused(f"The folder {name} cannot be read: {error.strerror}.") from error


def _disk_node(entry: os.DirEntry[str], skip: frozenset[str]) -> Node:
    name = clean(entry.name)
    if entry.is_dir(follow_symlinks=False):
        return Node(name, scan=partial(_on_disk, entry.path, skip))
    is_zip = _is_zip(name) and entry.is_file(follow_symlinks=False)
    scan = partial(_zip_on_disk, entry.path, name) if is_zip else None
    return Node(name, read=partial(read_file, entry.path, name), scan=scan, is_link=entry.is_symlink())


def _zip_on_disk(path: str, name: str) -> list[Node]:
    _check_zip_size(name, os.path.getsize(path))
    return unpacked(Path(path).read_bytes, name)


def _check_zip_size(name: str, size: int) -> None:
    if size > LARGEST_ZIP:
        raise Refused(f"{name} is larger than the limit of {LARGEST_ZIP // MEGABYTE} MB.")


def unpacked(read: Read, name: str) -> list[Node]:
    """The top level of a student's zip."""
    try:
        content = read()
    except OSError as error:
        raise Refused(f"{name} cannot be read: {error.strerror}.") from error
    # Counted first, since zipfile would build every entry before it could be asked.
    if content.count(b"PK\x01\x02") > MOST_ENTRIES:
        raise Refused(f"{name} holds more than the limit of {MOST_ENTRIES:,} files.")
    return _in_zip(io.BytesIO(content), name)


def _in_zip(source: str | io.BytesIO, name: str) -> list[Node]:
    try:
        archive = zipfile.ZipFile(source)
    except _DAMAGE as error:
        raise Refused(f"{name} is not a zip that can be read ({error}).") from error
    return nested(_members(archive))


def nested(entries: Iterable[tuple[tuple[str, ...], Node | None]]) -> list[Node]:
    """The top level of a tree. Each entry is the path of a folder, and a file in it if there is one."""
    folders: dict[tuple[str, ...], list[Node]] = {(): []}
    for parts, node in entries:
        parts = parts[:_DEEPEST]
        for end in range(1, len(parts) + 1):
            if parts[:end] not in folders:
                inside = folders[parts[:end]] = []
                folders[parts[: end - 1]].append(Node(parts[end - 1], scan=inside.copy))
        if node and (node.escapes or len(parts) < _DEEPEST):
            folders[parts].append(node)
    return folders[()]


def _members(archive: zipfile.ZipFile) -> Iterator[tuple[tuple[str, ...], Node | None]]:
    for member in archive.infolist():
        path = _member_name(member)
        parts = tuple(part for part in path.split("/") if part not in ("", "."))
        absolute = re.match(r"/|[A-Za-z]:/", path)
        if parts and (absolute or ".." in parts):
            yield () if absolute else parts[: parts.index("..")], Node(path, read=bytes, escapes=True)
        elif path.endswith("/"):
            yield parts, None
        elif parts:
            yield parts[:-1], _zip_node(archive, member, parts[-1])


def _member_name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & 0x800:
        # macOS and Canvas write UTF-8 without the flag that says so, and zipfile then assumes cp437.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode("utf-8")
    return clean(name).replace("\\", "/")


def _zip_node(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> Node:
    is_link = stat.S_ISLNK(member.external_attr >> 16)

    def read() -> bytes:
        if is_link:
            raise link_refused(name)
        (_check_zip_size if _is_zip(name) else check_size)(name, member.file_size)
        if member.flag_bits & 1:
            raise Refused(f"{name} is protected by a password.")
        # Only for these two does zipfile stop unpacking at the size that was asked for.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Refused(f"{name} is packed by an unusual method. Make the zip again with the defaults.")
        try:
            with archive.open(member) as file:
                return file.read(member.file_size + 1)
        except _DAMAGE as error:
            raise Refused(f"{name} is damaged in its zip ({error}).") from error

    scan = partial(unpacked, read, name) if _is_zip(name) and not is_link else None
    return Node(name, read=read, scan=scan, is_link=is_link, is_packed=archive.comment == HANDIN_COMMENT)


class Contents(Mapping[str, bytes]):
    """One hand-in's files by path, with the student's own zips opened as folders."""

    def __init__(self, nodes: list[Node]) -> None:
        self._nodes = nodes
        self._packed: dict[str, str] = {}
        """By file, the zip from `grade handin` that holds it."""
        self.notes: list[str] = []

    def places(self) -> list["Contents"]:
        """The loose files, and those of each zip from `grade handin`. Empty if all lie in one place."""
        found: dict[str, Contents] = defaultdict(lambda: Contents([]))
        for name, reads in self._files.items():
            found[self._packed.get(name, "")]._files[name] = reads
        return [found[place] for place in sorted(found)] if len(found) > 1 else []

    @cached_property
    def _files(self) -> dict[str, list[Read]]:
        files: dict[str, list[Read]] = {}
        waiting = [("", node, tuple[str, ...]()) for node in reversed(self._nodes)]
        visited = opened = 0
        while waiting:
            folder, node, zips = waiting.pop()
            path = folder + node.name
            visited += 1
            if node.escapes:
                raise Refused(f"The path {node.name} leads out of its archive, so the hand-in was not read.")
            if visited > MOST_FILES:
                raise Refused(f"The hand-in holds more than the limit of {MOST_FILES:,} files.")
            if node.is_link:
                self.notes.append(str(link_refused(path)))
            if node.read and not node.scan:
                files.setdefault(path, []).append(node.read)
                self._packed |= {path: zips[-1]} if node.is_packed and zips else {}
                continue
            if not node.is_folder:
                zips, opened = (*zips, path), opened + 1
                if len(zips) > DEEPEST_ZIP or opened > 20:
                    raise Refused(f"The hand-in has more than 20 zips, or zips over {DEEPEST_ZIP} deep.")
            try:
                inside = node.children()
            except Refused as error:
                self.notes.append(str(error))
                continue
            if all(child.name != "pyvenv.cfg" for child in inside):
                waiting += [(f"{path}/", child, zips) for child in reversed(inside)]
        return files

    def __contains__(self, name: object) -> bool:
        return name in self._files

    def __getitem__(self, name: str) -> bytes:
        content, *twins = (read() for read in self._files[name][:3])
        if any(twin != content for twin in twins):
            raise Ambiguous(f"{name} was handed in twice, and the copies differ.")
        return content

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)
