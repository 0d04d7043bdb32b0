"""How strong the checks are: each small wrong change of the solution should make one of them fail."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from grader.analysis.changes.answers import wrong_answers
from grader.analysis.edits import edits, read
from grader.authoring import replay
from grader.authoring.outcome import Outcome
from grader.course import kinds
from grader.course.decoding import source_of
from grader.course.model import Exercise
from grader.course.problems import Problem, quoted
from grader.course.source import Source
from grader.course.yaml_write import dump
from grader.diagnosis.reference import Reference
from grader.grading.engine import Engine

MOST_MUTANTS = 400
"""So many mutants are tried for one exercise. If there are more, an even sample is taken."""
REPLAY = "replay"


class Mutant(Struct, frozen=True):
    file: str
    line: int
    code: str
    advice: str = ""
    """Which check is missing if it survives, where that is known."""
    tripwire: str = ""
    """Code that fails if the checks ever come to where the mutant differs from the solution."""


def measure(engine: Engine, source: Source, exercise: Exercise) -> Outcome:
    """Count the mutants that the checks catch. The solution, if there is one, is known to pass."""
    kind = kinds.of(exercise)
    if not (kind.runs_work and exercise.solution and exercise.is_checked):
        return Outcome(source.id)

    def is_fair(mutant: Mutant) -> bool:
        return not source.master or mutant.file != exercise.main or source.master.is_written(mutant.line)

    mutants = _spread(filter(is_fair, _wrong_answers(exercise)), MOST_MUTANTS // 2)
    mutants += _spread(filter(is_fair, _small_edits(exercise)), MOST_MUTANTS - len(mutants))
    steps = Reference(engine, exercise).steps if mutants else None  # so that an endless mutant stops soon

    def passes(file: str, code: str) -> bool:
        files = {**exercise.solution, file: code.encode()}
        return engine.run(exercise, files, stop_early=True, steps=steps).passed

    survivors: dict[str, list[Problem]] = {}
    advised = set()
    caught = 0
    for mutant in mutants:
        if not passes(mutant.file, mutant.code):
            caught += 1
        elif not mutant.advice or (mutant.advice not in advised and not passes(mutant.file, mutant.tripwire)):
            advised.add(mutant.advice)
            name, problem = survivor(source, exercise, mutant)
            survivors.setdefault(name, []).append(problem)
    replays = not kind.typed and bool(exercise.cases)
    if replays and not _replay_passes(engine, exercise):
        caught += 1
    elif replays:
        message = (
            "A program that only replays the visible cases passes. Try other inputs in checks.py, "
            f"or allow it with `equivalent: [{REPLAY}]`."
        )
        survivors[REPLAY] = [source.problem(("cases",), message, warning=True)]
    return outcome(source, caught, survivors)


def outcome(source: Source, caught: int, survivors: dict[str, list[Problem]]) -> Outcome:
    """The outcome of a count. Survivors that the teacher lists as `equivalent` count neither way."""
    listed = [" ".join(name.split()) for name in source.task.equivalent]
    problems = [problem for name, found in survivors.items() if name not in listed for problem in found]
    harmless = sum(len(found) for name, found in survivors.items() if name in listed)
    total = caught + len(problems)
    for n, name in enumerate(listed):
        if name not in survivors:
            message = f"No surviving mutant is called {quoted(name)}. Remove this line."
            problems.append(source.problem(("equivalent", n), message, warning=True))
    return Outcome(source.id, tuple(problems), mutants=total, caught=caught, equivalent=harmless)


def _spread(mutants: Iterable[Mutant], most: int) -> list[Mutant]:
    found = list(islice(mutants, 20 * most))
    return found[:: -(-len(found) // most) or 1]


def _written(exercise: Exercise) -> Iterator[tuple[str, str]]:
    """The files of the solution that a student writes, each with its code."""
    typed = kinds.of(exercise).typed
    for file, content in exercise.solution.items():
        edited = not typed and file.endswith(".py") and content != exercise.starter.get(file)
        if file == exercise.main or edited:
            yield file, content.decode()


def _small_edits(exercise: Exercise) -> Iterator[Mutant]:
    """Mutants with one small edit, which a student could make."""
    kind = kinds.of(exercise)
    for file, code in _written(exercise):
        yield from (Mutant(file, line, changed) for line, changed in kind.mutants(code))
        # A notebook's starter has lines that only show a value or run a check, which no check could notice.
        given = exercise.starter.get(file, b"").decode().split("\n") if exercise.notebook else []
        skipped = {n for n, line in enumerate(code.split("\n"), 1) if line in given and line[:1].strip()}
        for edit in edits(code):
            if edit.line not in skipped and kind.can_write(edit.source):
                yield Mutant(file, edit.line, edit.source)


def _wrong_answers(exercise: Exercise) -> Iterator[Mutant]:
    checks = [source_of(path.read_bytes()) for path in exercise.folder.glob("*.py")]
    checks += map(bytes.decode, exercise.derived.values())
    checked = set(re.findall(r"\w+", " ".join([*checks, *(case.call or "" for case in exercise.cases)])))
    for file, code in _written(exercise):
        if parsed := read(code):
            for wrong in wrong_answers(parsed, checked):
                changed = parsed.apply(wrong.change)
                if kinds.of(exercise).can_write(changed):
                    yield Mutant(file, wrong.change.line, changed, wrong.advice, parsed.apply(wrong.tripwire))


def _replay_passes(engine: Engine, exercise: Exercise) -> bool:
    if not (exercise.checks or exercise.visible_checks):
        return True  # whatever the cases are, there is nothing else to pass
    code, cases = replay.program(exercise.cases)
    return engine.run(replace(exercise, cases=cases), {exercise.main: code.encode()}, stop_early=True).passed


def survivor(source: Source, exercise: Exercise, mutant: Mutant) -> tuple[str, Problem]:
    """A surviving mutant's name and diff. The name has no line number, so it outlasts other edits."""
    part = "solution" if mutant.file in exercise.solution else "starter"
    right = getattr(exercise, part)[mutant.file].decode()
    before, after = (code.rstrip().split("\n") for code in (right, mutant.code))
    changes = [
        change for change in SequenceMatcher(None, before, after, False).get_opcodes() if change[0] != "equal"
    ]
    old, new = before[changes[0][1] : changes[-1][2]], after[changes[0][3] : changes[-1][4]]
    was, now = (" ".join(" ".join(lines).split()) for lines in (old, new))
    name = now or f"{was} (removed)"
    if was == now:
        name += " (indented)" if len("".join(new)) > len("".join(old)) else " (dedented)"
    entry = dump({"equivalent": [name]}).split("\n")[1].strip()
    detail = (
        *(f"- {line}" for line in old),
        *(f"+ {line}" for line in new),
        f"{mutant.advice or 'Add a check.'} Or, if it is right too, add under `equivalent:` {entry}",
    )
    message = "No check notices this change."
    problem = source.code_problem(part, mutant.file, mutant.line, message, warning=True)
    return name, problem.with_detail(*detail)
