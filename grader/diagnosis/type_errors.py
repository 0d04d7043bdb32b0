"""Explains a TypeError: a value of one kind where another was needed."""

import ast
import builtins

from grader.analysis.idioms import METHODS
from grader.diagnosis.attempt import Attempt, code, matches
from grader.diagnosis.error_site import ErrorSite, Explanation
from grader.grading.verdict import Finding

_FUNCTIONS = ("function", "method", "builtin_function_or_method", "type")
_PATTERNS = {
    "not_callable": r"'(?P<type>\w+)' object is not callable",
    "not_subscriptable": r"'(?P<type>\w+)' (?:object )?is not subscriptable",
    "unpack": r"cannot unpack non-iterable (?P<type>\w+)",
    "not_iterable": r"'(?P<type>\w+)' (?:object )?is not (?:a container or )?iterable",
    "no_length": r"object of type '(?P<type>\w+)' has no len",
    "join": r"can only concatenate (?P<type>\w+) \(not \"(?P<other>\w+)\"\)",
    "operands": r"operand type\(s\) for (?P<symbol>[^\s:]+).*: '(?P<type>\w+)' and '(?P<other>\w+)'",
    "compare": r"'(?P<symbol>\S+)' not supported between instances of '(?P<type>\w+)' and '(?P<other>\w+)'",
    "repeat": r"can't multiply sequence by non-int of type '(?P<other>\w+)'",
    "index_type": r"(?P<type>\w+) indices must be integers(?:.*not '?(?P<other>\w+))?",
    "not_integer": r"'(?P<type>\w+)' object cannot be interpreted as an integer",
    "immutable": r"'(?P<type>\w+)' object does(?: not|n't) support item",
    "unhashable": r"unhashable type: '(?P<type>\w+)'",
    "too_few": r"(?P<callee>\w+)\(\) missing \d+ required .*?: (?P<parameters>.*)",
    "too_many": r"(?P<owner>\w\.)?(?P<callee>\w+)\(\) takes (?P<takes>\d+) positional \w+ but (?P<given>\d+)",
    "keyword": r"(?P<callee>\w+)\(\) got an unexpected keyword argument '(?P<name>\w+)'",
    "arguments": r"(?P<callee>\w+)(?:\(\))? (?:takes|expected|must have|missing required) .*argument",
    "join_text": r"sequence item \d+: expected str instance, (?P<type>\w+)",
}


def explain(site: ErrorSite) -> Explanation:
    problem, facts = next(matches(_PATTERNS, site.message), ("other", {}))
    types = facts.get("type"), facts.get("other")
    if "NoneType" in (site.message if problem == "other" else types):
        return site.none()
    if problem != "not_subscriptable" and any(kind in _FUNCTIONS for kind in types):
        return "not_called", _uncalled(site)
    return _closer(site, problem, facts)


def _uncalled(site: ErrorSite) -> dict[str, object]:
    """Where a variable on this line was given a method in place of the method's result."""
    for name in site.every(ast.Name):
        for value in site.program.values(name):
            if isinstance(value, ast.Attribute) and value.attr in METHODS:
                return {"name": name.id, "code": code(value), "source": value.lineno}
    return {}


def _closer(site: ErrorSite, problem: str, facts: dict[str, str]) -> Explanation:
    """Find the part of the line that is at fault, where it can be told."""
    kind, node = facts.get("type", ""), None
    if problem == "not_callable":
        callees = [call.func for call in site.every(ast.Call)]
        own = [
            f for f in callees if not isinstance(f, ast.Name | ast.Attribute) or code(f) in site.frame.values
        ]
        node = site.of_type(own, kind)
        if isinstance(node, ast.Name) and node.id in vars(builtins):
            problem = "shadowed"
    elif problem == "not_subscriptable":
        holders = [subscript.value for subscript in site.every(ast.Subscript)]
        if kind in _FUNCTIONS:
            methods = [holder for holder in holders if isinstance(holder, ast.Attribute)]
            problem, node = "square_call", methods[0] if methods else site.of_type(holders, kind)
        else:
            node = site.of_type(holders, kind)
    elif problem == "index_type":
        node = site.of_type([s.slice for s in site.every(ast.Subscript)], facts.get("other", ""))
        if loop := site.loop_item(node):
            return "item_as_position", {"name": code(loop.target), "items": code(loop.iter)}
    elif problem == "not_iterable" and site.nodes:
        statement = site.program.statement(site.nodes[0])
        if site.message.startswith("argument of"):
            node = site.of_type([test.comparators[-1] for test in site.every(ast.Compare)], kind)
        if isinstance(statement, ast.AugAssign) and isinstance(site.value(statement.target), list):
            return "join", {"type": "list", "other": kind}
        if isinstance(statement, ast.For) and kind == "int":
            items = statement.iter
            counting = isinstance(items, ast.Name | ast.BinOp) or code(items).startswith("len(")
            if counting and type(site.value(items)) in (int, type(...)):
                problem, node = "loop_over_number", items
    return problem, {**facts, "code": node and code(node)}


def signature(attempt: Attempt, message: str) -> Finding | None:
    """The check's own call did not fit the `def`, so no line of the student's ran."""
    for fault, facts in matches(_PATTERNS, message[:500]):
        if fault in ("too_few", "too_many", "keyword"):
            callee = facts["callee"]
            lines = [node.lineno for node in attempt.program().every(ast.FunctionDef) if node.name == callee]
            line = lines[0] if len(lines) == 1 else None
            return attempt.finding("error", "signature", line, topic="type", callee=callee, fault=fault)
    return None
