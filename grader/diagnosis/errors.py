"""Explains an exception that the student's code raised."""

import ast
import re
from collections.abc import Callable

from grader.analysis.changes.source import is_call
from grader.analysis.idioms import resizes
from grader.analysis.syntax import Function, Loop
from grader.diagnosis import name_errors, syntax_errors, tables, type_errors
from grader.diagnosis.attempt import (
    Attempt,
    code,
    expression,
    matches,
    names_in,
    nearest,
    own_nodes,
    value_of,
)
from grader.diagnosis.error_site import ErrorSite, Explanation
from grader.grading.verdict import Finding
from grader.sandbox.trouble import Raised

_VALUE_ERRORS = {
    "not_a_number": r"(?:invalid literal for|could not convert string to) (?P<callee>int|float)"
    r"(?:\(\) with base 10)?: (?P<text>.*)",
    "not_there": r"not in (?:list|tuple)|substring not found",
    "nothing_to_choose": r"(?P<callee>min|max)\(\) .*empty",
    "too_few_values": r"not enough values to unpack \(expected (?P<wanted>\d+), got (?P<got>\d+)",
    "too_many_values": r"too many values to unpack \(expected (?P<wanted>\d+)",
    "domain": r"math domain error",
}
_OPAQUE = re.compile(r"<(?!(DataFrame|Series|array) of )")
# Tk fails in one of these ways, by how Python was built and by what the sandbox hides first.
_NO_WINDOW = re.compile(
    r"named '(_?tkinter|turtle)'|\blib(tk|tcl|X11|BLT)|\b(init|tk)\.tcl|no display name|connect to display"
)


def needs_window(raised: Raised) -> bool:
    return bool(
        {"TclError", "ImportError"} & {raised.type, *raised.bases} and _NO_WINDOW.search(raised.message)
    )


def explain(attempt: Attempt, raised: Raised, *, only_empty: bool = False) -> Finding | None:
    kinds = (raised.type, *raised.bases)
    if "SyntaxError" in kinds and attempt.seen.cause == "load":
        return syntax_errors.explain(attempt, raised)
    if not raised.frames:
        return type_errors.signature(attempt, raised.message) if "TypeError" in kinds else None
    frame = raised.frames[-1]
    if needs_window(raised):
        as_program = any(case.call is None for case in attempt.exercise.cases)
        problem = "window_on_load" if attempt.seen.cause == "load" and not as_program else "window"
        return attempt.finding("window", problem, frame.line, file=frame.file)
    if "RecursionError" in kinds:
        # The stack runs out wherever it happens to be; the call that repeats is the cause.
        places = [(other.file, other.line) for other in raised.frames]
        frame = max(reversed(raised.frames), key=lambda other: places.count((other.file, other.line)))
    site = ErrorSite(attempt, raised, frame)
    explainer = next((_EXPLAINERS[kind] for kind in kinds if kind in _EXPLAINERS), None)
    own = re.match(r"\s*(raise|assert)\b", attempt.line(frame.file, frame.line))
    of_tables = None if own else tables.explain(site)
    explained = of_tables or (explainer and (not own or raised.type == "NameError") and explainer(site))
    problem, facts = explained or ("own" if own else "other", {})
    topic = "table" if of_tables else "value" if problem in ("own", "other") else _topic(problem, kinds)
    values = {name: text for name, text in frame.values.items() if not _OPAQUE.match(text)}
    return attempt.finding(
        "error",
        problem,
        frame.line,
        file=frame.file,
        topic=topic,
        error=raised.type,
        variables=dict(list(values.items())[:5]) if topic != "name" else {},
        only_empty=only_empty,
        inner=[other.function for other in raised.frames].count(frame.function) > 1
        and "RecursionError" not in kinds,
        **facts,
    )


def _topic(problem: str, kinds: tuple[str, ...]) -> str:
    if problem.startswith("none") or problem == "item_as_position" or "TypeError" in kinds:
        return "type"
    return "name" if {"NameError", "AttributeError", "ImportError"} & set(kinds) else "value"


def _index(site: ErrorSite) -> Explanation:
    if "pop from empty" in site.message:
        return "pop_empty", {}
    lookups: list[tuple[ast.expr, ast.expr, ast.expr]] = [
        (node, node.value, node.slice)
        for node in site.every(ast.Subscript)
        if not isinstance(node.slice, ast.Slice)
    ]
    for call in site.every(ast.Call) if "pop" in site.message else ():
        if isinstance(call.func, ast.Attribute) and call.func.attr == "pop" and call.args:
            lookups.insert(0, (call, call.func.value, call.args[0]))
    for node, holder, position in lookups:
        items, index = site.value(holder), site.value(position)
        if not isinstance(items, list | tuple | str):
            continue
        if items and (type(index) is not int or -len(items) <= index < len(items)):
            continue
        facts = {"code": code(node), "items": code(holder), "length": len(items)}
        facts |= {"index": index if type(index) is int else None, "storing": "assignment" in site.message}
        if (loop := site.loop_item(position)) and code(loop.iter) == code(holder):
            return "item_as_position", {"name": code(loop.target), "items": code(loop.iter)}
        if shrinks := _shrunk(site, holder, position):
            return "shrunk", {**facts, "source": shrinks}
        return "index" if items else "index_empty", facts
    return "index_unknown", {}


