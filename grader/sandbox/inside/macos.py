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
(deny file-read-data (subpath "/Users") (subpath "/Volumes") (subpath "/private/tmp")
                     (subpath "/private/var/folders"))
{reading}
(allow file-read-data {scratch})
"""


def confine(folders: list[str], readable: list[str], secrets: list[str]) -> list[str]:
    verdicts = [(path, "allow") for path in readable] + [(path, "deny") for path in secrets]
    innermost_last = sorted(verdicts, key=lambda pair: len(pair[0]))
    reading = "\n".join(f"({verb} file-read-data (subpath {_quoted(path)}))" for path, verb in innermost_last)
    profile = _PROFILE.format(
        scratch=" ".join(f"(subpath {_quoted(path)})" for path in folders), reading=reading
    )
    error = ctypes.c_char_p()
    failed = ctypes.CDLL(None).sandbox_init(profile.encode(), ctypes.c_uint64(0), ctypes.byref(error))
    return [] if failed else ["the macOS sandbox"]


def _quoted(path: str) -> str:
    return json.dumps(path, ensure_ascii=False)
