from formula_bug import best_line
from pytest import approx


def test_points_on_a_line_give_that_line():
    assert best_line([1, 2, 4], [5, 7, 11]) == approx((2, 3))


def test_scattered_points():
    assert best_line([0, 1, 2, 3], [4, 4, 1, 1]) == approx((-1.2, 4.3))
