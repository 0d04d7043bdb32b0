import itertools

import pytest
from work import averager, chunks, evens, flatten, squares


def test_chunks():
    assert [list(chunk) for chunk in chunks("abcde", 2)] == [["a", "b"], ["c", "d"], ["e"]]


def test_chunks_take_only_what_they_need():
    source = iter(range(10))
    assert list(next(chunks(source, 3))) == [0, 1, 2]
    assert next(source) == 3


def test_a_bad_size():
    with pytest.raises(ValueError, match="size"):
        list(chunks([1], 0))


def test_evens():
    assert list(evens(7)) == [0, 2, 4, 6]
    assert 4 in evens(7) and sum(evens(0)) == 0


def test_squares_are_lazy_and_used_up():
    seen = []
    found = squares(seen.append(n) or n for n in range(5))
    assert seen == [] and iter(found) is found
    assert list(itertools.islice(found, 3)) == [0, 1, 4] and seen == [0, 1, 2]
    assert list(found) == [9, 16] and list(found) == []


def test_flatten():
    assert list(flatten([1, [2, [3, "ab"]], []])) == [1, 2, 3, "ab"]


def test_averager():
    mean = averager()
    assert next(mean) is None
    assert [mean.send(2), mean.send(4)] == [2, 3]
    mean.close()
    with pytest.raises(StopIteration):
        mean.send(1)
