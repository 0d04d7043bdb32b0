import abc
import asyncio
import copy
import dataclasses
import doctest
import enum
import inspect
import itertools
import json
import pickle
import types
import typing
import unittest
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest
import work
from work import Account, Bag, Colour, Money, Overdrawn, Point, Savings


def test_attributes_and_properties():
    account = Account(10)
    account.owner = "a"
    assert (account.balance, account.owner, vars(account)["owner"]) == (10, "a", "a")
    del account.owner
    assert not hasattr(account, "owner")
    with pytest.raises(AttributeError):
        account.balance = 5
    assert isinstance(Account.balance, property)


def test_class_attributes_and_identity():
    before = Account.opened
    assert type(Savings.empty()) is Savings
    assert Account.opened == before + 1
    assert work.Account is Account


def test_isinstance_follows_the_real_classes():
    assert isinstance(Savings(), Account)
    assert not isinstance(Account(), Savings)
    assert issubclass(Savings, Account)
    assert Savings.__bases__ == (Account,)
    assert not isinstance(Account(), Iterable)
    assert not callable(Account())
    assert isinstance(work.naturals(), Iterator)


def test_operators():
    assert Money(1) + Money(2) == Money(3) == 3
    assert sum([Money(1), Money(2)]) != Money(4)
    assert sorted([Money(2), Money(1)])[0].cents == 1
    assert Money(1) < 2
    assert abs(Money(5) - 5) < 1
    assert len({Money(1), Money(1)}) == 1
    assert f"{Money(150):.2f}" == "1.50"
    with pytest.raises(TypeError):
        Money(1) * 2


def test_own_exceptions():
    with pytest.raises(Overdrawn, match="overdrawn") as raised:
        Account().withdraw(5)
    assert raised.type is Overdrawn
    assert isinstance(raised.value, ValueError)
    assert (raised.value.args, raised.value.amount) == (("overdrawn", 5), 5)
    assert isinstance(raised.value.__cause__, KeyError)


def test_groups_contexts_and_notes():
    with pytest.raises(TypeError) as raised:
        work.several()
    assert raised.value.__suppress_context__
    first, second = raised.value.__context__.exceptions
    assert (first.amount, second.code, second.__notes__) == (1, 4, ["a note"])


def test_type_sees_through():
    assert type(work.naturals()) is types.GeneratorType
    assert type(Account) is type and isinstance(Account, type) and type(work.Shape) is abc.ABCMeta
    assert [kind.__name__ for kind in work.Shape.__mro__] == ["Shape", "ABC", "object"]
    assert abc.ABC in work.Shape.__bases__
    assert Account.__repr__ is object.__repr__ and Point.__repr__ is not object.__repr__


def test_protocols_descriptors_and_class_decorators():
    @work.tagged
    class Mine:
        size = work.Positive()

        def area(self): ...

    mine = Mine()
    mine.size = -2
    assert (mine.size, Mine.tag) == (2, "Mine")
    assert isinstance(mine, work.Measurable) and not isinstance(Account(), work.Measurable)


def test_annotations():
    assert typing.get_type_hints(work.typed) == {
        "a": Point,
        "b": int | None,
        "c": typing.Callable[[int], str],
        "return": typing.Sequence[int],
    }


def test_text_from_the_student():
    assert eval(repr(Point(1, 2))) == Point(1, 2)
    assert doctest.testmod(work) == (0, 1)
    assert pickle.loads(pickle.dumps([Point(3)])) == [Point(3)]


def test_recursion_through_a_spy():
    with mock.patch("work.countdown", wraps=work.countdown) as spy:
        work.countdown(150)
    assert spy.call_count == 151


def test_library_exceptions_and_exits():
    with pytest.raises(json.JSONDecodeError) as raised:
        work.parse("[1,")
    assert raised.value.pos == 3
    with pytest.raises(SystemExit) as ended:
        work.leave()
    assert ended.value.code == 3


def test_an_attribute_changed_in_place():
    account = Account(10)
    history = account.history
    assert account.withdraw(1) is history
    account.history.append(7)
    assert account.withdraw(2) == history == [1, 7, 2]


def test_generators():
    assert list(itertools.islice(work.naturals(), 3)) == [0, 1, 2]
    total = work.running_total()
    assert (next(total), total.send(2), total.send(3)) == (0, 2, 5)
    with pytest.raises(StopIteration) as stopped:
        next(total)
    assert stopped.value.value == 5


