"""`grader.check` in a real kernel."""

import json

import nbformat
import pytest
from nbclient import NotebookClient
from support import environment, grade, notebook, write

import grader
from grader.errors import GradeError

COURSE = {
    "exercises/hw/exercise.yaml": """
        title: Lab
        limits: {seconds: 0.5}
        cases:
          - {part: q1, call: double(3), returns: 6}
          - {part: q2, call: "add(basket, 'tea')", returns: 2}
          - {part: q5, call: "ask()", stdin: "7\\n", prints: "49"}
          - {part: q5, call: "later()", returns: 1}
          - {part: q6, stdin: "7\\n", prints: ""}
        rubric: [{id: why, text: Why, part: q7}]
        mistakes:
          - {replace: "2 * x", with: "x + 2", say: That adds two.}
    """,
    "exercises/hw/visible_checks.py": """
        import pytest
        from hw import double, Account, quadruple

        @pytest.mark.part("q1")
        @pytest.mark.parametrize("x", [0, 5])
        def test_doubles(x):
            assert double(x) == 2 * x

        @pytest.mark.part("q2")
        def test_uses_double(student):
            del student.double
            student.extra = 1
            with pytest.raises(NameError):
                quadruple(1)

        @pytest.mark.part("q3")
        def test_account(capsys):
            account = Account()
            assert account.add(5) == 5
            assert capsys.readouterr().out == "5\\n"

        @pytest.mark.part("q4")
        def test_plot(figures):
            assert [figure.axes[0].get_xlabel() for figure in figures] == ["age"]
    """,
    "exercises/hw/checks.py": "def test_secret():\n    assert 'SECRET' == ''\n",
    "exercises/hw/starter/hw.ipynb": notebook("import matplotlib.pyplot as plt"),
}
RIGHT = [
    "%load_ext grader\nimport grader\nimport matplotlib.pyplot as plt",
    "def double(x):\n    return 2 * x",
    "basket = ['milk']\ndef add(items, item):\n    items.append(item)\n    return len(items)",
    "def quadruple(x):\n    return double(double(x))",
    "class Account:\n    def add(self, n):\n        print(n)\n        return n",
    "plt.plot([1, 2]); plt.xlabel('age');",
    "def ask():\n    print(int(input('n? ')) ** 2)\nasync def later():\n    return 1",
]


@pytest.fixture
def course(tmp_path):
    return write(tmp_path, COURSE | {"solutions/hw.ipynb": notebook(*RIGHT)})


def outputs(folder, *cells):
    """What each cell shows as plain text, or prints, or raises."""
    book = nbformat.reads(notebook(*cells).decode(), 4)
    client = NotebookClient(book, allow_errors=True, timeout=60, resources={"metadata": {"path": folder}})
    client.execute(env=environment())
    texts = (
        (
            out.get("text") or out.get("data", {}).get("text/plain") or "".join(out["traceback"])
            for out in cell.outputs
        )
        for cell in book.cells
    )
    return ["".join(text) for text in texts]


def test_right_work_passes_again_and_again_and_keeps_its_names(course):
    note = "import random, sys; kept = basket, double, random.getstate(), sys.path[:], sys.meta_path[:]"
    same = (
        "print(basket, 'extra' in dir(), 'hw' in sys.modules, plt.get_fignums(),"
        "kept == (basket, double, random.getstate(), sys.path, sys.meta_path), kept[0] is basket)"
    )
    *_, first, second, after = outputs(course, *RIGHT, note, "grader.check('hw')", "grader.check('hw')", same)
    assert first == second
    assert "Passed so far. 9 of 9 visible checks passed." in first, first
    assert "left to `grade hw`" in first
    assert "SECRET" not in first
    assert after == "['milk'] False False [] True True\n"


