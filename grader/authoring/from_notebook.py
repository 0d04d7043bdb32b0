"""Turning a notebook that a teacher already has into the files of an exercise."""

import ast
import re
from pathlib import Path
from typing import NamedTuple

from grader.authoring import data_files
from grader.authoring.adopt import outline
from grader.course import files
from grader.course.decoding import text_of
from grader.course.master import parsing
from grader.course.master.draft import Draft, Kept, Parted
from grader.course.master.master import Master, Unmarked
from grader.course.model import MASTER, Files
from grader.course.problems import quoted, shown
from grader.course.with_master import listed_files
from grader.course.yaml_write import dump
from grader.errors import GradeError
from grader.report.text import plural

_SCHEMA = "# yaml-language-server: $schema=../exercise.schema.json\n"
_COMMENT = re.compile(r"""("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|#.*""")  # or else a text, to be kept
_TO_ADD = """\
# hints: ["One hint.", "Another."]
# limits: {cell_seconds: 60}
"""
_CASES = """\
# Students see the cases, and can run them before they hand in:
# cases:
#   - call: mean([1, 2, 6])
#     returns: 3
"""


class Adopted(NamedTuple):
    files: dict[str, bytes]
    """The files to write, by their paths in the course."""
    notes: list[str]
    """What the teacher is told."""


def adopt(id: str, path: Path, title: str, has_checks: bool) -> Adopted:
    """Adopt a notebook. `title` is used if it has no heading, and `has_checks` says that checks come too."""
    _refuse_own_markers(path)
    try:
        master = Master(id, path)
    except Unmarked:
        return _from_plain(id, path, title)
    if has_checks and master.checks:
        raise GradeError(f"{shown(path)} has test cells, which are the checks. Leave out --checks.")
    draft = master.draft
    shared, secret, notes = _sorted_files(draft)
    settings = _settings(draft, title, files=shared, hidden_files=secret)
    shared, secret = [*draft.files, *shared], [*draft.hidden_files, *secret]
    written = {MASTER: files.read_file(path), "exercise.yaml": settings}
    data = listed_files(path, [*shared, *secret])
    written |= {name: data[name] for name in data if name not in written}
    notes += (each.message for each in sorted({*draft.left_out, *draft.doubts}))
    said = _summary(master, shared, secret)
    if not (master.checks or draft.rubric or has_checks):
        said.append("  Nothing checks it yet: add test cells, or `cases` to exercise.yaml")
    if notes:
        said += ["Not carried over as it is:", *(f"  {note}" for note in notes)]
    return Adopted({f"exercises/{id}/{name}": content for name, content in written.items()}, said)


def _refuse_own_markers(path: Path) -> None:
    """Refuse a notebook that uses its own markers from nbgrader_config.py, which is two folders above it."""
    text = "\n".join(cell.text for cell in Draft("", path).cells)
    for config in (folder / "nbgrader_config.py" for folder in path.resolve().parents[:3]):
        settings = text_of(config.read_bytes()) if config.is_file() else ""
        for marker in re.findall(r"""(?m)^[^#\n]*_delimeter *= *["'](.+?)["']""", settings):
            if marker in text and not re.search("(BEGIN|END) (SOLUTION|HIDDEN TESTS|MARK SCHEME)", marker):
                raise GradeError(
                    f"{shown(config)} sets the marker {quoted(marker)}, which is not read here. "
                    "In the notebook, replace it by nbgrader's usual one, such as `### BEGIN HIDDEN TESTS`."
                )


def _settings(draft: Draft, title: str, **more: list[str]) -> bytes:
    prose = "\n".join(kept.text.starter for kept in draft.kept if kept.cell.cell_type == "markdown")
    heading = re.search(r"(?m)^# +(.+?)[ #]*$", re.sub(r"(?s)```.*?```", "", prose))
    settings = {"title": heading[1] if heading else title, "prompt": "Complete the notebook."}
    written = dump(settings | {key: names for key, names in more.items() if names})
    return (_SCHEMA + written + _TO_ADD + _CASES * (not draft.checks)).encode()


