"""The files that a module's imports could mean."""

import ast
from collections.abc import Iterator

from grader.analysis import syntax


def imported_paths(module: str, source: bytes) -> list[str]:
    """Every path, from the top of the submission, at which an import in the file `module` could be found."""
    try:
        tree = syntax.parse(source)
    except syntax.TooComplex:
        tree = None
    if tree is None:
        return []
    paths = []
    for parts in _imports(tree, module.split("/")[:-1]):
        if all(part.isidentifier() for part in parts):
            for end in range(1, min(len(parts), 20) + 1):
                base = "/".join(parts[:end])
                paths += [f"{base}.py", f"{base}/__init__.py"]
    return paths


def _imports(tree: ast.Module, package: list[str]) -> Iterator[list[str]]:
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from (alias.name.split(".") for alias in names)
            case ast.ImportFrom(module, names, level):
                base = package[: len(package) - level + 1] if level else []
                base = base + (module.split(".") if module else [])
                yield base
                yield from ([*base, alias.name] for alias in names)
            case ast.Call(
                ast.Name("__import__" | "import_module") | ast.Attribute(attr="import_module"),
                [ast.Constant(str(name)), *_],
            ):
                yield name.split(".")
