"""Reports test cells that look at their own process, which in a check is not the notebook's."""

import ast
import builtins
import re
import sys
from collections.abc import Iterator

from grader.course.master import names
from grader.course.master.draft import Draft, Test
from grader.course.master.notebook_names import NotebookNames

# Modules of Python's that give the same in either process, or whose state is kept in step.
_MODULES = """
__future__ __main__ abc array ast asyncio base64 binascii bisect builtins calendar cmath collections
contextlib copy csv dataclasses datetime decimal difflib dis doctest enum filecmp fnmatch fractions
functools glob graphlib gzip hashlib heapq hmac html importlib inspect io itertools json keyword logging
math numbers operator os pathlib pickle platform pprint random re secrets shutil sqlite3 statistics string
struct sys tempfile textwrap time timeit tokenize traceback types typing unicodedata unittest urllib uuid
warnings xml zipfile zlib zoneinfo
"""
# Of these modules, only such names do.
_PARTLY = {
    "sys": r"std(in|out|err)|argv|version\w*|platform|executable|\w+_info"
    r"|maxsize|[gs]etrecursionlimit|getsizeof|exit|path",
    "os": r"path|sep|linesep|name|devnull|listdir|scandir|walk|stat|getcwd|chdir"
    r"|remove|unlink|rename|replace|rmdir|mkdir|makedirs",
    "doctest": r"(?!testmod|testfile)\w+",
    "IPython": r"display",
}
_OF_THE_SHELL = re.compile(r"get_ipython|Out|_+|_i{1,3}|_[iod]h|_i?\d+")
_PROVIDED = ("In", "display", "env", "__builtins__", "__builtin__")


def report(draft: Draft, known: NotebookNames, test: Test, code: list[ast.stmt], free: set[str]) -> None:
    """`code` is the test with its imports and helpers. `free` are names that it reads and no test binds."""
    for name in sorted(free - known.bound - {*vars(builtins), *_PROVIDED}):
        if _OF_THE_SHELL.fullmatch(name):
            draft.fault(test.cell, _apart(name))
        elif not known.stars:
            draft.doubt(test.cell, f"No cell sets `{name}`. It is looked for among the student's names.")
    for module, attribute in sorted(set(_library_uses(code))):
        if module in _PARTLY and attribute and not re.fullmatch(_PARTLY[module], attribute):
            # A test can set the environment for the student's code, but not see what that code has set.
            (draft.doubt if module == "os" else draft.fault)(test.cell, _apart(f"{module}.{attribute}"))
        elif module in (*sys.stdlib_module_names, "psutil") and module not in _MODULES.split():
            draft.doubt(test.cell, f"`{module}` sees the check's own process, and not the notebook's.")
        elif (module, attribute) == ("unittest", "main") and known.has_test_class:
            draft.fault(
                test.cell, "`unittest.main` finds only the classes of test cells. Move yours into one."
            )


def _apart(what: str) -> str:
    return f"A check runs apart from the notebook, so `{what}` does not show the notebook's. Change the test."


def _library_uses(code: list[ast.stmt]) -> Iterator[tuple[str, str]]:
    """Each module that is imported, and each of its names that is used."""
    modules = {}
    for node in names.walk(code):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top, _, inner = alias.name.partition(".")
                modules[names.imported(alias)] = alias.name if alias.asname else top
                yield top, inner.partition(".")[0]
        elif isinstance(node, ast.ImportFrom):
            top, _, inner = (node.module or "").partition(".")
            yield from ((top, inner.partition(".")[0] or alias.name) for alias in node.names)
    for node in names.walk(code):
        match node:
            case ast.Attribute(ast.Name(name), attribute) if name in modules:
                yield modules[name], attribute
