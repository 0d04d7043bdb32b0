"""Notebooks in the sandbox: a cell's trouble is its own. `tests/differential` compares with a kernel."""

import pytest
from engine_support import causes, exercise_in, run
from support import notebook

from grader import cells
from grader.course.model import Case
from grader.course.notebook import script
from grader.grading.engine import Engine

DOUBLE = "def double(x):\n    return 2 * x"
HALF = "def half(x):\n    return x / 2"
CASES = [Case(call="double(2)", returns="4"), Case(call="half(8)", returns="4")]
CHECKS = "from work import double, half\ndef test_both():\n    assert half(double(7)) == 7\n"


def work(*texts):
    return {"work.py": script(notebook(*texts))}


def failed(verdict):
    return [(seen.cell.number, seen.cause) for seen in verdict.failed_cells]


@pytest.mark.parametrize(
    "bad, cause",
    [
        ("1 / 0", "raised"),
        ("Task 1: write it", "raised"),
        ("%no_such_magic", "raised"),
        ("name = input()", "input"),
        ("while True:\n    try:\n        input()\n    except:\n        pass", "input"),
        ("import sys; sys.exit()", "exited"),
        ("import os; os._exit(3)", "crashed"),
        ("while True:\n    pass", "cpu"),
        ("10 ** 10 ** 10", "cpu"),
        ("while True:\n    print('x' * 100000)", "too_much_output"),
        ("x = bytes(2 ** 40)", "raised"),
    ],
)
def test_a_bad_cell_costs_nothing_that_does_not_depend_on_it(tmp_path, bad, cause):
    verdict = run(tmp_path, work(DOUBLE, bad, HALF), CHECKS, cases=CASES, seconds=0.3, cell_seconds=0.3)
    assert (verdict.passed, failed(verdict)) == (True, [(2, cause)])


@pytest.mark.parametrize("magic", ["", "%%time\n"])
def test_a_stopped_cell_keeps_what_it_did_before_and_nothing_after(tmp_path, magic):
    code = work(f"{magic}{DOUBLE}\nn = 0\nwhile n >= 0:\n    n += 1\n{HALF}")
    verdict = run(tmp_path, code, cases=CASES, seconds=0.3, cell_seconds=0.3)
    assert causes(verdict) == ["", "missing"]


def test_a_cell_that_timed_out_is_not_waited_for_again(tmp_path):
    """The second time that it ran, it would define the name that the checks look for."""
    slow = "import os\nif not os.path.exists('../tried'):\n    open('../tried', 'w').close()\n    10**10**10\nagain = 1"
    checks = """
        import pytest
        def test_crash(student):
            student.os._exit(1)
        def test_not_again(student):
            assert not hasattr(student, "again") and not student.os.path.exists("../tried")
    """
    verdict = run(tmp_path, work(DOUBLE, slow, HALF), checks, cases=CASES, seconds=0.3, cell_seconds=0.3)
    assert causes(verdict) == ["", "", "crashed", ""]


def test_a_restart_does_not_add_to_a_file_twice(tmp_path):
    code = work("print('a', file=open('log', 'a'), flush=True)", "import os; os._exit(0)")
    assert run(tmp_path, code, cases=[Case(call="open('log').read()", returns="'a\\n'")]).passed


def test_each_cell_has_the_time_limit_for_cells(tmp_path):
    busy = "import time\nstart = time.process_time()\nwhile time.process_time() < start + 0.4:\n    pass"
    code = work(busy, busy, busy + "\n" + DOUBLE, HALF)
    assert run(tmp_path, code, cases=CASES, seconds=0.2, cell_seconds=1).passed
    assert causes(run(tmp_path, code, cases=CASES, seconds=0.2, cell_seconds=0.2)) == ["missing", ""]


def test_a_notebook_of_crashes_is_given_up(tmp_path):
    verdict = run(tmp_path, work(DOUBLE, HALF, *["import os; os._exit(1)"] * 30), cases=CASES)
    assert causes(verdict) == ["crashed", "earlier"]


def test_a_cell_that_the_sandbox_refuses_gives_no_grade_where_something_fails(tmp_path):
    pool = "import multiprocessing\nmultiprocessing.Pool(2)\n"
    assert run(tmp_path, work(DOUBLE, pool + HALF), cases=CASES).broken
    assert run(tmp_path, work(DOUBLE, pool, HALF), cases=CASES).passed


