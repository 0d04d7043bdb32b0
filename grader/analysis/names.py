"""What the expressions of a student's file refer to, such as `builtins.sum` or `numpy.linalg.solve`."""

import ast
from collections.abc import Callable, Collection

from grader.analysis.syntax import Program, Scope

IMPORTERS = frozenset({"builtins.__import__", "importlib.__import__", "importlib.import_module"})
_MOST = 16  # meanings of one name, and parts of one meaning


class Names:
    def __init__(self, program: Program, starred: Callable[[str], Collection[str] | None]) -> None:
        """`starred` gives the names in one of the student's own modules, and None for a library."""
        self.program = program
        self._libraries: list[str] = []
        self._imported: set[str] = set()
        modules = (n.module or "" for n in program.every(ast.ImportFrom) if n.names[0].name == "*")
        for module in list(dict.fromkeys(modules))[:_MOST]:
            own = starred(module)
            if own is None:
                self._libraries.append(module)
            else:
                self._imported.update(own)
        self._aliases: dict[tuple[Scope | None, str], set[str]] = {}
        for alias in program.every(ast.alias):
            name = alias.asname or alias.name.partition(".")[0]
            self._aliases.setdefault((program.home(name, alias), name), set()).add(imported(program, alias))
        self.meanings: dict[ast.AST, list[str]] = {}
        """The dotted names that each node may stand for; none for the student's own values."""
        for node in reversed(program.nodes):  # children first
            self.meanings[node] = sorted(name for name in self._resolve(node) if name.count(".") < _MOST)[
                :_MOST
            ]

    def _resolve(self, node: ast.AST) -> Collection[str]:
        match node:
            case ast.Name(id="__builtins__"):
                return ["builtins"]
            case ast.Name(id=name, ctx=ast.Load()):
                home = self.program.home(name, node)
                found = self._aliases.get((home, name), set())
                if home or name in self._imported:
                    return found
                return found | {f"{module}.{name}" for module in ("builtins", *self._libraries)}
            case ast.alias():
                return [imported(self.program, node)]
            case ast.Call() if module := self.argument(node, IMPORTERS):
                return [module, module.partition(".")[0]]
        member = self.member(node)
        return [f"{of}.{member[1]}" for of in self.meanings[member[0]]] if member else []

    def argument(self, node: ast.AST, functions: Collection[str], place: int = 0) -> str | None:
        """The string that is written out as an argument, if the node calls one of these functions."""
        if isinstance(node, ast.Call) and any(name in functions for name in self.meanings[node.func]):
            match node.args[place : place + 1]:
                case [ast.Constant(value=str(text))]:
                    return text
        return None

    def member(self, node: ast.AST) -> tuple[ast.expr, str] | None:
        """The object and the name in `x.name` or `getattr(x, "name")`."""
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            return node.value, node.attr
        if isinstance(node, ast.Call) and (name := self.argument(node, ["builtins.getattr"], 1)):
            return node.args[0], name
        return None


def imported(program: Program, alias: ast.alias) -> str:
    """The dotted name of what an import binds."""
    statement = program.parent[alias]
    if isinstance(statement, ast.ImportFrom):
        return f"{statement.module}.{alias.name}" if statement.module else alias.name
    return alias.name if alias.asname else alias.name.partition(".")[0]


def only_mentioned(program: Program, node: ast.AST) -> bool:
    """In `sum + x`, `isinstance(x, set)`, `print(sum)` or `-> set[int]`, a name does none of the work."""
    inner = node
    for outer in program.around(node):
        match outer:
            case ast.BinOp() | ast.Compare() | ast.FormattedValue() if inner is node:
                return True
            case ast.arg(annotation=hint) | ast.AnnAssign(annotation=hint) | ast.FunctionDef(returns=hint):
                return inner is hint
            case ast.Call(func=ast.Name("isinstance" | "issubclass" | "print" | "str") as function):
                return inner is not function and not program.binders(function)
            case ast.Tuple() | ast.Subscript() | ast.BinOp():
                inner = outer
            case _:
                break
    return False
