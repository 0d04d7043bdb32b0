"""Explains slips with pandas, NumPy and matplotlib in those libraries' own words."""

import ast
import re

from grader.analysis.syntax import Program
from grader.diagnosis.attempt import Attempt, code, expression, matches, nearest, value_of
from grader.diagnosis.error_site import ErrorSite, Explanation
from grader.grading.verdict import Finding
from grader.sandbox.trouble import Table

_MESSAGES = {
    "many_truths": r"truth value of an? (?P<type>Series|DataFrame|array)",
    "not_one_number": r"real number, not '?Series|convert the series to|arrays can be converted to Python",
    "shapes": r"broadcast.* shapes?|in its core|not aligned|x and y must|Length of values|same length",
    "no_position": r"out-of-bounds|out of bounds for axis",
    "too_many_indices": r"too many indices for array: array is (?P<dimensions>\d+)",
    "label_in_iloc": r"location index with a non-integer|Location based indexing|iloc requires numeric",
    "not_numeric": r"reduction '\w+' with string|to numeric|agg function failed|'str' does not support op",
}
_PUTS_RIGHT = {
    "sort_values": ("row_order",),
    "sort_index": ("row_order",),
    "dropna": ("rows",),
    "drop_duplicates": ("rows",),
    "drop": ("rows", "columns"),
    "rename": ("columns", "name"),
    "assign": ("columns",),
    "set_index": ("index", "columns"),
    "reset_index": ("index", "columns"),
    "fillna": ("value",),
    "astype": ("dtype",),
    "reshape": ("shape",),
}
"""Methods that give a new table, and the differences that could come of dropping it."""
_ACCESSORS = {"str": set(vars(str)) | {"contains", "len"}, "dt": {"year", "month", "day", "hour", "weekday"}}
_LABELS = {"xlabel": "x_label", "ylabel": "y_label", "title": "title"}


def explain(site: ErrorSite) -> Explanation | None:
    raised, table = site.raised, site.raised.table
    if raised.type == "KeyError" and table:
        return _no_label(site, table)
    if raised.type == "AttributeError" and raised.name:
        return _no_attribute(site, raised.name, table)
    problem, facts = next(matches(_MESSAGES, site.message), ("", {}))
    if (problem == "many_truths" or re.search(r"'r?(and|or)_'|for [&|]:|'bitwise_", site.message)) and any(
        isinstance(part, ast.BinOp) and isinstance(part.op, ast.BitAnd | ast.BitOr)
        for test in site.every(ast.Compare)
        for part in test.comparators[:-1]
    ):
        return "unbracketed", {}
    if problem == "many_truths":
        return _many_truths(site, facts["type"])
    if "'str' object is not callable" in site.message:
        for call in site.every(ast.Call):
            if stored := _overwritten(site.program).get(code(call.func)):
                return "label_assigned", {"code": code(stored), "source": stored.lineno}
    return (problem, dict(facts)) if problem else None


def _many_truths(site: ErrorSite, kind: str) -> Explanation:
    """Several parts of a line may each ask for one truth, so a cause is named only if it is alone."""
    words = {"and" if isinstance(node.op, ast.And) else "or" for node in site.every(ast.BoolOp)}
    words |= {"not" for node in site.every(ast.UnaryOp) if isinstance(node.op, ast.Not)}
    words |= {"chain" for node in site.every(ast.Compare) if len(node.ops) > 1}
    is_tested = any(getattr(site.program.parent[node], "test", None) is node for node in site.nodes)
    word = "if" if is_tested else words.pop() if len(words) == 1 else None
    return "many_truths", {"type": kind.replace("array", "ndarray"), "word": word}