@pytest.mark.parametrize(
    "line, is_broken",
    [
        ("!pip install rare_library\nimport rare_library", True),
        ("import urllib.request; urllib.request.urlopen('http://127.0.0.1:9/data.csv')", True),
        ("import geopandas_of_its_own", True),
        ("import os; os.chdir('/content/drive/MyDrive')", True),
        ("!mkdir out\nopen('out/plot.png', 'w')", True),
        ("!pip list\nopen('out/plot.png', 'w')", False),
        ("!cat a.csv | wc -l\n!python --version\nopen('b.csv')", False),
        ("!{sys.executable} -m pip install 'x>=1' > /dev/null\nopen('b.csv')", False),
        ("!head a.csv > b.csv\nopen('b.csv')", True),
        ("!ls && unzip a.zip\nopen('b.csv')", True),
        ("said = !unzip a.zip\nopen('b.csv')", True),
        ("import os; os.system('unzip a.zip'); open('b.csv')", True),
        ("%cd /content/drive/MyDrive\nopen('b.csv')", True),
        ("raise ConnectionError('staged')", False),
        ("!pip install pandaz\nimport pandaz", True),
        ("import np", False),
        ("import CSV", False),
        ("import statistcs", False),
        ("import pandaz", False),
        ("import os.paths", False),
    ],
)
def test_a_library_or_a_download_that_is_not_here_earns_no_zero(tmp_path, line, is_broken):
    uses = "def half(x):\n    return math.ldexp(x, -1)"
    verdict = run(tmp_path, work(f"{line}\nimport math", DOUBLE, uses), cases=CASES)
    assert (verdict.broken, verdict.passed) == (is_broken, False)
    assert run(tmp_path, work(line, DOUBLE, HALF), cases=CASES).passed


@pytest.mark.parametrize(
    "cell, is_broken",
    [
        ("import rare_library as rare\nimport math", False),
        ("from rare_library import *", True),
        ("half = None\nimport rare_library\n" + HALF, True),
        ("def half(x):\n    import rare_library", True),
    ],
)
def test_a_library_that_nothing_missed_leaves_the_grade(tmp_path, cell, is_broken):
    assert run(tmp_path, work(cell, DOUBLE), cases=CASES).broken == is_broken


def test_a_shell_line_cannot_have_made_a_file_for_an_earlier_cell(tmp_path):
    verdict = run(
        tmp_path, work(DOUBLE, f"open('b.csv')\n{HALF}", "!jupyter nbconvert work.ipynb"), cases=CASES
    )
    assert causes(verdict) == ["", "missing"]


@pytest.mark.parametrize(
    "key, others, is_broken",
    [
        ("next(iter(got))", ["README.md"], True),
        ("next(iter(got))", [], False),
        ("'b.csv'", ["README.md"], False),
    ],
)
def test_which_of_several_files_was_uploaded_is_not_guessed(tmp_path, key, others, is_broken):
    code = work(f"from google.colab import files\ngot = files.upload()\ndata = got[{key}]")
    starter = dict.fromkeys(["b.csv", *others], b"1") | work("")
    cases = [Case(call="data", returns="b'2'")]
    verdict = run(tmp_path, code, cases=cases, starter=starter)
    assert (verdict.broken, verdict.passed) == (is_broken, False)
    assert not run(tmp_path, code, cases=cases, starter=starter, solution=code).broken


def test_a_notebook_for_colab_and_elsewhere_finds_its_data(tmp_path):
    asks = "try:\n    import google.colab\n    folder = '/content/'\nexcept ImportError:\n    folder = ''"
    code = work(asks, "from google.colab import files\nuploaded = files.upload()")
    cases = [Case(call="folder, uploaded", returns="('', {'a.csv': b'1'})")]
    assert run(tmp_path, code, cases=cases, starter={"a.csv": b"1"}).passed


def test_every_cell_runs_in_an_event_loop_and_its_settings_last(tmp_path):
    code = work(
        "from asyncio import create_task, sleep",
        "task = create_task(sleep(0, 5))",
        "five = await task",
        "from decimal import *\ngetcontext().prec = 2",
    )
    assert run(tmp_path, code, cases=[Case(call="five, str(Decimal(1) / 3)", returns="(5, '0.33')")]).passed


def test_a_check_can_type_to_a_notebook_that_it_imports(tmp_path):
    checks = """
        def test_it(monkeypatch, capsys):
            monkeypatch.setattr("builtins.input", lambda *_: "4")
            import work
            assert capsys.readouterr().out == "16\\n"
    """
    assert run(tmp_path, work("n = int(input())", "print(n * n)"), checks).passed


