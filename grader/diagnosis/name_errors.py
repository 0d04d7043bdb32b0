"""Explains a name, an attribute or a function that is not there."""

import ast
import builtins
import re

from grader.analysis.idioms import HOMES, MODULES
from grader.analysis.syntax import Function, Loop, Program
from grader.diagnosis.attempt import Attempt, code, names_in, nearest
from grader.diagnosis.error_site import ErrorSite, Explanation
from grader.grading.verdict import Finding

_FOREIGN = {"true": "True", "false": "False", "none": "None", "null": "None", "T": "True", "F": "False"}
_EVERYDAY = [
    "print", "input", "len", "range", "enumerate", "zip", "list", "tuple", "dict", "set", "str", "int",
    "float", "bool", "sum", "min", "max", "abs", "round", "sorted", "reversed", "map", "filter", "any", "all",
    "open", "type", "isinstance", "ValueError", "TypeError",
]  # fmt: skip
_TYPES: tuple[type, ...] = (list, str, dict, set)
_OTHER_LANGUAGES = {"push": "append", "add": "append", "length": "len()", "size": "len()", "len": "len()"}


def _quoted(site: ErrorSite) -> str:
    return site.raised.name or "".join(re.findall(r"'(\w+)'", site.message)[-1:])


def unknown(site: ErrorSite) -> Explanation:
    program, name = site.program, _quoted(site)
    uses = [node for node in site.every(ast.Name) if node.id == name]
    use = min(uses, key=lambda node: isinstance(node.ctx, ast.Store), default=None)
    facts = {"name": name}
    if not use:
        return "undefined", facts
    if set(name) == {"_"} and len(name) > 2:
        return "blank", facts
    match program.statement(use):
        case ast.Expr(value=ast.Compare(left=left, ops=[ast.Eq()])) if left is use:
            return "compares_unset", facts
    if binders := program.binders(use):
        return _unset(site, use, binders)
    if name in _FOREIGN:
        return "misspelt", {**facts, "meant": _FOREIGN[name]}
    scopes = [scope for scope in program.around(use) if scope in program.bindings]
    in_sight = [
        other for scope in scopes if not isinstance(scope, ast.ClassDef) for other in program.bindings[scope]
    ]
    is_module = name in MODULES and isinstance(program.parent[use], ast.Attribute)
    if is_module or name in ("np", "pd", "plt") or (name in HOMES and not nearest(name, in_sight)):
        return "not_imported", {**facts, "module": HOMES.get(name)}
    if any(isinstance(scope, ast.ClassDef) for scope in scopes) and (
        any(name in program.bindings[scope] for scope in scopes)
        or any(node.attr == name for node in program.every(ast.Attribute))
    ):
        return "needs_self", facts
    called = program.called(use)
    if called and any(name in vars(kind) for kind in _TYPES):
        return "is_method", facts
    own = [other for other in in_sight if _is_function(program, other, use) == called]
    own = [other for other in own if not _is_only_updated(program, other, use)]
    if meant := nearest(name, own + (_EVERYDAY if called else ["True", "False", "None"])):
        return "misspelt", {**facts, "meant": meant}
    for scope, names in program.bindings.items():
        if isinstance(scope, Function) and name in names:
            return "elsewhere", {**facts, "owner": scope.name}
    return "undefined", {**facts, "called": called, "known": [] if called else own[:8]}


def _is_function(program: Program, name: str, at: ast.AST) -> bool:
    home = program.home(name, at)
    return bool(home and isinstance(program.bindings[home][name][0], Function | ast.ClassDef | ast.alias))


def _is_only_updated(program: Program, name: str, at: ast.Name) -> bool:
    """Such a variable never has a value, so it is of no use as a suggestion."""
    home = program.home(name, at)
    return home is not None and all(
        isinstance(program.parent[binder], ast.AugAssign)
        or name in names_in(program.assigned(binder) or ast.Pass())
        for binder in program.bindings[home][name]
    )


