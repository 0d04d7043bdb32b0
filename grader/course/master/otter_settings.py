"""The YAML in an Otter master: the settings of the assignment, of a question and of a test."""

import re
from importlib.util import find_spec
from typing import Any

import yaml

from grader.course import files
from grader.course.decoding import text_of
from grader.course.master.draft import Draft, MasterCell
from grader.course.problems import did_you_mean, quoted

_OF_QUESTION = ("name", "points", "manual", "check_cell", "export", "all_or_nothing")
_OF_TEST = ("name", "points", "hidden", "success_message", "failure_message")
_FLAGS = ("manual", "check_cell", "export", "all_or_nothing", "hidden")
_CARRIED = ("config_file", "files", "student_files", "autograder_files", "seed", "tests", "generate")
# These say how Otter does what is done here in any case.
_NEEDLESS = (
    *("name", "init_cell", "run_tests", "strip_solutions_from_all_cells", "suppress_no_tests_warning"),
    *("seed", "seed_variable"),
)


def read(draft: Draft, cell: MasterCell, text: str) -> dict[str, Any]:
    try:
        found = yaml.safe_load(text) or {}
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        found = getattr(error, "problem", None) or "it cannot be read"
    if not isinstance(found, dict):
        draft.fault(cell, f"Its settings are not lines of `key: value` in YAML: {quoted(str(found))}.")
        return {}
    return {str(key): value for key, value in found.items()}


def of_question(draft: Draft, cell: MasterCell) -> dict[str, Any]:
    """Read a question's settings. An unknown one is ignored, as in Otter, unless it looks misspelt."""
    found = read(draft, cell, cell.text)
    for key in found.keys() - _OF_QUESTION:
        if key not in ("hidden", "visible") and not did_you_mean(key, _OF_QUESTION, cutoff=0.75):
            draft.leave_out(cell, f"The setting {quoted(key)} does nothing here.")
            del found[key]
    return _checked(draft, cell, found, _OF_QUESTION)


def of_test(draft: Draft, cell: MasterCell, text: str) -> dict[str, Any]:
    """Read a test's settings. An unknown one is a fault, since it may be meant to hide the test."""
    return _checked(draft, cell, read(draft, cell, text), _OF_TEST)


def _checked(draft: Draft, cell: MasterCell, found: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    for key, value in found.items():
        if key not in keys:
            draft.fault(cell, f"There is no setting {quoted(key)} here.{did_you_mean(key, keys)}")
        elif key in _FLAGS and not isinstance(value, bool):
            draft.fault(cell, f"{quoted(key)} takes `true` or `false`.")
    return found


class AssignmentConfig:
    def __init__(self, draft: Draft, cells: list[MasterCell]) -> None:
        self._draft = draft
        self._variable, self._students_seed = "", None
        self.compares_output = True
        """Whether tests are judged by what they show. Otherwise each is a function that may raise."""
        for cell in cells:
            settings = read(draft, cell, cell.text)
            if name := settings.get("config_file"):
                draft.hidden_files.append(str(name))
                text = text_of(files.read_file(draft.path.parent / str(name)))
                self._apply(cell, read(draft, cell, text))
            self._apply(cell, settings)

    def for_students(self, code: str) -> str:
        """The code with the students' seed in place of the one that grading uses."""
        if not self._variable:
            return code
        pattern = rf"(?m)^([ \t]*{self._variable}) *(:[^=\n]*)?=(?!=).*"
        return re.sub(pattern, lambda found: f"{found[1]} = {self._students_seed!r}", code)

    def _apply(self, cell: MasterCell, settings: dict[str, Any]) -> None:
        draft = self._draft
        tests, seed, generate = (
            found if isinstance(found := settings.get(key), dict) else {}
            for key in ("tests", "seed", "generate")
        )
        self.compares_output = bool(tests.get("ok_format", self.compares_output))
        draft.files += _listed(settings.get("files")) + _listed(settings.get("student_files"))
        draft.students_files += _listed(settings.get("student_files"))
        draft.hidden_files += _listed(settings.get("autograder_files"))
        self._variable = str(seed.get("variable") or self._variable)
        self._students_seed = seed.get("student_value", self._students_seed)
        variable = self._variable or str(generate.get("seed_variable") or "")
        value = seed.get("autograder_value", generate.get("seed"))
        if (variable and not variable.isidentifier()) or not (
            value is None or (type(value) is int and 0 <= value < 2**32)
        ):
            draft.fault(cell, "A seed is a whole number, and its variable is a name.")
            self._variable = ""
        elif value is not None and variable:
            draft.prelude = f"{variable} = {value}"
        elif value is not None:
            draft.prelude = f'__import__("random").seed({value})'
            if find_spec("numpy"):
                draft.prelude += f'; __import__("numpy").random.seed({value})'
        unused = [key for key, on in settings.items() if on and key not in _CARRIED + _NEEDLESS]
        unused += [f"generate: {key}" for key, on in generate.items() if on and key not in _NEEDLESS]
        if unused:
            draft.leave_out(cell, f"These settings do nothing here: {', '.join(map(quoted, unused))}.")


def _listed(names: Any) -> list[str]:
    return [str(name) for name in (names if isinstance(names, list) else [names]) if name]