@pytest.mark.parametrize(
    "position, cell, part",
    [
        (1, "def double(x):\n    return x + 2", "q1"),
        (1, "\ndef double(x):\n    return 2 * y", "q1"),
        (1, "def dubble(x):\n    return 2 * x", "q1"),
        (1, "def double(x)\n    return 2 * x", "q1"),
        (1, "def double(x):\n    print(2 * x)", "q1"),
        (1, "def double(x):\n    return x and 6", "q1"),
        (1, "def double(x):\n    while True:\n        pass", "q1"),
        (1, "%%writefile hw.py\ndef double(x):\n    return 6", "q1"),
        (3, "def quadruple(x):\n    return 4 * x", "q2"),
        (4, "class Account:\n    def add(self, n):\n        return -n", "q3"),
        (5, "plt.plot([1, 2]); plt.xlabel('year');", "q4"),
    ],
)
def test_wrong_work_gets_the_words_that_grade_gives_it(course, tmp_path_factory, position, cell, part):
    copy = tmp_path_factory.mktemp("copy")
    assert grade("release", copy, cwd=course).returncode == 0
    cells = [*RIGHT[:position], cell, *RIGHT[position + 1 :]]
    shown = " ".join(outputs(copy, *cells, f"grader.check('hw', {part!r})")[-1].split())
    write(copy, {"hw.ipynb": notebook(*cells)})
    result = json.loads(grade("hw", "--part", part, "--json", cwd=copy).stdout)
    passed = sum(check["status"] == "passed" for check in result["checks"])
    assert f"Not passed yet. {passed} of {len(result['checks'])} visible" in shown
    first = next(check for check in result["checks"] if check["status"] != "passed")
    assert first["cause"] == "missing" or " ".join(first["message"].split()) in shown, first["message"]
    if result["diagnosis"] and result["diagnosis"]["kind"] != "edit":
        assert " ".join(result["diagnosis"]["message"].split()) in shown


def test_what_a_check_changes_is_put_back(course):
    checks = """
        def test_it(student):
            assert student.Counter().next() == student.cached(1) == 1
            assert student.find() is student.MISSING
            student.model.fit([[1], [2]], [100, 200])
            student.rng.random()
            student.table.loc[0, "a"] = student.array[0] = student.point.x = 9
            student.stock.pop("a")
    """
    write(course, {"exercises/hw/exercise.yaml": "title: T\n", "exercises/hw/visible_checks.py": checks})
    work = """
import functools, grader, numpy as np, pandas as pd
from sklearn.linear_model import LinearRegression
class Counter:
    count = 0
    def next(self):
        Counter.count += 1
        return Counter.count
seen, MISSING, rng, array = [], Counter(), np.random.default_rng(1), np.zeros(1)
table = pd.DataFrame({"a": [0]})
class Point:
    __slots__ = ("x", "y")
point, stock = Point(), {"a": 1, "b": 2}
point.x, table.name = 1, "mine"
@functools.lru_cache(0)
def cached(x):
    seen.append(x)
    return len(seen)
def find(default=MISSING):
    return default
model = LinearRegression().fit([[1], [2]], [1, 2])
"""
    state = "print(Counter.count, seen, round(model.coef_[0]), array, table.a[0], rng.random())"
    state += "; table.flags.allows_duplicate_labels = True; print(table.name, point.x, stock)"
    *_, first, second, after = outputs(course, work, "grader.check('hw')", "grader.check('hw')", state)
    assert "Passed so far" in first and first == second
    assert after == outputs(course, work, state)[-1]


def test_a_part_needs_only_its_own_names_and_the_last_run_counts(course):
    cells = ["import grader", "def double(x):\n    print(x)", RIGHT[1], "grader.check('hw', 'q1')"]
    assert "Passed so far. 3 of 3" in outputs(course, *cells)[-1]


def test_without_the_extension_it_asks_for_the_plot_again(course):
    check = "grader.check('hw', 'q4')"
    shown = outputs(course, "import grader, matplotlib.pyplot as plt", RIGHT[5], check, RIGHT[5], check)
    assert "Run their cells again" in shown[2]
    assert "Passed so far" in shown[4]


def test_a_check_that_uses_runpy_is_left_to_grade(course):
    check = "import runpy\n\ndef test_it():\n    assert runpy.run_module('hw')['double'](1) == 2\n"
    (course / "exercises/hw/visible_checks.py").write_text(check)
    shown = outputs(course, *RIGHT, "grader.check('hw')")[-1]
    assert "Passed so far" in shown and "left to `grade hw`" in shown, shown


def test_a_wrong_call_gets_one_line(course):
    calls = [
        "grader.check('hv')",
        "grader.check('hw', 'q9')",
        "grader.check('hw', 'q7')",
        "grader.check('hw', 'q6')",
    ]
    assert outputs(course, "import grader", *calls)[1:] == [
        f"The course `{course.name}` has no exercise or quiz `hv`. Run `grade` to list them.",
        "hw has no case or check in a part `q9`. Its parts are q1, q2, q5, q6, q3, q4.",
        "The part `q7` is marked by hand, so there is nothing to run.",
        "Checks that run your whole notebook are left to `grade hw`.",
    ]


def test_outside_a_notebook_it_names_the_command():
    with pytest.raises(GradeError, match="run `grade hw`"):
        grader.check("hw")
