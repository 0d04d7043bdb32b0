import json
import re

import pytest
from support import REPOSITORY, grade, write

from grader.diagnosis import repair
from grader.diagnosis.trials import Trials

CASES = """
    cases:
      - {call: "total(3)", returns: 6}
      - {call: "total(4)", returns: 10}
    """
SHORT = "def total(n):\n    return sum(range(n))\n"


def test_an_edit_must_pass_the_hidden_checks_too(exercise, graded):
    checks = "def test_it(student):\n    assert student.total(4) == 10\n"
    work = exercise("cases: [{call: total(3), returns: 6}]", checks=checks)
    assert graded(work, "def total(n):\n    return n * 3\n", repair=True).finding is None
    assert graded(work, SHORT, repair=True).finding.facts["edit"] == "off_by_one"


@pytest.mark.parametrize(("days", "is_guess"), [([[3, 0, 5]], True), ([[3, 0, 5], [0, 1], [0]], False)])
def test_a_hint_that_few_cases_support_is_called_a_guess(tmp_path, days, is_guess):
    cases = [{"call": f"wet({each})", "returns": len(each) - 1} for each in days]
    spec = json.dumps({"title": "Wet days", "cases": cases})
    write(tmp_path, {"exercises/wet/exercise.yaml": spec, "wet.py": "def wet(days):\n    return len(days)\n"})
    message = json.loads(grade("wet", "--json", cwd=tmp_path).stdout)["diagnosis"]["message"]
    assert ("off by one" in message, "only a guess" in message) == (True, is_guess)


def test_an_edit_may_not_use_what_is_forbidden(exercise, graded):
    spec, code = "cases: [{call: 'best([1, 5, 2])', returns: 5}]\n", "def best(xs):\n    return min(xs)\n"
    assert graded(exercise(spec), code, repair=True).finding.kind == "edit"
    assert graded(exercise(spec + "forbid: [max]"), code, repair=True).finding is None


def test_the_edit_may_be_in_a_helper_module(exercise, graded):
    found = graded(
        exercise(CASES), "from tools import total\n", tools="\n# mine\n" + SHORT, repair=True
    ).finding
    assert (found.kind, found.file, found.line) == ("edit", "tools.py", 3)


def test_the_budget_is_fixed_however_long_the_file(exercise, graded, monkeypatch):
    runs, screen = [], Trials.screen
    monkeypatch.setattr(repair, "BUDGET", 10)
    monkeypatch.setattr(Trials, "screen", lambda *given: runs.append(given[1]) or screen(*given))
    code = "def total(n):\n" + "    n = n * 7 - 100\n" * 500 + "    return str(n)\n"
    work = exercise(CASES)
    graded(work, code, repair=True)
    first = list(runs)
    runs.clear()
    graded(work, code, repair=True)
    assert 10 < len(first) < 100
    assert runs == first


def test_edits_that_loop_for_ever_do_not_use_up_the_budget(exercise, graded):
    code = """
        def total(n):
            result = 0
            while n > 0:
                result += n
            n -= 1
            return result
        """
    found = graded(exercise("    limits: {seconds: 0.1}" + CASES), code, repair=True).finding
    assert (found.line, found.facts["edit"]) == (5, "depth")


def test_a_new_save_ends_the_search(exercise, grader, grade_part, runs):
    part = grade_part(exercise(CASES), SHORT)
    assert grader.repair(part, lambda: True) is part
    assert len(runs) == 1


def test_the_example_in_the_docs_is_real(tmp_path):
    page = (REPOSITORY / "docs" / "feedback.md").read_text(encoding="utf-8")
    spec, code, message = re.findall(r"(?ms)^```\w+\n(.*?)^```", page)
    write(tmp_path, {"exercises/count/exercise.yaml": spec, "count.py": code})
    result = json.loads(grade("count", "--json", cwd=tmp_path).stdout)
    assert result["diagnosis"].items() >= {"kind": "edit", "line": 2, "message": message.strip()}.items()


