"""Writing a zip: a student's hand-in, the grader's wheel, an autograder."""

import io
import zipfile
from collections.abc import Mapping

from grader.course.model import Files

HANDIN_COMMENT = b"Written by grade handin."
"""The comment in a zip from `grade handin`, by which it is recognised under any name."""


def zipped(files: Files, modes: Mapping[str, int] = {}, comment: bytes = b"") -> bytes:
    """A zip of these files. The same files always give the same bytes."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.comment = comment
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.create_system = 3  # Unix, so that the modes count even if this is Windows
            member.external_attr = (0o100000 | modes.get(name, 0o644)) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
