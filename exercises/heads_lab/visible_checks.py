import numpy as np
import pytest

plot, trust = pytest.mark.part("plot"), pytest.mark.part("trust")


def shows(axes, people):
    """Whether there is a point for each person, drawn in one go or group by group."""
    dots = [group.get_offsets() for group in axes.collections]
    dots += [line.get_xydata() for line in axes.lines if line.get_marker() not in ("None", "", " ")]
    drawn = {tuple(point) for group in dots for point in np.asarray(group).tolist()}
    return len(people) > 1 and drawn >= set(zip(people["volume"], people["weight"]))


def is_fitted(line, people):
    """Whether it is the best line, give or take some rounding, and runs across most of the people."""
    on_screen = line.get_transform().transform(line.get_xydata())  # `axline` has coordinates of its own
    x, y = line.axes.transData.inverted().transform(on_screen).T
    w, b = np.polyfit(people["volume"], people["weight"], 1)
    return np.allclose(y, w * x + b, atol=5) and len(x) > 1 and np.ptp(x) > np.ptp(people["volume"]) / 2


@pytest.fixture
def plots(student, figures):
    """The plots of the people, or else all plots, so that a student may draw others too."""
    every = [axes for figure in figures for axes in figure.axes]
    return [axes for axes in every if shows(axes, student.heads)] or every


@plot
def test_points(student, plots):
    """the plot has a point for each person, with the volume across and the weight up"""
    assert any(shows(axes, student.heads) for axes in plots)


@plot
def test_line(student, plots):
    """the best line runs across the points"""
    assert any(is_fitted(line, student.heads) for axes in plots for line in axes.lines)


@plot
def test_x_label(plots):
    """the x-axis has a label"""
    assert any(axes.has_data() and axes.get_xlabel().strip() for axes in plots)


@plot
def test_y_label(plots):
    """the y-axis has a label"""
    assert any(axes.has_data() and axes.get_ylabel().strip() for axes in plots)


@trust
def test_adult(student):
    """adult is the best line's prediction for 3,700 cm³"""
    w, b = np.polyfit(student.heads["volume"], student.heads["weight"], 1)
    assert student.adult == pytest.approx(w * 3700 + b, abs=0.1)


@trust
def test_baby(student):
    """baby is the best line's prediction for 700 cm³"""
    w, b = np.polyfit(student.heads["volume"], student.heads["weight"], 1)
    assert student.baby == pytest.approx(w * 700 + b, abs=0.1)
