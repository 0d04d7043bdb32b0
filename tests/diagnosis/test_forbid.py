import warnings
from pathlib import Path

import pytest

from grader.analysis.forbid import offence
from grader.course.model import Exercise

RULES = ("statistics", "sum", "sorted", "set", ".sort", "math.sqrt")
DECK = "class Deck:\n    def sort(self):\n        pass\n"


def find(code, rules=RULES, starter=None, solution=None, **modules):
    exercise = Exercise(
        id="hw", title="", folder=Path(), forbid=rules, starter=starter or {}, solution=solution or {}
    )
    files = {f"{name}.py": text.encode() for name, text in modules.items()}
    return offence(exercise, {"hw.py": code if isinstance(code, bytes) else code.encode(), **files})


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("sum([1])", "sum"),
        ("add = sum", "sum"),
        ("sum = sum", "sum"),
        ("list(map(sum, [[1]]))", "sum"),
        ("def f(x, add=sum): pass", "sum"),
        ("def sum(x, real=sum): return real(x)", "sum"),
        ("def f():\n    sum = 0\ndef g(x):\n    return sum(x)", "sum"),
        ("def f(x):\n    return sum(x)\nsum = 0", "sum"),
        ("total = sum([1])\ndef sum(x): pass", "sum"),
        ("if False:\n    def sum(x): pass\ndef f(x):\n    return sum(x)", "sum"),
        ("def sum(x): pass\ndel sum\nsum([1])", "sum"),
        ("class A:\n    def sum(self, x):\n        return sum(x)", "sum"),
        ("[sum for sum in sum([[1]], [])]", "sum"),
        ("print(f'{sum([1])}')", "sum"),
        ("ｓｕｍ([1])", "sum"),
        ("import builtins\nbuiltins.sum([1])", "sum"),
        *((f"import builtins\nbuiltins.sum{'.__call__' * n}([1])", "sum") for n in (6, 7, 8)),
        ("import builtins as b\nc = b\nc.sum([1])", "sum"),
        ("from builtins import sum as add", "sum"),
        ("__builtins__['sum']([1])", "sum"),
        ("globals()['__builtins__']['sum']", "sum"),
        ("import builtins\nvars(builtins).get('sum')", "sum"),
        ("getattr(__import__('builtins'), 'su' + 'm')", "sum"),
        ("eval('sum([1])')", "sum"),
        ("code = 'su' + 'm'\nrun = eval\nrun(code)", "sum"),
        ("exec(\"exec('import statistics')\")", "statistics"),
        ("import statistics", "statistics"),
        ("def f():\n    import os, statistics as s", "statistics"),
        ("from statistics import *", "statistics"),
        ("__import__('statistics')", "statistics"),
        ("from importlib import import_module as load\nload('statistics')", "statistics"),
        ("import sys\nsys.modules['statistics']", "statistics"),
        ("import math as m\nm.sqrt(4)", "math.sqrt"),
        ("from math import sqrt", "math.sqrt"),
        ("from math import *\nsqrt(4)", "math.sqrt"),
        ("def f(x):\n    x.sort()", ".sort"),
        ("order = list.sort", ".sort"),
        ("getattr([], 'sort')()", ".sort"),
        ("list.__dict__['sort']", ".sort"),
        ("from operator import methodcaller\nmethodcaller('sort')([])", ".sort"),
        (DECK + "def f(x):\n    x.sort()", ".sort"),
        (DECK + "Deck()\ncards = [2, 1]\ncards.sort()", ".sort"),
        ("class Deck:\n    def sort(self):\n        self.cards.sort()\nDeck()", ".sort"),
        (b"# coding: unicode_escape\n\\x73um([1])", "sum"),
        (b"\xef\xbb\xbfx = 1\r\nsum([1])\r\n", "sum"),
    ],
)
def test_a_use_is_found_however_it_is_spelt(code, name):
    assert find(code).facts["name"] == name