def _unset(site: ErrorSite, use: ast.Name, binders: list[ast.AST]) -> Explanation:
    """The variable exists, but nothing that sets it has run."""
    program, name = site.program, use.id
    here, local = program.statement(use), program.home(name, use) is not program.tree
    earlier = [b for b in binders if program.statement(b).lineno < here.lineno]
    if not local and program.function(use):
        earlier = []
    if not earlier:
        is_global = name in program.bindings[program.tree]
        if local and is_global and not _is_function(program, name, program.tree):
            return "global", {"name": name}
        if local and program.called(use) and (is_global or name in vars(builtins)):
            return "hidden_function", {"name": name}
        setters = [line for line in map(program.statement, binders) if not isinstance(line, ast.AugAssign)]
        source = setters[0].lineno if setters else None
        return "too_early", {"name": name, "source": source if source != here.lineno else None}
    guard = next((o for o in program.around(earlier[0]) if isinstance(o, Loop | ast.If)), None)
    source = program.statement(earlier[0]).lineno
    if isinstance(guard, ast.For) and guard.lineno == source:
        return "loop_never_ran", {"name": name, "source": source}
    return "branch_never_ran", {"name": name, "source": source, "several": len(earlier) > 1}


def attribute(site: ErrorSite) -> Explanation:
    name = _quoted(site)
    found = re.match(r"(?:partially initialized )?(module )?(?:type object )?'([\w.]+)'", site.message)
    kind = found[2] if found else ""
    if kind == "NoneType":
        return site.none()
    holder = next((node.value for node in site.every(ast.Attribute) if node.attr == name), None)
    facts = {"name": name, "type": kind, "code": holder and code(holder), "module": bool(found and found[1])}
    if kind in ("function", "method", "builtin_function_or_method"):
        return "attribute_of_function", facts
    known = [other for other in site.raised.known if not other.startswith("__")]
    owners = [other.__name__ for other in _TYPES if name in vars(other)]
    if kind in ("list", "str", "tuple") and name in _OTHER_LANGUAGES and (kind == "list" or name[0] in "ls"):
        return "attribute", {**facts, "meant": _OTHER_LANGUAGES[name]}
    if owners and kind in vars(builtins):
        return "other_type", {**facts, "owner": owners[0]}
    return "attribute", {**facts, "meant": nearest(name, known)}


def module(site: ErrorSite) -> Explanation:
    names = re.findall(r"'([\w.]+)'", site.message)
    if not names:
        return "other", {}
    if "cannot import name" in site.message and len(names) > 1:
        return "not_in_module", {"name": names[0], "module": names[1]}
    own = [file.removesuffix(".py") for file in {**site.attempt.exercise.starter, **site.attempt.files}]
    meant = nearest(names[0], [*own, *sorted(MODULES), "numpy", "pandas"])
    return "no_module", {"name": names[0], "meant": meant}


def missing(attempt: Attempt) -> Finding:
    """The checks asked for a function or a variable that the file does not provide."""
    program, name = attempt.program(), attempt.seen.missing or ""
    for scope, names in program.bindings.items():
        for binder in names.get(name, [])[:1]:
            line = program.statement(binder).lineno
            if isinstance(scope, Function | ast.ClassDef) and isinstance(binder, Function):
                return attempt.finding("missing", "nested", line, name=name, owner=scope.name)
            if scope is program.tree:
                if (stop := attempt.seen.raised) and stop.frames and stop.frames[0].line < line:
                    return attempt.finding("missing", "after_stop", line, name=name, stop=stop.frames[0].line)
                if program.parent[program.statement(binder)] is not scope:
                    return attempt.finding("missing", "conditional", line, name=name)
    teachers, defined = attempt.teachers, program.bindings[program.tree]
    own = {other: defined[other][0] for other in defined if other not in teachers.bindings[teachers.tree]}
    if meant := nearest(name, list(own)):
        line = program.statement(own[meant]).lineno
        return attempt.finding("missing", "misspelt", line, name=name, found=meant)
    functions = [other for other, binder in own.items() if isinstance(binder, Function)]
    return attempt.finding("missing", "absent", name=name, functions=functions[:5])
