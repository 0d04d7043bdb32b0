"""Proving a course sound, an entry at a time."""

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from itertools import chain, islice

from msgspec.structs import replace

from grader.api import Grader
from grader.authoring import layout, lint, students_copy
from grader.authoring.outcome import Outcome
from grader.authoring.soundness import Proof
from grader.authoring.tests_proof import TestsProof
from grader.course import kinds
from grader.course.course import Course
from grader.course.model import Entry
from grader.course.problems import Problem, SpecError, did_you_mean, quoted, shown
from grader.course.source import Source
from grader.course.yaml_read import Document
from grader.errors import GradeError
from grader.report.text import shorten

_PROVED_WHOLLY = 5  # of an exercise's versions; of the others, only that they can be solved


def verify(course: Course, ids: Sequence[str], jobs: int | None = None) -> Iterator[Outcome]:
    """The entries that `ids` name, in order. With no id, the whole course and its layout."""
    if course.released:
        raise GradeError(
            f"{course.root} is a students' copy, with no solutions. Verify the course it came from."
        )
    try:
        entries, problems = course.outline()
    except SpecError as error:
        entries, problems = course.contents(), list(error.problems)
    if ids:
        entries = _named(course, entries, ids)
    elif not entries:
        raise GradeError("The course is empty. Add an exercise with `grade new code ID`.")
    of_course = () if ids else (*problems, *layout.problems(course))
    whole = [Outcome("the course", of_course)] if of_course else []
    return chain(whole, _in_parallel(course, entries, jobs or min(os.cpu_count() or 1, 8)))


def _in_parallel(course: Course, entries: list[Entry], jobs: int) -> Iterator[Outcome]:
    """Verify several entries at once. Threads are enough, as each grader works in its own processes."""
    futures = {entry: Future[Outcome]() for entry in entries}
    waiting = iter(entries)

    def serve() -> None:
        with Grader(course.root) as grader:
            for entry in waiting:
                try:
                    futures[entry].set_result(_entry(course, grader, entry))
                except Exception as error:
                    futures[entry].set_exception(error)

    # Daemons, so that Ctrl-C need not wait for an entry. A grader's processes end when ours does.
    threads = [threading.Thread(target=serve, daemon=True) for _ in entries[:jobs]]
    for thread in threads:
        thread.start()
    try:
        yield from (future.result() for future in futures.values())
    finally:
        entries.clear()  # so that no thread starts on another
    for thread in threads:
        thread.join()


def _named(course: Course, entries: list[Entry], ids: Sequence[str]) -> list[Entry]:
    wanted = set(course.expand(ids))
    wanted |= {entry.id for id in ids if id in course.assignments for entry in course.assignments[id].entries}
    for id in wanted - {entry.id for entry in entries}:
        course.lookup(id)  # raises, unless it is a question within a quiz
        wanted.add(id.partition(".")[0])
    for entry in entries:
        if entry.kind == "quiz" and entry.id in wanted:
            try:
                wanted.update(source.id for source in course.quiz_source(entry.id)[1])
            except SpecError:
                continue  # reported when the quiz's turn comes
    return [entry for entry in entries if entry.id in wanted]


def _entry(course: Course, grader: Grader, entry: Entry) -> Outcome:
    name = entry.id if entry.kind == "exercise" else f"{entry.kind} {entry.id}"
    try:
        if entry.kind == "exercise":
            return _exercise(course, grader, course.source(entry.id))
        if entry.kind == "lesson":
            return Outcome(name, tuple(_lesson(course, grader, entry.id)))
        return _quiz(course, grader, entry.id, name)
    except SpecError as error:
        return Outcome(name, error.problems)


def _exercise(course: Course, grader: Grader, source: Source) -> Outcome:
    found: list[Problem] = []
    first_seen_in: dict[tuple[str, int, bool], str] = {}

    def note(problems: Iterable[Problem], values: str) -> None:
        """Add problems, except those on a line for which another version has already shown one."""
        version = [f"In the version with {shorten(values, 200)}."] if values else []
        for problem in problems:
            place, noted = (problem.file, problem.line, problem.warning), problem.with_detail(*version)
            if first_seen_in.setdefault(place, values) == values and noted not in found:
                found.append(noted)

    note(lint.problems(source), "")
    prover = TestsProof if source.task.module else Proof
    proofs: dict[str, Proof] = {}
    for number in range(source.versions):
        values = ""
        try:
            values = ", ".join(f"{name} = {value!r}" for name, value in source.values(number).items())
            if values not in proofs:
                proof = proofs[values] = prover(course, grader, source, source.version(number))
                note(proof.without_running(), values)
                if not proof.kind.by_hand:
                    note(proof.in_full() if len(proofs) <= _PROVED_WHOLLY else proof.solvable(), values)
        except SpecError as error:
            note(error.problems, values)
        if number >= _PROVED_WHOLLY and not all(problem.warning for problem in found):
            break  # the other versions would fail slowly, and most likely in the same way

    outcome = Outcome(source.id)
    if all(problem.warning for problem in found):
        found += students_copy.refusals(source, grader) or students_copy.lacks(source, grader)
    if all(problem.warning for problem in found) and not kinds.named(source.task.kind).by_hand:
        outcome = next(iter(proofs.values())).strength()
        # Last, because other random numbers need other processes.
        for values, proof in islice(proofs.items(), _PROVED_WHOLLY):
            note(proof.repeatable(), values)
    return replace(outcome, problems=(*found, *outcome.problems), versions=len(proofs))


def _quiz(course: Course, grader: Grader, id: str, name: str) -> Outcome:
    spec, sources = course.quiz_source(id)
    outcomes = [_exercise(course, grader, source) for source in sources if source.place]
    problems = [problem for outcome in outcomes for problem in outcome.problems]
    if spec.draw and spec.draw < len(sources) and len({source.task.points for source in sources}) > 1:
        message = "The questions differ in points, so students' totals would differ. Give them all the same."
        problems.append(Document.open(course.quiz_path(id)).problem(("draw",), message))
    return Outcome(
        name=name,
        problems=tuple(problems),
        mutants=sum(outcome.mutants for outcome in outcomes),
        caught=sum(outcome.caught for outcome in outcomes),
        equivalent=sum(outcome.equivalent for outcome in outcomes),
    )


def _lesson(course: Course, grader: Grader, id: str) -> Iterator[Problem]:
    from grader.course import lessons  # Markdown is slow to import, and many courses have no lesson
    from grader.grading import examples

    file = shown(course.lesson_path(id))
    try:
        lesson = lessons.read(course.lesson_path(id))
    except GradeError as error:
        yield Problem(file, 1, str(error))
        return
    yield from lesson.faults
    contents = course.contents()
    for embed in lesson.embeds:
        known = [entry.id for entry in contents if entry.kind == embed.kind]
        if embed.kind != "figure" and embed.id not in known:
            remedy = did_you_mean(embed.id, known) or " Add it, or remove this line."
            yield Problem(file, embed.line, f"There is no {embed.kind} {quoted(embed.id)}.{remedy}")
    for example in examples.run(grader.marking.engine, lesson) if lesson.examples else ():
        if example.fault:
            yield Problem(file, example.line, example.fault)
