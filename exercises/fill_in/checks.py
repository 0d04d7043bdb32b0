from fill_in import mse
from pytest import approx


def test_perfect_guesses_have_no_error():
    assert mse([4, 7, 9], [4, 7, 9]) == 0


def test_errors_with_opposite_signs_do_not_cancel():
    assert mse([13, 7, 20], [10, 10, 14]) == approx(18)


def test_errors_need_not_be_whole_numbers():
    assert mse([1.5, 0.25], [1, 2.75]) == approx(3.25)
