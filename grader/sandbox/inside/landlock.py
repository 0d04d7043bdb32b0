"""Landlock: read the libraries, use one scratch folder, and touch no other file."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from struct import pack

from grader.sandbox.inside import emulation
from grader.sandbox.inside.linux import syscall

_CREATE, _ADD_RULE, _RESTRICT = 444, 445, 446
_PATH_BENEATH = 1

WRITE_FILE, READ_FILE, READ_DIR, REMOVE_DIR, REMOVE_FILE = (1 << bit for bit in range(1, 6))
MAKE_DIR, MAKE_REG, REFER, TRUNCATE = 1 << 7, 1 << 8, 1 << 13, 1 << 14
# No links and no special files: a check that reads what the student wrote must not be led elsewhere.
_SCRATCH = (
    WRITE_FILE | READ_FILE | READ_DIR | REMOVE_DIR | REMOVE_FILE | MAKE_DIR | MAKE_REG | REFER | TRUNCATE
)
_FOR_FILES = WRITE_FILE | READ_FILE | TRUNCATE
_KNOWN_BITS = {1: 13, 2: 14, 3: 15, 4: 15}  # by version; 16 from the fifth on


def version() -> int:
    try:
        return syscall(_CREATE, None, 0, 1)
    except OSError:
        return 0


def inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


class Rules:
    """The paths are opened once in the fork server, and the rules are applied in each child."""

    def __init__(self, readable: list[str], secrets: list[str], base: str, without: list[str]) -> None:
        self.version = 1 if "refer" in without else version()
        self._all = (1 << _KNOWN_BITS.get(self.version, 16)) - 1
        if not self._all & REFER:
            emulation.allow_renames()
        if any(inside(secret, folder) for secret in secrets for folder in readable):
            # Rules only ever allow, so a secret among the libraries is left out by naming all around it.
            # That list is long; as a layer of its own it is paid for once, and inherited.
            around = [(path, READ_FILE) for folder in readable for path in _around(folder, secrets)]
            rules = self._open(
                [*around, (os.devnull, READ_FILE), ("/proc", READ_FILE), (base, READ_FILE | REFER)]
            )
            self._restrict(READ_FILE | REFER, rules)
        reading = ((path, READ_FILE | READ_DIR) for path in readable)
        self._rules = list(self._open([*reading, (os.devnull, _FOR_FILES)], close=False))

    def apply(self, folders: list[str]) -> None:
        self._restrict(
            self._all, [*self._rules, *self._open([(path, _SCRATCH) for path in folders], close=False)]
        )

    def _open(self, paths: Iterable[tuple[str, int]], close: bool = True) -> Iterator[bytes]:
        for path, access in paths:
            with suppress(OSError):
                descriptor = os.open(path, os.O_PATH)
                allowed = access & self._all & (-1 if os.path.isdir(descriptor) else _FOR_FILES)
                yield pack("=Qi", allowed, descriptor)
                if close:
                    os.close(descriptor)

    def _restrict(self, handled: int, rules: Iterable[bytes]) -> None:
        ruleset = syscall(_CREATE, pack("=Q", handled & self._all), 8, 0)
        for rule in rules:
            syscall(_ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
        syscall(_RESTRICT, ruleset, 0)
        os.close(ruleset)


def _around(folder: str, secrets: list[str]) -> Iterator[str]:
    """Paths that together cover `folder`, apart from the secrets in it."""
    if not any(inside(secret, folder) for secret in secrets):
        yield folder
    elif folder not in secrets:
        for entry in os.scandir(folder):
            target = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
            if target == entry.path or not any(inside(target, s) or inside(s, target) for s in secrets):
                yield from _around(entry.path, secrets)
