"""Small edits of a program: the slips that beginners make, run forwards or backwards.

On a reference solution they are mutants that the checks should catch. On a student's program, one that
makes every check pass shows which line to look at.
"""

from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from grader import cells
from grader.analysis import syntax
from grader.analysis.changes import conditions, expressions, moves, parts, statements
from grader.analysis.changes.source import Change, Changes, EditableSource

Changer = Callable[[EditableSource], Changes]

# Each tuple has the likeliest slips first.
COMMON: tuple[Changer, ...] = (
    conditions.comparison,
    moves.depth,
    expressions.off_by_one,
    expressions.operator,
    statements.assignment,
    statements.flow,
    expressions.constant,
    expressions.function,
    expressions.needless_call,
    expressions.variable,
    statements.extra_line,
)
TELLTALES: tuple[Changer, ...] = (
    statements.stored_none,
    expressions.brackets,
    statements.print_for_return,
    statements.unknown_name,
    moves.early_else,
    conditions.emptiness,
    conditions.alternatives,
)
"""Mend code that already looks wrong. Like the long shots, they would leave a right program right."""
LONG_SHOTS: tuple[Changer, ...] = (
    statements.missing_return,
    statements.accumulation,
    statements.shared_list,
    expressions.result_off_by_one,
    expressions.argument_order,
    moves.placement,
    moves.branch_order,
    expressions.popped_end,
    expressions.position_or_item,
    expressions.container,
    expressions.conversion,
    statements.missing_break,
    statements.result,
    expressions.target,
    conditions.part_or_whole,
    conditions.condition,
    conditions.guard,
)
GUESSES: tuple[Changer, ...] = (
    parts.extra_term,
    parts.extra_block,
    parts.missing_term,
    parts.missing_guard,
    parts.wrong_part,
    parts.missing_statement,
)
"""Stand for no usual slip. There are so many of them that one may pass the checks by luck."""
SEARCHED = tuple(
    dict.fromkeys(
        (*TELLTALES, conditions.comparison, conditions.rarer_comparison, *COMMON, *LONG_SHOTS, *GUESSES)
    )
)
"""Of two edits that both mend a program, the earlier one is likelier to be where the slip is."""


class Edit(Struct, frozen=True):
    kind: str
    line: int
    source: str
    """The whole edited program."""


def read(text: str) -> EditableSource | None:
    text = text.removeprefix("\ufeff")
    text += "" if text.endswith("\n") else "\n"
    try:
        tree = syntax.parse(text)
    except syntax.TooComplex:
        return None
    return EditableSource(text, tree) if tree else None


def edits(source: str) -> Iterator[Edit]:
    """Each distinct program that is one slip away from this one, always in the same order."""
    if parsed := read(source):
        yield from applied(parsed, (change for changer in COMMON for change in changer(parsed)))


def applied(source: EditableSource, changes: Iterable[Change]) -> Iterator[Edit]:
    """The programs that these changes give, without repeats and without those that are not Python."""
    seen = {hash(source.data.decode())}
    # A notebook may have cells that never ran.
    allowed = syntax.faults(source.data.decode()) if cells.split(source.data) else 0
    for change in changes:
        text = source.apply(change)
        if hash(text) not in seen:
            seen.add(hash(text))
            if syntax.faults(text) <= allowed:
                yield Edit(change.kind, change.line, text)
