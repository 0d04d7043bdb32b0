"""Proving a course sound, an entry at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from msgspec.structs import replace

from grader.api import Grader
from grader.authoring import layout, lint, mutation
from grader.authoring.outcome import Outcome, Remark, errors
from grader.authoring.parallel import in_parallel
from grader.authoring.soundness import Proof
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
    remarks = () if ids else (*errors(problems), *layout.remarks(course))
    whole = [Outcome(name="the course", remarks=remarks)] if remarks else []
    return chain(whole, in_parallel(course, _entry, entries, jobs))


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


def _entry(course: Course, grader: Grader, entry: Entry) -> Outcome:
    name = entry.id if entry.kind == "exercise" else f"{entry.kind} {entry.id}"
    try:
        if entry.kind == "exercise":
            return _exercise(course, grader, course.source(entry.id))
        if entry.kind == "lesson":
            return Outcome(name=name, remarks=errors(_lesson(course, grader, entry.id)))
        return _quiz(course, grader, entry.id, name)
    except SpecError as error:
        return Outcome(name=name, remarks=errors(error.problems))


def _exercise(course: Course, grader: Grader, source: Source) -> Outcome:
    notes = _Notes()
    notes.add(lint.remarks(source), "")
    proofs: dict[str, Proof] = {}
    for number in range(source.versions):
        values = ""
        try:
            values = ", ".join(f"{name} = {value!r}" for name, value in source.values(number).items())
            if values not in proofs:
                proof = proofs[values] = Proof(course, grader, source, source.version(number))
                notes.add(proof.key(), values)
                notes.add(proof.whole() if len(proofs) <= _PROVED_WHOLLY else proof.quick(), values)
        except SpecError as error:
            notes.add(errors(error.problems), values)
        if notes.unsound and number >= _PROVED_WHOLLY:
            break  # the other versions would fail slowly, and most likely in the same way

    outcome = Outcome(name=source.id)
    if not notes.unsound:
        outcome = mutation.measure(grader.marking.engine, source, next(iter(proofs.values())).exercise)
        # Last, because other random numbers need other processes.
        for values, proof in islice(proofs.items(), _PROVED_WHOLLY):
            notes.add(proof.again(), values)
    return replace(outcome, remarks=(*notes.remarks, *outcome.remarks), versions=len(proofs))


class _Notes:
    """The remarks on an exercise. What one version shows of a line is not said again for the next."""

    def __init__(self) -> None:
        self.remarks: list[Remark] = []
        self._first_seen_in: dict[tuple[str, int, bool], str] = {}

    @property
    def unsound(self) -> bool:
        return not all(remark.warning for remark in self.remarks)

    def add(self, remarks: Iterable[Remark], values: str) -> None:
        version = [f"In the version with {shorten(values, 200)}."] if values else []
        for remark in remarks:
            place = remark.problem.file, remark.problem.line, remark.warning
            noted = replace(remark, detail=(*remark.detail, *version))
            if self._first_seen_in.setdefault(place, values) == values and noted not in self.remarks:
                self.remarks.append(noted)


def _quiz(course: Course, grader: Grader, id: str, name: str) -> Outcome:
    spec, sources = course.quiz_source(id)
    outcomes = [_exercise(course, grader, source) for source in sources if source.place]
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


def _lesson(course: Course, grader: Grader, id: str) -> Iterator[Problem]:
    from grader.course import lessons  # Markdown is slow to import, and many courses have no lesson
    from grader.grading import examples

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
    for example in examples.run(grader.marking.engine, lesson) if lesson.examples else ():
        if example.fault:
            yield Problem(file, example.line, example.fault)
