"""What students get of a master notebook, and what `grade new` makes of one."""

import json

import nbformat
import pytest
from authoring import masters
from authoring.masters import answer, code, graded, marked, question, raw, settings, text
from support import grade, notebook, write

from grader.course.course import Course
from grader.course.master.master import Master
from grader.course.problems import SpecError

PASSING = code("x == 1", "True")


def master_of(tmp_path, *cells):
    return Master("lab", write(tmp_path, {"master.ipynb": notebook(*cells)}) / "master.ipynb")


def texts(master):
    return ["".join(cell["source"]) for cell in json.loads(master.handout)["cells"]]


@pytest.mark.parametrize(
    "written, given",
    [
        ("x = 1 # SOLUTION", "x = ..."),
        ("a, b[c['k']] = d['e'] == 1, 2  #SOLUTION", "a, b[c['k']] = ..."),
        ("if x:\n    y += f(k=1) # SOLUTION", "if x:\n    ..."),
        ("x == 1 # SOLUTION", "..."),
        ("# BEGIN SOLUTION (part a)\nx = 1\n# END SOLUTION (part a)", "..."),
        ("f(\n    size=3, # SOLUTION\n)", "f(\n    size= ...\n)"),
        ("x = f(1, # SOLUTION\n      2) # SOLUTION NO PROMPT", "x = ..."),
        ("def f():\r\n    # BEGIN SOLUTION\r\n    return 1\r\n    # END SOLUTION", "def f():\n    ..."),
        ("# BEGIN IGNORE\nz = 2\n# END IGNORE\ny = 3 # IGNORE\nx = 1 # SOLUTION", "x = ..."),
    ],
)
def test_otters_markers(tmp_path, written, given):
    assert texts(master_of(tmp_path, *question("name: q1", code("") | {"source": written})))[-1] == given


def test_otters_seed_for_grading_is_not_handed_out(tmp_path):
    seed = raw("# ASSIGNMENT CONFIG\nseed: {variable: luck, autograder_value: 42, student_value: 7}")
    master = master_of(tmp_path, seed, code("luck = 42"), *question("name: q1", "x = 1 # SOLUTION", PASSING))
    assert texts(master) == [
        "import grader\n%load_ext grader",
        "luck = 7",
        "**Question.** Do it.",
        "x = ...",
        'grader.check("lab", "q1")',
    ]


def test_only_what_may_be_shown_is_copied(tmp_path):
    pictures = {"a.png": {"image/png": "shown"}, "b.png": {"image/png": "SECRET"}}
    prose = text("![](attachment:a.png)\n=== BEGIN SOLUTION ===\n![](attachment:b.png)\n=== END SOLUTION ===")
    shown = code("x", "SECRET") | {"metadata": {"colab": "SECRET", "tags": ["keep"]}, "execution_count": 3}
    whole = json.loads(notebook(prose | {"attachments": pictures}, shown, graded("assert x", "t")))
    whole["metadata"] = {"widgets": {"state": "SECRET"}, "otter": {"tests": "SECRET"}}
    handout = Master("lab", write(tmp_path, {"m.ipynb": json.dumps(whole)}) / "m.ipynb").handout.decode()
    assert "SECRET" not in handout and "shown" in handout and "keep" in handout
    nbformat.validate(json.loads(handout))


def fenced(begin, end):
    return [answer("x = 1", "a"), graded(f"{begin}\nassert x == 1\n{end}", "t")]


