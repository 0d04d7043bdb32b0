import pandas as pd
import pytest
from heads_lab import fit, rmse, tidy
from pandas.testing import assert_frame_equal


@pytest.fixture
def survey():
    return pd.DataFrame(
        {
            "BrainWeight": [1420.5, None, 1150.0, 1300.0, 1150.0],
            "Gender": [1, 2, None, 1, 2],
            "Age Range": [None, 1, 2, 2, 1],
            "Head Size(cm^3)": [4100.5, 3500.0, 3300.0, None, 3300.0],
        }
    )


@pytest.mark.part("clean")
def test_another_table_is_tidied(survey):
    expected = pd.DataFrame({"volume": [4100.5, 3300, 3300], "weight": [1420.5, 1150, 1150]})
    assert_frame_equal(tidy(survey).reset_index(drop=True), expected, check_dtype=False)


@pytest.mark.part("clean")
def test_the_table_that_is_given_stays_as_it_was(survey):
    before = survey.copy()
    assert len(tidy(survey)) < len(before)
    assert_frame_equal(survey, before)


@pytest.mark.part("fit")
def test_the_best_line_through_other_people():
    table = pd.DataFrame({"volume": [1, 2, 3, 6], "weight": [9, 7, 8, 0]}, index=[4, 0, 9, 2])
    assert tuple(fit(table)) == pytest.approx((-25 / 14, 159 / 14))


@pytest.mark.part("fit")
def test_errors_of_both_signs():
    table = pd.DataFrame({"volume": [2, 4, 6, 8], "weight": [12, 10, 14, 12]})
    assert rmse(table, 0.5, 10) == pytest.approx(2.5**0.5)
