"""The grader's own wheel, packed from the code that is running. It needs no build tool and no network."""

import tomllib
from base64 import urlsafe_b64encode
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib import metadata
from typing import NamedTuple

from packaging.requirements import Requirement

from grader.course.files import walk
from grader.course.locate import PACKAGE
from grader.course.model import Files
from grader.errors import GradeError
from grader.submissions.packing import zipped

NAME = "grader"
_WHEEL = b"Wheel-Version: 1.0\nGenerator: grade release\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


class Wheel(NamedTuple):
    name: str
    content: bytes
    requires: list[str]
    """The lines of its `Requires-Dist`."""


@cache
def build() -> Wheel:
    """The wheel, without the bundled course. Its solutions may be those of the course that is released."""
    try:
        installed = metadata.distribution(NAME)
    except metadata.PackageNotFoundError:
        raise GradeError(f"The grader in {PACKAGE} is not installed. Install it from its folder.") from None
    paths = (path for path in walk(PACKAGE) if not path.is_relative_to(PACKAGE / "bundled"))
    files = {f"{NAME}/{path.relative_to(PACKAGE).as_posix()}": path.read_bytes() for path in paths}
    files = dict(sorted(files.items()))
    # pip skips a wheel whose version it has already, so other code must have another version.
    version = f"{installed.version.partition('+')[0]}+r{sha256(_record(files)).hexdigest()[:8]}"
    requires = _requires(installed)
    fields = [
        ("Metadata-Version", "2.1"),
        ("Name", NAME),
        ("Version", version),
        *((key, installed.metadata[key]) for key in ("Summary", "Requires-Python")),
        *(("Requires-Dist", line) for line in requires),
    ]
    info = f"{NAME}-{version}.dist-info"
    files[f"{info}/METADATA"] = "".join(f"{key}: {value}\n" for key, value in fields).encode()
    files[f"{info}/WHEEL"] = _WHEEL
    files[f"{info}/entry_points.txt"] = (installed.read_text("entry_points.txt") or "").encode()
    files[f"{info}/RECORD"] = _record(files) + f"{info}/RECORD,,\n".encode()
    return Wheel(f"{NAME}-{version}-py3-none-any.whl", zipped(files), requires)


def _requires(installed: metadata.Distribution) -> list[str]:
    """The dependencies, without extras. pyproject.toml comes first, as an editable install may be stale."""
    lines = installed.requires or []
    with suppress(OSError, KeyError):
        project = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text("utf-8"))["project"]
        lines = project["dependencies"] if project["name"] == NAME else lines
    return sorted(str(Requirement(line)) for line in lines if "extra ==" not in line)


def _record(files: Files) -> bytes:
    def line(name: str, content: bytes) -> bytes:
        digest = urlsafe_b64encode(sha256(content).digest()).rstrip(b"=")
        return b"%s,sha256=%s,%d\n" % (name.encode(), digest, len(content))

    return b"".join(line(*file) for file in files.items())
