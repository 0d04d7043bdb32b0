import pandas as pd
import pytest
from work import add_revenue, best, cleaned, totals


@pytest.fixture
def sales():
    return pd.DataFrame({"shop": ["b", "a", "b"], "price": [2.0, None, 4.0], "sold": [1, 5, 3]})


def test_cleaning(sales):
    expected = pd.DataFrame({"shop": ["b", "b"], "price": [2.0, 4.0], "sold": [1, 3]})
    pd.testing.assert_frame_equal(cleaned(sales), expected)


def test_cleaning_leaves_its_argument(sales):
    before = sales.copy()
    assert cleaned(sales) is not sales
    assert sales.equals(before)


def test_a_column_is_added_in_place(sales):
    add_revenue(sales)
    assert list(sales.columns) == ["shop", "price", "sold", "revenue"]
    assert sales["revenue"].dropna().tolist() == [2, 12]


def test_totals(sales):
    found = totals(sales)
    assert dict(found) == {"a": 5, "b": 4} and found["a"] == 5


def test_best(sales):
    assert best(sales) == ("a", 5)


def test_a_missing_column(sales):
    with pytest.raises(KeyError):
        totals(sales.drop(columns="sold"))