@pytest.mark.parametrize(
    "first",
    [
        ["answer = 42", "grader.check('work', 'q1', student='s1')"],
        ["answer = 42", "grader.check(\n  'work',\n  part='q1',\n)"],
        ["# grader.check('work', 'q1')", "answer = 42"],
        ["answer = 42\ngrader.check('work', 'q1')"],
        ["answer = 1", "grader.check('work', 'q1')", "answer = 42", "grader.check('work', 'q1')"],
        ["answer = 42"],
    ],
)
def test_a_check_keeps_its_place_through_ordinary_edits(tmp_path, first):
    second = {"id": "second", "source": "answer = 7"}
    checks = "import pytest\n@pytest.mark.before_cell('q1')\ndef test_it(student):\n    assert student.answer == 42\n"
    starter = work("answer = ...", {"id": "check", "source": "grader.check('work', 'q1')"}, second)
    assert run(tmp_path, work(*first, second), checks, starter=starter).passed


@pytest.mark.parametrize("tags, last", [(["q1"], "grader.check('work', 'q1')"), ([], "pass")])
def test_a_tags_place_outlasts_an_added_check_and_wiped_metadata(tmp_path, tags, last):
    checks = "import pytest\n@pytest.mark.before_cell('q1')\ndef test_it(student):\n    assert student.answer == 42\n"
    starter = work("answer = ...", {"source": "answer = ...", "metadata": {"tags": ["q1"]}})
    code = work("answer = 42", {"source": "answer = 7", "metadata": {"tags": tags}}, last)
    assert run(tmp_path, code, checks, starter=starter).passed


def test_a_figure_is_checked_as_it_was_shown(tmp_path):
    checks = """
        def test_each(figures):
            shown = [(len(f.axes[0].lines), f.axes[0].get_xlabel()) for f in figures]
            assert shown == [(1, ""), (2, ""), (1, ""), (1, "again")]
    """
    code = work(
        "import matplotlib.pyplot as plt\nfig, ax = plt.subplots()\nax.plot([1])",
        "ax.set_xlabel('never shown')",
        "plt.plot(['a'], [1]); plt.plot([2]); display(plt.gcf()); plt.clf()",
        "fig, ax = plt.subplots()\nax.plot([1])\nfig",
        "ax.set_xlabel('again')\nfig",
    )
    assert run(tmp_path, code, checks).passed


def test_what_is_saved_in_outputs_does_not_matter():
    saved = {
        "source": "x = 1",
        "outputs": [{"data": {"application/json": float("nan"), "text/plain": "\ud83d"}}],
    }
    assert script(notebook(saved)) == script(notebook("x = 1"))


def test_set_up_for_other_surroundings_does_not_stop_its_cell(tmp_path):
    lines = [
        *("!pip install nothing", "%pip install nothing", "%conda install nothing", "names = !ls"),
        *("from google.colab import drive, files", "drive.mount('/content/drive')", "import google.colab.auth"),
        *("for name in files.upload(): 1 / 0", "%tensorflow_version 2.x", "%matplotlib notebook"),
        *("%load_ext grader", "import grader", "grader.check('work', 'q1')", "import otter", "otter.Notebook().check('q')"),
    ]  # fmt: skip
    verdict = run(
        tmp_path, work("\n".join([*lines, DOUBLE]), "%%bash\nexit 1", "pip install x", HALF), cases=CASES
    )
    assert (verdict.passed, failed(verdict)) == (True, [])


def test_an_exported_script_loads(tmp_path):
    code = f"get_ipython().run_line_magic('matplotlib', 'inline')\nget_ipython().run_line_magic('time', 'k = 2')\ndisplay(k)\n{HALF}\ndef double(x):\n    return k * x\n"
    assert run(tmp_path, code, CHECKS, cases=CASES).passed


def test_a_file_that_only_asks_is_told_that_it_is_in_no_notebook(tmp_path):
    code = "try:\n    get_ipython().config\n    inside = True\nexcept NameError:\n    inside = False\n"
    assert run(tmp_path, code, cases=[Case(call="inside", returns="False")]).passed


@pytest.mark.parametrize("then", ["", "from work import *"])
def test_a_notebook_may_write_the_graded_file(tmp_path, then):
    assert run(tmp_path, work(f"%%writefile work.py\n{DOUBLE}", then, HALF), CHECKS, cases=CASES).passed


@pytest.mark.parametrize("name", ["./work.py", '"work.py"', "'./work.py'", "--append work.py", "work.py -a"])
def test_the_written_file_may_be_named_in_any_way_that_ipython_takes(tmp_path, name):
    assert run(tmp_path, work(f"%%writefile {name}\n{DOUBLE}", HALF), CHECKS, cases=CASES).passed