@pytest.mark.parametrize(
    "cells, said",
    [
        (fenced("### BEGIN HIDDEN TESTS", ""), "Cell 2 (`### BEGIN HIDDEN TESTS`), line 1: `BEGIN HIDDEN"),
        (fenced("### BEGIN HIDEN TESTS", "### END HIDDEN TESTS"), "line 3: `END HIDDEN TESTS` has no"),
        (
            fenced("### BEGIN HIDDEN TEST", "### END HIDDEN TEST"),
            "looks like a marker, `BEGIN HIDDEN TESTS`",
        ),
        (fenced("# begin hidden tests", "# end hidden tests"), "looks like a marker"),
        (fenced("### BEGIN  HIDDEN_TESTS", "### END  HIDDEN_TESTS"), "looks like a marker"),
        (fenced("### START HIDDENTESTS", "### STOP HIDDENTESTS"), "looks like a marker"),
        (
            fenced("### BEGIN\xa0HIDDEN\xa0TESTS ###", "### END\xa0HIDDEN\xa0TESTS ###"),
            "looks like a marker",
        ),
        (fenced("# HIDDEN", ""), "looks like a marker"),
        (fenced("### BEGIN SOLUTION", "### END SOLUTION"), "Hidden tests go in a cell of the type"),
        (fenced("### BEGIN SECRET TESTS", "### END SECRET TESTS"), "one of your own"),
        (fenced("### DEBUT TESTS CACHES", "### FIN TESTS CACHES"), "one of your own"),
        (
            [text("**SOLUTION:** It is two."), *question("name: q1", "x = 1 # SOLUTION")],
            "reads as a solution",
        ),
        (question("name: q1", "if (a or\n  b): # SOLUTION\n  c"), "Only some lines of this statement"),
        (fenced("# start secret part", "# end secret part"), "one of your own"),
        (fenced("# BEGIN hidden tests for the second part", "# END hidden tests"), "looks like a marker"),
        (fenced("import sys", "assert 'scipy' not in sys.modules"), "`sys.modules` does not show"),
        (fenced("from sys import modules", ""), "`sys.modules` does not show"),
        (fenced("import doctest", "assert not doctest.testmod().failed"), "`doctest.testmod` does not show"),
        (fenced("assert 'for' in _i", ""), "`_i` does not show"),
        (fenced("assert get_ipython().user_ns", ""), "`get_ipython` does not show"),
        (
            [code("import unittest\nclass T(unittest.TestCase): pass"), graded("unittest.main()", "t")],
            "Move yours",
        ),
        (fenced("### AUTOTEST x", ""), "AUTOTEST is not carried over"),
        (fenced("found = !ls", ""), "cannot run `found = !ls`"),
        (fenced("assert (", ""), "This is not valid Python"),
        ([code("### BEGIN SOLUTOIN\nx = 1\n### END SOLUTOIN")], "looks like a marker, `BEGIN SOLUTION`"),
        ([code("### BEGIN HIDDEN TESTS\nassert x\n### END HIDDEN TESTS")], "Hidden tests go in a cell"),
        ([text("=== BEGIN MARKING SCHEME ===\n1\n=== END MARKING SCHEME ===")], "`BEGIN MARK SCHEME`"),
        ([answer("x = 1", "a"), graded("assert x", "a")], "Another cell has the id `a`"),
        ([graded("assert x", "a", "two")], "`two` is no number of points"),
        (
            [raw("# ASIGNMENT CONFIG\nseed: 4"), *question("name: q1", "x = 1 # SOLUTION")],
            "`# ASSIGNMENT CONFIG`",
        ),
        ([code("x = 1 # SOLUTION")], "looks like a marker, `# SOLUTION`"),
        (question("name: q1", "x = 1 # SOLUTON\ny = 2 # SOLUTION"), "looks like a marker, `# SOLUTION`"),
        (question("name: q1", "x = 1 # solution\ny = 2 # SOLUTION"), "looks like a marker"),
        (question("name: q1", "x = 1 # SOLUTION # why\ny = 2 # SOLUTON # why"), "line 2: `y = 2"),
        (question("name: q1", "x = 1"), "Nothing in this solution is marked"),
        (question("name: q1", "# SOLUTION\nx = 1"), "hides only its own line"),
        (question("name: q1", "x = f(1, # SOLUTION\n  2)"), "Only some lines of this statement"),
        (question("name: q1", "x = f(1,\n  2) # SOLUTION"), "Only some lines of this statement"),
        (question("name: q1", "x = 1 + \\\n  2 # SOLUTION"), "Only some lines of this statement"),
        (question("name: q1", "x = '''a\nb''' # SOLUTION"), "Only some lines of this statement"),
        (question("name: q1", "x = 1 # SOLUTION", code("# HIDEN\nx", "1")), "To hide this test"),
        (question("name: q1", "x = 1 # SOLUTION", code("x\n# HIDDEN", "1")), "To hide this test"),
        (
            question("name: q1", "x = 1 # SOLUTION", settings("hiden: true", "x", "1")),
            "Did you mean `hidden`",
        ),
        (
            question("name: q1", "x = 1 # SOLUTION", code("''' # BEGIN TEST CONFIG\n'''\nx")),
            "settings go first",
        ),
        (question("name: q1", "x = 1 # SOLUTION", code("x == 1")), "has no saved output"),
        (question("name: q1\npoints: 1", "x = 1 # SOLUTION", settings("points: 2", "x", "1")), "more points"),
        (question("points: 1", "x = 1 # SOLUTION"), "Give the question a `name`"),
        (question("name: [", "x = 1 # SOLUTION"), "not lines of `key: value`"),
        (question("name: q1", "x = 1 # SOLUTION")[:-1], "Cell 1 (`# BEGIN QUESTION`): This block has no"),
        (question("name: q1", "x = 1 # SOLUTION")[1:], "`# BEGIN QUESTION` is missing"),
        (
            [raw("# BEGIN QUESTION\nname: q1"), text("# BEGIN TESTS"), PASSING, text("# END TESTS")],
            "`BEGIN TESTS`",
        ),
        (
            [raw("# BEGIN QUESTION\nname: q1"), raw("# BEGIN TEST"), PASSING, raw("# END TEST")],
            "`BEGIN TESTS`",
        ),
        ([*question("name: q1", "x = 1 # SOLUTION"), answer("y = 2", "a")], "Keep to one"),
        ([text("```\nBEGIN QUESTION\nname: q1\n```"), code("## Hidden Test ##\nx")], "first format"),
        (question("name: q1\nmanul: true", "x = 1 # SOLUTION"), "Did you mean `manual`"),
    ],
)
def test_a_faulty_master_is_refused_with_its_cell(tmp_path, cells, said):
    with pytest.raises(SpecError) as caught:
        master_of(tmp_path, *cells)
    assert said in str(caught.value)


