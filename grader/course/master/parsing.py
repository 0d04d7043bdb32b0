"""A master's cells as plain Python. IPython takes too long to import for every reading of an exercise."""

import ast
import re
import warnings
from collections.abc import Collection, Iterator

from grader.course.master import names
from grader.course.master.draft import Draft, Test
from grader.course.problems import quoted

_MAGIC = re.compile(r"\s*(?:[\w, ]+= *)?(%%?|!)(\w*)")
# These run the Python that follows them.
_WRAPPER = re.compile(r"%%?(?:time|timeit|prun)\b(?: +-[nr] ?\d+| +-[qo])* *|%%capture *(?:--\S+ *)*$")
_IDLE = ("matplotlib", "load_ext", "reload_ext", "autoreload", "config", "pip", "conda")


def statements(code: str) -> tuple[list[ast.stmt], list[int]]:
    """A cell's statements, and the lines of magics that were dropped but may matter. Raises SyntaxError."""
    lines, lost = code.split("\n"), list[int]()
    while True:
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse("\n".join(lines))
                compile(tree, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
            return tree.body, lost
        except (ValueError, RecursionError, MemoryError) as error:
            raise SyntaxError(str(error)) from None
        except SyntaxError as error:
            at = min(error.lineno or 1, len(lines)) - 1
            if not (magic := _MAGIC.match(line := lines[at])):
                raise
            if wrapper := _WRAPPER.match(line, magic.start(1)):
                lines[at] = line[: wrapper.start()] + line[wrapper.end() :]
                continue
            lines[at] = line[: len(line) - len(line.lstrip())] + "pass"
            is_idle = magic[2] in _IDLE and "=" not in magic[0]
            lost += [at + 1] * (not is_idle)


def test(draft: Draft, test: Test, code: str) -> list[ast.stmt]:
    """The statements of a test cell, or of its visible lines. Its faults are noted."""
    cell = test.cell
    try:
        body, lost = statements(code)
    except SyntaxError as error:
        what = "This" if code == test.code else "Without its hidden tests, this"
        draft.fault(cell, f"{what} is not valid Python: {error.msg}.", error.lineno or 1)
        return []
    for line in lost:
        text = quoted(code.split("\n")[line - 1].strip())
        draft.fault(cell, f"A check runs apart from IPython, so it cannot run {text}. Use Python.", line)
    if code == test.code and not all(map(_is_text, body)):
        _judge(draft, test, body)
    elif code == test.code:
        draft.doubt(cell, "This test cell tests nothing, so everyone passes it.")
    if test.question and test.expected is None:
        return [statement for statement in body[:1] if isinstance(statement, ast.FunctionDef)]
    return body if test.question or not all(map(_is_text, body)) or code == test.code else []


def _is_text(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _judge(draft: Draft, test: Test, body: list[ast.stmt]) -> None:
    last = body[-1]
    compares = isinstance(last, ast.Expr) and isinstance(last.value, ast.Compare)
    if not test.question:
        if compares:
            draft.doubt(test.cell, "This comparison passes even if it is false. Add `assert`.", last.lineno)
    elif test.expected is None:
        if len(body) > 2 or not isinstance(body[0], ast.FunctionDef):
            draft.fault(test.cell, "With `ok_format: false`, a test is one function, and a call of it.")
    elif compares and not test.expected:
        draft.fault(test.cell, "This test has no saved output to compare with. Run the master, and save it.")
    elif isinstance(last, ast.Expr) and not (test.expected or test.cell.execution_count):
        draft.doubt(
            test.cell, "This test has not been run, so it must show nothing. Run the master, and save it."
        )
    elif any(output.output_type == "error" for output in test.cell.outputs):
        draft.doubt(test.cell, "This test raised an error when the master was last run.")


def has_value(test: Test, body: list[ast.stmt]) -> bool:
    """Whether Jupyter would show a value under the cell."""
    if not body or not isinstance(last := body[-1], ast.Expr):
        return False
    rest = test.code.split("\n")[(last.end_lineno or 1) - 1].encode()[last.end_col_offset :]
    return not rest.lstrip().startswith(b";")


def parameters(test: Test, body: list[ast.stmt]) -> set[str]:
    """The names that a test in the form of a function asks for."""
    is_function = test.question and test.expected is None
    return {name for each in body if is_function for name in names.bound([getattr(each, "args", each)])}


def definitions(body: list[ast.stmt], wanted: Collection[str]) -> dict[str, list[ast.stmt]]:
    """For each name that only imports or one plain function bind, those statements."""
    found: dict[str, list[ast.stmt]] = {}
    others: set[str] = set()
    for statement in (piece for each in body for piece in one_import_each(each)):
        is_plain = isinstance(statement, ast.FunctionDef) and not (
            statement.decorator_list or names.declared([statement])
        )
        for name in names.bound([statement]):
            if is_plain or isinstance(statement, ast.ImportFrom):
                others |= (
                    {name} if any(ast.dump(statement) != ast.dump(s) for s in found.get(name, ())) else set()
                )
                found[name] = [statement]
            elif isinstance(statement, ast.Import):
                found.setdefault(name, []).append(statement)
            else:
                others.add(name)
    return {name: found[name] for name in found if name in wanted and name not in others}


def one_import_each(statement: ast.stmt) -> Iterator[ast.stmt]:
    match statement:
        case ast.Import([_, _, *_] as aliases):
            yield from (ast.copy_location(ast.Import([alias]), statement) for alias in aliases)
        case ast.ImportFrom(module, [_, _, *_] as aliases, level):
            yield from (ast.copy_location(ast.ImportFrom(module, [a], level), statement) for a in aliases)
        case _:
            yield statement
