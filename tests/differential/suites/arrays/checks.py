import numpy as np
import pytest
from work import border, centre, clip_in_place, column, normalised, stats


@pytest.fixture
def grid():
    return np.arange(12.0).reshape(3, 4)


def test_clipping_in_place(grid):
    assert clip_in_place(grid, 5) is None
    assert grid.max() == 5 and grid[0, 1] == 1


def test_clipping_a_slice_changes_the_whole(grid):
    clip_in_place(grid[1], 5)
    assert grid[:, 3].tolist() == [3, 5, 11]


def test_a_column_is_a_view(grid):
    column(grid, 1)[:] = -1
    assert grid[:, 1].tolist() == [-1, -1, -1]


def test_a_column_follows_its_array(grid):
    view = column(grid, 0)
    grid += 1
    assert view.tolist() == [1, 5, 9] and np.shares_memory(view, grid)


def test_the_centre_is_a_copy(grid):
    inner = centre(grid)
    np.testing.assert_array_equal(inner, [[5, 6]])
    inner[0, 0] = 99
    assert grid[1, 1] == 5


def test_normalising_leaves_its_argument(grid):
    before = grid.copy()
    np.testing.assert_allclose(normalised(grid).sum(axis=1), 1)
    assert np.array_equal(grid, before)


def test_border():
    found = border(3)
    assert found.shape == (3, 3) and found.dtype == bool
    assert (found == np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]])).all()


def test_stats(grid):
    low, mean = stats(grid)
    assert low == 0 and mean == pytest.approx(5.5) and isinstance(mean, float)