@pytest.mark.parametrize("spelling", [b"\xef\xbb\xbf" + SHORT.encode(), SHORT.replace("\n", "\r\n").encode()])
def test_how_a_file_was_saved_does_not_change_the_hint(exercise, graded, spelling):
    work = exercise(CASES)
    assert graded(work, spelling, repair=True).finding == graded(work, SHORT, repair=True).finding


def test_no_line_is_named_where_one_case_cannot_tell_two_lines_apart(exercise, graded):
    code = "def total(items):\n    t = 0\n    for item in items[1:]:\n        t += item\n    return t\n"
    cases = "cases:\n  - call: total([1, 2, 3])\n    returns: 6\n"
    assert graded(exercise(cases), code, repair=True).finding is None  # `t = 1` would pass too
    solved = exercise(cases.replace("3]", "3, 4, 5]").replace("6", "15"), solution="total = sum\n")
    assert graded(solved, code, repair=True).finding.line == 3


@pytest.mark.parametrize(
    ("cases", "code", "line"),
    [
        (
            {"f([1], 1)": True, "f([2], 1)": False, "f([1, 1], 1)": False},
            "def f(items, x):\n  n = 0\n  for i in items:\n    if i == x:\n      if n:\n"
            "        return False\n      n += 1\n  return True\n",
            8,
        ),
        ({"f(1, 3)": 2, "f(9, 4)": 5, "f(2, 8)": 6}, "def f(a, b):\n  gap = a - b\n  return gap\n", 2),
        (
            {"f([1, 5, 3])": [5, 3], "f([9, 2, 4])": [9, 4], "f([0, 7, 8])": [8, 7]},
            "def f(items):\n  top = []\n  for _ in 'ab':\n    top.append(max(items))\n  return top\n",
            4,
        ),
    ],
    ids=["an answer that depends on a variable", "a distance", "an item that is not taken out"],
)
def test_a_missing_part_is_found(exercise, graded, cases, code, line):
    spec = "cases:\n" + "".join(f"  - call: {call}\n    returns: {value}\n" for call, value in cases.items())
    found = graded(exercise(spec), code, repair=True).finding
    assert (found.kind, found.line) == ("edit", line)


def test_a_misspelt_truth_value_is_recognised(exercise, graded):
    found = graded(exercise("cases: [{call: f(), returns: False}]"), "def f():\n    return Flase\n").finding
    assert found.facts["meant"] == "False"


def test_a_variable_that_never_has_a_value_is_not_suggested(exercise, graded):
    code = "def f(items):\n    for item in items:\n        if item == days:\n            day = day + 1\n"
    found = graded(exercise("cases:\n  - call: f([1])\n    returns: 1\n"), code).finding
    assert (found.problem, found.facts["known"]) == ("undefined", ["items", "item"])


def test_a_variable_that_only_some_paths_set_is_given_a_first_value(exercise, graded):
    code = "def f(items):\n  for item in items:\n    if item > 5:\n      big = True\n  return big\n"
    cases = "cases:\n  - call: f([1])\n    returns: False\n  - call: f([7])\n    returns: True\n"
    found = graded(exercise(cases), code, repair=True).finding
    assert (found.facts["edit"], found.line) == ("unset", 5)


def test_an_edit_that_is_wrong_on_a_fresh_call_blames_no_line(exercise, graded):
    """`n > 8` passes every case, but the task is about squares."""
    rows = {4: False, 6: False, 7: False, 8: False, 9: True, 25: True, 5: False}
    cases = "cases:\n" + "".join(f"  - call: f({n})\n    returns: {is_so}\n" for n, is_so in rows.items())
    code = "def f(n):\n    return n > 7\n"
    assert graded(exercise(cases), code, repair=True).finding.kind == "edit"
    solved = exercise(cases, solution="def f(n):\n    return n in (9, 25)\n")
    assert graded(solved, code, repair=True).finding is None
