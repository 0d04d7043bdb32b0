"""Decides whether a name that a test cell reads is the student's, or the teacher's library or helper."""

import ast
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from grader.course.master import names, parsing
from grader.course.master.draft import Draft, Kept

_PRINT_SETTING = re.compile(r"\w+\.(set_printoptions\(|set_option\(|options\.display\.)")


class NotebookNames:
    """What the cells that are not tests do with names, in the solution."""

    def __init__(self, draft: Draft) -> None:
        cells = [(kept, _statements(kept)) for kept in draft.kept if kept.cell.is_code and not kept.is_test]
        code = [statement for _, statements in cells for statement in statements]
        self.changing = names.declared(code)
        """The names that the notebook's functions assign with `global`."""
        self.bound = names.bound(code) | self.changing
        self.used = self.bound | (read := names.read(code))
        self._defined = {
            s.name: names.read([s]) for s in code if isinstance(s, (*names.FUNCTIONS, ast.ClassDef))
        }

        self.functions = {s.name for s in code if isinstance(s, ast.FunctionDef)}
        self.has_test_class = any(
            isinstance(s, ast.ClassDef) and "TestCase" in map(names.last_word, s.bases) for s in code
        )
        steady = parsing.definitions(code, self.bound - self.changing)
        self._steady = steady.keys() | self._defined.keys()
        handed_out = [s for kept, statements in cells for s in statements if _is_given(kept, s)]
        self.given: dict[str, list[ast.stmt]] = {}
        """The starter's imports, functions and locked constants. Checks get their own copies of these."""
        self.modules: dict[str, list[ast.stmt]] = {}
        """The libraries that only the solution imports."""
        for name, statements in steady.items():
            module = _module(statements[0])
            is_beside = module and any((draft.path.parent / f"{module}{end}").exists() for end in ("", ".py"))
            if is_beside and name in read:
                continue  # the notebook's objects may be of its classes, so there must be only one of each
            if shown := [statement for statement in statements if statement in handed_out]:
                self.given[name] = shown
            elif isinstance(statements[0], ast.Import):
                self.modules[name] = statements
        times = Counter(name for statement in code for name in names.bound([statement]))
        for statement in (s for kept, statements in cells if kept.is_locked for s in statements):
            name = _constant(statement)
            if name and name not in self.changing and times[name] == 1:
                self.given[name] = [statement]
        self.stars = [
            s.module
            for s in handed_out
            if isinstance(s, ast.ImportFrom) and s.module and s.names[0].name == "*"
        ]
        self.print_settings = [
            s
            for s in handed_out
            if isinstance(s, ast.Expr | ast.Assign) and _PRINT_SETTING.match(ast.unparse(s))
        ]

    def data_behind(self, used: Iterable[str]) -> set[str]:
        """The notebook's variables that code can change by using these names."""
        found, waiting = set[str](), list(used)
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                waiting += self._defined.get(name, ())
        return found & self.bound - self._steady


def _statements(kept: Kept) -> list[ast.stmt]:
    with suppress(SyntaxError):  # `verify` reports the cell when it runs it
        if not re.match(r"\s*%%(?!time|capture|prun)", kept.text.solution):
            body = parsing.statements(kept.text.solution)[0]
            return [piece for statement in body for piece in parsing.one_import_each(statement)]
    return []


def _is_given(kept: Kept, statement: ast.stmt) -> bool:
    """Whether students get it as it is, and are not meant to change it."""
    if kept.is_answer and not isinstance(statement, ast.Import | ast.ImportFrom):
        return False
    shown = kept.text.starter.split("\n")
    lines = range(statement.lineno, (statement.end_lineno or 0) + 1)
    own = kept.text.solution.split("\n")
    return kept.text.secret.isdisjoint(lines) and all(own[n - 1] in shown or not own[n - 1] for n in lines)


def _module(statement: ast.stmt) -> str:
    match statement:
        case ast.Import([ast.alias(name)]) | ast.ImportFrom(str(name)):
            return name.partition(".")[0]
    return ""


def _constant(statement: ast.stmt) -> str:
    match statement:
        case ast.Assign([ast.Name(name)], ast.Constant() | ast.UnaryOp(_, ast.Constant())):
            return name
    return ""
