"""A part too many, a part missing, or a wrong part. What is put in comes from the program itself."""

import ast
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import combinations, islice, pairwise, zip_longest

from grader.analysis.changes.source import Changes, EditableSource, is_call, last_line, working
from grader.analysis.syntax import Function, Loop

_MOST = 6  # things to try in one place
_Tested = ast.If | ast.While | ast.IfExp


def _values(source: EditableSource) -> Iterator[ast.expr]:
    """The expressions whose value is used, and not only called or looked into."""
    for node in source.every(ast.expr):
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load) and not source.program.called(node)
        is_whole = not isinstance(source.program.parent[node], ast.Expr | ast.Attribute)
        if is_read and is_whole and not isinstance(node, ast.Slice | ast.Starred):
            yield node


def _nearby(source: EditableSource, at: ast.expr | ast.stmt, nodes: list[ast.expr]) -> list[ast.expr]:
    """Those that differ from it and whose variables are in sight there, the nearest first."""
    program, found = source.program, dict[str, ast.expr]()
    for node in sorted(nodes, key=lambda node: abs(node.lineno - at.lineno))[:50]:
        names = (name for name in ast.walk(node) if isinstance(name, ast.Name))
        if all(program.home(name.id, name) is program.home(name.id, at) for name in names):
            found.setdefault(source.text(node), node)
    found.pop(source.text(at), None)
    return list(islice(found.values(), _MOST))


def extra_term(source: EditableSource) -> Changes:
    """An expression replaced by one of its own parts."""
    for node in _values(source):
        match node:
            case ast.BinOp(left, _, right) | ast.IfExp(_, left, right):
                kind, parts = "extra_term", [left, right]
            case ast.BoolOp(_, parts):
                kind = "condition"
            case ast.Subscript(whole):
                kind, parts = "index", [whole]
            case ast.Call(ast.Attribute(whole), parts):
                kind, parts = "extra_call", [whole, *parts]
            case ast.Call(_, parts):
                kind = "extra_call"
            case _:
                continue

        for part in parts[:_MOST]:
            yield source.swap(kind, node, source.operand(part))
    for node_ in source.nodes:
        match node_:
            case ast.BoolOp(_, [_, _, _, *_] as items) | ast.Call(_, [_, _, *_] as items):
                for one, other in pairwise(items[:_MOST]):
                    kind = "argument" if isinstance(node_, ast.Call) else "condition"
                    yield from (source.join(kind, one, other, source.operand(kept)) for kept in (one, other))


def missing_term(source: EditableSource) -> Changes:
    for node in _values(source):
        parent = source.program.parent[node]
        is_result = isinstance(parent, ast.Return | ast.Assign | ast.AugAssign | ast.For)
        is_operand = isinstance(parent, ast.Call | ast.Compare | ast.BinOp | ast.Yield | ast.Tuple)
        if not (is_result or is_operand) or not isinstance(
            node, ast.Name | ast.Call | ast.Subscript | ast.Attribute | ast.BinOp
        ):
            continue
        text = source.operand(node)
        yield from (source.swap("off_by_one", node, f"({text} {sign} 1)") for sign in "+-")
        if not isinstance(node, ast.BinOp):
            yield from (source.swap("part", node, f"{text}[{part}]") for part in ("0", "1", "1:", ":-1"))
        elif isinstance(node.op, ast.Sub):
            yield source.swap("missing_term", node, f"abs({source.text(node)})")
        if is_result:
            yield source.swap("direction", node, f"{text}[::-1]")
            for name in source.variables(node, _MOST):
                yield from (source.swap("part", node, f"{text}[{part}]") for part in (f":{name}", f"{name}:"))
                for form in ("{} + {}", "{} - {}", "{} * {}", "max({}, {})", "min({}, {})"):
                    yield source.swap("missing_term", node, form.format(text, name))


def wrong_part(source: EditableSource) -> Changes:
    """An argument, a value, a function or an attribute for which another one of the program's was meant."""
    program, values = source.program, list(_values(source))
    constants: list[ast.expr] = [node for node in values if isinstance(node, ast.Constant)]
    worked_out: list[ast.expr] = [
        node for node in values if isinstance(node, ast.Subscript | ast.Attribute | ast.Call | ast.BinOp)
    ]
    for node in values:
        if isinstance(node, ast.Constant):
            alike = [c for c in constants if type(getattr(c, "value", None)) is type(node.value)]
            others = list(map(source.text, _nearby(source, node, alike)))
            others += ["0", "1", "-1"] if type(node.value) is int else []
            flags = source.variables(node, _MOST) if type(node.value) is bool else []
            others += (form.format(flag) for flag in flags for form in ("not {}", "bool({})"))
            yield from (source.swap("value", node, other) for other in others)
        if isinstance(node, ast.Name | ast.Constant | ast.Subscript | ast.Attribute):
            others = source.variables(node, _MOST) if not isinstance(node, ast.Name) else []
            others += map(source.operand, _nearby(source, node, worked_out))
            yield from (source.swap("argument", node, other) for other in others)
    own = [name for node in program.nodes if (name := _own_name(node))]
    for node in source.every(ast.expr):
        match node:
            case ast.Name(id=name, ctx=ast.Load()) | ast.Attribute(attr=name) if name in own:
                kind = "function" if program.called(node) else "variable"
                for other in islice(dict.fromkeys(own), 2 * _MOST):
                    yield source.rename(kind, node, name, other)
            case ast.Call(args=[_, _, _, *_] as given) | ast.Tuple(elts=[_, _, _, *_] as given):
                for one, another in combinations(given[:4], 2):
                    yield source.swap_pair("swapped", one, another, source.text(another), source.text(one))


