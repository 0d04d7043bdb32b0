from order_mse import mse
from pytest import approx


def test_one_guess():
    assert mse([10], [6]) == approx(16)


def test_every_error_counts():
    assert mse([1, 2, 3, 4], [2, 4, 0, 4]) == approx(3.5)
