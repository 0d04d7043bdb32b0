import pytest
from losses import mse


def test_the_errors_are_squared_and_averaged():
    # The line predicts 5, 7 and 9, so the errors are 3, -2 and 1.
    assert mse(2, 3, [1, 2, 3], [2, 9, 8]) == pytest.approx(14 / 3)


@pytest.mark.parametrize("xs, ys", [([], []), ([1, 2], [1]), ([1], [1, 2])])
def test_lists_that_make_no_points_are_refused(xs, ys):
    with pytest.raises(ValueError):
        mse(2, 3, xs, ys)