def wrong_text(source: EditableSource, got: str, wanted: str) -> Changes:
    """A typing error in the string that stands where two texts first differ."""
    at = next((n for n, (a, b) in enumerate(zip_longest(got, wanted)) if a != b), 0)
    for node in _values(source) if got != wanted else ():
        for piece in node.values if isinstance(node, ast.JoinedStr) else [node]:
            if not (isinstance(piece, ast.Constant) and isinstance(old := piece.value, str) and old):
                continue
            start = got.find(old, max(at - len(old), 0), at + len(old))
            for more in (0, 1, -1, 2, -2, len(wanted) - len(got)) if start >= 0 else ():
                new = wanted[start : start + len(old) + more]
                if SequenceMatcher(None, old.lower()[:200], new.lower()[:200]).ratio() > 0.6:
                    text = source.text(node).replace(old, new, 1) if piece is not node else repr(new)
                    yield source.swap("text", node, text)


def _own_name(node: ast.AST) -> str | None:
    match node:
        case ast.FunctionDef(name=name) | ast.Attribute(attr=name, ctx=ast.Store()) if name[:2] != "__":
            return name
    return None


def missing_guard(source: EditableSource) -> Changes:
    """A condition that lacks a part or is the wrong way round, and a case that is not dealt with first."""
    tests: list[ast.expr] = list(source.every(ast.Compare))
    for node in source.nodes:
        if isinstance(node, _Tested):
            text = source.operand(node.test)
            yield source.swap("logic", node.test, f"not {text}")
            yield source.swap("condition", node.test, "True")
            others = list(map(source.text, _nearby(source, node.test, tests)))
            others += (f"{word}{name}" for name in source.variables(node, _MOST) for word in ("", "not "))
            for other in others:
                for word in ("and", "or"):
                    yield source.swap("missing_test", node.test, f"{other} {word} {text}")
        elif isinstance(node, Function) and (body := working(node.body)) and (top := source.indent(body[0])):
            for given in node.args.args[:_MOST]:
                for result in (given.arg, "[]", "0", "False", "True", "''"):
                    line = f"{top}if not {given.arg}: return {result}\n"
                    yield source.insert("missing_case", body[0].lineno - 1, line, body[0].lineno)


def extra_block(source: EditableSource) -> Changes:
    for _, block in source.blocks():
        for statement in block:
            is_elif = source.data.startswith(b"elif", source.start(statement))
            if isinstance(statement, ast.If | Loop | ast.Continue | ast.Raise) and not is_elif:
                yield source.swap("extra_line", statement, "pass")


def missing_statement(source: EditableSource) -> Changes:
    """A step that a block lacks at its end: one that stands elsewhere, or one that updates a variable."""
    steps = [node for node in source.every(ast.stmt) if isinstance(node, ast.Assign | ast.AugAssign)]
    steps += [node for node in source.every(ast.Expr) if not is_call(node.value, "print")]  # type: ignore[misc]
    results: list[ast.expr] = [node for node in _values(source) if isinstance(node, ast.Call | ast.Subscript)]
    for holder, block in source.blocks():
        last = block[-1]
        leaves = isinstance(last, ast.Return | ast.Break | ast.Continue | ast.Raise)
        if not (indent := source.indent(last)) or isinstance(holder, ast.ClassDef):
            continue
        names = source.variables(last, _MOST)
        lines = list(map(source.text, _nearby(source, last, steps)))  # type: ignore[arg-type]
        lines += (f"{name} {sign}= 1" for name in names for sign in "+-")
        used = [name for name in names if any(name == getattr(n, "id", "") for n in ast.walk(holder))]
        calls = _nearby(source, last, [node for node in results if holder in source.program.around(node)])
        for one in names if isinstance(holder, Loop | ast.If) else ():
            lines += (f"{one} = {other}" for other in used if other != one)
            items = [*(name for name in used if name != one), *map(source.text, calls)]
            lines += (f"{one}.{method}({item})" for item in items for method in _methods(source, one, last))
        after = last.lineno - 1 if leaves else last_line(last)
        for line in lines:
            yield source.insert("missing_step", after, f"{indent}{line}\n", last.lineno if leaves else after)


def _methods(source: EditableSource, name: str, at: ast.stmt) -> tuple[str, ...]:
    """Those that put an item into this variable or take one out, as far as its first value tells."""
    program = source.program
    home = program.home(name, at)
    match program.assigned(program.bindings[home][name][0]) if home else None:
        case ast.List() | ast.ListComp() | ast.Call(ast.Name("list" | "deque")):
            return "append", "remove"
        case ast.Set() | ast.SetComp() | ast.Call(ast.Name("set")):
            return "add", "remove"
        case None:
            return ("remove",)
    return ()
