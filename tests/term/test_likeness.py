"""Which code is the same but for names, comments and layout."""

import pytest

from grader.analysis.likeness import form, matching_line


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("def f(a):\n  'Doc'\n  return a+1", "# hi\ndef f(b):\n\n    return (b + 1)"),
        ("def f(a): return a\ndef g(a): return a", "def f(a): return a\ndef g(b): return b"),
        ("import numpy\nnumpy.e", "import numpy as np\nnp.e"),
        ("def f():\n  sum = 0\n  return sum", "def f():\n  total = 0\n  return total"),
        ("n = 0\ndef f():\n  global n\n  n += 1", "m = 0\ndef f():\n  global m\n  m += 1"),
        ("x = [i for i in 'a']", 'y = [j for j in "a"]'),
        ("try: pass\nexcept OSError as e: e", "try: pass\nexcept OSError as error: error"),
    ],
)
def test_alike(one, other):
    assert form([], [one]) == form([], [other])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("def f(a, b): return a - b", "def f(a, b): return b - a"),
        ("def f(a, b): return a - b\nf(a=1, b=2)", "def f(b, a): return b - a\nf(a=1, b=2)"),
        ("min([1])", "max([1])"),
        ("sum = sum([1])", "total = total([1])"),
        ("from math import sin\nsin(1)", "from math import cos\ncos(1)"),
        ("from math import *\npi = pi", "from math import *\ntau = tau"),
        ("import a.b", "import a.b as a"),
        ("x = 1", "x = 1.0"),
        ("x = 1", "x = True"),
        ("x = 'a'", "x = 'b'"),
        ("x = 1\nx += 1", "x = 1\nx -= 1"),
        ("class A:\n  def f(s): 1\nA().f", "class A:\n  def g(s): 1\nA().f"),
        ("x = 1\neval('x')", "y = 1\neval('x')"),
        ("if x:\n  a()\n  b()", "if x:\n  a()\nb()"),
        ("def f(:", "def g(:"),
        ("x = 0x" + "f" * 5000, "x = 1"),
    ],
)
def test_not_alike(one, other):
    assert form([], [one]) != form([], [other])


def test_names_that_a_magic_or_another_file_may_use_count():
    assert form(["a = 1", "print(a)"], []) == form(["b = 1", "print(b)"], [])
    assert form(["a = 1", "%time a"], []) != form(["b = 1", "%time a"], [])
    assert form([], ["a = 1", "from m import a"]) != form([], ["b = 1", "from m import a"])


def test_a_line_is_found_in_other_layout_unless_it_holds_no_code():
    one, other = "# Sum\nx = 1\ny = 2", "'Doc'\n\na = (\n  1)\nb = 2"
    assert [matching_line(one, line, other) for line in (1, 2, 3)] == [None, 3, 5]