def _shrunk(site: ErrorSite, holder: ast.expr, position: ast.expr) -> int | None:
    """The line that takes items out of a list while a loop counts up to its old length."""
    for loop in site.program.around(holder):
        counts = isinstance(loop, ast.For) and is_call(loop.iter, "range") and code(loop.target)
        for node in own_nodes(loop) if counts in names_in(position) else ():
            match node:
                case ast.expr() | ast.stmt() if resizes(node, code(holder)) == "shrinks":
                    return node.lineno
                case ast.Assign([stored], ast.BinOp(left=ast.Subscript(slice=ast.Slice()) as part)):
                    if code(stored) == code(part.value) == code(holder):
                        return node.lineno
    return None


def _key(site: ErrorSite) -> Explanation:
    for node in site.every(ast.Subscript):
        mapping, key = site.value(node.value), site.value(node.slice)
        if isinstance(mapping, dict) and (key is ... or repr(key) == site.message):
            texts = {str(other): other for other in mapping}
            wanted = site.message.strip("'\"")
            meant = wanted if wanted in texts else nearest(wanted, list(texts))
            adding = isinstance(site.program.parent[node], ast.AugAssign)
            facts = {"code": code(node.value), "meant": meant and repr(texts[meant]), "adding": adding}
            return "key", {"key": site.message[:80], **facts}
    is_librarys = site.raised.module.partition(".")[0] in ("pandas", "matplotlib", "seaborn")
    return ("other", {}) if is_librarys else ("key", {"key": site.message[:80]})


def _value(site: ErrorSite) -> Explanation:
    return next(matches(_VALUE_ERRORS, site.message), ("other", {}))


def _zero(site: ErrorSite) -> Explanation:
    divisions = [
        node for node in site.every(ast.BinOp) if isinstance(node.op, ast.Div | ast.FloorDiv | ast.Mod)
    ]
    zero = [node for node in divisions if site.value(node.right) == 0] or divisions[: len(divisions) == 1]
    return "zero", {"code": code(zero[0].right) if zero else None}


def _recursion(site: ErrorSite) -> Explanation:
    name = site.frame.function
    for call in site.every(ast.Call):
        function = site.program.function(call)
        if isinstance(function, Function) and code(call.func).rpartition(".")[2] == function.name:
            inside = list(own_nodes(function))
            if not any(
                isinstance(n, ast.If | ast.IfExp | ast.BoolOp | ast.Try | ast.Match | Loop) for n in inside
            ):
                return "no_base_case", {"callee": name}
            parameters = [parameter.arg for parameter in function.args.args]
            changed = any(len(site.program.bindings[function][p]) > 1 for p in parameters)
            changed |= any(resizes(node, parameter) for node in inside for parameter in parameters)
            if parameters and [code(argument) for argument in call.args] == parameters and not changed:
                return "same_arguments", {"callee": name}
    return "recursion", {"callee": name}


def _file(site: ErrorSite) -> Explanation:
    # The second form is numpy's.
    found = re.search(r"""(['"]).*?\1|^.*(?= not found\.$)""", site.message)
    if not found or site.raised.type not in ("FileNotFoundError", "PermissionError", "OSError"):
        return "other", {}
    name = str(value_of(expression(found[0]))) if found[1] else found[0]
    data = [file for file in site.attempt.exercise.starter if not file.endswith(".py")]
    base = re.split(r"[/\\]", name)[-1]
    meant = next((file for file in data if file.rpartition("/")[2] == base), None) or nearest(base, data)
    facts = {"name": name, "meant": meant}
    # A full path that is not in the code was made from `__file__`, and so lies within the code's folder.
    root = re.match(r"[A-Za-z]:|~|\.\.|\\\\|/[^/]*", name)
    if site.raised.type == "PermissionError" or (root and root[0] in site.attempt.text(site.frame.file)):
        return "outside_folder", {**facts, "known": data[:5]}
    return ("no_such_file", facts) if site.raised.type == "FileNotFoundError" else ("other", {})


_EXPLAINERS: dict[str, Callable[[ErrorSite], Explanation]] = {
    "NameError": name_errors.unknown,
    "AttributeError": name_errors.attribute,
    "ImportError": name_errors.module,
    "TypeError": type_errors.explain,
    "IndexError": _index,
    "KeyError": _key,
    "ValueError": _value,
    "ZeroDivisionError": _zero,
    "RecursionError": _recursion,
    "OSError": _file,
    "RuntimeError": lambda site: ("resized" if "during iteration" in site.message else "other", {}),
}
