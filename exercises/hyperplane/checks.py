from hyperplane import predict, rmse
from pytest import approx


def test_one_feature_makes_a_line():
    assert predict([0.12], 6, [500]) == approx(66)


def test_five_features():
    assert predict([1, -2, 0.5, 0, 3], -4, [7, 1, 6, 9, 2]) == approx(10)


def test_a_perfect_model_has_no_error():
    assert rmse([2, 3], 1, [[1, 1], [0, 2], [5, 0]], [6, 7, 11]) == approx(0)


def test_errors_of_both_signs():
    assert rmse([1, 2], 5, [[1, 1], [2, 0], [0, 3], [4, 4]], [9, 5, 12, 15]) == approx(2.5**0.5)
