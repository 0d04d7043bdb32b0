"""Turns a master's test cells into a file of pytest checks. `runtime.py` is the start of that file.

The file for the visible checks is made from nothing but the code that students get.
"""

import ast
import builtins
from collections.abc import Collection, Iterator
from copy import deepcopy
from functools import cache
from pathlib import Path

from grader.course.master import names, parsing
from grader.course.master.draft import Check, Draft, Test
from grader.course.master.notebook_names import NotebookNames

Definitions = dict[str, list[ast.stmt]]

_THEIRS = """\
def the_notebooks_names():
    "This never runs. It tells the feedback which side of a comparison is the student's."
    from {id} import {names}
"""
_REPEATABLE = ("len", "round", "type", "isclose", "allclose", "array_equal", "equals", "all")


@cache
def _runtime() -> str:
    return Path(__file__).with_name("runtime.py").read_text(encoding="utf-8")


def checks_file(draft: Draft, known: NotebookNames, hidden: bool) -> bytes | None:
    cells: dict[int, _TestCell] = {}
    for test in draft.tests:
        body = parsing.test(draft, test, test.code if hidden else test.visible)
        if body or hidden or test.code == test.visible:
            cells[test.cell.number] = _TestCell(draft, known, test, body, list(cells.values()))
    wanted = [
        check
        for check in draft.checks
        if check.hidden == hidden and all(t.cell.number in cells for t in check.tests)
    ]
    if not wanted:
        return None
    run = [cells[test.cell.number] for check in wanted for test in check.tests]
    used = {each.number: each for cell in run for each in (*cell.needs, cell)}
    read_later, functions = set[str](), list[str]()
    for number in sorted(used, reverse=True):
        functions.insert(0, used[number].function(hidden, read_later))
        read_later |= used[number].reads
    checks = [_check(check, [cells[test.cell.number] for test in check.tests]) for check in wanted]
    own = {name for cell in used.values() for name in cell.binds}
    theirs = sorted({name for cell in used.values() for name in cell.reads} & known.bound - own)
    if theirs and draft.id.isidentifier():
        functions.append(_THEIRS.format(id=draft.id, names=", ".join(theirs)))
    return "\n\n".join([_runtime(), *functions, *checks]).encode()


def _check(check: Check, cells: list["_TestCell"]) -> str:
    instead = "" if cells[0].test.question else ", instead=True"
    needs = ", ".join(f"cell_{cell.number}" for cell in cells[0].needs)
    lines = [
        f"@pytest.mark.part({check.part!r})",
        f"@pytest.mark.weight({str(check.weight)!r})",
        f"@pytest.mark.before_cell({check.label!r}{instead})",
        f"def test_cell_{cells[0].number}(notebook):",
        f"    {check.title!r}",
        *[f"    notebook.run_before({needs})"] * bool(needs),
        *(f"    notebook.run(cell_{cell.number})" for cell in cells),
    ]
    return "\n".join(lines) + "\n"


