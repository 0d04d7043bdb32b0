"""Turning a solution and a test file that a teacher already has into the files of an exercise."""

import ast
import re
import sys
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from grader.course import files, literals
from grader.diagnosis.attempt import value_of
from grader.errors import GradeError

_TO_DO = "# Your code goes here."


def adopt(id: str, solution: Path | None, checks: Path | None) -> dict[str, bytes]:
    """The files, by their paths in the course. The originals stay where they are."""
    folder = f"exercises/{id}"
    adopted = {f"{folder}/starter/{id}.py": f"{_TO_DO}\n".encode()}
    helpers: dict[str, bytes] = {}
    if solution:
        code, tree = _read(solution)
        helpers = _neighbours(solution, tree, {solution.stem})
        home = f"solutions/{id}/" if helpers else "solutions/"
        adopted |= {home + name: content for name, content in {**helpers, f"{id}.py": code.encode()}.items()}
        adopted[f"{folder}/starter/{id}.py"] = outline(tree).encode()
        for name, content in helpers.items():
            adopted[f"{folder}/starter/{name}"] = outline(literals.syntax(content.decode())).encode()
    return adopted | (adopt_checks(id, checks, solution, helpers) if checks else {})


def adopt_checks(id: str, checks: Path, solution: Path | None, helpers: Iterable[str]) -> dict[str, bytes]:
    """The test file and its own modules. `helpers` are the solution's."""
    code, tree = _read(checks)
    module = _tested(checks, tree, solution, id)
    theirs = {checks.stem, module, *(name.removesuffix(".py") for name in helpers)}
    found = {"checks.py": code.encode(), **_neighbours(checks, tree, theirs)}
    return {f"exercises/{id}/{name}": _renamed(found[name].decode(), module, id).encode() for name in found}


def _read(path: Path) -> tuple[str, ast.AST]:
    code = files.read_file(path).decode(errors="replace")
    try:
        return code, literals.syntax(code)
    except SyntaxError as error:
        raise GradeError(f"{path}:{error.lineno or 1}: This is not valid Python: {error.msg}.") from None


def _imports(tree: ast.AST) -> list[str]:
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.append(node.module)
    return list(dict.fromkeys(names))


def _neighbours(path: Path, tree: ast.AST, taken: set[str]) -> dict[str, bytes]:
    """The modules beside `path` that it imports, and those that they import."""
    found: dict[str, bytes] = {}
    for name in _imports(tree):
        if name not in taken and (neighbour := path.with_name(f"{name}.py")).is_file():
            taken.add(name)
            code, inner = _read(neighbour)
            found |= {neighbour.name: code.encode(), **_neighbours(neighbour, inner, taken)}
    return found


def _tested(checks: Path, tree: ast.AST, solution: Path | None, id: str) -> str:
    """The name under which the test file imports the code that it tests."""
    imported = _imports(tree)
    likely = [solution.stem if solution else id, id, re.sub(r"^test_?|_test$", "", checks.stem)]
    for name in likely:
        if named := [module for module in imported if module.rpartition(".")[2] == name]:
            return named[0]
    tops = {name: name.partition(".")[0] for name in imported}
    own = [name for name, top in tops.items() if top not in sys.stdlib_module_names]
    own = [name for name in own if checks.with_name(f"{name}.py").is_file() or not find_spec(tops[name])]
    if len(own) > 1:
        raise GradeError(
            f"{checks} imports {' and '.join(own)}, and it is not clear which is the student's. "
            "Give the exercise that module's name as its id."
        )
    return own[0] if own else id


def _renamed(code: str, module: str, id: str) -> str:
    if module == id:
        return code
    name = re.escape(module)
    code = re.sub(rf"(?m)^([ \t]*from) +\.*{name} +import\b", rf"\1 {id} import", code)
    code = re.sub(rf"(?m)^([ \t]*import +(?:[\w., ]+, *)?){name}( +as\b)", rf"\1{id}\2", code)
    code = re.sub(
        rf"(?m)^([ \t]*import +(?:[\w., ]+, *)?){name}(?=[ \t]*(,|#|$))", rf"\1{id} as {module}", code
    )
    return re.sub(rf"((?:patch|setattr)\(\s*[\"']){name}\.", rf"\1{id}.", code)


def outline(tree: ast.AST) -> str:
    """A starter: the imports, the constants, and each function's heading and docstring."""
    parts: list[str] = []
    imports = []
    for node in ast.iter_child_nodes(tree):
        match node:
            case ast.Import() | ast.ImportFrom():
                imports.append(ast.unparse(node))
            case ast.Assign([ast.Name(name)], value) if name.isupper() and value_of(value) is not ...:
                imports.append(ast.unparse(node))
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() if not node.name.startswith("_"):
                parts.append(ast.unparse(_hollow(node)))
    text = "\n\n\n".join(filter(None, ["\n".join(imports), *parts]))
    text = re.sub(r"(?m)^( +)pass$", rf"\1pass  {_TO_DO}", text)
    return (text if parts else f"{text}\n\n{_TO_DO}".lstrip()) + "\n"


def _hollow(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> ast.stmt:
    docstring = node.body[:1] if ast.get_docstring(node) else []
    members: list[ast.stmt] = []
    for member in node.body if isinstance(node, ast.ClassDef) else ():
        if isinstance(member, ast.FunctionDef | ast.AsyncFunctionDef) and not re.match("_[^_]", member.name):
            members.append(_hollow(member))
        elif isinstance(member, ast.AnnAssign):
            members.append(member)
    node.body = docstring + (members or [ast.Pass()])
    return node