def _no_label(site: ErrorSite, table: Table) -> Explanation | None:
    given = value_of(expression(site.message))
    asked = repr(given) if given is not ... else site.message[:80]
    # pandas words some of these itself, around the label or a list of labels.
    if found := type(given) is str and re.match(r"Column not found: (.*)", given):
        asked = repr(found[1])
    elif found := re.match(
        r"""(?:None of )?(?:\[?Index\()?(?:\[|Columns not found: )('.*?'|".*?"|-?\d+)[],]?""",
        given if type(given) is str else asked,
    ):
        asked = found[1]
    among, others = (table.rows, table.columns) if table.among == "rows" else (table.columns, table.rows)
    if asked in among or " not " in asked or (given is ... and not found):
        return None
    facts = {"key": asked, "type": table.type, "known": among[:8], "more": len(among) > 8}
    if table.among == "columns" and type(given) is tuple and {*map(repr, given)} <= {*among}:
        return "several_columns", facts
    if asked in others:
        return "column_as_row" if table.among == "rows" else "row_as_column", facts
    texts = {str(value_of(expression(label))): label for label in among}
    wanted = str(value_of(expression(asked)))
    meant = wanted if wanted in texts else nearest(wanted, list(texts)) if asked[:1] in "'\"" else None
    if table.among == "rows":
        return "no_row", {**facts, "meant": texts.get(meant or ""), "number": asked.lstrip("-").isdigit()}
    for call in _dropped(site.program, site.program.nodes, "columns"):
        if call.lineno < site.frame.line and re.search(rf"\b{re.escape(wanted)}\b", ast.unparse(call)):
            return "no_column", {**facts, "source": call.lineno, "code": code(call)}
    return "no_column", {**facts, "meant": texts.get(meant or "")}


def _no_attribute(site: ErrorSite, name: str, table: Table | None) -> Explanation | None:
    facts = {"name": name}
    if table and table.type == "Series":
        accessor = next((accessor for accessor, names in _ACCESSORS.items() if name in names), None)
        return ("needs_accessor", {**facts, "accessor": accessor}) if accessor else None
    if table:
        texts = {str(value_of(expression(label))): label for label in table.columns}
        if meant := nearest(name, list(texts)):
            return "column_by_dot", {**facts, "meant": texts[meant]}
    elif site.message.startswith("'Axes") and f"set_{name}" in site.raised.known:
        return "needs_set", facts
    elif site.message.startswith(("'tuple'", "'numpy.ndarray'")):
        for use in site.every(ast.Attribute):
            binders = site.program.binders(use.value) if isinstance(use.value, ast.Name) else []
            made = [site.program.statement(binder) for binder in binders if use.attr == name]
            if made and all(re.search(r"= \w+\.subplots\(", code(line)) for line in made):
                return "subplots", {**facts, "code": code(use.value), "pair": "tuple" in site.message}
    return None


def cause(attempt: Attempt) -> Finding | None:
    """A line that explains the very way in which a table or a plot is wrong."""
    seen, program = attempt.seen, attempt.program()
    if seen.compared:
        for call in _dropped(program, attempt.reached(), seen.compared.problem):
            return attempt.finding("logic", "table_dropped", call.lineno, code=code(call))
    for stored in _overwritten(program).values() if seen.plots else ():
        if not any(getattr(plot, _LABELS[stored.attr]) for plot in seen.plots or ()):
            return attempt.finding("logic", "label_assigned", stored.lineno, code=code(stored))
    return None


def new_table(node: ast.AST) -> str | None:
    """The method's name, if the node is a call that gives a new table and changes nothing."""
    match node:
        case ast.Call(ast.Attribute(attr=method), _, keywords) if method in _PUTS_RIGHT:
            named = {keyword.arg for keyword in keywords}
            # Files and databases have methods of these names too.
            is_pandas = method not in ("drop", "rename", "assign") or named
            return method if is_pandas and not named & {"inplace", None} else None
    return None


def _dropped(program: Program, nodes: list[ast.AST], difference: str) -> list[ast.Call]:
    """Calls that could have put a difference right, where no call of that method has its result kept."""
    calls = [n for n in nodes if isinstance(n, ast.Call) and isinstance(n.func, ast.Attribute)]
    lost = [call for call in calls if isinstance(program.parent[call], ast.Expr) and new_table(call)]
    kept = {getattr(call.func, "attr", "") for call in set(calls) - set(lost)}
    return [c for c in lost if (m := new_table(c) or "") not in kept and difference in _PUTS_RIGHT[m]]


def _overwritten(program: Program) -> dict[str, ast.Attribute]:
    """Where `plt.xlabel` or its like is assigned to, in place of being called."""
    stored = (node for node in program.every(ast.Attribute) if isinstance(node.ctx, ast.Store))
    return {
        code(node): node
        for node in stored
        if node.attr in _LABELS and re.fullmatch(r"plt|pyplot|ax\w*", code(node.value))
    }
