from brain_weight import best_line, read_heads, rmse
from pytest import approx


def test_another_file_is_read(tmp_path):
    path = tmp_path / "heads.csv"
    path.write_bytes(
        b"Gender,Age Range,Head Size(cm^3),BrainWeight\r\n1,2,4100.5,1420.5\r\n2,1,3300,1150\r\n"
    )
    sizes, weights = read_heads(str(path))
    assert [list(sizes), list(weights)] == [[4100.5, 3300], [1420.5, 1150]]


def test_the_best_line_through_scattered_points():
    assert best_line([0, 1, 2, 3], [4, 4, 1, 1]) == approx((-1.2, 4.3))


def test_a_perfect_line_has_no_error():
    assert rmse(3, 2, [1, 2, 5], [5, 8, 17]) == approx(0)


def test_errors_of_both_signs():
    assert rmse(0.5, 10, [2, 4, 6, 8], [12, 10, 14, 12]) == approx(2.5**0.5)
