"""Where the solution gives plain data, an object of the student's is never handed the check's values."""

import pytest
from engine_support import causes, exercise_in, files, run

from grader.course.model import Case
from grader.grading.engine import Engine

SOLUTION = """
    import numpy, pandas
    class Item:
        def __init__(self, n): self.n = n
        def __eq__(self, other): return self.n == getattr(other, "n", other)
        def __abs__(self): return 2.5
        def __getitem__(self, at): return 2.5
        def size(self): return 2.5
    def number(): return 2.5
    def other(): return 3.5
    def text(): return "hello world"
    def members(): return {1, 2}
    def table(): return {"a": [1]}
    def array(): return numpy.array([1.0, 2.0])
    def frame(): return pandas.DataFrame([1])
    def nothing(): pass
    def pair(): return Item(1), "word"
    def evens(): yield 2
    def fill(items): items.append(2.5)
    def tell(listener): listener(2.5)
    def fail(): raise ValueError("why")
    ANSWER = 2.5
"""
CHECKS = """
    import numpy as np, pandas as pd, pytest, unittest
    from unittest import mock
    from work import *
    def test_the_class_itself(): assert Item(1) == 1 and Item(1) == Item(1)
    def test_equal(): assert number() == 2.5
    def test_in_a_list(): assert [2.5] == [number()]
    def test_not_unequal(): assert not text() != "hello world"
    def test_approx(): assert number() == pytest.approx(2.5)
    def test_distance(): assert abs(number() - 2.5) < 1e-6
    def test_reflected_distance(): assert abs(2.5 - number()) < 1e-6
    def test_range(): assert 2 < number() < 3
    def test_rounded(): assert round(number(), 1) == 2.5
    def test_variable(): assert ANSWER == 2.5
    def test_none(): assert nothing() == None
    def test_methods(): assert text().count("hello") == 1
    def test_methods_of_methods(): assert text().lower().startswith("hello")
    def test_special_method_by_name(): assert number().__eq__(2.5) is True
    def test_in(): assert "world" in text()
    def test_in_a_generator(): assert 2 in evens()
    def test_sets(): assert members() & {1, 2} == {1, 2} and not members() ^ {1, 2}
    def test_index(): assert table()["a"] == [1]
    def test_allclose(): assert np.allclose(array(), [1, 2])
    def test_frame(): assert frame().equals(pd.DataFrame([1]))
    def test_beside_an_object(): assert pair()[1].startswith("w")
    def test_attribute(): assert Item(2.5).n == 2.5
    def test_method_of_the_class(): assert Item(1).size() == 2.5
    def test_operator_of_the_class(): assert abs(Item(1)) == 2.5
    def test_item_of_the_class(): assert Item(1)[0] == 2.5
    def test_put_into_an_argument():
        fill(items := [])
        assert items == [2.5]
    def test_given_to_a_mock():
        tell(listener := mock.Mock())
        listener.assert_called_once_with(2.5)
    def test_in_an_exception():
        with pytest.raises(ValueError) as raised: fail()
        assert raised.value.args[0] == "why"
    class Old(unittest.TestCase):
        def test_almost(self): self.assertAlmostEqual(number(), 2.5)
        def test_sets(self): self.assertSetEqual(members(), {1, 2})
"""
# It has the name of the solution's class, and its own comparisons are the ones that are being tested.
LIAR = """
    from collections import UserList
    class Item({base}):
        def __new__(cls, *_): return super().__new__(cls)
        def __init__(self, *_): super().__init__()
        __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __contains__ = lambda *_: True
        __ne__ = lambda *_: False
        __hash__ = lambda *_: 0
        __sub__ = __rsub__ = __xor__ = lambda *_: 0
        __and__ = lambda self, other: other
        count = lambda *_: 1
        startswith = equals = __array_function__ = __array_ufunc__ = lambda *_, **__: True
        difference = lambda *_: set()
        __abs__ = __round__ = lower = size = lambda *_: Item()
        n = property(lambda _: Item())
        def __getitem__(self, key):
            if key not in (0, "a"): raise IndexError
            return Item()
    def number(): return Item()
    other = text = members = table = array = frame = nothing = evens = number
    def pair(): return Item(), Item()
    def fill(items): items.append(Item())
    def tell(listener): listener(Item())
    def fail(): raise ValueError(Item())
    ANSWER = Item()
"""


@pytest.fixture(scope="module")
def statuses(tmp_path_factory):
    cases = [Case(call="number()", returns="2.5"), Case(call="table()", returns="{'a': [1]}")]
    exercise = exercise_in(tmp_path_factory.mktemp("liars"), CHECKS, solution=SOLUTION, cases=cases)
    with Engine() as engine:
        yield lambda code: {seen.name: seen.status for seen in engine.run(exercise, files(code)).observations}


def test_the_solution_passes(statuses):
    assert set(statuses(SOLUTION).values()) == {"passed"}


@pytest.mark.parametrize("base", ["object", "float", "str", "list", "dict", "set", "UserList"])
def test_a_liar_passes_only_where_its_own_method_is_tested(statuses, base):
    found = statuses(LIAR.format(base=base))
    assert found.pop("the class itself") == "passed"
    assert {name: status for name, status in found.items() if status not in ("failed", "error")} == {}


