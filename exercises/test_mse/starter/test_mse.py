import pytest
from losses import mse


def test_a_line_through_every_point_has_no_error():
    assert mse(2, 2, [1, 2], [4, 6]) == pytest.approx(0)


# Your tests go here.
