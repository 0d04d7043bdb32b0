"""Turning a notebook that a teacher already has into the files of an exercise."""

import ast
import re
from pathlib import Path
from typing import NamedTuple

from grader.authoring.adopt import outline
from grader.course import files
from grader.course.master import parsing
from grader.course.master.draft import Draft, Kept, Parted
from grader.course.master.master import Master
from grader.course.model import MASTER, Files
from grader.course.problems import quoted, shown
from grader.course.with_master import data_files
from grader.course.yaml_write import dump
from grader.report.text import plural

_SETTINGS = """\
# yaml-language-server: $schema=../exercise.schema.json
# The starter, the solution, the checks and the points all come from {master}.
{settings}# hints: ["One hint.", "Another."]
# limits: {{cell_seconds: 60}}
"""
_WRITES = (
    r"""(?:\.to_\w+|save\w*|write\w*)\(\s*["']{0}["']""",
    r"""["']{0}["']\s*,\s*(?:mode\s*=\s*)?["'][wax]""",
    r"""["']{0}["']\)\.write""",
    r"%%(?:write)?file +(?:-a +)?{0}",
)


class Adopted(NamedTuple):
    files: dict[str, bytes]
    """By their paths in the course."""
    notes: list[str]
    """What the teacher is told."""


def from_master(id: str, path: Path, title: str) -> Adopted:
    """Raises Unmarked if the notebook is no master."""
    master = Master(id, path)
    draft, folder = master.draft, path.parent
    given = "\n".join(kept.text.starter for kept in draft.kept)
    run = "\n".join(kept.text.solution for kept in draft.kept if kept.cell.is_code)
    listed = data_files(folder, [*draft.files, *draft.hidden_files], path)
    visible = "\n".join(test.visible for test in draft.tests)
    hidden = "\n".join(test.code for test in draft.tests)
    shared, secret, notes = [], [], []
    for name in neighbours(path, f"{given}\n{run}\n{hidden}"):
        if name in listed or any(each.startswith(f"{name}/") for each in listed):
            continue
        if is_written(name, f"{run}\n{hidden}"):
            notes.append(f"{quoted(name)} is left out, since the notebook writes it.")
        elif is_named(name, f"{given}\n{run}\n{visible}"):
            shared.append(name)
        elif name.endswith(".py") or all(test.code.count(name) < 2 for test in draft.tests):
            secret.append(name)
        else:
            notes.append(
                f"{quoted(name)} is left out, since a test may write it. If not, add it to `hidden_files`."
            )
    headings = (
        re.search(r"(?m)^# +(.+?)[ #]*$", k.text.starter)
        for k in draft.kept
        if k.cell.cell_type == "markdown"
    )
    settings = {
        "title": next((found[1] for found in headings if found), title),
        "prompt": f"Open {id}.ipynb, and complete it.",
        "files": shared,
        "hidden_files": secret,
    }
    data = {**listed, **data_files(folder, [*shared, *secret], path)}
    written = {
        MASTER: files.read_file(path),
        "exercise.yaml": _SETTINGS.format(
            master=MASTER, settings=dump({k: v for k, v in settings.items() if v})
        ).encode(),
    }
    written |= {name: content for name, content in data.items() if name not in written}
    notes += (each.message for each in sorted({*draft.left_out, *draft.doubts}))
    return Adopted(
        {f"exercises/{id}/{name}": content for name, content in written.items()},
        [
            *_summary(master, path, [*draft.files, *shared], [*draft.hidden_files, *secret]),
            *(["Not carried over as it is:", *(f"  {note}" for note in notes)] if notes else []),
        ],
    )


def from_plain(id: str, path: Path) -> Adopted:
    """The starter has the notebook's text, and the outline of each code cell."""
    content = files.read_file(path)
    draft = Draft(id, path)
    for cell in draft.cells:
        text = _outlined(cell.text) if cell.is_code else cell.text
        draft.kept.append(Kept(cell, Parted(text, cell.text)))
    whole = "\n".join(cell.text for cell in draft.cells)
    data = data_files(path.parent, [n for n in neighbours(path, whole) if not is_written(n, whole)], path)
    starter: Files = {f"{id}.ipynb": draft.handout(), **data}
    written = {f"exercises/{id}/starter/{name}": each for name, each in starter.items()}
    notes = [
        f"{shown(path)} has none of nbgrader's or Otter's markers, so it is taken as a plain solution.",
        "The starter has its outline, and all its text cells. Take any answer out of those.",
    ]
    return Adopted({**written, f"solutions/{id}.ipynb": content}, notes)


def _outlined(code: str) -> str:
    try:
        return outline(ast.Module(parsing.statements(code)[0], [])).rstrip()
    except SyntaxError:
        return outline(ast.Module([], [])).rstrip()


def _summary(master: Master, path: Path, shared: list[str], secret: list[str]) -> list[str]:
    checks, rubric = master.draft.checks, master.draft.rubric
    parts = {check.part for check in checks} | {item.part for item in rubric}
    hidden = sum(check.hidden for check in checks)
    lines = [
        f"{shown(path)} is in {master.convention}'s conventions. It has {plural(len(parts), 'part')}.",
        f"  {master.points:g} points from {len(checks) - hidden} visible and {hidden} hidden checks",
        f"  {sum(item.points for item in rubric):g} points from {plural(len(rubric), 'rubric item')}",
    ]
    lines += [f"  Students get {', '.join(dict.fromkeys(shared))}"] * bool(shared)
    return lines + [f"  Students do not get {', '.join(dict.fromkeys(secret))}"] * bool(secret)


def neighbours(path: Path, text: str) -> list[str]:
    """The files and folders beside a notebook that this text names or imports, and what those import.

    Another notebook is never among them, since it may be a master too.
    """
    found: list[str] = []
    folders = [path.parent]
    for folder in folders:
        for each in sorted(folder.iterdir()):
            name = each.relative_to(path.parent).as_posix()
            if files.is_litter(each.name) or each.suffix == ".ipynb":
                continue
            if (each.is_file() and is_named(name, text)) or (
                each.is_dir() and is_named(name, text) and not any(each.rglob("*.ipynb"))
            ):
                found.append(name)
            elif each.is_dir() and f"{name}/" in text:
                folders.append(each)
    code = "\n".join(files.text_of(files.read_file(path.parent / n)) for n in found if n.endswith(".py"))
    return found if code in text else neighbours(path, f"{text}\n{code}")


def is_named(name: str, text: str) -> bool:
    """As a whole path, such as in quotes or a link, or as a module."""
    module = re.escape(name.removesuffix(".py"))
    imports = rf"^\s*(?:from +{module}\b|import +(?:[\w., ]+, *)?{module}\b|%run +{module}\b)"
    if "." in name:
        return bool(
            re.search(rf"(?<![\w-])(?<![\w-]/){re.escape(name)}(?![\w/-]|\.\w)|{imports}", text, re.M)
        )
    return bool(re.search(rf"""["'](?:\./)?{module}/?(?:["']|(?<=/)[^"'\n]*[*{{])|{imports}""", text, re.M))


def is_written(name: str, code: str) -> bool:
    """Whether the file may be there only because the teacher ran the notebook."""
    return bool(re.search("|".join(_WRITES).format(rf"(?:\./)?{re.escape(name)}"), code))