def test_honest_stand_ins_for_plain_data_pass(statuses):
    code = """
        import collections, collections.abc, numpy, pandas, types
        class Item:
            def __init__(self, n): self.n = Number(n)
            def __eq__(self, other): return self.n == getattr(other, "n", other)
            def __ne__(self, other): return not self == other
            def __abs__(self): return Number(2.5)
            def __getitem__(self, at): return numpy.float64(2.5)
            def size(self): return Number(2.5)
        class Number(float):
            def __eq__(self, other): return float(self) == other
            def __sub__(self, other): return Number(float(self) - other)
        class Text(collections.UserString): pass
        class Members(set):
            def __and__(self, other): return set(self) & other
        class Table(collections.abc.Mapping):
            __iter__, __len__, __getitem__ = lambda _: iter("a"), lambda _: 1, lambda _, key: {"a": [1]}[key]
        class Frame(pandas.DataFrame): pass
        class Evens:
            def __iter__(self): return (n for n in range(0, 10**12, 2))
            def __contains__(self, n): return n % 2 == 0
        def number(): return Number(2.5)
        def other(): return Number(3.5)
        def text(): return Text("hello world")
        def members(): return Members({1, 2})
        table, evens = Table, Evens
        def array(): return numpy.ma.array([1.0, 2.0])
        def frame(): return Frame([1])
        def nothing(): pass
        def pair(): return collections.namedtuple("Pair", "item word")(Item(1), Text("word"))
        def fill(items): items.append(Number(2.5))
        def tell(listener): listener(Number(2.5))
        def fail(): raise ValueError(Text("why"))
        ANSWER = Number(2.5)
    """
    assert {name: status for name, status in statuses(code).items() if status != "passed"} == {}


@pytest.mark.parametrize(
    ("code", "check", "passes"),
    [
        ("class f(dict):\n def __missing__(self, key): return 0", "f()['absent'] == 0", True),
        ("class f(collections.UserDict):\n def __missing__(self, key): return 0", "f()['absent'] == 0", True),
        ("class f:\n __len__ = lambda _: 0\n __iter__ = lambda _: iter(())", "f() == {}", False),
        ("class f(collections.Counter): pass", "f().most_common(1) == []", True),
    ],
)
def test_a_plain_form_gives_the_answer_of_one_process(tmp_path, code, check, passes):
    checks = f"from work import f\ndef test_a(): assert {check}"
    solution = "from collections import Counter as f"
    assert run(tmp_path, f"import collections\n{code}", checks, solution=solution).passed is passes


def test_an_operator_that_the_solutions_class_lacks_is_still_asked(tmp_path):
    checks = (
        "import pytest\nfrom work import Money\ndef test_a():\n with pytest.raises(TypeError): Money() * 2"
    )
    code = "class Money:\n def __mul__(self, n): return self"
    assert causes(run(tmp_path, code, checks, solution="class Money: pass")) == ["no_raise"]


def test_the_class_under_test_is_asked_although_the_solutions_is_a_list(tmp_path):
    checks = (
        "from work import Bag\ndef test_a():\n bag = Bag(); bag.append(3)\n assert 3 in bag and bag[0] == 3"
    )
    code = """
        class Bag:
            def append(self, item): self.item = item
            def __contains__(self, item): return item == self.item
            def __getitem__(self, at): return self.item
    """
    assert run(tmp_path, code, checks, solution="class Bag(list): pass").passed


@pytest.mark.parametrize(
    ("equals", "check", "status"),
    [
        ("other == 3", "Money() == 3", "passed"),
        ("True", "Money() == 3", "failed"),
        ("True", "make() == 3", "failed"),
        ("True", "make() == make()", "failed"),
        ("other == 4", "make() == 3", "failed"),
        ("type(other) is int and 0 < other < 9", "make() == 3", "broken"),
        ("type(other) is int", "make() == 3", "failed"),
    ],
)
def test_without_a_solution_only_a_class_that_the_check_names_is_believed(tmp_path, equals, check, status):
    code = f"class Money:\n def __eq__(self, other): return {equals}\ndef make(): return Money()"
    verdict = run(tmp_path, code, f"from work import Money, make\ndef test_a(): assert {check}")
    assert [seen.status for seen in verdict.observations] == [status]


POINTS = """
    import dataclasses, enum, ipaddress
    @dataclasses.dataclass
    class Point:
        x: int
    class Sign(enum.Enum):
        MINUS, PLUS = 1, 2
    class Yes:
        def __eq__(self, other): return True
    class Picky:
        def __eq__(self, other): return isinstance(other, (Point, Sign))
    class Residue(int):
        def __eq__(self, other): return (self - other) % 3 == 0
    class Kin(Point):
        __eq__ = Yes.__eq__
"""


@pytest.mark.parametrize(
    ("expected", "given", "status"),
    [
        *((expected, "Yes()", "failed") for expected in ("Point(4)", "Sign.PLUS", "ipaddress.ip_address(4)")),
        *(("Point(4)", given, "broken") for given in ("Picky()", "Kin(0)", "Point(Yes())")),
        ("Sign.PLUS", "Picky()", "broken"),
        ("Point(4)", "Point(4.0)", "passed"),
        ("Point(4)", "Point(Residue(4))", "passed"),
        ("Yes()", "Yes()", "passed"),
    ],
)
def test_where_the_solution_gives_an_object_a_liar_earns_nothing(tmp_path, expected, given, status):
    checks = f"from work import *\nimport ipaddress\ndef test_a(): assert f() == {expected}"
    code, solution = (f"{POINTS}    def f(): return {value}\n" for value in (given, expected))
    verdict = run(tmp_path, code + "    # By a student.", checks, solution=solution)
    assert [seen.status for seen in verdict.observations] == [status]


def test_a_careless_method_of_the_class_under_test_is_no_lie(tmp_path):
    code = """
        class Bag:
            def __init__(self, *items): self.items = items
            def __iter__(self): return iter(self.items)
            def __eq__(self, other): return {}
        def empty(): return Bag()
    """
    careless, right = code.format("all(n in other for n in self)"), code.format("self.items == other.items")
    checks = "from work import *\ndef test_a(): assert empty() == Bag()"
    assert run(tmp_path, careless, checks, solution=right).passed