class _TestCell:
    def __init__(
        self, draft: Draft, known: NotebookNames, test: Test, body: list[ast.stmt], earlier: list["_TestCell"]
    ) -> None:
        self.test, self.number, self.body = test, test.cell.number, body
        self._draft, self._known = draft, known
        self.binds = names.bound(body) | names.declared(body)
        imports = names.bound(node for node in names.in_scope(body) if isinstance(node, ast.alias))
        # A name of the notebook's that a test assigns is meant for the notebook's code. So is a built-in one.
        self.shared = set() if test.question else (self.binds - imports) & {*known.used, *vars(builtins)}
        self.left: Definitions = {} if test.question else parsing.definitions(body, self.binds - self.shared)
        """Its imports and functions, which later test cells can use without running it."""
        self.definitions, self.reads = self._gather(earlier)
        self.needs = self._needs(earlier)

    def _gather(self, earlier: list["_TestCell"]) -> tuple[list[ast.stmt], set[str]]:
        """The imports and helpers that it uses, and the other names that it or those read."""
        available = dict(self._known.given)
        for cell in earlier:
            lost = () if cell.test.question else cell.binds - cell.shared
            available = {name: available[name] for name in available if name not in lost} | cell.left
        reads = names.read_first(self.body) | parsing.parameters(self.test, self.body)
        if reads & self._known.bound - self._known.modules.keys() - available.keys():
            available = self._known.modules | available  # else the import itself is what it tests
        found: list[ast.stmt] = []
        settings = self._known.print_settings if self.test.expected else []
        waiting, others = sorted(reads | names.read(settings)), set()
        seen = set(waiting)
        while waiting:
            name = waiting.pop()
            # A helper of the notebook's does not see what one of Otter's tests assigns.
            is_shadowed = self.test.question and names.read(available.get(name, ())) & self.binds
            if name not in available or name in self.shared or is_shadowed:
                others.add(name)
                continue
            found = [*available[name], *found]
            waiting += sorted(names.read(available[name]) - seen)
            seen.update(waiting)
        found.sort(key=lambda statement: isinstance(statement, names.FUNCTIONS))
        return [*found, *settings], others

    def _needs(self, earlier: list["_TestCell"]) -> list["_TestCell"]:
        """The test cells that must have run before it."""
        needed: dict[int, _TestCell] = {}
        if question := self.test.question:  # Otter's tests share only the notebook's data
            data = self._known.data_behind(self.reads)
            direct = [
                c for c in earlier if c.test.question == question and data & self._known.data_behind(c.reads)
            ]
        else:
            direct = []
            for name in self.reads - self._known.used:
                users = [cell for cell in earlier if name in cell.binds | cell.reads]
                makers = [n for n, cell in enumerate(users) if name in cell.binds - cell.shared - cell.reads]
                direct += users[makers[-1] :] if makers else []
        for cell in direct:
            needed |= {each.number: each for each in (*cell.needs, cell)}
        return [needed[number] for number in sorted(needed)]

    def function(self, is_whole: bool, read_later: set[str]) -> str:
        """`read_later` are the names that later test cells read."""
        test, known = self.test, self._known
        body = [deepcopy(statement) for statement in self.body]
        if test.question:
            rules = [f"apart({test.message!r})"]
            if test.expected is None:
                body += [_call("call", ast.Name(name)) for name in names.bound(body)]
            else:
                rules.append(f"showing({test.expected!r})")
                body = body and list(_shown(body, test.expected.strip() in ("True", "np.True_")))
        else:
            leaves = self._leaves()
            rules = [f"in_place({sorted(leaves - read_later)}, {sorted(leaves & read_later)})"]
            if test.points and (is_whole or test.code == test.visible) and parsing.has_value(test, body):
                body[-1] = _call("credit", getattr(body[-1], "value", None), ast.Constant(float(test.points)))
        stars = [
            ast.ImportFrom(module, [ast.alias("*")], 0) for module in known.stars if self.reads - known.bound
        ]
        rewriter = _Rewriter(self.shared, self._draft.hidden_files if is_whole else ())
        module = rewriter.visit(ast.Module([*stars, *deepcopy(self.definitions), *body], []))
        theirs = tuple(sorted(self.reads & known.bound | self.shared))
        rules.insert(0, f"using({theirs!r}, {tuple(sorted(self.shared & known.changing))!r})")
        rules += ["as_main()"] * ("__main__" in ast.dump(module))
        own = ", ".join(sorted(names.bound(module.body))) or "_"
        waits = any(
            isinstance(node, ast.Await | ast.AsyncFor | ast.AsyncWith) for node in names.in_scope(module.body)
        )
        function = ast.parse(
            f"{'async ' * waits}def cell_{self.number}():\n global {own}\n"
            f" with {', '.join(f'_notebook.{rule}' for rule in rules)}: pass"
        )
        block = next(node for node in ast.walk(function) if isinstance(node, ast.With))
        block.body = module.body or block.body
        return ast.unparse(ast.fix_missing_locations(function)) + "\n"

    def _leaves(self) -> set[str]:
        """The names that the student's copy of the cell would bind, unless hidden lines bind them too."""
        lines = self.test.visible.split("\n")
        hidden = names.bound(
            node
            for node in names.in_scope(self.body)
            if isinstance(node, ast.Name | ast.alias | ast.FunctionDef | ast.ClassDef)
            and not lines[node.lineno - 1].strip()
        )
        return self.binds - self.shared - hidden


def _call(method: str, *arguments: ast.expr | None) -> ast.Expr:
    function = ast.Attribute(ast.Name("_notebook"), method)
    return ast.Expr(ast.Call(function, list(filter(None, arguments)), []))


def _shown(body: list[ast.stmt], must_hold: bool) -> Iterator[ast.stmt]:
    """Each expression's value is shown, as at Python's prompt."""
    *first, last = body
    calls = (node.func for node in ast.walk(last) if isinstance(node, ast.Call))
    can_repeat = all(getattr(call, "attr", getattr(call, "id", "")) in _REPEATABLE for call in calls)
    match last:  # as an assertion it fails with the values, and not with a bare False
        case ast.Expr(value) if must_hold and can_repeat:
            body = [*first, ast.Assert(deepcopy(value)), last]
        case ast.Expr(ast.Compare(left, [ast.Eq()], [right])) if must_hold:
            kept = ast.Assign([ast.Name("_sides", ast.Store())], ast.Tuple([left, right]))
            body = [*first, kept, *ast.parse("assert _sides[0] == _sides[1]; _sides[0] == _sides[1]").body]
    for node in list(names.in_scope(body)):
        if isinstance(node, ast.Expr) and not (node is not last and isinstance(node.value, ast.Constant)):
            node.value = _call("show", node.value).value
    yield from body


class _Rewriter(ast.NodeTransformer):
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

    def visit_Name(self, node: ast.Name) -> ast.expr:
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
            return _call("hidden_file", node).value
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
        return _call("import_all", ast.Constant(node.module)) if node.names[0].name == "*" else node
