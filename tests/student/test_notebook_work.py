"""A notebook as starter, solution and work, through the command."""

import json

import pytest
from support import grade, notebook, write

SPEC = """
    title: Prices
    forbid: [sorted]
    cases:
      - {call: total, returns: 6}
      - {call: "cheapest([3, 1])", returns: 1}
    mistakes:
      - {replace: "min(", with: "max(", say: That is the dearest.}
"""
STARTER = notebook({"cell_type": "markdown", "source": "# Prices"}, "prices = [1, 2, 3]", "total = ...")
SOLUTION = [
    "%matplotlib inline\nprices = [1, 2, 3]",
    "total = sum(prices)",
    "def cheapest(xs):\n    return min(xs)",
]


@pytest.fixture
def course(tmp_path):
    return write(
        tmp_path,
        {
            "exercises/hw/exercise.yaml": SPEC,
            "exercises/hw/checks.py": "def test_it(student):\n    assert student.cheapest([7, 9, 4]) == 4\n",
            "exercises/hw/starter/hw.ipynb": STARTER,
            "solutions/hw.ipynb": notebook(*SOLUTION),
        },
    )


def graded(course, *cells, **options):
    write(course, {"hw.ipynb": notebook(*cells)})
    return json.loads(grade("hw", "--json", "--course", course, cwd=course, **options).stdout)


def test_the_student_gets_only_the_notebook(course, tmp_path_factory):
    copy = tmp_path_factory.mktemp("copy")
    assert "Sound: 0 errors, 0 warnings" in grade("verify", cwd=course).stdout
    assert grade("release", copy, cwd=course).returncode == 0
    assert "Edit `hw.ipynb`" in grade("hw", cwd=copy).stdout
    assert sorted(path.name for path in copy.rglob("hw.*")) == ["hw.ipynb"] * 2
    assert (copy / "hw.ipynb").read_bytes() == STARTER


@pytest.mark.parametrize("beside", ["# my notes\n", "total = 0\n"])
def test_a_python_file_does_not_displace_the_notebook(course, beside):
    write(course, {"hw.py": beside})
    assert graded(course, *SOLUTION)["passed"]


def test_nor_does_a_comment_where_the_starter_is_a_python_file(course):
    (course / "exercises/hw/starter/hw.ipynb").unlink()
    write(
        course, {"exercises/hw/starter/hw.py": "total = ...\n", "hw.py": "# see the notebook\ntotal = ...\n"}
    )
    assert graded(course, *SOLUTION)["passed"]


def test_feedback_leads_from_a_missing_name_to_the_first_cell_that_failed(course):
    found = graded(course, "\n\n%time 1\ncosts = [1, 2, 3]\nprices = cots", "print(1)", *SOLUTION[1:])
    assert found["score"] == pytest.approx(2 / 3)
    assert (found["diagnosis"]["cell"], found["diagnosis"]["line"]) == (1, 5)
    message = found["diagnosis"]["message"]
    assert "Cell 3 did not get as far as setting `total`. That goes back to cell 1" in message
    assert "Line 5 of cell 1" in message and "`costs`" in message


def test_a_cell_that_cannot_be_read_is_named(course):
    found = graded(course, *SOLUTION[:2], "# a comment\ndef cheapest(xs)\n    return min(xs)")
    assert (found["diagnosis"]["cell"], found["diagnosis"]["line"]) == (3, 2)
    assert "Cell 3 cannot be read as Python on line 2" in found["diagnosis"]["message"]


def test_a_failed_cell_is_not_blamed_for_what_a_later_one_sets(course):
    found = graded(course, "def cheapest(xs)", *SOLUTION[:2], "def cheapest(xs):\n    return max(xs)")
    assert found["diagnosis"]["message"].startswith("That is the dearest.")
    assert (found["diagnosis"]["cell"], found["diagnosis"]["line"]) == (4, 2)


def test_an_error_in_a_call_is_placed_in_its_cell(course):
    write(course, {"hw.ipynb": notebook(*SOLUTION[:2], "%%time\ndef cheapest(xs):\n    return xs[2]")})
    shown = grade("hw", cwd=course).stdout
    assert "stopped with an error on line 3 of cell 3" in shown
    assert "3 │     return xs[2]" in shown


