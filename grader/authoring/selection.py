"""Which part of a course a release by id holds. Nothing of an assignment goes out before it is named."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from urllib.parse import unquote

from grader.course import files, needed
from grader.course.course import Course
from grader.course.model import Entry
from grader.course.outline import meanings
from grader.course.problems import SpecError
from grader.errors import GradeError

_LATER = "*There is more work here, which is not released yet.*"


def named(course: Course, ids: Sequence[str]) -> set[Entry]:
    """What the ids name, with the exercises that their quizzes ask."""
    present = set(course.contents())
    found: set[Entry] = set()
    course.expand(ids)  # raises for an assignment whose work does not exist
    for id in ids:
        if id in course.assignments:
            found.update(course.assignments[id].entries)
        elif not (entries := present.intersection(meanings(id))):
            course.lookup(id)  # raises, unless it is a question within a quiz
            found.add(Entry("quiz", id.partition(".")[0]))
        else:
            found |= entries
    return _with_questions(course, found)


def added(course: Course, ids: Sequence[str], earlier: Course, practice: bool) -> set[Entry]:
    """What the earlier release holds, what the ids name, and the practice that is set into their lessons."""
    before = set(earlier.contents()) & set(course.contents())
    chosen = _with_questions(course, before) | named(course, ids)
    assigned = {entry for assignment in course.assignments.values() for entry in assignment.entries}
    embedded = {entry for lesson in chosen for entry in _embeds(course, lesson).values()} - assigned
    if embedded:
        embedded &= set(course.contents()) - _with_questions(course, assigned)
        chosen |= {e for e in embedded if (_with_questions(course, {e}) - chosen).isdisjoint(assigned)}
    if practice and earlier.released and (others := before - named(course, ids)):
        raise GradeError(
            f"{earlier.root} is a students' copy, and --practice would also give away the solution of "
            f"{min(entry.id for entry in others)}. Name a new folder for the practice copy."
        )
    return _with_questions(course, chosen)


def left_out(course: Course, entries: Collection[Entry]) -> list[str]:
    """The ids of what is not released, with an assignment's in place of its work."""
    owners = {entry: id for id, assignment in course.assignments.items() for entry in assignment.entries}
    return list(dict.fromkeys(owners.get(e, e.id) for e in course.order() if e not in entries))


def lesson_files(course: Course, entries: Collection[Entry]) -> dict[str, bytes]:
    """The chosen lessons, with their own folders and the other files of lessons/ that they name."""
    texts = {}
    for lesson in (entry for entry in entries if entry.kind == "lesson"):
        later = {line for line, entry in _embeds(course, lesson).items() if entry not in entries}
        lines = course.lesson_path(lesson.id).read_text("utf-8-sig").split("\n")
        texts[f"{lesson.id}.md"] = "\n".join(
            re.sub(r"::.*", _LATER, line) if n in later else line for n, line in enumerate(lines, 1)
        )
    found = {f"lessons/{name}": text.encode() for name, text in texts.items()}
    all_text, secret = unquote("\n".join(texts.values())), {f"{e.id}.md" for e in course.contents()}
    for path in files.walk(course.root / "lessons"):
        name = path.relative_to(course.root / "lessons").as_posix()
        linked = re.search(rf"(?<![\w/-])(\./)?{re.escape(name)}", all_text) and name not in secret
        if f"{name.partition('/')[0]}.md" in texts or linked:
            found[f"lessons/{name}"] = path.read_bytes()
    return found


def _embeds(course: Course, entry: Entry) -> dict[int, Entry]:
    """The exercises and quizzes that are set into a lesson, by line."""
    if entry.kind != "lesson":
        return {}
    from grader.course import lessons  # Markdown is slow to import, and many courses have no lesson

    embeds = lessons.read(course.lesson_path(entry.id)).embeds
    return {each.line: meant for each in embeds for meant in meanings(each.id) if meant.kind == each.kind}


def _with_questions(course: Course, entries: Iterable[Entry]) -> set[Entry]:
    found = set(entries)
    for quiz in [entry.id for entry in found if entry.kind == "quiz"]:
        with suppress(SpecError):  # `release.check` reports it, if this quiz is to go out
            found |= {Entry("exercise", id) for id in needed.within_quizzes(course, [quiz]) if "." not in id}
    return found
