"""Master notebooks, and students' edits of their solutions.

Each student's scores are those that nbgrader 0.9.6 or Otter 7.0 gives the same notebook.
"""

import json
import textwrap

from support import notebook


def code(text, shows=""):
    outputs = [{"output_type": "stream", "name": "stdout", "text": shows + "\n"}] * bool(shows)
    return {"source": textwrap.dedent(text).strip("\n"), "outputs": outputs}


def text(source):
    return {"cell_type": "markdown", "source": source}


def raw(source):
    return {"cell_type": "raw", "source": source}


def marked(cell, id, **role):
    plain = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
    cell = code(cell) if isinstance(cell, str) else cell
    return cell | {"metadata": {"nbgrader": plain | {"grade_id": id} | role}}


def answer(source, id):
    return marked(source, id, solution=True)


def graded(source, id, points=1):
    return marked(source, id, grade=True, locked=True, points=points)


def question(settings, solution, *tests):
    fenced = [raw("# BEGIN TESTS"), *tests, raw("# END TESTS")] * bool(tests)
    return [
        raw(f"# BEGIN QUESTION\n{settings}"),
        text("**Question.** Do it."),
        *(raw("# BEGIN SOLUTION"), code(solution) if isinstance(solution, str) else solution),
        *(raw("# END SOLUTION"), *fenced, raw("# END QUESTION")),
    ]


def settings(lines, source, shows=""):
    source = textwrap.dedent(source).strip("\n")
    return code(f'""" # BEGIN TEST CONFIG\n{lines}\n""" # END TEST CONFIG\n{source}', shows)


def edited(content, edits):
    """A notebook with pieces of its code replaced."""
    whole = json.loads(content)
    for old, new in edits.items():
        cells = [cell for cell in whole["cells"] if old in "".join(cell["source"])]
        cells[0]["source"] = "".join(cells[0]["source"]).replace(old, new, 1)
    return json.dumps(whole).encode()


NBGRADER = notebook(
    text("# Shop\n\nA small shop."),
    marked(
        """
        %matplotlib inline
        import math
        import numpy as np
        SLACK = 0.01
        def is_near(a, b):
            return math.isclose(a, b, abs_tol=SLACK)
        """,
        "setup",
        locked=True,
    ),
    marked("prices = [2.0, 3.5, 4.5]", "data", locked=True),
    answer(
        """
        def total(values):
            ### BEGIN SOLUTION
            return float(sum(values))
            ### END SOLUTION

        def mean(values):
            ### BEGIN SOLUTION
            return total(values) / len(values)
            ### END SOLUTION
        """,
        "averages",
    ),
    graded(
        '''
        """total adds up"""
        from unittest.mock import patch
        sample = [1, 2, 6]
        def twice(values):
            return values + values
        %time assert is_near(total(sample), 9)
        ''',
        "adds",
    ),
    graded(
        """
        assert is_near(mean(sample), 3)
        ### BEGIN HIDDEN TESTS
        wanted = 7171.5
        assert np.isclose(mean(twice([7171, 7172])), wanted)
        ### END HIDDEN TESTS
        """,
        "cell-0123456789abcdef",
        2,
    ),
    graded(
        """
        kept = total
        del total
        try:
            mean([1])
        except NameError:
            pass
        else:
            raise AssertionError("mean does not use total")
        finally:
            total = kept
        """,
        "uses_total",
        0.5,
    ),
    graded(
        """
        ### BEGIN HIDDEN TESTS
        with patch("__main__.total", return_value=wanted):
            assert mean([0]) == wanted
        ### END HIDDEN TESTS
        """,
        "calls_total",
        0.5,
    ),
    answer("result = mean(prices) + 0 * len(sample)", "first"),
    graded('assert "result" in globals()\nassert is_near(result, 10 / 3)', "first_result"),
    answer(
        """
        ### BEGIN SOLUTION
        result, basket, count = "done", [], 0
        def run(item):
            global count
            count += 1
            basket.append(item)
        ### END SOLUTION
        """,
        "basket",
    ),
    graded('count = 10\nrun("tea")\nassert (basket, count) == (["tea"], 11)', "one_item"),
    graded(
        """
        run("jam")
        ### BEGIN HIDDEN TESTS
        assert basket == ["tea", "jam"] and result == "done"
        ### END HIDDEN TESTS
        """,
        "two_items",
    ),
    answer("def grade_of(n):\n    return 'AB'[n < 50] if n >= 0 else None", "letters"),
    graded(
        """
        ### BEGIN HIDDEN TESTS
        right = [grade_of(n) == letter for n, letter in [(90, "A"), (10, "B"), (-1, None), (50, "A")]]
        sum(right) * 0.75
        ### END HIDDEN TESTS
        """,
        "some_letters",
        3,
    ),
    text("## Why\n\nSay why the **mean** suits prices."),
    marked(text("Because of SECRETPROSE."), "why", solution=True, grade=True, points=2),
    marked(
        text("Draw the prices.\n=== BEGIN MARK SCHEME ===\nSECRETSCHEME\n=== END MARK SCHEME ==="),
        "cell-aaaabbbbccccdddd",
        task=True,
        locked=True,
        points=1.5,
    ),
)
_ALL = {"averages": 4, "first": 1, "basket": 2, "letters": 3}
NBGRADER_STUDENTS = {
    "right": ({}, _ALL),
    "own_sum": ({"total(values) / len": "sum(values) / len"}, _ALL | {"averages": 3}),
    "visible_only": (
        {"total(values) / len(values)": "total(values) // len(values)"},
        _ALL | {"averages": 1.5, "first": 0},
    ),
    "no_mean": ({"def mean(": "def average("}, _ALL | {"averages": 1.5, "first": 0}),
    "changes_locked": ({"prices = [2.0, 3.5, 4.5]": "prices = open('/content/prices')"}, _ALL),
    "changes_test": ({'run("tea")': "pass", "count += 1": "count += 2"}, _ALL | {"basket": 1}),
    "complains": (
        {"count += 1": "count += 1; print('hm', file=__import__('sys').stderr)"},
        _ALL | {"basket": 0},
    ),
    "half_right": ({"n < 50] if n >= 0 else None": "n <= 50]"}, _ALL | {"letters": 1.5}),
    "raises": ({"result = mean(prices)": "result = mean(price)"}, _ALL | {"first": 0}),
}