@pytest.mark.parametrize(
    "code",
    [
        "# sum(x), x.sort()\n'''import statistics'''\nprint('sorted(x)')",
        "def sorted(x):\n    return x\ndef f(x):\n    return sorted(x)",
        "def f(x):\n    return sum(x)\ndef sum(x):\n    return sum(x[1:])",
        "sum = lambda x: 0\nsum([1])",
        "def f(x):\n    sorted = []\n    sorted.append(x)\n    return sorted",
        "def f(sum):\n    def g():\n        return sum(1)",
        "sum = 0\nfor x in [1]:\n    sum = sum + x\nprint(sum)",
        "for x in [1]:\n    sum = sum + x",
        "def f():\n    global sum\n    sum = 0\ndef g():\n    return sum",
        "if __name__ == '__main__':\n    def sum(x): pass\n    sum([1])",
        "def f(x: set[int]) -> set | None:\n    return isinstance(x, (list, set))",
        "import numpy\nnumpy.sum([1])\nnumpy.array([1]).sum()",
        "statistics = {'sort': 1}\nprint(statistics, statistics['sort'])",
        "print(statistics)",
        "import math\nmath.floor(1.5)\ndef sqrt(x): pass\nsqrt(4)",
        "def sort(x): pass\nsort([])",
        "f(sum=1, sort=True)",
        DECK + "    def deal(self):\n        self.sort()",
        DECK + "deck = Deck()\ndeck.sort()\nDeck().sort()\nDeck.sort(deck)",
        DECK + "class Hand(Deck): pass\ndef play(hand):\n    hand.sort()\nplay(Hand())",
        DECK + "class Game:\n    def __init__(self):\n        self.deck = Deck()\n        self.deck.sort()",
        "def sum(x): pass\neval('sum([1])')\neval(input())",
        "sum([1]",
    ],
)
def test_honest_code_is_no_offence(code):
    assert find(code) is None


def test_checks_may_pass_in_objects_of_a_class_that_the_task_has():
    code = DECK + "def play(deck):\n    deck.sort()"
    assert find(code, solution={"hw.py": code.encode()}) is None


def test_a_helper_module_is_searched_only_if_it_is_imported():
    found = find("import one", one="from two import add", two="\nadd = sum", other_exercise="sorted([])")
    assert (found.file, found.line, found.facts["name"]) == ("two.py", 2, "sum")
    assert find("x = 1", other_exercise="sorted([])") is None
    assert find("__import__(input())", helper="sorted([])").file == "helper.py"


def test_a_helper_may_define_the_forbidden_name():
    helper = "def sorted(x): pass\ndef sort(x): pass"
    assert find("from helper import *\nimport helper\nsorted([])\nhelper.sort([])", helper=helper) is None


def test_what_the_teacher_wrote_is_no_offence():
    given = "import tools\ndef check(x):\n    return sum(x)\n"
    starter = {"hw.py": given.encode(), "tools.py": b"sorted([])"}
    assert find(given + "x = 1", starter=starter) is None
    assert find(given + "def total(x):\n    return sum(x)", starter=starter).line == 5


def test_a_keyword_can_be_forbidden():
    assert find("x = [n for n in 'ab']", ("for", "while")).facts == {"name": "for", "what": "keyword"}
    assert find("print('for a while')", ("for", "while")) is None


@pytest.mark.parametrize(
    "code", ["sum = 1\n" * 100_000, "sum = " + "1+" * 100_000 + "1"], ids=["long", "deep"]
)
def test_a_file_that_cannot_be_searched_is_refused(code):
    assert find(code).facts["what"] == "unreadable"


def test_long_chains_are_searched_to_the_end():
    branches = "if x: pass\n" + "elif x: pass\n" * 300
    aliases = "a0 = 1\n" + "".join(f"a{n + 1} = a{n}\n" for n in range(5000))
    assert find(branches + aliases + "x" + ".y" * 500 + "\nsum([])").line == 5304


def test_the_students_warnings_are_not_the_graders():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert find("x = '\\d'\nsum(x)")
    assert not caught
