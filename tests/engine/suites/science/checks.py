import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LinearRegression
from work import add_total, again, double, draw, fit, invert, means, noise, score


@pytest.mark.parametrize(
    "value",
    [
        np.bool_(True),
        np.float32(0.1),
        np.int8(-3),
        np.str_("a"),
        np.datetime64("2020-01-01"),
        np.arange(6).reshape(2, 3).T,
        np.array([np.nan, 1.5]),
        np.array(["a", "bc"]),
        np.array([1, "a", None], dtype=object),
        np.zeros((0, 3)),
        np.array(5),
        np.array([(1, 2.0)], dtype=[("a", "i4"), ("b", "f8")]),
    ],
)
def test_numpy_values(value):
    (back,) = again(value)
    assert type(back) is type(value)
    np.testing.assert_array_equal(back, value, strict=True)


def test_frames():
    frame = pd.DataFrame(
        {
            "text": ["a", None, "c"],
            "whole": pd.array([1, None, 3], dtype="Int64"),
            "kind": pd.Categorical(["x", "y", "x"], ordered=True),
            "bin": pd.cut([1, 5, 9], 2),
            "when": pd.date_range("2020-01-01", periods=3, tz="UTC"),
            "span": pd.to_timedelta([1, 2, 3], unit="h"),
            "mixed": [1, "a", (2,)],
        },
        index=pd.date_range("2020-01-01", periods=3, name="day"),
    )
    pd.testing.assert_frame_equal(again(frame)[0], frame)
    pd.testing.assert_series_equal(again(frame["kind"])[0], frame["kind"])
    pd.testing.assert_index_equal(again(frame.columns)[0], frame.columns)
    pd.testing.assert_frame_equal(again(pd.DataFrame())[0], pd.DataFrame())
    assert again(frame["when"].iloc[0])[0] == frame["when"].iloc[0]
    grouped = pd.DataFrame({"a": [1, 1, 2], "b": ["x", "x", "y"], "c": [1.0, 2.0, 4.0]})
    pd.testing.assert_frame_equal(means(grouped), grouped.groupby(["a", "b"]).mean())


def test_changes_in_place():
    array, frame = np.arange(3.0), pd.DataFrame({"a": [1, 2], "b": [3, 4]})
    double(array)
    add_total(frame)
    assert array.tolist() == [0, 2, 4]
    assert frame["total"].tolist() == [4, 6]


def test_a_model():
    model = fit([1, 2, 3], [3, 5, 7])
    assert isinstance(model, LinearRegression)
    assert model.coef_ == pytest.approx([2])
    np.testing.assert_allclose(model.predict(np.array([[4]])), [9])


def test_a_model_of_the_checks_and_other_library_values():
    assert score(LinearRegression(), np.arange(6.0).reshape(-1, 1), np.arange(6.0)) == pytest.approx(1)
    assert (again(sparse.eye(3, format="csr"))[0] != sparse.eye(3)).nnz == 0
    kind = pd.CategoricalDtype(["b", "a"], ordered=True)
    assert again(kind)[0] == kind
    with pytest.raises(ValueError, match="read-only"):
        double(np.broadcast_to(1, 3))


def test_seed_and_errors():
    np.random.seed(1)
    drawn = noise()
    np.random.seed(1)
    assert drawn == np.random.rand()
    with pytest.raises(np.linalg.LinAlgError):
        invert(np.zeros((2, 2)))


def test_a_figure():
    draw([1, 4, 9])
    assert plt.gca().get_title() == "Values"
    assert list(plt.gca().lines[0].get_ydata()) == [1, 4, 9]
