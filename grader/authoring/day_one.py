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


class DayOne(NamedTuple):
    files: Files
    readme: str
    renamed: dict[str, str]
    """The new name of each file whose usual one is somebody else's."""
    left_out: list[str]
    """The libraries that students will not get."""


def prepare(course: Course, entries: Collection[Entry], folder: Path, *, practice: bool) -> DayOne:
    """For a release of `entries` into `folder`."""
    ids = [entry.id for entry in entries if entry.kind != "lesson"]
    libraries = requirements.libraries(course, ids, hidden=practice)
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
        lessons=any(entry.kind == "lesson" for entry in entries),
        notebooks=any(course.source(entry.id).notebook for entry in entries if entry.kind == "exercise"),
    )
    files = {
        grader.name: grader.content,
        listing: libraries.file(listing),
        names[README]: f"{readme.rstrip()}\n".encode(),
    }
    renamed = {usual: name for usual, name in names.items() if name != usual}
    return DayOne(files, names[README], renamed, libraries.left_out)
