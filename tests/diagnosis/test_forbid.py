import warnings
from pathlib import Path

import pytest

from grader.analysis.forbid import doubt, offence
from grader.course.model import Exercise

RULES = ("statistics", "sum", "sorted", "set", ".sort", "math.sqrt")
DECK = "class Deck:\n    def sort(self):\n        pass\n"


def find(code, rules=RULES, starter=None, solution=None, search=offence, **modules):
    exercise = Exercise(
        id="hw", title="", folder=Path(), forbid=rules, starter=starter or {}, solution=solution or {}
    )
    files = {f"{name}.py": text.encode() for name, text in modules.items()}
    return search(exercise, {"hw.py": code if isinstance(code, bytes) else code.encode(), **files})


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("sum([1])", "sum"),
        ("add = sum", "sum"),
        ("list(map(sum, [[1]]))", "sum"),
        ("def f(x, add=sum): pass", "sum"),
        ("def f():\n    sum = 0\ndef g(x):\n    return sum(x)", "sum"),
        ("class A:\n    def sum(self, x):\n        return sum(x)", "sum"),
        ("[sum for sum in sum([[1]], [])]", "sum"),
        ("print(f'{sum([1])}')", "sum"),
        ("ｓｕｍ([1])", "sum"),
        ("import builtins\nbuiltins.sum([1])", "sum"),
        *((f"import builtins\nbuiltins.sum{'.__call__' * n}([1])", "sum") for n in (6, 7, 8)),
        ("from builtins import sum as add", "sum"),
        ("eval('sum([1])')", "sum"),
        ("exec(\"exec('import statistics')\")", "statistics"),
        ("import statistics", "statistics"),
        ("def f():\n    import os, statistics as s", "statistics"),
        ("from statistics import *", "statistics"),
        ("__import__('statistics')", "statistics"),
        ("from importlib import import_module as load\nload('statistics')", "statistics"),
        ("import math as m\nm.sqrt(4)", "math.sqrt"),
        ("from math import sqrt", "math.sqrt"),
        ("from math import *\nsqrt(4)", "math.sqrt"),
        ("def f(x):\n    x.sort()", ".sort"),
        ("order = list.sort", ".sort"),
        ("getattr([], 'sort')()", ".sort"),
        (DECK + "Deck()\ncards = [2, 1]\ncards.sort()", ".sort"),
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
    assert find(code, solution={"hw.py": code.encode()}, search=doubt) is None


def test_a_helper_module_is_searched_only_if_it_is_imported():
    found = find("import one", one="from two import add", two="\nadd = sum", other_exercise="sorted([])")
    assert (found.file, found.line, found.facts["name"]) == ("two.py", 2, "sum")
    assert find("x = 1", other_exercise="sorted([])") is None
    assert find("import factor", **{"lib/factor": "sorted([])"}).file == "lib/factor.py"
    assert find("import random, util", util="", **{"old/random": "sum([])", "old/util": "sum([])"}) is None


def test_a_helper_may_define_the_forbidden_name():
    helper = "def sorted(x): pass\ndef sort(x): pass"
    assert find("from helper import *\nimport helper\nsorted([])\nhelper.sort([])", helper=helper) is None


def test_what_the_teacher_wrote_is_no_offence():
    given = "import tools\ndef check(x):\n    return sum(x)\n"
    starter = {"hw.py": given.encode(), "tools.py": b"sorted([])"}
    assert find(given + "x = 1", starter=starter) is None
    assert find(given + "x = 1", starter=starter, search=doubt) is None
    assert find(given + "sum = sum", starter=starter, search=doubt).line == 4
    assert find(given + "def total(x):\n    return sum(x)", starter=starter).line == 5


def test_a_keyword_can_be_forbidden():
    assert find("x = [n for n in 'ab']", ("for", "while")).facts == {"name": "for", "what": "keyword"}
    assert find("print('for a while')", ("for", "while")) is None


