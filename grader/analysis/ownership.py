"""What is sure to be the student's own: a variable that is set, and an object of a plain class."""

import ast
from collections.abc import Collection
from functools import cache, lru_cache

from grader.analysis.syntax import Function, Program

_MOST = 100  # bindings of a name, statements between two, or methods. More would take too long to prove.
_PLAIN_BASES = ("object", "Exception", "ValueError", "ABC")
_GIVEN_THE_CLASS = ("__new__", "__init_subclass__", "__class_getitem__")


def is_set(program: Program, node: ast.Name) -> bool:
    """Whether a variable is sure to have its value by now. A global that has none means the builtin."""
    home, binders = program.home(node.id, node), program.binders(node)
    if len(binders) > _MOST:
        return False
    if not isinstance(home, ast.Module | ast.ClassDef):
        return home is not None
    if any(isinstance(program.statement(binder), ast.Delete | ast.Try | ast.TryStar) for binder in binders):
        return False  # `except ... as name` deletes the name too
    outer = set(program.around(node))
    return any(_precedes(program, binder, outer) for binder in binders[:10])


def _precedes(program: Program, binder: ast.AST, outer: set[ast.AST]) -> bool:
    statement = program.statement(binder)
    if isinstance(statement, ast.For) and statement.target is binder:
        return not outer.isdisjoint(statement.body)
    stores = isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value
    if isinstance(program.parent[binder], ast.NamedExpr) or (isinstance(binder, ast.Name) and not stores):
        return False
    block, index = program.places[statement]
    for other in outer:
        if isinstance(statement, ast.Match) or program.places.get(other, [None])[0] is not block:
            continue
        start = program.places[other][1]
        # A function's body cannot run while nothing is called.
        waits = isinstance(other, Function) and not outer.isdisjoint(other.body) and index - start < _MOST
        return start > index or (waits and all(map(_calls_nothing, block[start : index + 1])))
    return False


@lru_cache(maxsize=_MOST)
def _calls_nothing(statement: ast.stmt) -> bool:
    if isinstance(statement, Function):
        return not statement.decorator_list and not any(
            isinstance(n, ast.Call) for n in ast.walk(statement.args)
        )
    return not any(isinstance(node, ast.Call | ast.alias | ast.ClassDef) for node in ast.walk(statement))


class Ownership:
    """Finds the objects of plain classes. These have no library's base, so hold only what the code put in."""

    def __init__(self, programs: Collection[Program]) -> None:
        self._programs = programs
        self.classes = [(program, node) for program in programs for node in program.every(ast.ClassDef)]
        self._shared = {name for p in programs for node in p.every(ast.Nonlocal) for name in node.names}
        self._is_plain = cache(self._plain)
        self._selves: dict[ast.arg, bool] = {}

    def is_object(self, program: Program, node: ast.expr | None) -> bool:
        if isinstance(node, ast.Call):
            return self.is_class(program, node.func)
        if not isinstance(node, ast.Name) or node.id in self._shared:
            return False
        match binders := program.binders(node):
            case [ast.arg() as parameter]:
                if parameter not in self._selves:
                    self._selves[parameter] = True  # methods that call each other stand or fall together
                    self._selves[parameter] = len(self._selves) <= _MOST and self._is_self(program, parameter)
                return self._selves[parameter]
        values = map(program.assigned, binders)
        return is_set(program, node) and all(
            isinstance(v, ast.Call) and self.is_object(program, v) for v in values
        )

    def is_class(self, program: Program, node: ast.expr) -> bool:
        if not isinstance(node, ast.Name) or node.id in self._shared:
            return False
        match program.binders(node):
            case [ast.ClassDef() as owner]:
                return self._is_plain(program, owner)
            case [ast.alias(name=name) as alias]:
                homes = [
                    (p, b) for p in self._programs for b in p.bindings[p.tree].get(name, ()) if b is not alias
                ]
                return bool(homes) and all(
                    isinstance(b, ast.ClassDef) and self._is_plain(p, b) for p, b in homes
                )
        return False

    def _plain(self, program: Program, owner: ast.ClassDef) -> bool:
        decorators = {ast.unparse(d).partition("(")[0].rpartition(".")[2] for d in owner.decorator_list}
        if owner.keywords or decorators - {"dataclass", "total_ordering"}:
            return False
        return "__new__" not in program.bindings.get(owner, ()) and all(
            ast.unparse(base) in _PLAIN_BASES or self.is_class(program, base) for base in owner.bases
        )

    def _is_self(self, program: Program, parameter: ast.arg) -> bool:
        """Whether a parameter is `self`, in a method that is only ever called on the student's objects."""
        method = program.parent[program.parent[parameter]]
        owner = program.parent[method]
        if not (
            isinstance(method, Function)
            and isinstance(owner, ast.ClassDef)
            and self._is_plain(program, owner)
        ):
            return False
        parameters = [*method.args.posonlyargs, *method.args.args]
        decorated = any(ast.unparse(decorator) != "property" for decorator in method.decorator_list)
        mixed = any(len(other.bases) > 1 and not self._is_plain(p, other) for p, other in self.classes)
        if parameters[:1] != [parameter] or decorated or mixed or method.name in _GIVEN_THE_CLASS:
            return False
        required = len(parameters) - len(method.args.defaults)
        in_class = (node.id for node in program.every(ast.Name) if program.scope[node] is owner)
        uses = (
            (p, node) for p in self._programs for node in p.every(ast.Attribute) if node.attr == method.name
        )
        return method.name not in in_class and all(self._is_bound(p, node, required) for p, node in uses)

    def _is_bound(self, program: Program, method: ast.Attribute, required: int) -> bool:
        match program.parent[method]:
            case ast.Call(func, args, []) if func is method and not any(
                isinstance(a, ast.Starred) for a in args
            ):
                if len(args) < required or (args and self.is_object(program, args[0])):
                    return True
        return ast.unparse(method.value) == "super()" or self.is_object(program, method.value)
