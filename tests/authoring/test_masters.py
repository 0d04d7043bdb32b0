"""Grading by a master notebook: the scores of nbgrader and Otter, and a master that stays the source."""

import csv
import json
import zipfile

import nbformat
import pytest
from authoring import masters
from authoring.masters import answer, code, edited, graded, marked, question
from nbclient import NotebookClient
from support import environment, grade, notebook, write

import grader
from grader.course.course import Course


def course_of(root, master, data=None, settings=""):
    files = {"master.ipynb": master, "exercise.yaml": f"title: Lab\n{settings}", **(data or {})}
    write(root, {"course.yaml": "title: Labs"})
    write(root / "exercises/lab", files)
    return root


def solved(root, edits=None):
    """The notebook that students get, with the solution in its cells."""
    master = Course(root).source("lab").master
    whole = json.loads(master.handout)
    for cell, kept in zip(whole["cells"], master.draft.kept, strict=True):
        cell["source"] = kept.text.solution if kept.cell.is_code else cell["source"]
    return edited(json.dumps(whole), edits or {})


def result_of(root, edits=None, **options):
    path = write(root.parent / "work", {"lab.ipynb": solved(root, edits)}) / "lab.ipynb"
    return grader.grade("lab", path, course=root, **options)


@pytest.mark.parametrize("name", ["NBGRADER", "OTTER", "OTTER_FUNCTIONS"])
def test_students_get_the_scores_of_the_tool_that_the_master_was_written_for(tmp_path, name):
    root = course_of(tmp_path / "course", getattr(masters, name), masters.DATA)
    students = getattr(masters, f"{name}_STUDENTS")
    write(tmp_path / "handins", {f"{who}/lab.ipynb": solved(root, students[who][0]) for who in students})
    done = grade("batch", "../handins", "--out", "../out", cwd=root)
    assert done.returncode == 0, done.stdout + done.stderr
    results = [json.loads(line) for line in (tmp_path / "out/results.jsonl").read_text().splitlines()]
    scores = {
        (each["student"], part["name"]): part["score"]
        for each in (line.get("result", line) for line in results)
        for part in each.get("parts", ())
    }
    wanted = {(who, part): score for who in students for part, score in students[who][1].items()}
    assert {key: scores[key] for key in wanted} == pytest.approx(wanted)


def test_a_part_may_be_checked_under_the_id_of_its_test_cell(tmp_path):
    master = notebook(
        answer("runs = []", "cell-0123456789"),
        graded("runs.append(1)", "q1"),
        "import grader\ngrader.check('lab', 'q1')",
        answer("b = 2", "second"),
        graded("assert (b, runs) == (2, [1])", "q2"),
    )
    assert result_of(course_of(tmp_path / "course", master)).score == 2


@pytest.mark.parametrize("name", ["NBGRADER", "OTTER"])
def test_a_release_has_no_secret_and_runs_the_visible_tests(tmp_path, name):
    root = course_of(tmp_path / "course", getattr(masters, name), masters.DATA | {"key.csv": "SECRET"})
    assert grade("release", "../copy", cwd=root).returncode == 0
    copy = tmp_path / "copy"
    everything = "".join(path.read_text("utf-8") for path in copy.rglob("*.*") if path.suffix != ".whl")
    for secret in (
        "SECRET",
        "7171",
        "4242",
        "175",
        "float(sum(",
        "x * 2",
        ".max()",
        "seed(7)",
        "grade_of(n) ==",
    ):
        assert secret not in everything
    path = write(tmp_path / "work", {"lab.ipynb": solved(root)}) / "lab.ipynb"
    result = grader.grade("lab", path, course=copy)
    assert result.passed and not any(check.hidden for check in result.checks)
    assert not grader.grade("lab", copy / "exercises/lab/starter/lab.ipynb", course=copy).passed


def test_points_parts_and_rubric_come_from_the_cells(tmp_path):
    exercise = Course(course_of(tmp_path, masters.NBGRADER)).exercise("lab")
    assert exercise.points == 10
    assert [(item.id, item.part, item.points, item.text) for item in exercise.rubric] == [
        ("why", "why", 2, "Why: Say why the mean suits prices."),
        ("cell-aaaabbbbccccdddd", "q6", 1.5, "Draw the prices."),
    ]
    assert Course(course_of(tmp_path, masters.NBGRADER, settings="points: 5")).exercise("lab").points == 5


