"""A score just under full marks, or just above none, is never shown as either."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import write

from grader.report import text


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from([1, 2.5, 1 / 3, 100]), st.integers(1, 7), st.floats(1, 9), st.booleans())
def test_a_score_between_none_and_full_reads_so(most, power, digits, is_high):
    gap = most * digits / 10**power
    earned, full = map(float, text.score(most - gap if is_high else gap, most).split(" of "))
    assert 0 < earned < full


@pytest.mark.parametrize(
    ("earned", "most", "shown"),
    [(0.1 + 0.2, 0.3, "0.3 of 0.3"), (2 / 3, 1, "0.67 of 1"), (0, 100, "0 of 100"), (6.999, 10, "7 of 10")],
)
def test_other_scores_stay_short(earned, most, shown):
    assert text.score(earned, most) == shown


def test_no_page_or_sheet_rounds_to_full_marks_or_to_none(room):
    room.handins = room.root / "submissions.zip"
    room.handins.write_bytes(room.zip({"a_11_1_hw.py": room.RIGHT, "b_12_2_hw.py": room.RIGHT}))
    write(room.out, {"overrides.csv": "student,exercise,score\n11,hw,1.99999\n12,hw,0.00001\n"})
    write(room.root, {"book.csv": "Student,ID,Section,hw (9)\nPoints Possible,,,10\nA,11,,\nB,12,,\n"})
    room.batch("hw", "--gradebook", room.root / "book.csv")
    assert [row["hw"] for row in room.table()] == ["1.99999", "0.00001"]
    assert [row["hw (9)"] for row in room.table("gradebook.csv")] == ["10", "9.99", "0.01"]
    report = (room.out / "report.html").read_text("utf-8")
    assert re.findall(r'<td class="n[^>]*>([\d.]+)', report) == ["1.99999", "0.00001"]
    assert "The teacher set this score: 1.99999" in report
    assert "0.00001 of 2" in room.page("12")
