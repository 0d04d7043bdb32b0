"""How a student's file is loaded, and how often the checks are."""

import pytest
from engine_support import causes, exercise_in, files, run

from grader.course.model import Case
from grader.grading.engine import Engine

DOUBLE = Case(call="double(2)", returns="4")


@pytest.mark.parametrize(
    "code",
    [
        "n = int(input())\ndef double(x): return 2 * x\nprint(double(n))",
        "while True:\n try: n = int(input()); break\n except: pass\nFACTOR = 2\ndef double(x): return FACTOR * x",
        "input()\nimport math\nROOT = math.sqrt(4)\nm = int(input())\ndef double(x): return ROOT * x",
        "input()\nTABLE = {}\nfor n in range(5): TABLE[n] = 2 * n\ndef double(x): return TABLE[x]",
        "def ask(): return input()\nA = ask()\nB = ask()\ndef echo(): return B\ndef double(x): return 2 * x",
        "input()\ntry:\n from operator import mul\nexcept ImportError: pass\ndef double(x): return mul(2, x)",
        "def double(x): return 2 * x\nn = input()\ndouble = double(3)\nwhile True: pass",
        "import sys\nsys.stdin.read()\ndef spin():\n while True: pass\nn = spin()\ndef double(x): return 2 * x",
        {"work.py": "from helper import two\ndef double(x): return two() * x", "helper.py": "input()\ndef two(): return 2"},
    ],
)  # fmt: skip
def test_definitions_below_a_top_level_input_are_loaded(tmp_path, code):
    checks = "from work import double\ndef test_a(): assert double(3) == 6"
    assert causes(run(tmp_path, code, checks, cases=[DOUBLE])) == ["", ""]


@pytest.mark.parametrize(
    "asks", ["import matplotlib; matplotlib.use('TkAgg')", "from matplotlib import pyplot; pyplot.switch_backend('qtagg')"]
)  # fmt: skip
def test_a_program_may_ask_for_a_windows_backend(tmp_path, asks):
    code = f"{asks}\nimport matplotlib.pyplot as plt\nplt.plot([1]); plt.show(); print(1)"
    verdict = run(tmp_path, code, cases=[Case(prints="1")])
    assert verdict.passed and len(verdict.figures) == 1


def test_a_rename_between_folders_works_under_the_first_landlock(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADE_WITHOUT", "refer")
    code = """
        import os, pathlib
        os.makedirs("a/inner"); os.mkdir("b"); pathlib.Path("a/inner/x").write_text("kept")
        pathlib.Path("a/inner/x").replace("a/x"); os.rename("a", "b/a")
        print(open("b/a/x").read(), sorted(os.listdir("b/a")), os.path.exists("a"))
    """
    assert run(tmp_path, code, cases=[Case(prints="kept ['inner', 'x'] False")]).passed


@pytest.mark.parametrize(
    ("top", "imports"),
    [
        ("from work import N\nCASES = [(1, -2.5), *range(3)]\n@pytest.mark.parametrize('c', CASES)\ndef test_b(c): pass", 1),
        ("from work import *\nimport unittest\nclass Old(unittest.TestCase):\n LIMIT = 3", 1),
        ("from work import N\ndef read(): return N is None\nIS_NONE = read()", 2),
        ("from work import N\ndef test_b(n=N): pass", 2),
        ("from work import N\nN = 1", 2),
        ("from work import N\nFILE = open(__file__)", 2),
        ("from work import N\n@pytest.mark.parametrize('c', [1], ids=str)\ndef test_b(c): pass", 2),
    ],
)  # fmt: skip
def test_checks_are_imported_once_only_if_that_does_nothing(tmp_path, top, imports):
    log = tmp_path / "processes"
    # pytest reads a module's `pytestmark` as it collects, and the library's attribute notes who asks.
    library = f"import os\ndef __getattr__(name):\n if name != 'marks': raise AttributeError(name)\n open({str(log)!r}, 'a').write(f'{{os.getpid()}} '); return []"
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages/spy.py").write_text(library)
    checks = f"import pytest, spy\npytestmark = spy.marks\n{top}\ndef test_a(): assert N == 1"
    with pytest.MonkeyPatch.context() as patches:
        patches.syspath_prepend(tmp_path / "site-packages")
        exercise = exercise_in(tmp_path, checks)
        with Engine() as engine:
            assert [engine.run(exercise, files("N = 1")).passed for _ in range(2)] == [True, True]
    assert len(log.read_text().split()) == imports


def test_asserts_hold_although_python_is_told_to_optimise(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONOPTIMIZE", "1")
    assert not run(tmp_path, "N = 2", "from work import N\ndef test_a(): assert N == 1").passed
