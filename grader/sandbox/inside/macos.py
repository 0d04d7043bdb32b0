"""The system's own sandbox on macOS, the one behind `sandbox-exec`."""

import ctypes
import json

# The last rule that matches decides.
_PROFILE = """
(version 1)
(allow default)
(deny network-outbound network-inbound network-bind process-fork process-exec mach-lookup appleevent-send)
(deny signal)
(allow signal (target self))
(deny file-write* file-link)
(allow file-write* {scratch} (literal "/dev/null"))
(deny file-write-create (vnode-type SYMLINK))
(deny file-read-data)
(allow file-read-data (literal "/") (regex #"^/(opt/homebrew|usr/local)/Cellar/.+[.]dylib$"))
{reading}
(allow file-read-data {scratch})
"""
# The loader opens `/` and the shared libraries, among them Homebrew's (above) and MacPorts'. The rest are
# time zones, fonts, and the table that `mimetypes` opens. Rules see paths with their links resolved.
# `/System` as a whole would include `/System/Volumes/Data`, which is the users' disk.
_SYSTEM = """
/usr/lib /System/Library /System/Volumes/Preboot/Cryptexes /private/var/db/dyld /opt/local/lib
/private/var/db/timezone /usr/share/zoneinfo /usr/share/zoneinfo.default /usr/share/locale /usr/share/icu
/Library/Fonts /private/etc/apache2/mime.types /dev/null /dev/zero /dev/random /dev/urandom
"""


def profile(folders: list[str], readable: list[str], secrets: list[str]) -> str:
    rules = [(path, "allow") for path in (*_SYSTEM.split(), *readable)] + [(path, "deny") for path in secrets]
    innermost_last = sorted(rules, key=lambda pair: len(pair[0]))
    reading = "\n".join(f"({verb} file-read-data (subpath {_quoted(path)}))" for path, verb in innermost_last)
    scratch = " ".join(f"(subpath {_quoted(path)})" for path in folders)
    return _PROFILE.format(scratch=scratch, reading=reading)


def confine(folders: list[str], readable: list[str], secrets: list[str]) -> list[str]:
    text, error = profile(folders, readable, secrets).encode(), ctypes.c_char_p()
    failed = ctypes.CDLL(None).sandbox_init(text, ctypes.c_uint64(0), ctypes.byref(error))
    return [] if failed else ["the macOS sandbox"]


def _quoted(path: str) -> str:
    return json.dumps(path, ensure_ascii=False)
