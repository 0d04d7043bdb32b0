"""Proving a course sound, an entry at a time."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from grader.authoring import keys, layout, mutation
from grader.authoring.outcome import Outcome, Remark, errors
from grader.authoring.shifts import in_shifts
from grader.authoring.soundness import Proof
from grader.course.course import Course
from grader.course.model import Entry, Exercise
from grader.course.problems import Problem, SpecError, did_you_mean, quoted, shown
from grader.course.source import Source
from grader.course.yaml_read import Document
from grader.errors import GradeError
from grader.judge.judge import Judge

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
    elif remarks := (*errors(problems), *layout.remarks(course)):
        yield Outcome(name="the course", remarks=remarks)
    yield from in_shifts(course, _entry, entries, jobs)


def _named(course: Course, entries: list[Entry], ids: Sequence[str]) -> list[Entry]:
    wanted = set(ids)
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


def _entry(course: Course, judge: Judge, entry: Entry) -> Outcome:
    name = entry.id if entry.kind == "exercise" else f"{entry.kind} {entry.id}"
    try:
        if entry.kind == "exercise":
            return _exercise(course, judge, course.source(entry.id))
        if entry.kind == "lesson":
            return Outcome(name=name, remarks=errors(_lesson(course, judge, entry.id)))
        return _quiz(course, judge, entry.id, name)
    except SpecError as error:
        return Outcome(name=name, remarks=errors(error.problems))


def _exercise(course: Course, judge: Judge, source: Source) -> Outcome:
    remarks: dict[tuple[str, int], list[Remark]] = {}

    def keep(found: Iterable[Remark], values: object) -> None:
        """What is said of a line in one version is not said again for the next two hundred."""
        earlier = set(remarks)
        for remark in found:
            place = remark.problem.file, remark.problem.line
            if place not in earlier:
                detail = (*remark.detail, f"In the version with {values}.") if values else remark.detail
                remarks.setdefault(place, []).append(replace(remark, detail=detail))

    versions: dict[str, Exercise] = {}
    for number in range(source.versions):
        values = ""
        try:
            values = ", ".join(f"{name} = {value!r}" for name, value in source.values(number).items())
            if values not in versions:
                exercise = versions[values] = source.version(number)
                proof = Proof(course, judge, source, exercise)
                whole = len(versions) <= _PROVED_WHOLLY
                keep([*keys.remarks(source, exercise), *(proof.whole() if whole else proof.quick())], values)
        except SpecError as error:
            keep(errors(error.problems), values)
            if not versions:
                break
        if any(not remark.warning for found in remarks.values() for remark in found) and len(versions) >= 20:
            break

    found = tuple(remark for place in remarks.values() for remark in place)
    outcome = Outcome(name=source.id)
    if all(remark.warning for remark in found):
        first = next(iter(versions.values()))
        if first.solution and (first.cases or first.checks) and first.kind != "find_bug":
            outcome = mutation.measure(judge.engine, source, first)
    return replace(outcome, remarks=found + outcome.remarks, versions=len(versions))


def _quiz(course: Course, judge: Judge, id: str, name: str) -> Outcome:
    spec, sources = course.quiz_source(id)
    outcomes = [_exercise(course, judge, source) for source in sources if source.place]
    remarks = [remark for outcome in outcomes for remark in outcome.remarks]
    if spec.draw and spec.draw < len(sources) and len({source.task.points for source in sources}) > 1:
        message = "The questions differ in points, so students' totals would differ. Give them all the same."
        remarks.append(Remark(Document.open(course.quiz_path(id)).problem(("draw",), message)))
    return Outcome(
        name=name,
        remarks=tuple(remarks),
        mutants=sum(outcome.mutants for outcome in outcomes),
        caught=sum(outcome.caught for outcome in outcomes),
        equivalent=sum(outcome.equivalent for outcome in outcomes),
    )


def _lesson(course: Course, judge: Judge, id: str) -> Iterator[Problem]:
    from grader.course import lessons  # Markdown is slow to import, and many courses have no lesson
    from grader.judge import examples

    file = shown(course.lesson_path(id))
    try:
        lesson = lessons.read(course.lesson_path(id))
    except GradeError as error:
        yield Problem(file, 1, str(error))
        return
    yield from (Problem(file, fault.line, fault.message) for fault in lesson.faults)
    contents = course.contents()
    for embed in lesson.embeds:
        known = [entry.id for entry in contents if entry.kind == embed.kind]
        if embed.kind != "figure" and embed.id not in known:
            remedy = did_you_mean(embed.id, known) or " Add it, or remove this line."
            yield Problem(file, embed.line, f"There is no {embed.kind} {quoted(embed.id)}.{remedy}")
    for example in examples.run(judge.engine, lesson) if lesson.examples else ():
        if example.fault:
            yield Problem(file, example.line, example.fault)
