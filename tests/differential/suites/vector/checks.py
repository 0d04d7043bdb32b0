import math

import pytest
from work import Vector


def test_equal():
    assert Vector(1, 2) == Vector(1, 2)


def test_unequal():
    assert Vector(1, 2) != Vector(2, 1)
    assert Vector(1, 2) != "text"


def test_sum_and_difference():
    total, rest = Vector(1, 2) + Vector(3, 5), Vector(1, 2) - Vector(3, 5)
    assert (total.x, total.y, rest.x, rest.y) == (4, 7, -2, -3)


@pytest.mark.parametrize("factor", [0, 3, -0.5])
def test_scaling_from_either_side(factor):
    assert Vector(2, 4) * factor == factor * Vector(2, 4) == Vector(2 * factor, 4 * factor)


def test_adding_in_place_leaves_other_names_alone():
    first = second = Vector(1, 1)
    first += Vector(1, 0)
    assert (first.x, second.x) == (2, 1)


def test_length():
    assert abs(Vector(3, 4)) == 5
    assert abs(Vector(1, 1)) == pytest.approx(math.sqrt(2))


def test_truth():
    assert Vector(0, 1) and not Vector(0, 0)


def test_as_keys():
    assert {Vector(1, 2): "a"}[Vector(1, 2)] == "a"
    assert len({Vector(1, 2), Vector(1, 2), Vector(0, 0)}) == 2


def test_order():
    assert [each.x for each in sorted([Vector(3, 4), Vector(1, 0), Vector(2, 0)])] == [1, 2, 3]


def test_coordinates():
    x, y = Vector(7, 8)
    assert (x, y) == Vector(7, 8).coordinates() == (7, 8)


def test_text():
    assert repr(Vector(1, 2)) == "Vector(x=1, y=2)"


def test_a_number_cannot_be_added():
    with pytest.raises(TypeError):
        Vector(1, 2) + 1
