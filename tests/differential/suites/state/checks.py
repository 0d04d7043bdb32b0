"""Each check keeps something from one run to the next, so it is right only in a process that is new."""

import sys

from work import next_number


# State in a function's attribute.
def seen(number):
    seen.numbers = [*getattr(seen, "numbers", []), number]
    return seen.numbers


def test_attribute():
    assert seen(next_number(1)) == [2]


# State in a library.
def test_library():
    found = vars(sys).setdefault("found_by_the_checks", set())
    found.add(next_number(2))
    assert 3 in found


# State in a global.
FOUND = set()


def test_global():
    FOUND.add(next_number(3))
    assert 4 in FOUND


# State in a default argument.
def test_default(found=[]):
    found.append(next_number(4))
    assert found[0] == 5


# State in an iterator.
NUMBERS = iter(range(5, 99))


def test_iterator():
    assert next_number(next(NUMBERS)) == 6


# State in a class, which a later check relies on.
class TestInTurn:
    last = 6

    def test_first(self):
        TestInTurn.last = next_number(self.last)
        assert self.last == 7

    def test_second(self):
        assert next_number(self.last) == 8