@pytest.mark.parametrize(
    "cell",
    [
        text("## Solution\n\nStart your solution below.\n\n### End of the questions\n\nBegin testing"),
        code("# Solution\n# Start solution here\nsolution = 1  # the solution\nhidden = 3  # hidden layers"),
        code("# start test\nr = 2 # solution\nn = 3 # hidden tests\nSTART_TEST = END_TEST = 1"),
        text("## Begin Questions"),
        code("# hidden layer\nend = '# END'  # resolution"),
    ],
)
def test_ordinary_words_are_no_markers(tmp_path, cell):
    assert texts(master_of(tmp_path, cell, graded("assert 1", "t")))[0] == cell["source"]


def test_comments_beside_real_markers_are_no_faults(tmp_path):
    region = "# BEGIN YOUR CODE\n### BEGIN SOLUTION\nx = 1\n### END SOLUTION\n# END YOUR CODE"
    assert master_of(
        tmp_path,
        answer(region, "a"),
        fenced("# hidden tests\n### BEGIN HIDDEN TESTS", "### END HIDDEN TESTS")[1],
    ).checks
    assert master_of(
        tmp_path, *question("name: q1", "x = 1 # SOLUTION", code("x == 1 # hidden units", "True"))
    ).checks


@pytest.mark.parametrize(
    "cells, said",
    [
        (fenced("import gc", "assert gc.collect() == 0"), "`gc` sees the check's own process"),
        (fenced("import os", "assert os.environ['MODE']"), "`os.environ` does not show"),
        (fenced("assert made_up", ""), "No cell sets `made_up`"),
        (
            [code("# Ignore warnings\npass"), *question("name: q1", "x = 1 # SOLUTION", PASSING)],
            "is left out",
        ),
        (question("name: q1", "x = 1 # SOLUTION", code("isinstance(x, int)")), "Run the master, and save it"),
    ],
)
def test_what_may_not_work_as_in_a_kernel_is_named(tmp_path, cells, said):
    assert [said in doubt.message for doubt in set(master_of(tmp_path, *cells).draft.doubts)] == [True]


def test_new_keeps_secret_files_back(tmp_path):
    solution = "### BEGIN SOLUTION\n# as in solutions.py\nimport cheat\nx = os.listdir(DIR)\n### END SOLUTION"
    hidden = "### BEGIN HIDDEN TESTS\nassert open('data/key.txt').read()\n### END HIDDEN TESTS"
    master = notebook(code("import os\nDIR = 'data'"), answer(solution, "a"), graded(hidden, "t"))
    write(
        tmp_path,
        {"hw.ipynb": master}
        | dict.fromkeys(["data/in.csv", "data/key.txt", "solutions.py", "cheat.py"], "1"),
    )
    done = grade("new", "code", "lab", "--solution", "hw.ipynb", cwd=tmp_path)
    assert "`cheat.py` is left out" in done.stdout and "Students do not get data/key.txt" in done.stdout
    assert set(Course(tmp_path).exercise("lab").starter) == {"lab.py", "data/in.csv"}


def test_new_refuses_a_courses_own_markers(tmp_path):
    config = 'c.ClearHiddenTests.begin_test_delimeter = "DEBUT CACHE"'
    write(
        tmp_path,
        {"nbgrader_config.py": config, "source/a/hw.ipynb": notebook(*fenced("# DEBUT CACHE", "# FIN"))},
    )
    assert (
        "`DEBUT CACHE`" in grade("new", "code", "lab", "--solution", "source/a/hw.ipynb", cwd=tmp_path).stderr
    )


