import inspect

import pytest
from work import counted, memoize, retry


def test_memoize_calls_once():
    calls = []

    @memoize
    def square(n):
        calls.append(n)
        return n * n

    assert [square(3), square(3), square(4)] == [9, 9, 16]
    assert calls == [3, 4]


def test_memoize_keeps_none_and_identity():
    answers = iter([None, [1], [2]])
    cached = memoize(lambda key: next(answers))
    assert cached("a") is None and cached("a") is None
    assert cached("b") is cached("b")


def test_memoize_and_recursion():
    @memoize
    def fibonacci(n):
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

    assert fibonacci(15) == 610


def test_name_docstring_and_signature_are_kept():
    @counted
    def greet(name, mark="!"):
        """Greets."""

    assert (greet.__name__, greet.__doc__) == ("greet", "Greets.")
    assert list(inspect.signature(greet).parameters) == ["name", "mark"]


def test_a_default_argument():
    @counted
    def power(base, exponent=2):
        return base**exponent

    assert (power(3), power(3, exponent=3), power.calls) == (9, 27, 2)


def test_counted():
    first, second = counted(max), counted(min)
    assert first([1, -2], key=abs) == -2
    assert (first.calls, second.calls) == (1, 0)


def test_a_method():
    class Box:
        size = 4

        @retry(2)
        def grown(self, by):
            return self.size + by

    assert Box().grown(by=1) == 5


@pytest.mark.parametrize("kind, tries", [(OSError, 3), (KeyError, 1)])
def test_retry_gives_up(kind, tries):
    raised = []

    @retry(3, on=OSError)
    def fail():
        raised.append(kind(len(raised)))
        raise raised[-1]

    with pytest.raises(kind) as caught:
        fail()
    assert len(raised) == tries and caught.value is raised[-1]