def test_context_managers():
    class Mine(Exception):
        pass

    log = []
    with work.ignoring(Mine, log) as resource:
        assert (resource, log) == ("resource", ["in"])
        raise Mine
    assert log == ["in", "ignored"]
    with pytest.raises(KeyError), work.ignoring(Mine, log):
        raise KeyError
    with pytest.raises(KeyError), work.Guard() as guard:
        raise KeyError
    assert guard.saw is KeyError


def test_inspect():
    assert inspect.getdoc(Account) == Account.__doc__ == "Holds money."
    assert str(inspect.signature(Account().withdraw)) == "(amount: float, *, note: str = '') -> list[int]"
    assert list(inspect.signature(Account).parameters) == ["balance"]
    assert inspect.isclass(Account) and inspect.isfunction(work.parse) and inspect.ismethod(Account.empty)
    assert inspect.isgeneratorfunction(work.naturals) and not inspect.isgeneratorfunction(work.parse)
    assert inspect.isgenerator(work.naturals())
    assert inspect.iscoroutinefunction(work.slowly)
    assert inspect.isabstract(work.Shape) and inspect.ismodule(work)
    assert "json.loads" in inspect.getsource(work.parse)
    assert "class Savings" in inspect.getsource(Savings)
    assert "withdraw" in dict(inspect.getmembers(Account, inspect.isfunction))
    assert "withdraw" in vars(Account) and "withdraw" not in vars(Savings)
    assert work.parse.__name__ == "parse"


def test_a_check_subclasses_the_students_class():
    class Square(work.Shape):
        def __init__(self, side):
            super().__init__("square")
            self.side = side

        def area(self):
            return self.side**2

        def describe(self):
            return super().describe().upper()

    assert Square(3).describe() == "SQUARE OF 9"
    assert isinstance(Square(1), work.Shape)
    with pytest.raises(TypeError):
        work.Shape("abstract")


def test_enums():
    assert [colour.name for colour in Colour] == ["RED", "BLUE"]
    assert Colour(1) is Colour.RED is Colour["RED"]
    assert issubclass(Colour, enum.Enum)
    assert work.Level.LOW == 1 and work.Level.LOW + 1 == 2


def test_subclasses_of_plain_data():
    pair = work.Pair(1, 2)
    assert pair == (1, 2) and pair.right == 2 and pair._replace(left=0) == (0, 2)
    bag = Bag()
    bag.add("a")
    bag["b"] = 4
    bag.add("b")
    assert bag == {"a": 1, "b": 5} and isinstance(bag, dict) and bag["c"] == 0


def test_dataclasses_and_copies():
    point = Point(1)
    assert repr(point) == "Point(x=1, y=0)"
    assert dataclasses.asdict(point) == {"x": 1, "y": 0}
    assert [field.name for field in dataclasses.fields(Point)] == ["x", "y"]
    assert copy.deepcopy([point]) == [point] and copy.copy(point) is not point
    account = Account()
    assert copy.copy(account).history is account.history
    match point:
        case Point(x, y):
            assert (x, y) == (1, 0)
        case _:
            pytest.fail("no match")


def test_decorators():
    @work.twice
    def double(number):
        """Doubles."""
        return 2 * number

    assert (double(3), double.__name__, double.__doc__) == (12, "double", "Doubles.")


def test_coroutines():
    async def both():
        return await asyncio.gather(work.slowly(1), work.slowly(2))

    assert asyncio.run(work.slowly(5)) == 5
    assert asyncio.run(both()) == [1, 2]


def test_threads_in_a_check():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work.parse, map(str, range(40)))) == list(range(40))


@pytest.mark.parametrize("kind", [Account, Savings])
def test_parameters_from_the_students_module(kind):
    assert kind(work.LIMIT).balance == 3


class Units(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.account = Account(5)

    def test_assertions(self):
        self.assertEqual(self.account.balance, 5)
        self.assertIsInstance(self.account, Account)
        self.assertCountEqual([Money(1), Money(2)], [Money(2), Money(1)])
        with self.assertRaisesRegex(Overdrawn, "overdrawn"):
            self.account.withdraw(9)

    def test_subtests(self):
        for number in range(3):
            with self.subTest(number):
                self.assertEqual(work.parse(str(number)), number)


class Waiting(unittest.IsolatedAsyncioTestCase):
    async def test_await(self):
        self.assertEqual(await work.slowly(4), 4)
