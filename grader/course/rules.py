"""What an exercise must satisfy beyond having keys of the right types."""

import re
from collections.abc import Iterator

from grader.course import case_rules, kinds
from grader.course.kind import CHECKED, Fault
from grader.course.model import KINDS, Exercise
from grader.course.problems import quoted
from grader.course.spec import CommonSpec

COMMANDS = ("batch", "completion", "hint", "new", "release", "serve", "show", "verify")
MOST_RUBRIC_ITEMS = 200
_FOR_SOME_KINDS = (
    *CHECKED, "mistakes", "rubric", "module", "spare", "choices", "several", "shuffle", "answer",
)  # fmt: skip


def id_fault(id: str) -> str | None:
    if not re.fullmatch(r"\w[\w-]*", id):
        return f"{quoted(id)} cannot be an id. Use letters, digits and `_`, as in `mean_of_list`."
    if id.lower() in COMMANDS:
        return f"{quoted(id)} cannot be an id, because `grade {id.lower()}` is a command. Choose another."
    return None


def faults(task: CommonSpec, exercise: Exercise) -> Iterator[Fault]:
    """The faults of one version of an exercise."""
    kind = kinds.of(exercise)
    for key in _FOR_SOME_KINDS:
        if key not in kind.keys and getattr(task, key) not in (None, (), False):
            fits = next(name for name in ("code", *KINDS) if key in kinds.named(name).keys)
            yield Fault(
                (key,), f"`{key}` is not for the kind `{task.kind}`. Remove it, or set `kind: {fits}`."
            )
    for n, case in enumerate(task.cases):
        for place, message in case_rules.faults(case, exercise.main) if case else ():
            yield Fault(("cases", n, *place), message)
    for n, name in enumerate(task.forbid):
        if name is not None and not re.fullmatch(rf"\.?{case_rules.NAME}", name):
            yield Fault(("forbid", n), f"{quoted(name)} is not a name. Write `statistics`, `sum` or `.sort`.")
    for n, mistake in enumerate(task.mistakes):
        if mistake and kind.mistakes_are_answers:
            if mistake.answer is None or mistake.replace or mistake.with_:
                yield Fault(("mistakes", n), "A mistake of this kind is a wrong `answer`, with its `say`.")
        elif mistake and (mistake.answer is not None or not (mistake.replace or task.released)):
            yield Fault(("mistakes", n), "A mistake needs `replace`, a piece of the solution, and `with`.")
        if mistake and (mistake.part or mistake.visible) and "module" not in kind.keys:
            yield Fault(("mistakes", n), "A mistake has `part` or `visible` only in the kind `write_tests`.")
    if task.earlier_answers and not kind.typed:
        yield Fault(("earlier_answers",), "`earlier_answers` is for questions. Remove it.")
    if len(task.rubric) > MOST_RUBRIC_ITEMS:
        yield Fault(("rubric",), f"A `rubric` can have at most {MOST_RUBRIC_ITEMS} items.")
    ids = [item.id.casefold() if item and item.id else "" for item in task.rubric[:MOST_RUBRIC_ITEMS]]
    for n, id in enumerate(ids):
        if id and id in ids[:n]:
            yield Fault(("rubric", n, "id"), f"Two rubric items have the id {quoted(id)}. Rename one.")
    if exercise.visible_checks and kind.typed:
        yield Fault(("kind",), "visible_checks.py is for the kind `code`. Use `cases` here.")
    yield from kind.faults(task)
