"""How strong the checks are: each small wrong change of the solution should make one of them fail."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from grader.analysis.edits import edits
from grader.authoring import replay
from grader.authoring.outcome import Outcome, Remark
from grader.authoring.soundness import blanks_filled
from grader.course.model import Exercise
from grader.course.problems import quoted
from grader.course.source import Source
from grader.course.yaml_write import dump
from grader.grading.engine import Engine

MOST_MUTANTS = 400
"""For one exercise. Of more, an even spread is tried."""
REPLAY = "replay"


class Mutant(Struct, frozen=True):
    file: str
    line: int
    code: str


def measure(engine: Engine, source: Source, exercise: Exercise) -> Outcome:
    """The solution, if there is one, is known to pass."""
    if not (exercise.solution and (exercise.cases or exercise.checks)) or exercise.kind == "find_bug":
        return Outcome(name=source.id)
    mutants = list(islice(_mutants(exercise), 20 * MOST_MUTANTS))
    mutants = mutants[:: -(-len(mutants) // MOST_MUTANTS) or 1]
    steps = _budget(engine, exercise) if mutants else None
    survivors: dict[str, list[Remark]] = {}
    for mutant in mutants:
        files = {**exercise.solution, mutant.file: mutant.code.encode()}
        if engine.run(exercise, files, stop_early=True, steps=steps).passed:
            name, remark = _survivor(source, exercise, mutant)
            survivors.setdefault(name, []).append(remark)
    replays = exercise.kind == "code" and bool(exercise.cases)
    if replays and _replay_passes(engine, exercise):
        message = (
            "A program that only replays the visible cases passes. Try other inputs in checks.py, "
            f"or allow it with `equivalent: [{REPLAY}]`."
        )
        survivors[REPLAY] = [Remark(source.problem(("cases",), message), warning=True)]

    marked = [" ".join(name.split()) for name in source.task.equivalent]
    remarks = [remark for name, found in survivors.items() if name not in marked for remark in found]
    harmless = sum(len(found) for name, found in survivors.items() if name in marked)
    total = len(mutants) + replays - harmless
    caught = total - len(remarks)
    for n, name in enumerate(marked):
        if name not in survivors:
            message = f"No surviving mutant is called {quoted(name)}. Remove this line."
            remarks.append(Remark(source.problem(("equivalent", n), message), warning=True))
    return Outcome(name=source.id, remarks=tuple(remarks), mutants=total, caught=caught, equivalent=harmless)


def _mutants(exercise: Exercise) -> Iterator[Mutant]:
    """Only the changes that a student could make: anywhere, within a blank, or by leaving a line out."""
    for file, content in exercise.solution.items():
        if not file.endswith(".py") or (file != exercise.main and exercise.kind != "code"):
            continue
        code = content.decode()
        if exercise.kind == "order_lines":
            lines = code.split("\n")
            needed = (n for n, line in enumerate(lines) if line.strip() and not line.lstrip().startswith("#"))
            yield from (Mutant(file, n + 1, "\n".join(lines[:n] + lines[n + 1 :])) for n in needed)
        elif file == exercise.main or content != exercise.starter.get(file):
            for edit in edits(code):
                if exercise.kind == "code" or blanks_filled(exercise, edit.source):
                    yield Mutant(file, edit.line, edit.source)


def _budget(engine: Engine, exercise: Exercise) -> int | None:
    """Ten times the lines that the solution runs, or more: a mutant that loops forever then stops soon."""
    for steps in (1_000, 30_000):
        if engine.run(exercise, exercise.solution, stop_early=True, steps=steps).passed:
            return 10 * steps
    return None


def _replay_passes(engine: Engine, exercise: Exercise) -> bool:
    if exercise.checks is None:
        return True  # whatever the cases are, there is nothing else to pass
    code, cases = replay.program(exercise.cases)
    return engine.run(replace(exercise, cases=cases), {exercise.main: code.encode()}, stop_early=True).passed


def _survivor(source: Source, exercise: Exercise, mutant: Mutant) -> tuple[str, Remark]:
    """Its name for `equivalent`, which holds no line number and so outlives other edits, and its diff."""
    before, after = (
        code.rstrip().split("\n") for code in (exercise.solution[mutant.file].decode(), mutant.code)
    )
    changes = [
        change for change in SequenceMatcher(None, before, after, False).get_opcodes() if change[0] != "equal"
    ]
    old, new = before[changes[0][1] : changes[-1][2]], after[changes[0][3] : changes[-1][4]]
    was, now = (" ".join(" ".join(lines).split()) for lines in (old, new))
    name = now or f"{was} (removed)"
    if was == now:
        name += " (indented)" if len("".join(new)) > len("".join(old)) else " (dedented)"
    marking = dump({"equivalent": [name]}).split("\n")[1].strip()
    detail = (
        *(f"- {line}" for line in old),
        *(f"+ {line}" for line in new),
        f"Add a check. Or, if it is right too, add under `equivalent:` {marking}",
    )
    problem = source.code_problem("solution", mutant.file, mutant.line, "No check notices this change.")
    return name, Remark(problem, warning=True, detail=detail)
