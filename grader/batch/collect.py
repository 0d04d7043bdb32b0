"""Fetches each repository of a roster, and notes when its pushes came. It runs nothing of a student's.

It is a step of its own, so that the token is in no process that grades.
"""

import os
import re
import shutil
import subprocess
import time
from base64 import b64encode
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha256
from http.client import HTTPException
from pathlib import Path
from urllib.parse import urlencode, urlsplit
from urllib.request import Request, urlopen

import msgspec
import psutil
from msgspec.structs import replace

from grader.batch import out
from grader.errors import GradeError
from grader.gradebook import sheet, table
from grader.submissions.folder import LARGEST_NOTEBOOK, MEGABYTE, Refused
from grader.submissions.repositories import INDEX, Collected, Push, Repository, read_index

LOG = "pushes.json"
TOKEN = "GRADE_GIT_TOKEN"
LARGEST = 300 * MEGABYTE
MOST_ROWS = 10_000
_SECONDS = 120
_MOST_PAGES = 10
_MOST_REMOVED = 30
_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
_ON_GITHUB = r"[A-Za-z0-9][\w-]*/(?!\.+$)[\w.-]+"


class _Activity(msgspec.Struct):
    after: str
    timestamp: datetime


def collect(roster: Path, folder: Path, results: Path) -> list[Collected]:
    """Fill `folder` for `grade batch`. What is known of earlier pushes is kept in `results`."""
    rows = _roster(roster)
    if folder.exists() and any(folder.iterdir()) and not (folder / INDEX).exists():
        raise GradeError(f"{folder} holds other files. Name a new or empty folder for the repositories.")
    known = {(each.student, each.repository): each for each in read_index(results / LOG)}
    for place in (folder, results):
        place.mkdir(parents=True, exist_ok=True)
    out.write(folder / INDEX, b"[]")  # a run that is cut short leaves nothing to grade
    earlier = [
        replace(known.get((row.student, row.repository), row), name=row.name, problem="") for row in rows
    ]
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda each: _Fetch(each, folder).run(), earlier))
    for path in (results / LOG, folder / INDEX):
        out.write(path, msgspec.json.format(msgspec.json.encode(found), indent=1))
    return found


def _roster(path: Path) -> list[Collected]:
    problems: list[str] = []
    found = table.read(path, ("student", "repository", "name"), ["repository"], problems)
    if len(found.rows) > MOST_ROWS:
        raise GradeError(f"{found.file} has more than the limit of {MOST_ROWS:,} students.")
    rows, lines = [], dict[str, int]()
    for line, (student, repository, name) in found.rows:
        if not student or not student.isprintable():
            problems.append(f"{found.file}:{line}: The row needs the student's id, as one line of text.")
        elif lines.setdefault(sheet.key(student), line) != line:
            problems.append(
                f"{found.file}:{line}: Line {lines[sheet.key(student)]} has this student. Keep one."
            )
        elif re.match(r"(?i)https?://[^/]*@|\w+://[^/]*:[^/]*@", repository):
            problems.append(
                f"{found.file}:{line}: Take the user and password out of the address. Set {TOKEN}."
            )
        folder = f"{sha256(f'{student} {repository}'.encode()).hexdigest()[:16]}.git"
        rows.append(Collected(student=student, name=name, repository=repository, folder=folder))
    if problems or not rows:
        raise GradeError("\n".join(problems[:20]) or f"{found.file} has no rows below `student,repository`.")
    return rows