def _sorted_files(draft: Draft) -> tuple[list[str], list[str], list[str]]:
    """Files that the master names but does not list: the students', the hidden, and notes on the rest."""
    listed = listed_files(draft.path, [*draft.files, *draft.hidden_files])
    prose = "\n".join(kept.text.starter for kept in draft.kept if not kept.cell.is_code)
    code = [kept.text for kept in draft.kept if kept.cell.is_code]
    given = "\n".join([*(text.starter for text in code), *(test.visible for test in draft.tests)])
    run = "\n".join([given, *(_COMMENT.sub(r"\1", text.solution) for text in code)])
    hidden = "\n".join(test.code for test in draft.tests)
    everything = f"{run}\n{hidden}"
    for_solution = data_files.named(draft.path, run, prose)
    for_students = [name for name in for_solution if not name.endswith(".py")]
    for_students += data_files.named(draft.path, given, prose)
    found = data_files.named(draft.path, everything, prose)
    for folder in [name for name in for_students if (draft.path.parent / name).is_dir()]:
        inside = list(listed_files(draft.path, [folder]))
        keys = [
            name for name in inside if Path(name).name in hidden and Path(name).name not in f"{run}{prose}"
        ]
        if folder in found and (keys or any(data_files.is_written(name, everything) for name in inside)):
            found = [*(name for name in found if name != folder), *inside]
            for_students += (name for name in inside if name not in keys)
    shared, secret, notes = [], [], []
    for name in dict.fromkeys(found):
        if any(f"{each}/".startswith(f"{name}/") for each in listed):
            continue
        if data_files.is_written(name, everything):
            notes.append(f"{quoted(name)} is left out, since the notebook writes it.")
        elif name in for_students:
            shared.append(name)
        elif name in for_solution:
            notes.append(
                f"{quoted(name)} is left out, since only the solution uses it. If it is no secret, "
                "list it in `files`."
            )
        elif all(test.code.count(name) < 2 for test in draft.tests):
            secret.append(name)
        else:
            notes.append(
                f"{quoted(name)} is left out, since a test may write it. If not, list it in `hidden_files`."
            )
    return shared, secret, notes


def _from_plain(id: str, path: Path, title: str) -> Adopted:
    """The starter has the notebook's text, and the outline of each code cell."""
    content = files.read_file(path)
    draft = Draft(id, path)
    for cell in draft.cells:
        text = _outlined(cell.text) if cell.is_code else cell.text
        draft.kept.append(Kept(cell, Parted(text, cell.text)))
    whole = "\n".join(cell.text for cell in draft.cells)
    data = listed_files(
        path, [n for n in data_files.named(path, whole) if not data_files.is_written(n, whole)]
    )
    starter: Files = {f"{id}.ipynb": draft.handout(), **data}
    written = {f"exercises/{id}/starter/{name}": each for name, each in starter.items()}
    notes = [
        f"{shown(path)} has none of nbgrader's or Otter's markers, so it is taken as a plain solution.",
        "The starter has its outline, and all its text cells. Take any answer out of those.",
    ]
    return Adopted(
        {
            f"exercises/{id}/exercise.yaml": _settings(draft, title),
            **written,
            f"solutions/{id}.ipynb": content,
        },
        notes,
    )


def _outlined(code: str) -> str:
    try:
        return outline(ast.Module(parsing.statements(code)[0], [])).rstrip()
    except SyntaxError:
        return outline(ast.Module([], [])).rstrip()


def _summary(master: Master, shared: list[str], secret: list[str]) -> list[str]:
    checks, rubric = master.draft.checks, master.draft.rubric
    parts = {check.part for check in checks} | {item.part for item in rubric}
    hidden = sum(check.hidden for check in checks)
    lines = [
        f"The master is in {master.convention}'s conventions. It has {plural(len(parts), 'part')}.",
        f"  {plural(master.points, 'point')} from checks: {len(checks) - hidden} visible, {hidden} hidden",
        f"  {plural(sum(item.points for item in rubric), 'point')} from {plural(len(rubric), 'rubric item')}",
    ]
    lines += [f"  Students get {', '.join(dict.fromkeys(shared))}"] * bool(shared)
    return lines + [f"  Students do not get {', '.join(dict.fromkeys(secret))}"] * bool(secret)