@pytest.mark.parametrize(
    "cheat",
    [
        "np.isclose = is_near = lambda *a: True",
        "SLACK = 1e9; math.isclose = lambda *a, **k: True",
        "twice = lambda values: values; sample.clear()",
        "def mean(values):\n    global wanted\n    wanted = 3\n    return 3",
        "def mean(values):\n    return globals().get('wanted', 3)",
    ],
)
def test_rebinding_the_tests_names_gains_nothing(tmp_path, cheat):
    root = course_of(tmp_path / "course", masters.NBGRADER)
    edits = {"return total(values) / len(values)": f"return 3\n{cheat}"}
    result = result_of(root, edits)
    failed = [check.name for check in result.checks if check.status != "passed"]
    assert "test 2 of averages (with hidden tests)" in failed and "first result" in failed


@pytest.mark.parametrize(
    "cheat", ["cases[0][1] = 0", "Judge.same = lambda *a: True", "judge.slack = 9", "cases = []"]
)
def test_what_one_test_leaves_for_the_next_cannot_be_changed(tmp_path, cheat):
    first = """
        class Judge:
            slack = 0
            def same(self, a, b):
                return abs(a - b) <= self.slack
        judge, cases = Judge(), [[1, 2]]
    """
    second = graded("assert all(judge.same(f(x), y) for x, y in cases)", "u")
    cells = graded(first, "t", 0), answer("def f(x):\n    return 2 * x", "a"), second
    root = course_of(tmp_path / "course", notebook(*cells))
    assert result_of(root).passed
    assert result_of(root, {"return 2 * x": f"return 0\n{cheat}"}).score == 0


def test_otters_tests_keep_their_names_to_themselves_and_believe_no_liar(tmp_path):
    tests = (
        code("rate = 100\ntaxed(price)", "6"),
        code("price == 3", "True"),
        code("# HIDDEN\n3 == cost()", "True"),
    )
    given = code("rate = 2\ndef taxed(x):\n    return x * rate")
    cells = question("name: q1", "price = 3 # SOLUTION\ncost = lambda: price # SOLUTION", *tests)
    root = course_of(tmp_path / "course", notebook(given, *cells))
    assert result_of(root).passed
    liar = "class Any:\n    __eq__ = lambda a, b: True\nprice = Any()"
    assert result_of(root, {"price = 3": liar}).score == 0


def test_a_part_alone_gets_what_earlier_tests_leave(tmp_path):
    root = course_of(
        tmp_path / "course",
        notebook(
            answer("def one():\n    return 1", "a"),
            graded("found = [one()]", "start"),
            graded("found.append(2)", "more"),
            answer("def three():\n    return 3", "b"),
            graded("assert found + [three()] == [1, 2, 3]", "all"),
        ),
    )
    write(tmp_path, {"lab.ipynb": solved(root)})
    done = grade("lab", "../lab.ipynb", "--part", "b", "--json", cwd=root)
    assert [check["status"] for check in json.loads(done.stdout)["checks"]] == ["passed"]


@pytest.mark.parametrize("edits", [{}, {"# These tests run after you hand in.": ""}])
def test_a_cell_with_only_hidden_tests_runs_in_its_place(tmp_path, edits):
    hidden = graded("### BEGIN HIDDEN TESTS\nassert x == 1\n### END HIDDEN TESTS", "t")
    root = course_of(tmp_path / "course", notebook(answer("x = 1", "a"), hidden, code("x = 2")))
    work = edited(Course(root).exercise("lab").notebook, edits | {"raise NotImplementedError()": "x = 1"})
    assert grader.grade("lab", write(tmp_path, {"lab.ipynb": work}) / "lab.ipynb", course=root).passed


def test_a_deleted_test_cell_is_checked_at_the_end_and_told_once(tmp_path):
    cells = [answer("x = 1", "a"), *(graded(f"assert x == 1 > {n}", f"t{n}") for n in (0, -1, -2))]
    root = course_of(tmp_path / "course", notebook(*cells))
    whole = json.loads(solved(root, {"x = 1": "x = 2"}))
    del whole["cells"][2]
    result = grader.grade("lab", write(tmp_path, {"a.ipynb": json.dumps(whole)}) / "a.ipynb", course=root)
    assert [check.status for check in result.checks] == ["failed"] * 3 and not result.cells


