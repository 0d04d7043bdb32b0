"""Turns a master's test cells into a file of pytest checks. `runtime.py` is the start of that file.

The file for the visible checks is made from nothing but the code that students get.
"""

import ast
import builtins
import re
from collections.abc import Iterator
from copy import deepcopy
from functools import cache
from pathlib import Path

from grader.course.master import names, parsing, unsupported
from grader.course.master.draft import Check, Draft, Test
from grader.course.master.notebook_names import NotebookNames
from grader.course.master.rewriting import Rewriter, call, shown

Definitions = dict[str, list[ast.stmt]]

_THEIRS = """\
def the_notebooks_names():
    "This never runs. It tells the feedback which side of a comparison is the student's."
    from {id} import {names}
"""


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
        """The cell's imports and functions, which later test cells can use without running it."""
        self.definitions, self.reads = self._gather(earlier)
        self.needs = self._needs(earlier)
        own = {name for cell in earlier for name in cell.binds} | self.binds
        unsupported.report(draft, known, test, [*self.definitions, *body], self.reads - own)

    def _gather(self, earlier: list["_TestCell"]) -> tuple[list[ast.stmt], set[str]]:
        """The imports and helpers that it uses, and the other names that it or those read."""
        available = dict(self._known.given)
        for cell in earlier:
            lost = () if cell.test.question else cell.binds - cell.shared
            available = {name: available[name] for name in available if name not in lost} | cell.left
        reads = names.read_first(self.body) | parsing.parameters(self.test, self.body)
        if "main" in map(names.last_word, names.walk(self.body)):
            # `unittest.main` runs the classes of earlier cells too.
            reads |= {
                s.name for cell in earlier for s in cell.body if isinstance(s, ast.ClassDef)
            } - self.binds
        for name in names.compared(self.body) & self._known.functions:
            available.pop(name, None)  # the notebook's object is its own, and equals no copy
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
        """The cell as the source of a function. `read_later` are the names that later test cells read."""
        test, known = self.test, self._known
        body = [deepcopy(statement) for statement in self.body]
        if test.question:
            rules = [f"apart({test.message!r})"]
            if test.expected is None:
                body += [call("call", ast.Name(name)) for name in names.bound(body)]
            else:
                rules.append(f"showing({test.expected!r})")
                body = body and list(shown(body, test.expected.strip() in ("True", "np.True_")))
        else:
            leaves, relied_on = self._leaves(), read_later | names.read(self._hidden(self.body))
            rules = [f"in_place({sorted(leaves - relied_on)}, {sorted(leaves & relied_on)})"]
            if test.points and (is_whole or test.code == test.visible) and parsing.has_value(test, body):
                body[-1] = call("credit", getattr(body[-1], "value", None), ast.Constant(float(test.points)))
            body = [new for statement in body for new in self._withheld(statement, leaves)]
        stars = [
            ast.ImportFrom(module, [ast.alias("*")], 0) for module in known.stars if self.reads - known.bound
        ]
        rewriter = Rewriter(self.shared, self._draft.hidden_files if is_whole else ())
        module = rewriter.visit(ast.Module([*stars, *deepcopy(self.definitions), *body], []))
        theirs = tuple(sorted(self.reads & known.bound | self.shared))
        rules.insert(0, f"using({theirs!r}, {tuple(sorted(self.shared & known.changing))!r})")
        rules += ["as_main()"] * bool(re.search("__main__|unittest", ast.dump(module)))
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

    def _hidden(self, statements: list[ast.stmt]) -> list[ast.AST]:
        """The names and definitions in them that stand on hidden lines. An import is no secret."""
        lines = self.test.visible.split("\n")
        return [
            node
            for node in names.in_scope(statements)
            if isinstance(node, (ast.Name, ast.ClassDef, ast.Lambda, *names.FUNCTIONS, *names.COMPREHENSIONS))
            and not lines[getattr(node, "lineno", 1) - 1].strip()
        ]

    def _leaves(self) -> set[str]:
        """The names that the student's copy of the cell would bind, and all imports."""
        hidden = self._hidden(self.body)
        binders = (ast.Name, ast.alias, ast.ClassDef, *names.FUNCTIONS)
        shown = [
            node for node in names.in_scope(self.body) if isinstance(node, binders) and node not in hidden
        ]
        return names.bound(shown) - self.shared

    def _withheld(self, statement: ast.stmt, leaves: set[str]) -> Iterator[ast.stmt]:
        if secret := names.bound(self._hidden([statement])) & leaves:
            yield call("withhold", *map(ast.Constant, sorted(secret)))
        yield statement
