"""What a student needs to start: a README, the grader's wheel, and the list of what to install."""

import sys
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from grader.authoring import destination, requirements, wheel
from grader.course.course import Course
from grader.course.model import Entry, Files
from grader.report.templating import render

README = "README.md"
_PYTEST_INI = ".pytest.ini"
_PYTEST_SETTINGS = b"""\
# The starters have the names of your own test files, so pytest must not look at them.
[pytest]
norecursedirs = .* exercises solutions lessons
"""


class SetupFiles(NamedTuple):
    files: Files
    readme: str
    renamed: dict[str, str]
    """The new name of each file whose usual one is somebody else's."""
    left_out: list[str]
    """The libraries that students will not get."""


def prepare(course: Course, entries: Collection[Entry], folder: Path, *, practice: bool) -> SetupFiles:
    """The setup files for a release of `entries` into `folder`."""
    ids = [entry.id for entry in entries if entry.kind != "lesson"]
    lessons = [entry.id for entry in entries if entry.kind == "lesson"]
    sources = [course.source(entry.id) for entry in entries if entry.kind == "exercise"]
    libraries = requirements.libraries(course, ids, lessons, hidden=practice)
    names = {usual: destination.free_name(folder, usual) for usual in (README, requirements.NAME)}
    listing, grader = names[requirements.NAME], wheel.build()
    readme = render(
        course,
        "release/README.md",
        title=course.title,
        requirements=listing,
        libraries=[each.name for each in libraries.named],
        python=f"{sys.version_info.major}.{sys.version_info.minor}",
        practice=practice,
        lessons=bool(lessons),
        notebooks=any(source.notebook for source in sources),
    )
    files = {
        grader.name: grader.content,
        listing: libraries.file(listing),
        names[README]: f"{readme.rstrip()}\n".encode(),
    }
    has_tests = any(source.task.module for source in sources)
    if has_tests and destination.free_name(folder, _PYTEST_INI) == _PYTEST_INI:
        files[_PYTEST_INI] = _PYTEST_SETTINGS
    renamed = {usual: name for usual, name in names.items() if name != usual}
    return SetupFiles(files, names[README], renamed, libraries.left_out)