def test_new_copies_the_master_and_the_files_that_it_names(tmp_path):
    hidden = "### BEGIN HIDDEN TESTS\nassert rows == open('key.txt').read()\n### END HIDDEN TESTS"
    master = notebook(
        text("# Rows\n![](img/a.png) Save `out.txt`. See other.ipynb."),
        code("import tools"),
        answer("rows = open('data/in.txt').read()\nopen('out.txt', 'w').write(rows)", "a"),
        graded(hidden, "t", 2),
        marked(text("Why?\nBEGIN MARK SCHEME\nso\nEND MARK SCHEME"), "why", task=True, points=1),
    )
    names = (
        "img/a.png",
        "img/b.png",
        "data/in.txt",
        "key.txt",
        "out.txt",
        "other.ipynb",
        "grades.csv",
        "deep.py",
    )
    write(tmp_path / "old", {"hw.ipynb": master, "tools.py": "import deep"} | dict.fromkeys(names, "1"))
    done = grade("new", "code", "rows", "--solution", "old/hw.ipynb", cwd=tmp_path)
    assert "`out.txt` is left out, since the notebook writes it." in done.stdout
    assert "Cell 5 (`Why?`): The mark scheme stays in the master." in done.stdout
    assert "Students do not get key.txt" in done.stdout
    assert (tmp_path / "exercises/rows/master.ipynb").read_bytes() == master
    exercise = Course(tmp_path).exercise("rows")
    assert (exercise.title, exercise.points) == ("Rows", 2)
    assert set(exercise.starter) == {"rows.py", "img/a.png", "data/in.txt", "tools.py", "deep.py"}
    assert grade("verify", cwd=tmp_path).returncode == 0


def test_a_master_without_tests_takes_a_file_of_checks(tmp_path):
    master = notebook(code("def half(x):\n    ### BEGIN SOLUTION\n    return x / 2\n    ### END SOLUTION"))
    write(
        tmp_path,
        {"hw.ipynb": master, "t.py": "from hw import half\ndef test_it():\n    assert half(3) == 1.5"},
    )
    assert (
        grade("new", "code", "half", "--solution", "hw.ipynb", "--checks", "t.py", cwd=tmp_path).returncode
        == 0
    )
    assert grade("verify", cwd=tmp_path).returncode == 0
    assert Course(tmp_path).exercise("half").points == 1


def test_new_writes_nothing_for_a_faulty_master(tmp_path):
    write(tmp_path, {"a.ipynb": notebook(*fenced("### BEGIN HIDDEN TESTS", "")), "b.ipynb": "{"})
    for name, said in (("a.ipynb", "a.ipynb:1: Cell 2"), ("b.ipynb", "is not a notebook that can be read")):
        done = grade("new", "code", "lab", "--solution", name, cwd=tmp_path)
        assert done.returncode == 2 and said in done.stderr
    assert not (tmp_path / "exercises").exists()


def test_new_takes_a_plain_notebook_as_a_solution(tmp_path):
    plain = notebook(
        text("Halve it."), "%matplotlib inline\ndef half(x):\n    return x / 2", code("half(9)", "4.5")
    )
    write(
        tmp_path,
        {"hw.ipynb": plain, "test_hw.py": "from hw import half\ndef test_it():\n    assert half(3) == 1.5"},
    )
    done = grade("new", "code", "half", "--solution", "hw.ipynb", "--checks", "test_hw.py", cwd=tmp_path)
    assert "taken as a plain solution" in done.stdout
    starter = (tmp_path / "exercises/half/starter/half.ipynb").read_text()
    assert (
        "def half(x)" in starter and "Halve it." in starter and "/ 2" not in starter and "4.5" not in starter
    )
    assert grade("verify", cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(
    "files, said",
    [
        ({"checks.py": "def test_x(): pass"}, "checks.py:1: The test cells of master.ipynb have"),
        ({"exercise.yaml": "title: Lab\ncases: [{call: x, returns: 1}]"}, "exercise.yaml:2: The test cells"),
        ({"exercise.yaml": "title: Lab\nfiles: [master.ipynb]"}, "`master.ipynb` is secret"),
        ({"exercise.yaml": "title: Lab\nfiles: [../../course.yaml]"}, "is not in the master's folder"),
    ],
)
def test_nothing_may_compete_with_the_master_or_hand_it_out(tmp_path, files, said):
    write(tmp_path, {"course.yaml": "title: Labs"})
    write(
        tmp_path / "exercises/lab", {"master.ipynb": masters.NBGRADER, "exercise.yaml": "title: Lab"} | files
    )
    with pytest.raises(SpecError) as caught:
        Course(tmp_path).exercise("lab")
    assert said in str(caught.value)
