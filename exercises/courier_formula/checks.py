from courier_formula import best_line
from pytest import approx


def test_two_points_give_the_line_through_both():
    assert best_line([2, 6], [9, 11]) == approx((0.5, 8))


def test_a_falling_line():
    assert best_line([0, 1, 2, 3], [4, 4, 1, 1]) == approx((-1.2, 4.3))


def test_a_flat_line():
    assert best_line([1, 5, 12], [7, 7, 7]) == approx((0, 7))


def test_the_ten_deliveries():
    km = [30, 50, 80, 100, 130, 160, 200, 240, 270, 300]
    hours = [10, 11, 17, 17, 23, 24, 31, 33, 40, 44]
    assert best_line(km, hours) == approx((0.12411883, 5.63746224))
