"""Everything that a student's process gives up before it runs any of the student's code."""

import os
import sys
from contextlib import suppress
from typing import Any

from grader.sandbox.settings import Settings

SECOND_USER = 65534
AS_SECOND_USER = "a second user"
MAX_FILE_BYTES = 128 << 20
MAX_OPEN_FILES = 256
_UNLIMITED = 2**63 - 1 if sys.platform == "darwin" else -1

# Shared libraries, time zones, fonts and the facts that numeric libraries read about the machine.
_SYSTEM = """
/lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /nix/store /etc/ld.so.cache /etc/localtime /etc/mime.types
/usr/share/zoneinfo /usr/share/fonts /usr/local/share/fonts /usr/share/matplotlib /usr/share/locale
/dev/urandom /dev/random /dev/zero /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu
"""


class Confiner:
    """Prepared once in the fork server, before any confinement, and applied in each child."""

    def __init__(self) -> None:
        self._rules: Any = None
        self._filter: Any = None
        self._second_user = False
        self.means: list[str] = []
        self.caps: list[str] = []
        """The resources of which the machine allows less than a student's process is meant to have."""
        if sys.platform == "linux":
            import resource  # noqa: F401  # so that no child has to

            from grader.sandbox.inside import landlock, seccomp  # noqa: F401

            self._filter = seccomp.Filter() if seccomp.Filter.is_supported() else None

    def configure(self, settings: Settings) -> None:
        self._settings = settings
        self._hidden = settings.secrets + settings.installed
        if sys.platform == "linux":
            self._prepare_linux(settings.without)

    def _prepare_linux(self, without: list[str]) -> None:
        from grader.sandbox.inside import emulation, landlock, linux

        with suppress(OSError):
            linux.prctl(linux.PR_SET_NO_NEW_PRIVS, 1)
        if "landlock" not in without and landlock.version():
            readable = [*self._settings.readable, *_SYSTEM.split()]
            readable = list(
                dict.fromkeys(os.path.realpath(path) for path in readable if os.path.exists(path))
            )
            self._rules = landlock.Rules(readable, self._hidden, self._settings.base, without)
            self.means.append(f"Landlock {self._rules.version}")
        elif "second-user" not in without and os.geteuid() == 0:
            self._second_user = _can_read_python_as(SECOND_USER)
        if self._second_user:
            os.chmod(self._settings.base, 0o711)
            self.means.append(AS_SECOND_USER)
        elif self._rules is not None:
            linux.drop_capabilities()
        if "seccomp" in without:
            self._filter = None
        if self._filter is not None:
            emulation.report_missing_files()

    def apply(self, folders: list[str], keep: int) -> list[str]:
        """Confine this process, which has one thread, and close all but `keep` files. Returns the means."""
        means = list(self.means)
        if sys.platform == "win32":
            return ["a job object"]  # the grader has put it in one
        self._limit("RLIMIT_CORE", 0)
        self._limit("RLIMIT_CPU", _UNLIMITED)  # the time is measured from outside
        self._limit("RLIMIT_FSIZE", MAX_FILE_BYTES)
        if sys.platform == "darwin":
            from grader.sandbox.inside import macos

            means += macos.confine(folders, self._settings.readable, self._hidden)
        if sys.platform == "linux":
            from grader.sandbox.inside import linux

            statm = os.open("/proc/self/statm", os.O_RDONLY)  # out of reach a moment from now
            if self._second_user:
                from grader.sandbox.scratch import hand_over

                hand_over(folders[0], SECOND_USER)
                _become(SECOND_USER)
            linux.prctl(linux.PR_SET_PDEATHSIG, 9)  # after the change of user, which would clear it
            if self._rules is not None:
                self._rules.apply(folders)
            if self._filter is not None:
                with suppress(OSError):  # the probe will tell
                    self._filter.apply()
                    means.append("seccomp")
            self._statm = os.dup2(statm, keep)
            keep += 1
        os.closerange(keep, 1 << 16)
        self._limit("RLIMIT_NOFILE", MAX_OPEN_FILES)
        return [*means, "rlimits"]

    def limit_memory(self, megabytes: int) -> None:
        """Limit the memory to this many megabytes more than the loaded libraries use."""
        if sys.platform == "linux":  # elsewhere the grader watches the memory in use
            loaded = int(os.read(self._statm, 200).split()[0]) * os.sysconf("SC_PAGE_SIZE")
            for name in ("RLIMIT_AS", "RLIMIT_DATA"):
                self._limit(name, loaded + (megabytes << 20))
            os.close(self._statm)

    def _limit(self, name: str, value: int) -> None:
        import resource

        try:
            resource.setrlimit(getattr(resource, name), (value, value))
        except ValueError:
            self.caps.append(name)


def _become(user: int) -> None:
    os.setgroups([])
    os.setgid(user)
    os.setuid(user)


def _can_read_python_as(user: int) -> bool:
    child = os.fork()
    if child == 0:
        try:
            _become(user)
            os._exit(0 if all(os.access(path, os.R_OK) for path in sys.path[:1] + sys.path[-1:]) else 1)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0