class _Fetch:
    def __init__(self, earlier: Collected, handins: Path) -> None:
        self._earlier, self._folder = earlier, handins / earlier.folder
        self._token = os.environ.get(TOKEN, "").strip()
        self._server = os.environ.get("GITHUB_SERVER_URL", "https://github.com").rstrip("/")
        short = earlier.repository.removeprefix(f"{self._server}/").rstrip("/").removesuffix(".git")
        self._on_github = short if re.fullmatch(_ON_GITHUB, short, re.ASCII) else ""
        self._address = f"{self._server}/{short}" if self._on_github else earlier.repository

    def run(self) -> Collected:
        """Fetch the repository. An error is stored as this student's `problem`, and stops nobody else."""
        began, pushes = datetime.now(UTC), self._earlier.pushes
        try:
            if not self._address or not self._address.isprintable() or self._address.startswith("-"):
                raise Refused("The roster has no address of a repository for this student.")
            self._git("init", "--quiet", "--bare", "--template=")
            listing = self._git("ls-remote", "--symref", "--", self._address, "HEAD")
            if not (head := re.search(r"(?m)^([0-9a-f]{40})\tHEAD$", listing)):
                return replace(self._earlier, checked=began, problem="The default branch has no commit yet.")
            self._fetch(head[1])
            is_new = not pushes or pushes[0].commit != head[1]
            if is_new:
                pushes = (Push(head[1], datetime.now(UTC), self._earlier.checked or _LONG_AGO), *pushes)
            if (branch := re.search(r"(?m)^ref: (\S+)\tHEAD$", listing)) and pushes[0].after:
                pushes = self._pushes(branch[1], head[1]) or pushes
            present = Repository(self._folder).sizes
            for commit in [push.commit for push in pushes if push.commit not in present][:_MOST_REMOVED]:
                with suppress(Refused):  # after a forced push, a server keeps the old commit for a time
                    self._fetch(commit)
        except Refused as error:
            return replace(self._earlier, problem=str(error))
        return replace(self._earlier, pushes=pushes, checked=began)

    def _fetch(self, commit: str) -> None:
        options = ("--quiet", "--no-tags", f"--filter=blob:limit={LARGEST_NOTEBOOK + 1}")
        self._git("fetch", *options, "--", self._address, f"+{commit}:refs/collected/{commit}")

    def _pushes(self, branch: str, head: str) -> tuple[Push, ...]:
        """The pushes as GitHub recorded them, from `head` back. It is empty if GitHub does not give them."""
        with suppress(OSError, HTTPException, ValueError, msgspec.DecodeError):
            found = list(self._activity(branch)) if self._on_github and self._token else []
            commits = [push.commit for push in found]
            return tuple(found[commits.index(head) :])
        return ()

    def _activity(self, branch: str) -> Iterator[Push]:
        api = os.environ.get("GITHUB_API_URL", "https://api.github.com").rstrip("/")
        address = f"{api}/repos/{self._on_github}/activity?{urlencode({'ref': branch, 'per_page': 100})}"
        for _ in range(_MOST_PAGES):
            request = Request(address, headers={"Accept": "application/vnd.github+json"})
            request.add_unredirected_header("Authorization", f"Bearer {self._token}")
            with urlopen(request, timeout=30) as reply:
                page = msgspec.json.decode(reply.read(), type=list[_Activity])
                following = re.search(r'<([^>]+)>; rel="next"', reply.headers.get("Link", ""))
            # A deleted branch has zeros for a commit.
            yield from (
                Push(e.after, e.timestamp) for e in page if re.fullmatch("(?!0+$)[0-9a-f]{40}", e.after)
            )
            if not following or urlsplit(address := following[1])[:2] != urlsplit(api)[:2]:
                return

    def _git(self, *words: str) -> str:
        settings = {"fetch.unpackLimit": "1", "gc.auto": "0", "maintenance.auto": "false"}
        if self._token:  # in the environment, it is in no file and on no command line
            login = b64encode(f"x-access-token:{self._token}".encode()).decode()
            settings[f"http.{self._server}/.extraHeader"] = f"Authorization: Basic {login}"
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        env = os.environ | {"GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "https:http:ssh:file"}
        for n, (key, value) in enumerate(settings.items(), first):
            env |= {
                f"GIT_CONFIG_KEY_{n}": key,
                f"GIT_CONFIG_VALUE_{n}": value,
                "GIT_CONFIG_COUNT": str(n + 1),
            }
        command, pipe = ["git", f"--git-dir={self._folder}", *words], subprocess.PIPE
        deadline = time.monotonic() + _SECONDS
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, env=env) as git:
            said = None
            while said is None:
                with suppress(subprocess.TimeoutExpired):
                    said = git.communicate(timeout=0.5)
                if time.monotonic() > deadline or self._size() > LARGEST:
                    if said is None:
                        _stop(git.pid)
                    shutil.rmtree(self._folder, ignore_errors=True)
                    limits = f"{LARGEST // MEGABYTE} MB, or {_SECONDS} seconds"
                    raise Refused(f"Fetching the repository takes more than the limit of {limits}.")
        output, errors = (text.decode(errors="replace") for text in said)
        if git.returncode:
            reason = re.search(r"(?m)^(?:fatal|error): (.*)", errors)
            raise Refused(
                f"The repository {self._earlier.repository} cannot be fetched. It may be missing, or private "
                f"to the token. Git says: {reason[1][:200] if reason else 'nothing'}"
            )
        return output

    def _size(self) -> int:
        with suppress(OSError):
            return sum(path.stat().st_size for path in self._folder.glob("objects/pack/*"))
        return 0


def _stop(pid: int) -> None:
    """Kill Git and its child processes, which do the transfer."""
    with suppress(psutil.Error):
        git = psutil.Process(pid)
        for process in (*git.children(recursive=True), git):
            with suppress(psutil.Error):
                process.kill()