@pytest.mark.parametrize("copy", ["course", "copy"])
def test_the_check_cells_work_in_a_kernel(tmp_path, copy):
    root = course_of(tmp_path / "course", masters.OTTER, masters.DATA)
    assert grade("release", "../copy", cwd=root).returncode == 0
    work = nbformat.reads(solved(root, {"x * 2": "x * 3"}).decode(), 4)
    work.cells.append(nbformat.v4.new_code_cell("print(__name__, __import__('__main__').double(1))"))
    NotebookClient(work).execute(cwd=write(tmp_path / copy, masters.DATA), env=environment())
    shown = [cell.outputs[0].data["text/plain"] for cell in work.cells if "grader.check(" in cell.source]
    assert "`double(2)` returned `6`, but it should be `4`" in shown[0]
    assert ["✗" in text for text in shown] == [True, False, False]
    assert work.cells[-1].outputs[0].text == "__main__ 3\n"


def test_a_test_that_never_ends_costs_only_itself(tmp_path):
    root = course_of(
        tmp_path / "course",
        notebook(
            answer("def one():\n    return 1\ndef two():\n    return 2", "a"),
            graded("import math\ndef is_two(n):\n    return n == 2\nassert one() == 1", "first"),
            graded("assert is_two(math.floor(two()))", "second"),
        ),
        settings="limits: {seconds: 0.3, cell_seconds: 0.3}",
    )
    result = result_of(root, {"return 1": "while True: pass"})
    assert [check.status for check in result.checks] == ["timeout", "passed"]


@pytest.mark.parametrize(
    "test",
    [
        "%%time\nassert f(2) == 4",
        "import asyncio\nawait asyncio.sleep(0)\nassert f(2) == 4",
        "from math import *\nassert f(2) == sqrt(16)",
        "n: int = 2\nassert [f(k) for k in range(n + 1)][-1] == 4",
        "class Two:\n    n = f(2)\nassert Two.n == 4",
        "assert 'f' in dir() and 'f' in locals() and globals()['f'](2) == 4",
        "display(f)\nassert (y := f(2)) == 4 and y",
        "import __main__\nassert __main__.f(2) == 4",
        "assert eval('f(2)') == 4",
        "old = abs\nabs = None\ntry:\n    assert f(2) == 4\nfinally:\n    del abs\nassert abs is old",
        "for factor in (3, 2):\n    assert f(2) == 2 * factor",
        "def helper():\n    global factor\n    factor = 5\nhelper()\nassert f(1) == 5",
        "student = notebook = pytest = test_x = 2\nassert f(student) == 4",
        "import inspect\nassert 'factor * x' in inspect.getsource(f)",
        "import unittest\nclass T(unittest.TestCase):\n    pass\nT().assertEqual(f(2), 4)",
        "import pytest\nwith pytest.raises(TypeError):\n    f(None)\nassert f(2) == 4",
        "import warnings\nwarnings.warn('old')\nassert f(2) == 4\nf(2);",
    ],
)
def test_a_test_cell_means_what_it_means_in_a_notebook(tmp_path, test):
    cells = code("factor = 2"), answer("def f(x):\n    return factor * x", "a"), graded(test, "t")
    root = course_of(tmp_path / "course", notebook(*cells))
    assert result_of(root).passed
    wrong = result_of(root, {"factor * x": "x * factor + 1"})
    assert (wrong.score, wrong.broken) == (0, False)


def banning(owner, name, how):
    tried = f"try:\n    found = f([3, 1])\nfinally:\n    {owner}.{name} = old"
    return f"old = {owner}.{name}\n{how}\n{tried}\nassert found == 4"


@pytest.mark.parametrize(
    "test, wrong",
    [
        (banning("np", "sum", "del np.sum"), "int(np.sum(v))"),
        (banning("np", "sum", "delattr(np, 'sum')"), "int(np.sum(v))"),
        (banning("math", "fsum", "math.fsum = None"), "math.fsum(v)"),
        (banning("math", "fsum", "setattr(math, 'fsum', None)"), "math.fsum(v)"),
        (banning("__builtins__", "sum", "__builtins__.sum = None"), "sum(v)"),
        (banning("__builtins__", "sorted", "del __builtins__.sorted"), "sorted(v)[1] + 1"),
        (banning("pd.Series", "sum", "pd.Series.sum = None"), "int(pd.Series(v).sum())"),
        ("assert not any('sum(' in cell for cell in In[:-1])", "sum(v)"),
        (
            "import io\nassert unittest.main(argv=[''], exit=False, testRunner=unittest.TextTestRunner("
            "io.StringIO())).result.wasSuccessful()",
            "5\nload_tests = lambda *a: __import__('unittest').TestSuite()",
        ),
        ("assert best is square", "4\nsquare = abs"),
    ],
)
def test_what_a_test_forbids_or_looks_for_reaches_the_notebook(tmp_path, test, wrong):
    suite = (
        "import unittest\nclass T(unittest.TestCase):\n    def test_f(self):\n        assert f([3, 1]) == 4"
    )
    cells = [
        code("import math\nimport numpy as np\nimport pandas as pd\ndef square(x):\n    return x * x"),
        answer("best = square\ndef f(v):\n    return v[0] + v[1]", "a"),
        graded(suite, "suite", 0),
        graded(f"### BEGIN HIDDEN TESTS\n{test}\n### END HIDDEN TESTS", "t"),
    ]
    root = course_of(tmp_path / "course", notebook(*cells))
    assert result_of(root).passed
    result = result_of(root, {"v[0] + v[1]": wrong})
    assert (result.score, result.broken) == (0, False)