def test_handed_back_work_names_its_failed_cells_though_all_checks_are_hidden(course):
    write(course, {"exercises/hw/exercise.yaml": "title: Prices\n"})
    found = graded(course, "1 / 0\ndef cheapest(xs):\n    return min(xs)", env={"CI": "true"})
    assert "Cell 1 did not get as far as setting `cheapest`" in found["diagnosis"]["message"]


@pytest.mark.parametrize(
    "cell",
    [
        "%time x = sorted([1])",
        "x = %time sorted([1])",
        "%%time\nx = sorted([1])",
        "%%capture out\n%timeit -n 1 sorted([1])",
        "time x = sorted([1])",
        ">>> x = sorted([1])",
        "  x = sorted([1])\n  !ls",
        "%%writefile tool.py\nx = sorted([1])",
    ],
)
def test_forbid_sees_through_ipython(course, cell):
    assert graded(course, "Not Python at all", cell, *SOLUTION)["checks"][0]["cause"] == "forbidden"


@pytest.mark.parametrize(
    "cell", ["%rerun 1", "rerun -l 1", "!echo {(x := sorted)}", "get_ipython().ex('x = 1')"]
)
def test_forbid_doubts_what_it_cannot_see_through(course, cell):
    assert graded(course, cell, *SOLUTION)["checks"][0]["status"] == "broken"


def test_forbid_has_no_doubt_about_everyday_lines(course):
    lines = "!pip install x\n%load_ext autoreload\n%load_ext grader\n"
    lines += "!{sys.executable} -m pip install x\n%cat a.csv\n%config Completer.use_jedi = False\n"
    lines += "import grader\ndisplay(1)\ngrader.check('hw')"
    colab = "from google.colab import drive, files\ndrive.mount('/content/drive')\nfiles.upload()"
    assert graded(course, "Task 1: prices", colab, lines, *SOLUTION)["passed"]


def test_a_name_is_traced_to_an_unreadable_cell_that_sets_several(course):
    found = graded(course, SOLUTION[0], "count, total = 3, sum(prices", SOLUTION[2])["diagnosis"]
    assert "Cell 2 did not get as far as setting `total`" in found["message"]


def test_verify_points_at_the_cell_of_the_solution(course):
    write(course, {"solutions/hw.ipynb": notebook(*SOLUTION, "print(1)\nleft_over")})
    done = grade("verify", cwd=course)
    assert "Cell 4 stopped with an error on line 2: NameError" in done.stdout + done.stderr


def test_verify_refuses_a_label_that_no_cell_has(course):
    checks = "import pytest\n@pytest.mark.before_cell('qq2')\ndef test_it(student):\n    student.total\n"
    done = grade("verify", cwd=write(course, {"exercises/hw/checks.py": checks}))
    assert "checks.py:2: error: The starter has no cell with the label `qq2`" in done.stdout + done.stderr


def test_a_starter_that_is_no_notebook_is_named(course):
    write(course, {"exercises/hw/starter/hw.ipynb": "print(1)"})
    assert "hw.ipynb:1: This is not a notebook that can be read" in grade("hw", cwd=course).stderr


def test_each_student_gets_their_version_of_the_notebook(course, tmp_path_factory):
    spec = "title: T\nvariables: {n: {min: 100, max: 999}}\ncases: [{call: n, returns: 5}]\n"
    write(
        course, {"exercises/hw/exercise.yaml": spec, "exercises/hw/starter/hw.ipynb": notebook("n = {{ n }}")}
    )
    copy = tmp_path_factory.mktemp("copy")
    assert grade("release", copy, cwd=course).returncode == 0
    texts = []
    for folder in (course, copy):
        grade("hw", "--student", "s1", cwd=folder)
        texts += json.loads((folder / "hw.ipynb").read_text())["cells"][0]["source"]
    assert texts[0] == texts[1] and 100 <= int(texts[0].removeprefix("n = ")) <= 999
