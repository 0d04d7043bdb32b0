"""A release's requirements.txt: the grader's wheel by its path, and the course's libraries by their names.

A name makes pip ask the public index, where `grader` is a stranger's package, as the name of a teacher's own
library may be. So nothing is named here that was installed from a folder, a file or an address.
"""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib import metadata
from typing import NamedTuple
from urllib.parse import urlsplit

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from grader.authoring import wheel
from grader.course import lessons, needed
from grader.course.course import Course
from grader.course.decoding import text_of
from grader.course.model import Files
from grader.grading import plans

NAME = "requirements.txt"
_HEAD = (
    "# In this folder, run: python -m pip install -r {}\n"
    "# The first line below must stay a path. On the public index, the name is a stranger's package.\n"
)


class Libraries(NamedTuple):
    named: list[Requirement]
    left_out: list[str]
    """The libraries that the course needs, and for which no name is known to be safe."""

    def file(self, name: str = NAME) -> bytes:
        lines = [f"./{wheel.build().name}", *map(str, self.named)]
        return (_HEAD.format(name) + "".join(f"{line}\n" for line in lines)).encode()


def libraries(
    course: Course, ids: Sequence[str], lesson_ids: Sequence[str] = (), *, hidden: bool, pinned: bool = False
) -> Libraries:
    """What the work on `ids` and the lessons import, and what the course's own requirements.txt lists.

    `hidden` counts the hidden checks too. `pinned` gives the versions that are installed here, also for the
    grader's own libraries. Students get no versions, as theirs must fit their own Python.
    """
    left_out = set()
    modules = {
        module for id in lesson_ids for module in _modules(_code_in(lessons.read(course.lesson_path(id))))
    }
    for id in {*ids, *needed.within_quizzes(course, ids)}:
        if course.lookup(id) == "exercise":
            exercise = course.exercise(id)
            checks = (exercise.visible_checks, exercise.checks if hidden else None)
            code = {path.name: exercise.content_of(path) for path in checks if path}
            beside = {
                path.name: path.read_bytes() if hidden else b"" for path in exercise.folder.glob("*.py")
            }
            modules.update(_modules(exercise.starter, exercise.solution, beside | code))
            left_out.update(plans.not_installed(exercise))
    providers = metadata.packages_distributions()
    names = (name for module in modules for name in providers.get(module, ()))
    wanted: dict[str, Requirement] = {canonicalize_name(name): Requirement(name) for name in names}
    for each in map(Requirement, wheel.build().requires):
        wanted.pop(_name(each), None)
        if pinned:
            wanted[_name(each)] = each
    wanted |= {_name(each): each for each in _listed(course)}
    wanted.pop(wheel.NAME, None)
    named = []
    for name, each in sorted(wanted.items()):
        if not _is_public(each):
            left_out.add(name)
            continue
        with suppress(metadata.PackageNotFoundError):
            if pinned and not each.url:
                each.specifier = Requirement(f"{name}=={metadata.version(name).partition('+')[0]}").specifier
        named.append(each)
    return Libraries(
        named, sorted(name for name in left_out if canonicalize_name(name) not in map(_name, named))
    )


def _name(requirement: Requirement) -> str:
    return canonicalize_name(requirement.name)


def _code_in(lesson: lessons.Lesson) -> Files:
    """A lesson's examples and its own modules, which `grade serve` runs on the student's computer."""
    own = {
        path.relative_to(lesson.folder).as_posix(): path.read_bytes() for path in lesson.folder.rglob("*.py")
    }
    return own | {f"example {each.line}.py": each.source.encode() for each in lesson.examples}


def _modules(*groups: Files) -> Iterable[str]:
    found = {name.partition(".")[0] for name in plans.libraries(*groups)}
    return found - {*sys.stdlib_module_names, "google", "otter"}  # the grader stands in for the last two


def _listed(course: Course) -> Iterator[Requirement]:
    """What the course's requirements.txt lists, without options and paths, which may hold a password."""
    path = course.root / NAME
    for line in text_of(path.read_bytes()).split("\n") if path.is_file() else ():
        with suppress(InvalidRequirement):
            found = Requirement(re.split(r"(?:^|\s)(?:#|--|\\$)", line)[0].strip())
            if not found.name.endswith((".whl", ".zip", ".tar.gz")):
                yield found


def _is_public(requirement: Requirement) -> bool:
    if requirement.url:
        address = urlsplit(requirement.url)
        return address.scheme.endswith("https") and "@" not in address.netloc and not address.query
    try:
        installed = metadata.distribution(requirement.name)
    except metadata.PackageNotFoundError:
        return True  # the teacher wrote this name
    # Conda's packages record the folder in which they were built.
    return not installed.read_text("direct_url.json") or "conda" in (installed.read_text("INSTALLER") or "")
