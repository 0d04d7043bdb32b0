"""The parts of Python through which code gets only what it names. Whatever is not listed is in doubt."""

import builtins
import operator
import re
from importlib import import_module
from types import ModuleType

_FUNCTIONS = """abs aiter all anext any ascii bin callable chr dir divmod exit format hasattr hash hex id
input isinstance issubclass iter len max min next oct ord pow print quit repr round sorted sum"""
_BUILTINS = {
    *_FUNCTIONS.split(),
    *(name for name, value in vars(builtins).items() if isinstance(value, type) and name[0] != "_"),
    *("Ellipsis", "NotImplemented", "__debug__", "__doc__", "__file__", "__name__"),
} - {"type"}

_WHOLLY = """abc array bisect calendar cmath collections collections.abc copy csv datetime decimal difflib
enum fractions graphlib heapq itertools json math numbers pprint queue random re statistics textwrap time
unicodedata"""
MODULES = {
    **dict.fromkeys(_WHOLLY.split(), r"[^_]\w*"),
    "contextlib": "contextmanager|suppress",
    "dataclasses": "dataclass|field|fields|asdict|astuple|replace",
    "functools": "cache|cached_property|cmp_to_key|lru_cache|partial|reduce|total_ordering",
    "google.colab": "drive|files",
    "google.colab.drive": "mount",
    "google.colab.files": "download|upload",
    "grader": "check",
    "io": "StringIO",
    "IPython.display": "display|clear_output|HTML|Image|Latex|Markdown|Math",
    "operator": r"(?!attrgetter|methodcaller)\w+",
    "os": "getcwd|linesep|listdir|sep",
    "os.path": "abspath|basename|dirname|exists|isdir|isfile|join|realpath|splitext",
    "string": r"Template|[a-z]\w*",
    "sys": "argv|exit|float_info|[gs]etrecursionlimit|maxsize|path|stderr|stdin|stdout|version",
    "typing": r"cast|final|overload|(?!ForwardRef)[A-Z]\w*",
    "warnings": "warn",
}
"""Each module, with a pattern for its members."""

_SPECIAL = """aenter aexit bool bytes complex del delattr divmod doc enter exit float format hash init int
iter len missing name next post_init repr reversed round setattr slots str"""
_SPECIALS = {*_SPECIAL.split(), *(name.strip("_") for name in operator.__all__)}
# These lead to frames and code, and `obj` to whatever a failed `str.format` was looking into.
_INNARDS = re.compile(r"(gi|cr|ag|tb)_(frame|code)|obj")


def is_attribute(name: str) -> bool:
    """Whether an attribute is an ordinary one, or one of the special methods that classes define."""
    if name.startswith("_") and name.endswith("_") and (bare := name.strip("_")):
        return bare in _SPECIALS or bare.removeprefix("r") in _SPECIALS
    return not _INNARDS.fullmatch(name)


def is_member(module: str, name: str) -> bool:
    """Whether a module's member is listed. One that does not exist is as harmless."""
    if module == "builtins":
        return name in _BUILTINS or not (
            name in vars(builtins) or name.startswith("__") or name == "get_ipython"
        )
    if module not in MODULES:
        return False
    if module.startswith("google."):  # the sandbox has a stand-in for it
        return re.fullmatch(MODULES[module], name) is not None
    real = import_module(module)
    if not hasattr(real, name):
        return True
    public = name in getattr(real, "__all__", [name]) and not isinstance(getattr(real, name), ModuleType)
    return public and re.fullmatch(MODULES[module], name) is not None