OTTER = notebook(
    raw("# ASSIGNMENT CONFIG\nexport_cell: false\ngenerate:\n    seed: 7\nfiles: [prices.csv]"),
    code("import numpy as np\nimport pandas as pd\nshop = pd.read_csv('prices.csv')"),
    *question(
        "name: q1\npoints: 3",
        "def double(x):\n    return x * 2 # SOLUTION",
        code("double(2) == 4", "True"),
        code("for x in (1, 'a'):\n    print(double(x))", "2\naa"),
        settings("points: 2\nhidden: true", "double(4242) == 8484", "True"),
    ),
    *question(
        "name: q2",
        'x = shop["price"].max() # SOLUTION',
        code("x = x + 1\nbool(x > 1)", "True"),
        code("# HIDDEN\nfloat(x)", "4.5"),
        code("# HIDDEN\nassert np.isclose(x, 4.5)"),
    ),
    *question(
        "name: q3\npoints: 2\nall_or_nothing: true",
        '''
        # BEGIN SOLUTION NO PROMPT
        x, queue = "SECRETX", [1, 2, 3]
        # END SOLUTION
        """ # BEGIN PROMPT
        x, queue = ...
        """; # END PROMPT
        ''',
        settings("failure_message: Start with three items.", "queue.pop()", "3"),
        code("# HIDDEN\nqueue.pop()", "2"),
    ),
    *question(
        "name: q4\npoints: [0, 1]\ncheck_cell: false",
        "np.random.seed(7) # SEED\nx = int(np.random.randint(1000)) # SOLUTION\nstack = [x, 0] # SOLUTION",
        code("stack.pop()", "0"),
        code("# HIDDEN\nstack.pop()", "175"),
    ),
    code("x = stack = None"),
    *question("name: q5\nmanual: true\npoints: 2", text("SECRETPROSE")),
)
_EACH = {"q1": 3, "q2": 1, "q3": 2, "q4": 1}
OTTER_STUDENTS = {
    "right": ({"np.random.seed(7) # SEED": ""}, _EACH),
    "adds_two": ({"x * 2": "x + 2"}, _EACH | {"q1": 0.5}),
    "prints": ({"return x * 2": "print(x); return x * 2"}, _EACH | {"q1": 0}),
    "least": ({".max()": ".min()"}, _EACH | {"q2": 1 / 3}),
    "no_column": ({'shop["price"]': 'shop["cost"]'}, _EACH | {"q2": 0}),
    "half_a_queue": ({"[1, 2, 3]": "[1, 3]"}, _EACH | {"q3": 0}),
    "own_seed": ({"np.random.seed(7) # SEED": "np.random.seed(8)"}, _EACH | {"q4": 0}),
}

OTTER_FUNCTIONS = notebook(
    text("```otter\n# ASSIGNMENT CONFIG\nexport_cell: false\ntests:\n    ok_format: false\n```\n\n# Roots"),
    code("import math"),
    *question(
        "name: root",
        "def root(x):\n    return math.sqrt(x) # SOLUTION\nnothing = None # SOLUTION",
        code("def test_nine(root):\n    assert root(9) == 3\n\ntest_nine(root)"),
        code("def test_none(nothing):\n    assert nothing is None\n\ntest_none(nothing)"),
        code("def test_there(env):\n    assert 'nothing' in env\n\ntest_there(globals())"),
        code("# HIDDEN\ndef test_two(math, root):\n    assert math.isclose(root(2), 2**0.5)"),
    ),
)
OTTER_FUNCTIONS_STUDENTS = {
    "right": ({}, {"root": 1}),
    "rounds": ({"math.sqrt(x)": "round(math.sqrt(x))"}, {"root": 0.75}),
    "no_name": ({"nothing = None": "pass"}, {"root": 0.75}),
    "other_name": ({"def root(": "def sqrt("}, {"root": 0.5}),
}

DATA = {"prices.csv": "item,price\ntea,2.0\njam,4.5\n"}
