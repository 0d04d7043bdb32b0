"""What the sandbox really enforces on this machine, found by trying."""

import os
import sys
from collections.abc import Iterable
from typing import NamedTuple

from grader.sandbox.confined_session import ConfinedSession
from grader.sandbox.fork_server import Sandbox
from grader.sandbox.inside.confine import AS_SECOND_USER
from grader.sandbox.session import Plan

GUARDS = ("reads", "writes", "network", "programs", "signals", "modes")


class Confinement(NamedTuple):
    enforced: tuple[str, ...]
    missing: tuple[str, ...]
    means: str
    advice: str

    @property
    def complete(self) -> bool:
        return not self.missing


def probe(sandbox: Sandbox) -> Confinement:
    session = ConfinedSession(sandbox, Plan({"probe.py": b""}, "probe", (), 30, 1024, 1 << 20))
    bait = session.scratch + "-bait"
    try:
        with open(bait, "wb"):
            pass
        os.chmod(bait, 0o600)
        secrets = (bait, *_samples(sandbox.settings.secrets, sandbox.settings.readable))
        succeeded = session.request("probe", secrets, bait, os.getpid())
    finally:
        session.close()
        os.chmod(bait, 0o600)
        os.unlink(bait)
    return _judged(succeeded, session.means)


def _judged(succeeded: tuple[str, ...], means: list[str]) -> Confinement:
    failed = {"reads" if name in ("secrets", "system") else name for name in succeeded}
    enforced = tuple(guard for guard in GUARDS if guard not in failed)
    if AS_SECOND_USER in means and "secrets" not in succeeded:
        # That user reads what any user can, so `reads` is not enforced. To hide the secrets is enough.
        failed.discard("reads")
    missing = tuple(guard for guard in GUARDS if guard in failed)
    return Confinement(enforced, missing, ", ".join(means), _advice(missing, means))


def _samples(secrets: Iterable[str], libraries: list[str]) -> list[str]:
    """Pick a few files in each secret folder, apart from those of a virtual environment."""
    found = []
    for secret in secrets:
        files = [secret] if os.path.isfile(secret) else []
        for folder, folders, names in os.walk(secret):
            folders[:] = [n for n in folders if n[0] != "." and os.path.join(folder, n) not in libraries]
            files += [path for name in names[:2] if not os.path.islink(path := os.path.join(folder, name))]
            if len(files) >= 20:
                break
        found += files
    return found


def _advice(missing: tuple[str, ...], means: list[str]) -> str:
    if not missing:
        return ""
    if missing == ("reads",) and AS_SECOND_USER in means:
        return "Close the course, the hand-ins and the output folder to other users (chmod 700)."
    if sys.platform == "win32":
        return "Grade under WSL 2, in Docker, on a Linux machine or in CI."
    return "Grade on Linux 5.13 or later with Landlock switched on, as in Docker or on GitHub's runners."
