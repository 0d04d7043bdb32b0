import pytest


@pytest.mark.parametrize(("w", "b", "expected"), [(0.08, 12, 17.352), (0.12, 6, 1.832), (0, 25, 124)])
def test_the_loss_is_the_mean_squared_error(student, w, b, expected):
    assert student.loss(w, b) == pytest.approx(expected)


def test_the_lines_are_those_of_the_lesson(student):
    assert student.LINES == {"A": (0.08, 12), "B": (0.12, 6), "C": (0, 25)}


def test_line_b_wins(student):
    assert student.run().strip() == "best line: B"
