"""Changes to a test cell's statements that make them mean, in a check, what they mean in a notebook."""

import ast
from collections.abc import Collection, Iterator
from copy import deepcopy
from pathlib import Path

from grader.course.master import names

_REPEATABLE = ("len", "round", "type", "isclose", "allclose", "array_equal", "equals", "all")


def call(method: str, *arguments: ast.expr | None) -> ast.Expr:
    """A statement that calls a method of `runtime.Notebook`."""
    function = ast.Attribute(ast.Name("_notebook"), method)
    return ast.Expr(ast.Call(function, list(filter(None, arguments)), []))


def shown(body: list[ast.stmt], must_hold: bool) -> Iterator[ast.stmt]:
    """Each expression's value is shown, as at Python's prompt."""
    *first, last = body
    calls = (node.func for node in ast.walk(last) if isinstance(node, ast.Call))
    can_repeat = all(names.last_word(function) in _REPEATABLE for function in calls)
    match last:  # as an assertion it fails with the values, and not with a bare False
        case ast.Expr(value) if must_hold and can_repeat:
            body = [*first, ast.Assert(deepcopy(value)), last]
        case ast.Expr(ast.Compare(left, [ast.Eq()], [right])) if must_hold:
            kept = ast.Assign([ast.Name("_sides", ast.Store())], ast.Tuple([left, right]))
            body = [*first, kept, *ast.parse("assert _sides[0] == _sides[1]; _sides[0] == _sides[1]").body]
    for node in list(names.in_scope(body)):
        if isinstance(node, ast.Expr) and not (node is not last and isinstance(node.value, ast.Constant)):
            node.value = call("show", node.value).value
    yield from body


class Rewriter(ast.NodeTransformer):
    """Makes a cell's statements fit into a function, and sends assignments of `shared` to the notebook."""

    def __init__(self, shared: set[str], hidden_files: Collection[str]) -> None:
        self._shared = shared
        self._hidden_files = tuple(f"{Path(name).as_posix()}/" for name in hidden_files)
        self._is_top = True

    def _inside(self, node: ast.AST, shared: set[str]) -> None:
        outer = self._shared, self._is_top
        self._shared, self._is_top = shared, False
        super().generic_visit(node)
        self._shared, self._is_top = outer

    def generic_visit(self, node: ast.AST) -> ast.AST | list[ast.AST]:  # type: ignore[override]
        if isinstance(node, (ast.Lambda, *names.COMPREHENSIONS)):
            self._inside(node, set())
        elif isinstance(node, (ast.ClassDef, *names.FUNCTIONS)):
            self._inside(node, self._shared & names.declared([node]))
            if node.name in self._shared:
                return [node, *ast.parse(f"_notebook[{node.name!r}] = {node.name}").body]
        else:
            super().generic_visit(node)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        node.value = self.visit(node.value)
        if isinstance(getattr(node, "ctx", None), ast.Store):
            node.value = call("watched", node.value, ast.Constant(node.attr)).value
        return node

    def visit_Delete(self, node: ast.Delete) -> list[ast.stmt]:
        return [
            call("remove", target.value, ast.Constant(target.attr))
            if isinstance(target, ast.Attribute)
            else ast.Delete([target])
            for target in map(self.visit, node.targets)
        ]

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in ("__builtins__", "__builtin__"):  # in a notebook they are the module
            return ast.parse("__import__('builtins')", mode="eval").body
        if node.id in self._shared and isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
            return ast.Subscript(ast.Name("_notebook"), ast.Constant(node.id), node.ctx)
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.AST | list[ast.AST]:
        """The feedback has no words of its own for anything but an equality."""
        is_equality = isinstance(node.test, ast.Compare) and isinstance(node.test.ops[0], ast.Eq)
        text = ast.unparse(node.test)
        if not (node.msg or is_equality) and len(text) <= 200:
            node.msg = ast.Constant(f"This must be true: `{text}`")
        return self.generic_visit(node)

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        """A hidden file is not in the student's folder, where checks run."""
        if isinstance(node.value, str) and f"{node.value.removeprefix('./')}/".startswith(self._hidden_files):
            return call("hidden_file", node).value
        return node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        node.values = [each if isinstance(each, ast.Constant) else self.visit(each) for each in node.values]
        return node

    def visit_NamedExpr(self, node: ast.NamedExpr) -> ast.expr:
        node.value = self.visit(node.value)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST | list[ast.AST]:
        match node:
            case ast.Call(ast.Name(name), [], []) if name == "globals" or (
                self._is_top and name in ("locals", "vars", "dir")
            ):
                return ast.parse(
                    "sorted(_notebook)" if name == "dir" else "_notebook.names()", mode="eval"
                ).body
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | list[ast.AST]:
        if not self._is_top:
            return self.generic_visit(node)
        return self.generic_visit(ast.Assign([node.target], node.value) if node.value else ast.Pass())

    def visit_Global(self, node: ast.Global) -> ast.stmt:
        return ast.Pass() if self._is_top else node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.stmt:
        if node.module == "__future__":
            return ast.Pass()
        return call("import_all", ast.Constant(node.module)) if node.names[0].name == "*" else node
