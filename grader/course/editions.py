"""The questions as each release gave them out, with their keys. They stay in the teacher's course.

An edition is a small course in `.grade-editions/ID/NUMBER/`, with the files of one exercise or quiz.
"""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from weakref import WeakKeyDictionary

from grader.course import kinds, needed, starters
from grader.course.course import Course
from grader.course.files import walk
from grader.course.model import EDITIONS
from grader.course.source import Source
from grader.errors import GradeError

MOST_EDITIONS = 200

_read: WeakKeyDictionary[Course, dict[str, dict[int, Course]]] = WeakKeyDictionary()


def of(course: Course, id: str) -> dict[int, Course]:
    """The editions of an exercise, a quiz or a quiz's question, by number, with the latest last."""
    known, id = _read.setdefault(course, {}), id.partition(".")[0]
    if id not in known:
        editions = {number: Course(folder) for number, folder in _folders(course, id).items()}
        known[id] = {number: edition for number, edition in editions.items() if _loads(edition, id)}
    return known[id]


def former_ids(course: Course) -> list[str]:
    """The ids of the exercises and quizzes that were released, and that the course no longer has."""
    released = {folder.name for folder in (course.root / EDITIONS).glob("*")}
    return sorted(released and released - {entry.id for entry in course.contents() if entry.kind != "lesson"})


def sources(course: Course, id: str) -> dict[str, Source]:
    """The exercise itself, or the quiz's whole pool."""
    pool = course.quiz_source(id)[1] if course.lookup(id) == "quiz" else [course.source(id)]
    return {source.id: source for source in pool}


def check_room(course: Course) -> None:
    """Refuses a release once there are too many editions, since an answer may be compared with each one."""
    for folder in sorted((course.root / EDITIONS).glob("*")):
        if len(_folders(course, folder.name)) >= MOST_EDITIONS:
            raise GradeError(
                f"{folder} has reached the limit of {MOST_EDITIONS} editions. "
                "Delete the numbered folders of releases that no student answered."
            )


def keep(course: Course, ids: Iterable[str], given: Course | None = None) -> list[str]:
    """Adds an edition of each that has questions and has changed, and returns their ids.

    `given` holds the questions that were given out, if the course itself does not.
    """
    kept, given = [], given or course
    for id in ids:
        if not any(kinds.named(source.task.kind).typed for source in sources(given, id).values()):
            continue
        folders = _folders(course, id)
        latest = max(folders, default=0)
        now = _contents(given.root, needed.files(given, [id]))
        if latest and now == _contents(folders[latest], walk(folders[latest])):
            continue
        part = course.root / EDITIONS / id / "part"  # so that no edition is ever half there
        shutil.rmtree(part, ignore_errors=True)
        for name in now:
            (part / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(given.root / name, part / name)
        part.rename(part.with_name(str(latest + 1)))
        kept.append(id)
    return kept


def keep_starters(course: Course, ids: Iterable[str]) -> list[str]:
    """Notes the starters that students write in, in every version. It returns the ids that had a new one."""
    kept = []
    for source in (source for id in ids for source in sources(course, id).values()):
        versions = (source.version(number).starter for number in range(source.versions))
        if not kinds.named(source.task.kind).typed and starters.note(course.root, source.id, versions):
            kept.append(source.id)
    return kept


def keep_unrecorded(course: Course, copy: Course) -> None:
    """Notes the questions of a students' copy that left no edition. They lack their keys."""
    ids = (entry.id for entry in copy.contents() if entry.kind != "lesson")
    keep(course, [id for id in ids if not _folders(course, id) and _loads(copy, id)], copy)


def files(course: Course, ids: Iterable[str]) -> Iterator[Path]:
    """What must travel with the course to a cluster or an autograder."""
    for id in sorted({id.partition(".")[0] for id in ids}):
        yield from walk(course.root / EDITIONS / id)


def _folders(course: Course, id: str) -> dict[int, Path]:
    found = (course.root / EDITIONS / id).glob("*")
    return dict(sorted((int(folder.name), folder) for folder in found if folder.name.isdecimal()))


def _contents(root: Path, paths: Iterable[Path]) -> dict[Path, bytes]:
    """The files to compare. Templates are left out, and line ends, which Git may change, are made alike."""
    names = (path.relative_to(root) for path in paths)
    return {n: (root / n).read_bytes().replace(b"\r\n", b"\n") for n in names if n.parts[0] != "templates"}


def _loads(edition: Course, id: str) -> bool:
    try:
        return bool(sources(edition, id))
    except GradeError:
        return False
