"""What the expressions of a student's file refer to, such as `builtins.sum` or `numpy.linalg.solve`."""

import ast
from collections.abc import Callable, Collection

from grader.analysis.syntax import Function, Program, Scope

IMPORTERS = frozenset({"builtins.__import__", "importlib.__import__", "importlib.import_module"})
_HOPS = 8  # aliases of aliases that are followed
_LONGEST = 2000  # characters in a string that is put together from parts
_MEANINGS = 16  # kept for one variable
_DATA = (
    ast.Constant | ast.JoinedStr | ast.List | ast.Tuple | ast.Set | ast.Dict | ast.ListComp | ast.SetComp
    | ast.DictComp | ast.BinOp | ast.UnaryOp | ast.Compare
)  # fmt: skip


class Names:
    def __init__(self, program: Program, starred: Callable[[str], Collection[str] | None]) -> None:
        """`starred` gives the names in one of the student's own modules, and None for a library."""
        self.program = program
        self._meanings: dict[tuple[ast.AST, int], frozenset[str]] = {}
        self._variables: dict[tuple[Scope, str, int], frozenset[str]] = {}
        self._shadows: dict[tuple[Scope, str, bool], dict[ast.AST, tuple[int, int]]] = {}
        self._libraries: list[str] = []
        self._imported: set[str] = set()
        modules = (n.module or "" for n in program.every(ast.ImportFrom) if n.names[0].name == "*")
        for module in list(dict.fromkeys(modules))[:_MEANINGS]:
            own = starred(module)
            if own is None:
                self._libraries.append(module)
            else:
                self._imported.update(own)

    def meanings(self, node: ast.AST, hops: int = _HOPS) -> frozenset[str]:
        """The dotted names that an expression may stand for; none for the student's own values."""
        if (node, hops) not in self._meanings:
            if not hops:
                return frozenset()
            self._meanings[node, hops] = frozenset(sorted(self._resolve(node, hops - 1))[: 2 * _MEANINGS])
        return self._meanings[node, hops]

    def _resolve(self, node: ast.AST, hops: int) -> Collection[str]:
        match node:
            case ast.Name(id="__builtins__"):
                return ["builtins"]
            case ast.Name(ctx=ast.Load()):
                return self._name(node, hops)
            case ast.alias():
                statement = self.program.parent[node]
                if isinstance(statement, ast.ImportFrom):
                    return [f"{statement.module}.{node.name}" if statement.module else node.name]
                return [node.name if node.asname else node.name.partition(".")[0]]
            case ast.Call(args=[first, *_]) if self.meanings(node.func, hops) & IMPORTERS:
                return (
                    [module, module.partition(".")[0]]
                    if (module := (self.text(first) or "")[:_LONGEST])
                    else []
                )
            case ast.Call(func=ast.Name(id="vars"), args=[holder]) | ast.Attribute(holder, "__dict__"):
                return self.meanings(holder, hops)
        if not (member := self.member(node, hops)):
            return []
        holder, name = member
        if name == "__builtins__":
            return ["builtins"]
        return [name if of == "sys.modules" else f"{of}.{name}" for of in self.meanings(holder, hops)]

    def member(self, node: ast.AST, hops: int = _HOPS) -> tuple[ast.expr, str] | None:
        """The object and the name in `x.name`, `getattr(x, "name")`, `x["name"]` and their like."""
        match node:
            case ast.Attribute(value=holder, attr=name, ctx=ast.Load()):
                return holder, name
            case ast.Call(args=[holder, key, *_]) if "builtins.getattr" in self.meanings(node.func, hops):
                pass
            case ast.Call(func=ast.Attribute(holder, "__getattribute__"), args=[*_, key]):
                pass
            case ast.Subscript(holder, key) | ast.Call(func=ast.Attribute(holder, "get"), args=[key, *_]):
                if not self._is_namespace(holder, hops):
                    return None
            case ast.Call(args=[key, *_]):
                if not self.meanings(node.func, hops) & {"operator.methodcaller", "operator.attrgetter"}:
                    return None
                holder = key
            case _:
                return None
        return (holder, text) if (text := self.text(key)) and len(text) < _LONGEST else None

    def _is_namespace(self, node: ast.expr, hops: int) -> bool:
        match node:
            case ast.Attribute(attr="__dict__") | ast.Call(func=ast.Name(id="vars" | "globals")):
                return True
        return bool(self.meanings(node, hops) & {"builtins", "sys.modules"})

    def _name(self, node: ast.Name, hops: int) -> Collection[str]:
        program, found = self.program, frozenset[str]()
        if home := program.home(node.id, node):
            key = home, node.id, hops
            if key not in self._variables:
                values = (program.assigned(binder) or binder for binder in program.binders(node))
                self._variables[key] = frozenset(
                    sorted({name for value in values for name in self.meanings(value, hops)})[:_MEANINGS]
                )
            found = self._variables[key]
            if self._shadowed(node, home):
                return found
        if node.id in self._imported:
            return found
        return found | {f"{module}.{node.id}" for module in ("builtins", *self._libraries)}

    def _shadowed(self, node: ast.Name, home: Scope) -> bool:
        """Whether the variable hides the builtin here. In a module or a class it does so only once set."""
        if not isinstance(home, ast.Module | ast.ClassDef):
            return True
        program, called = self.program, self.program.called(node)
        key = home, node.id, called
        if key not in self._shadows:
            self._shadows[key] = self._first_bindings(program.binders(node), home, called)
        first = self._shadows[key]
        scope = program.scope[node]
        later = any(isinstance(outer, Function | ast.Lambda) for outer in (scope, *program.around(scope)))
        return any(
            block in first and (later or first[block] <= (node.lineno, node.col_offset))
            for block in program.around(node)
        )

    def _first_bindings(
        self, binders: list[ast.AST], home: Scope, called: bool
    ) -> dict[ast.AST, tuple[int, int]]:
        """For each block, the position from which the name is the student's own in it."""
        program, first = self.program, dict[ast.AST, tuple[int, int]]()
        for binder in binders:
            statement, value = program.statement(binder), program.assigned(binder)
            if called and isinstance(statement, ast.Delete):
                return {}
            # `sum = 0` somewhere in the file does not make `sum(values)` the student's own function.
            if called and isinstance(binder, ast.Name) and (value is None or isinstance(value, _DATA)):
                continue
            done = value or (binder if isinstance(binder, ast.Name) else statement)
            position = done.end_lineno or 0, done.end_col_offset or 0
            block = program.parent[statement] if called else home
            first[block] = min(position, first.get(block, position))
        return first

    def text(self, node: ast.AST, hops: int = 4) -> str | None:
        """The string that an expression spells out, where that can be told without running it."""
        parts: list[ast.expr]
        glue: str | None = ""
        match node:
            case ast.Constant(value=str(text)):
                return text
            case ast.Constant(value=bytes(data)):
                return data.decode("latin-1")
            case ast.BinOp(op=ast.Add()):
                parts = [node.left, node.right]
            case ast.JoinedStr():
                parts = [p.value if isinstance(p, ast.FormattedValue) else p for p in node.values]
            case ast.Call(
                ast.Attribute(ast.Constant(str(glue)), "join"), [ast.List(parts) | ast.Tuple(parts)]
            ):
                pass
            case ast.Name() if len(binders := self.program.binders(node)) == 1:
                value = self.program.assigned(binders[0])
                parts = [value] if value else []
            case _:
                return None
        if not hops or not 0 < len(parts) <= 8:
            return None
        texts = []
        for part in parts:
            if (piece := self.text(part, hops - 1)) is None:
                return None
            texts.append(piece)
        if len(texts) > 1 and sum(len(text) + len(glue or "") for text in texts) > _LONGEST:
            return None
        return (glue or "").join(texts)