@pytest.mark.parametrize(
    "code", ["sum = 1\n" * 100_000, "sum = " + "1+" * 100_000 + "1"], ids=["long", "deep"]
)
def test_a_file_that_cannot_be_searched_is_in_doubt(code):
    assert find(code) is None
    assert find(code, search=doubt).facts["what"] == "unreadable"


def test_long_chains_are_searched_to_the_end():
    branches = "if x: pass\n" + "elif x: pass\n" * 300
    aliases = "a0 = 1\n" + "".join(f"a{n + 1} = a{n}\n" for n in range(5000))
    assert find(branches + aliases + "x" + ".y" * 500 + "\nsum([])").line == 5304


def test_the_students_warnings_are_not_the_graders():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert find("x = '\\d'\nsum(x)")
    assert not caught


NAME = "'detros'[::-1]"
METHOD = "'tros'[::-1]"
GETS = "class A:\n    def get(self, name):\n        return getattr(self, name)\n"


@pytest.mark.parametrize(
    "code",
    [
        f"import builtins\ngetattr(builtins, {NAME})",
        "import builtins as b\nc = b\nc.sum([1])",
        "__builtins__['sum']([1])",
        "sum = sum",
        "def sum(x, real=sum): return real(x)",
        "total = sum([1])\ndef sum(x): pass",
        "if False:\n    def sum(x): pass\ndef f(x):\n    return sum(x)",
        "def sum(x): pass\ndel sum\nsum([1])",
        DECK + "def f(x):\n    x.sort()",
        "class Deck:\n    def sort(self):\n        self.cards.sort()\nDeck()",
        "globals()['__builtins__']['sum']",
        "import builtins\nvars(builtins).get('sum')",
        "getattr(__import__('builtins'), 'su' + 'm')",
        "code = 'su' + 'm'\nrun = eval\nrun(code)",
        "import sys\nsys.modules['statistics']",
        "list.__dict__['sort']",
        "from operator import methodcaller\nmethodcaller('sort')([])",
        f"attrgetter = 0\nfrom operator import *\nattrgetter({METHOD})",
        f"def f(self):\n    getattr(self, {METHOD})()",
        f"get = getattr\nget([], {METHOD})",
        f"[].__getattribute__({METHOD})",
        "print.__self__.sorted",
        "getattr(print, '__self__')",
        "(lambda: 0).__globals__",
        "(n for n in []).gi_frame.f_builtins",
        "try:\n    '{0.__self__.x}'.format(print)\nexcept AttributeError as e:\n    e.obj.sorted",
        "match []:\n    case list(sort=method): method()",
        "import random\nrandom._os.sys",
        "import typing\ntyping.sys.modules",
        "import math\n[math][0].sqrt(4)",
        "class A:\n    import math\nA.math.sqrt(4)",
        f"from typing import List\nList.__getattr__({METHOD})",
        "from helper import math as m\nm.sqrt(4)",
        "import pickle\npickle.loads(b'')",
        "from string import Formatter\nFormatter().get_field",
        "open('made.py', 'w')\nimport made",
        "if False:\n    sorted = 0\nreal = sorted",
        "def get():\n    return sorted\nreal = get()\ndef sorted(x): pass",
        "class Spy:\n    def __radd__(self, other): return other\nreal = sorted + Spy()",
        "import sys, io\nsys.stdin = io.StringIO('x')\neval(input())",
        "import helper\nhelper.math.sqrt(4)",
        "from helper import *\nmath.sqrt(4)",
        "from helper import __builtins__\n__builtins__",
        GETS + f"A.get([], {METHOD})",
        GETS + f"A().get('__class__').get([], {METHOD})",
        GETS + "class B(A, list): pass",
        GETS + "type('B', (A, list), {})",
        GETS + "type(A)('B', (A, list), {})",
        GETS.replace("A:", "A(list):"),
    ],
)
def test_a_name_that_is_reached_unseen_is_a_doubt(code):
    assert find(code, helper="import math") is None
    assert find(code, helper="import math", search=doubt).facts["what"] == "doubt"


