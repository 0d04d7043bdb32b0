"""A submission's scratch folder. Its contents are the student's doing, so nothing here trusts their shape."""

import os
from collections.abc import Mapping
from contextlib import suppress
from os import scandir  # bound now, since a check may patch `os`

MAX_BYTES = 256 << 20
MAX_ENTRIES = 10_000
_MAX_DEPTH = 8  # keeps every path under the system's limit on its length


def lay_out(folder: str, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        path = os.path.join(folder, name)
        if "/" in name:
            os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb", buffering=0) as file:
            file.write(content)


def is_overfull(root: str, allowance: int) -> bool:
    room, entries, pending = MAX_BYTES + allowance, 0, [root]
    while pending:
        try:
            with scandir(pending.pop()) as listing:
                for entry in listing:
                    entries += 1
                    room -= entry.stat(follow_symlinks=False).st_size
                    if room < 0 or entries > MAX_ENTRIES:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:  # a folder too deep or too private to measure could hide anything
            return os.name == "posix"
    return False


def hand_over(root: str, user: int) -> None:
    for folder, _, names in os.walk(root):
        for path in (folder, *(os.path.join(folder, name) for name in names)):
            with suppress(OSError):
                os.chown(path, user, user, follow_symlinks=False)


def remove(root: str) -> None:
    """Like `shutil.rmtree`, which fails on folders that are nested very deeply or have no permissions."""
    with suppress(OSError):
        clear(root)
        os.rmdir(root)


def clear(root: str) -> None:
    while _empty(root, root, 0):
        pass


def _empty(folder: str, root: str, depth: int) -> bool:
    """Remove what is in `folder`. Returns whether some of it was moved up to `root` instead."""
    moved = False
    for entry in list(scandir(folder)):
        if not entry.is_dir(follow_symlinks=False):
            os.unlink(entry.path)
            continue
        if not os.access(entry.path, os.R_OK | os.W_OK | os.X_OK):
            os.chmod(entry.path, 0o700)
        if depth < _MAX_DEPTH:
            moved |= _empty(entry.path, root, depth + 1)
            os.rmdir(entry.path)
        else:
            os.rename(entry.path, os.path.join(root, os.urandom(8).hex()))
            moved = True
    return moved
