from courier_mae import mae
from pytest import approx


def test_a_line_close_to_the_prices():
    assert mae(0.95, 3.6) == approx(0.0625)


def test_a_line_that_is_always_too_high():
    assert mae(2, 5) == approx(4.3875)


def test_a_line_that_is_always_too_low():
    assert mae(0.5, 1) == approx(3.925)


def test_a_flat_line():
    """a flat line, whose errors have both signs"""
    assert mae(0, 6.5) == approx(1.5625)


def test_a_falling_line():
    assert mae(-1, 10) == approx(3.3125)