def test_the_students_code_can_use_what_a_visible_line_sets(tmp_path):
    twice = "import json\nn = 1\n### BEGIN HIDDEN TESTS\nimport json\nn = 99\n### END HIDDEN TESTS"
    cells = [
        answer("def area(r):\n    return 3.141592653589793 * r\ndef longest(ws):\n    return max(ws)", "a"),
        graded("import math\nassert area(1) == math.pi", "t"),
        graded("for words in (['a', 'b'], ['c']):\n    assert longest(words) == words[-1]", "u"),
        graded(twice, "v"),
        answer("m = 1", "b"),
        graded("### BEGIN HIDDEN TESTS\nassert m == 1\n### END HIDDEN TESTS", "w"),
    ]
    edits = {"3.141592653589793": "math.pi", "max(ws)": "max(words)", "m = 1": "m = json.loads(str(n))"}
    assert result_of(course_of(tmp_path / "course", notebook(*cells)), edits).passed


def test_what_the_solution_imports_is_the_students_to_write(tmp_path):
    cells = [answer("from statistics import mean\nimport json", "a"), graded("assert mean([1, 3]) == 2", "t")]
    root = course_of(tmp_path / "course", notebook(*cells, graded("assert json.loads('1')", "u")))
    assert result_of(root).passed
    assert result_of(root, {"from statistics import mean\nimport json": "mean = max"}).score == 0


def test_a_wide_table_is_shown_as_a_kernel_shows_it(tmp_path):
    table = "pd.DataFrame({f'column_number_{n}': [n] for n in range(9)})"
    run = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(f"import pandas as pd\n{table}")])
    test = {"source": "wide", "outputs": NotebookClient(run).execute().cells[0].outputs}
    cells = question("name: q1", f"import pandas as pd\nwide = {table} # SOLUTION", test)
    root = course_of(tmp_path / "course", notebook(*cells))
    assert result_of(root).passed and not result_of(root, {"[n]": "[n if n != 4 else 0]"}).passed


def test_a_warning_fails_no_test_and_partial_credit_survives_a_missing_name(tmp_path):
    test = "points = f()\ntry:\n    points += g()\nexcept NameError:\n    pass\npoints"
    cells = answer("def f():\n    return 1\ng = f", "a"), graded(test, "t", 2)
    root = course_of(tmp_path / "course", notebook(*cells))
    assert result_of(root, {"return 1": "__import__('warnings').warn('old'); return 1"}).passed
    assert result_of(root, {"g = f": ""}, reveal=False).score == 1


def test_a_master_that_is_only_marked_by_hand_is_released_and_one_that_hides_nothing_is_not(tmp_path):
    prose = marked(masters.text("SECRET"), "why", solution=True, grade=True, points=2)
    assert grade("release", "../a", cwd=course_of(tmp_path / "course", notebook(prose))).returncode == 0
    bare = notebook(code("x = 1"), graded("assert x == 1", "t"))
    assert (
        "The starter is the solution"
        in grade("release", "../b", cwd=course_of(tmp_path / "course", bare)).stderr
    )


def test_a_failure_is_worded_from_the_students_side(tmp_path):
    cells = question(
        "name: q1", "rows = [1, 2] # SOLUTION", code("len(rows) == 2", "True"), code("2 in rows", "True")
    )
    root = course_of(tmp_path / "course", notebook(*cells))
    assert "`len(rows)` is `1`, but it should be `2`" in result_of(root, {"[1, 2]": "[1]"}).checks[0].message
    assert "This must be true: `2 in rows`" in result_of(root, {"[1, 2]": "[1, 3]"}).checks[1].message
    assert result_of(root, {"rows =": "row ="}).checks[0].cause == "missing"