def test_as_a_program_it_reads_and_prints_across_cells(tmp_path):
    cases = [
        Case(stdin="3\n4\n", prints="7"),
        Case(stdin="3\nx\n", prints="?"),
        Case(stdin="x\n", raises="ValueError"),
    ]
    code = work("a = int(input('a? '))", "left_over", "a", "print(a + int(input()))")
    checks = "def test_it(student):\n    assert student.run(stdin='1\\n2\\n') == '3'\n"
    assert causes(run(tmp_path, code, checks, cases=cases)) == ["", "raised", "", ""]


def test_a_check_can_run_before_a_cell(tmp_path):
    checks = """
        import pytest
        def test_at_the_end(student):
            assert student.x == 3
        @pytest.mark.parametrize("x", [
            pytest.param(1, marks=pytest.mark.before_cell("first test")),
            pytest.param(2, marks=pytest.mark.before_cell("q2")),
            pytest.param(1, marks=pytest.mark.before_cell("c1")),
            pytest.param(3, marks=pytest.mark.before_cell("deleted")),
        ])
        def test_on_the_way(student, reference, x):
            assert student.x == reference.x == x
    """
    test_cell = {"source": "x += 1", "metadata": {"nbgrader": {"grade_id": "first test"}}}
    code = work("x = 1", test_cell, "import os; os._exit(0)", "grader.check('work', 'q2')", "x = 3")
    assert causes(run(tmp_path, code, checks, solution=code)) == [""] * 5


def test_names_that_are_imported_cannot_be_those_before_a_cell(tmp_path):
    checks = "import pytest\nfrom work import x\n@pytest.mark.before_cell('c1')\ndef test_x():\n    assert x == 1\n"
    assert run(tmp_path, work("x = 1", "x = 2"), checks).broken


def test_a_check_can_take_a_name_away(tmp_path):
    checks = """
        import pytest
        def test_uses_double(student):
            del student.double
            with pytest.raises(NameError):
                student.quadruple(1)
    """
    assert run(tmp_path, work(DOUBLE, "quadruple = lambda x: double(double(x))"), checks).passed
    assert not run(tmp_path, work(DOUBLE, "quadruple = lambda x: 4 * x"), checks).passed


def test_checks_get_each_figure_and_a_call_starts_a_new_one(tmp_path):
    checks = """
        import matplotlib.pyplot as plt
        def test_each(figures):
            assert [len(figure.axes[0].lines) for figure in figures] == [1, 2, 1]
        def test_through_pyplot(student):
            assert len(plt.get_fignums()) == 3
            student.draw()
            assert len(plt.gca().lines) == 1
        def test_nothing_drawn(student):
            plt.close("all")
            student.idle()
            assert not plt.get_fignums()
    """
    code = work(
        "import matplotlib.pyplot as plt\ndef draw():\n    plt.plot([1, 2])\n    plt.show()\ndef idle(): pass",
        "plt.plot([1])",
        "plt.plot([1]); plt.plot([2]); plt.show(); draw()",
    )
    verdict = run(tmp_path, code, checks, solution=code)
    assert (causes(verdict), len(verdict.figures)) == (["", "", ""], 3)


def test_what_a_python_file_has_shown_stays_open_for_every_check(tmp_path):
    code = "import matplotlib.pyplot as plt\nplt.plot([1])\nplt.show()\n"
    checks = """
        import matplotlib.pyplot as plt
        import pytest
        @pytest.mark.parametrize("turn", [1, 2])
        def test_it(student, turn):
            student.plt
            assert len(plt.gca().lines) == 1
    """
    assert causes(run(tmp_path, code, checks, starter=code)) == ["", ""]


def test_a_notebook_and_a_file_are_graded_side_by_side(tmp_path):
    exercise = exercise_in(tmp_path, CHECKS, cases=[*CASES, Case(call="display", raises="NameError")])
    with Engine([tmp_path / "course"]) as engine:
        for _ in range(2):
            assert causes(engine.run(exercise, work(DOUBLE, HALF))) == ["", "", "no_raise", ""]
            assert engine.run(exercise, {"work.py": f"{DOUBLE}\n{HALF}".encode()}).score == 0.75


def test_a_script_of_cells_gives_its_cells_back():
    texts = ["a = 1\r\nb = 2", "  \n", "x = '''\n# ---- notebook cell 9 ----\n'''\n", "%time 1"]
    found = cells.split(script(notebook(*texts, {"cell_type": "markdown", "source": "words"})))
    assert [(cell.number, cell.line, cell.source.replace("---- \n", "----\n")) for cell in found] == [
        (1, 2, "a = 1\nb = 2"),
        (2, 5, texts[2]),
        (3, 10, texts[3]),
    ]
