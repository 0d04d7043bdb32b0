"""Which of the files beside a teacher's notebook belong to it. Its folder may hold anything else."""

import re
from pathlib import Path

from grader.cells import WRITEFILE
from grader.course import files

_WRITES = (
    r"""(?:\.to_\w+|save\w*|write\w*)\(\s*["']{0}["']""",
    r"""["']{0}["']\s*,\s*(?:mode\s*=\s*)?["'][wax]""",
    r"""["']{0}["']\)\.write""",
    WRITEFILE + "{0}",
)


def named(notebook: Path, code: str, prose: str = "") -> list[str]:
    """The files and folders that its text names or imports, and those that these modules name in turn.

    Another notebook is never among them, since it may be a master too.
    """
    found, folders = [], [notebook.parent]
    for folder in folders:
        for path in sorted(folder.iterdir()):
            name = path.relative_to(notebook.parent).as_posix()
            if files.is_litter(path.name) or path.suffix == ".ipynb":
                continue
            if _is_imported(name, code) or _is_wanted(path, name, code, prose):
                found.append(name)
            elif path.is_dir() and f"{name}/" in f"{code}\n{prose}":
                folders.append(path)
    modules = (files.read_file(notebook.parent / name).decode() for name in found if name.endswith(".py"))
    more = [text for text in modules if text not in code]
    return named(notebook, "\n".join([code, *more]), prose) if more else found


def _is_imported(name: str, code: str) -> bool:
    module = re.escape(name.removesuffix(".py").replace("/", "."))
    return bool(re.search(rf"(?m)^\s*(?:from +|import +(?:[\w., ]+, *)?|%run +){module}\b", code))


def _is_wanted(path: Path, name: str, code: str, prose: str) -> bool:
    """Whether the text names this path. For a folder, only a quoted path or a pattern in the code counts."""
    name = re.escape(name)
    if path.is_file() and path.suffix:
        return bool(re.search(rf"(?<![\w-])(?<![\w-]/){name}(?![\w/-]|\.\w)", f"{code}\n{prose}"))
    is_quoted = re.search(rf"""["'](?:\./)?{name}(?:/?["']|/[^"'\n]*[*{{])""", code)
    return bool(is_quoted) and not any(path.rglob("*.ipynb"))


def is_written(name: str, code: str) -> bool:
    """Whether the file may be there only because the teacher ran the notebook."""
    return bool(re.search("|".join(_WRITES).format(rf"(?:\./)?{re.escape(name)}"), code))