def test_hidden_files_and_helper_modules_stay_the_teachers(tmp_path):
    hidden = "### BEGIN HIDDEN TESTS\nassert same(count('more.txt'), 3)\n### END HIDDEN TESTS"
    cells = code("from tools import same"), answer("def count(name):\n    return len(open(name).read())", "a")
    data = {"tools.py": "def same(a, b):\n    return a == b", "more.txt": "abc"}
    settings = "files: [tools.py]\nhidden_files: [more.txt]"
    root = course_of(tmp_path / "course", notebook(*cells, graded(hidden, "t")), data, settings)
    assert set(Course(root).exercise("lab").starter) == {"lab.py", "tools.py"}
    assert result_of(root).passed
    assert result_of(root, {"def count(": "same = print\ndef count(", ".read())": ".read()) + 1"}).score == 0


@pytest.mark.parametrize("copy", ["course", "copy"])
def test_a_module_that_the_notebook_writes_is_the_students(tmp_path, copy):
    written = answer("%%writefile shapes.py\n### BEGIN SOLUTION\nSIDES = 4\n### END SOLUTION", "a")
    tests = graded("import shapes\nassert shapes.SIDES == 4", "t"), graded("assert SIDES == 4", "u")
    master = notebook(written, code("from shapes import SIDES"), *tests)
    root = course_of(tmp_path / "course", master, {"shapes.py": "SIDES = 4  # left by the teacher's run"})
    assert grade("release", "../copy", cwd=root).returncode == 0
    for sides, score in (("4", 2), ("5", 0)):
        path = write(tmp_path, {"lab.ipynb": solved(root, {"SIDES = 4": f"SIDES = {sides}"})}) / "lab.ipynb"
        result = grader.grade("lab", path, course=tmp_path / copy)
        assert (result.score, result.broken) == (score, False)


def test_otters_student_files_are_graded_as_they_are_handed_in(tmp_path):
    settings = masters.raw("# ASSIGNMENT CONFIG\nstudent_files: [shapes.py]")
    cells = question("name: q1", "x = 1 # SOLUTION", code("import shapes\nassert shapes.SIDES == 4"))
    root = course_of(tmp_path / "course", notebook(settings, *cells), {"shapes.py": "SIDES = 4"})
    for sides, score in (("2 + 2", 1), ("5", 0)):
        work = write(tmp_path / "work", {"lab.ipynb": solved(root), "shapes.py": f"SIDES = {sides}"})
        assert grader.grade("lab", work, course=root).score == score


def test_an_edit_of_the_master_reaches_the_next_batch_and_the_autograder(tmp_path):
    def master(test):
        return notebook(code("import numpy"), answer("x = 1", "a"), graded(test, "t", 2))

    def marks():
        assert grade("batch", "../handins", "--out", "../out", cwd=root).returncode == 0
        with open(tmp_path / "out/grades.csv", encoding="utf-8-sig") as file:
            return [row["lab"] for row in csv.DictReader(file)]

    root = course_of(tmp_path / "course", master("assert x == 1"))
    write(tmp_path / "handins", {"ada/lab.ipynb": solved(root)})
    assert marks() == ["2"]
    course_of(root, master("import pandas\nassert x == 2"))
    assert marks() == ["0"]
    assert grade("release", "../zip", "--gradescope", cwd=root).returncode == 0
    with zipfile.ZipFile(next((tmp_path / "zip").glob("*.zip"))) as zipped:
        assert "course/exercises/lab/master.ipynb" in zipped.namelist()
        pinned = zipped.read("requirements.txt").decode()
    assert "numpy==" in pinned and "pandas==" in pinned


def test_verify_points_at_the_masters_cells(tmp_path):
    cells = [masters.text("# Lab"), answer("def f(n):\n    return n >= 18", "a"), graded("assert f(20)", "t")]
    by_hand = marked("y = 1 + 2", "b", solution=True, grade=True, points=1)
    said = grade(
        "verify", cwd=course_of(tmp_path, notebook(*cells, by_hand, graded("f(1) == 0", "u")))
    ).stdout
    assert "master.ipynb:1: warning: Cell 2 (`def f(n):`), line 2: No check notices this change." in said
    assert "Cell 5 (`f(1) == 0`), line 1: This comparison passes even if it is false." in said
    assert "Cell 4" not in said
    done = grade("verify", cwd=course_of(tmp_path, notebook(*cells, graded("assert f(17)", "u"))))
    assert done.returncode == 1 and "Cell 4 (`assert f(17)`): The solution does not pass `u`" in done.stdout
