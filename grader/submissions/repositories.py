"""A folder that `grade collect` has filled: a bare Git repository for each student, and when each push came.

Nothing is checked out, so no link, hook or filter of a student's has any effect.
"""

import os
import re
import subprocess
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property, lru_cache, partial
from pathlib import Path

import msgspec
from msgspec import Struct

from grader.errors import GradeError
from grader.submissions.folder import LARGEST_NOTEBOOK, MEGABYTE, Refused, check_size, link_refused
from grader.submissions.tree import Node, clean, nested, unpacked

INDEX = ".collected.json"
_HANDIN = re.compile(r"(?i)handin.*\.zip")  # any other zip in a repository is data
_LONGEST_LISTING = 20 * MEGABYTE  # a small repository can describe billions of files


class Push(Struct, frozen=True, omit_defaults=True):
    """The state of the default branch from some time on. A commit's own date is the student's to choose."""

    commit: str
    time: datetime
    after: datetime | None = None
    """Where the server does not say when it came: between this and `time`."""


class Collected(Struct, frozen=True, kw_only=True, omit_defaults=True):
    student: str
    name: str = ""
    repository: str
    folder: str
    pushes: tuple[Push, ...] = ()
    """The pushes, newest first."""
    checked: datetime | None = None
    """When the repository was last known to hold no later push."""
    problem: str = ""


def read_index(path: Path) -> list[Collected]:
    try:
        return msgspec.json.decode(path.read_bytes(), type=list[Collected])
    except FileNotFoundError:
        return []
    except msgspec.DecodeError as error:
        raise GradeError(
            f"{path} is damaged ({error}). Restore it, or delete it and collect again."
        ) from None


class Repository:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @cached_property
    def sizes(self) -> dict[str, int]:
        """The size of each object that was fetched. Asking Git about another would make it fetch that."""
        listing = self._git("cat-file", "--batch-all-objects", "--batch-check=%(objectname) %(objectsize)")
        return {id: int(size) for id, size in map(str.split, listing.decode().splitlines())}

    def files(self, commit: str) -> Node:
        """The commit as a nameless folder."""
        return Node("", scan=partial(_listed, self, commit))

    def entries(self, commit: str) -> Iterator[tuple[tuple[str, ...], Node]]:
        if commit not in self.sizes:
            raise Refused(f"The commit {commit[:12]} counts, but a forced push has removed it.")
        for line in self._git("ls-tree", "-r", "-z", commit).split(b"\0")[:-1]:
            about, _, path = clean(os.fsdecode(line)).partition("\t")
            (mode, _, id), parts = about.split(), tuple(path.split("/"))
            is_link = not mode.startswith("100")  # a submodule is one too
            read = partial(_content, self, id, path, is_link)
            scan = partial(unpacked, read, path) if _HANDIN.fullmatch(parts[-1]) and not is_link else None
            yield parts[:-1], Node(parts[-1], read=read, scan=scan, is_link=is_link)

    def content(self, id: str, name: str) -> bytes:
        check_size(name, self.sizes.get(id, LARGEST_NOTEBOOK + 1))  # larger ones are not fetched
        return self._git("cat-file", "blob", id, most=LARGEST_NOTEBOOK)

    def _git(self, *words: str, most: int = _LONGEST_LISTING) -> bytes:
        command = ["git", f"--git-dir={self._folder}", *words]
        offline = os.environ | {"GIT_ALLOW_PROTOCOL": ""}
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=offline) as git:
            assert git.stdout
            if len(output := git.stdout.read(most + 1)) > most:
                git.kill()
                raise Refused("The repository holds too many files.")
        if git.returncode:
            raise Refused("The fetched repository cannot be read.")
        return output


# A class's repositories are read one after another, and each one's files many times.
@lru_cache(maxsize=128)
def _listed(repository: Repository, commit: str) -> list[Node]:
    return nested(repository.entries(commit))


@lru_cache(maxsize=32)
def _content(repository: Repository, id: str, name: str, is_link: bool) -> bytes:
    if is_link:
        raise link_refused(name)
    return repository.content(id, name)