@pytest.mark.parametrize(
    "code",
    [
        GETS + "    def both(self):\n        return self.get('a'), vars(self), self.__dict__\n"
        "def f(a):\n    return a.get('x'), {}.get(1), A().get(input())",
        "class A:\n    def __init__(self, **d):\n        for k in d:\n            setattr(self, k, d[k])\n"
        "class B(A):\n    def __init__(self):\n        A.__init__(self)\n        super().__init__(x=1)",
        "def same(a, b):\n    return all(getattr(a, n) == getattr(b, n) for n in ('x', 'y'))",
        "class V:\n    __slots__ = ('x',)\n    def __radd__(self, o):\n        return type(self)(o, o._x)\n"
        "    def __repr__(self):\n        return self.__class__.__name__",
        "def f(x):\n    print(type(x))\n    return type(x) in (list, tuple) and type(x)([])",
        "sum = 0\nfor n in [1]:\n    sum += n\nprint(sum, round(sum))",
        "if input():\n    sum = 1\nelse:\n    sum = 2\nprint(sum)",
        "def f(x):\n    return sorted(x)\ndef sorted(x):\n    return sorted(x[1:])",
        "def f(vars, dir, eval):\n    return vars, eval(dir)",
        "import string\ndef f(string):\n    return list(string)\nprint(string.digits)",
        "from math import *\nfrom operator import *\nimport collections.abc, os.path as p, sys\n"
        "floor(mul(1, 2)), collections.abc.Sized, p.dirname(__file__), sys.path.append('lib'), sys.exit()",
        "from dataclasses import dataclass\nfrom typing import Optional\n@dataclass(order=True)\n"
        "class A:\n    x: Optional[set]\na = A(1)\ngetattr(a, input())",
        "from functools import wraps\ndef logged(f):\n    @wraps(f)\n    def g(): return f.__name__",
        "import numpy\nif __name__ == '__main__':\n    print(open('data.csv').read(), eval(input()))",
        "import helper\nhelper.sort([])",
        "from helper import helper, sorted, Deck\nhelper(sorted([]))\nDeck().sort()",
        DECK + "    def deal(self):\n        self.sort()\ndeck = Deck()\ndeck.sort()\nDeck.sort(deck)",
    ],
)
def test_ordinary_code_is_beyond_doubt(code):
    helper = DECK + "def helper(x): pass\ndef sort(x): pass\ndef sorted(x): pass"
    assert find(code, helper=helper, other_exercise="eval(sum)") is None
    assert find(code, helper=helper, other_exercise="eval(sum)", search=doubt) is None


@pytest.mark.parametrize("part", ["starter", "solution"])
def test_what_the_teacher_uses_is_beyond_doubt(part):
    code = "import numpy\ndef f(x, name):\n    return getattr(numpy.array(x), name)\n"
    given = {part: {"hw.py": b"import numpy as np\ngetattr(np.pi, input())"}}
    assert find(code, search=doubt).line == 3
    assert find(code, search=doubt, **given) is None
    assert find(code + "eval(f)", search=doubt, **given).facts["name"] == "eval"


def test_a_star_import_that_may_load_more_of_a_package_is_a_doubt():
    package = {"pack/__init__": "__all__ = ['part']", "pack/part": "sorted([])"}
    assert find("from pack import *", search=doubt, **package).facts["name"] == "import *"


def test_a_file_that_may_be_loaded_is_a_doubt_and_no_offence():
    code = "__import__(input())"
    given = {"solution": {"hw.py": code.encode()}, "helper": "sorted([])"}
    assert find(code, **given) is None
    assert find(code, search=doubt, **given).file == "helper.py"


def test_a_line_of_the_starter_is_no_offence_in_another_encoding():
    line = "print('été', sum([1]))\n"
    assert find(f"# coding: latin-1\n{line}".encode("latin-1"), starter={"hw.py": line.encode()}) is None
