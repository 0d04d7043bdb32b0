"""Out folders as releases 0.1 and 0.2 wrote them, without their pages.

Each had two runs: `three`, and then `extra bonus` with the overrides.csv that lies in it.
"""

import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.parametrize("release", ["0.1", "0.2"])
COLUMNS = ("name", "extra", "bonus", "total", "out_of", "late", "comment")


@pytest.fixture
def old(term, release):
    shutil.copytree(Path(__file__).with_name("released") / release, term.out)
    return term


def test_every_mark_override_and_comment_is_taken_over(old):
    overrides = (old.out / "overrides.csv").read_bytes()
    said = old.batch({"ada_101_7_one.py": old.RIGHT, "ada_101_8_two.py": old.RIGHT}, "week1")
    assert old.grades("week1", "week2", *COLUMNS) == {
        "101": "10 10 ada 1.5 2 23.5 24 - Nearly.",
        "102": "- 6 bob 2 0 7 24 late One day late.",
        "103": "- - cy 0 0 0 24 - -",
    }
    assert "moved (1):\n  bob (102): three 5 -> 6 (override)" in said  # a row that was added after its run
    assert "edited" not in said and not list(old.out.glob("*.*.csv"))
    assert (old.out / "overrides.csv").read_bytes() == overrides
    assert old.history("101", "extra") == [("1.5", "taken over")]
    assert [id for id, notes in old.grades("notes").items() if "Missing" in notes] == ["103"]
    assert "x, y = 1, 0" in old.page("101")
    assert "Submissions that behave alike" in (old.out / "report.html").read_text("utf-8")


def test_the_folder_opens_without_its_cache_and_grades_csv_is_not_left_stale(old):
    before = old.grades(*COLUMNS), (old.out / "grades.csv").read_bytes()
    for hidden in old.out.glob(".*"):
        hidden.unlink()
    assert "edited" not in old.batch({"ada_101_9_bonus.py": old.HALF}, "bonus")
    assert old.grades(*COLUMNS) == before[0] | {"101": "ada 1.5 1 2.5 4 - Nearly."}
    assert [path.read_bytes() for path in old.out.glob("grades.*.csv")] == [before[1]]


def test_scores_that_no_file_gives_any_more_are_kept_until_the_teacher_says_otherwise(old):
    before = old.grades("extra", "bonus")
    old.say(overrides="student,exercise,score,comment\n101,extra,,Seen.\n")
    said = old.batch(None)
    assert "no longer give 2 scores" in said and "moved" not in said
    assert old.grades("extra", "bonus") == before
    assert old.grades("total") == {"101": "13.5", "102": "6", "103": "0"}
    old.say(overrides="student,exercise,score\n101,extra,2\n")
    assert "extra 1.5 -> 2 (override)" in old.batch(None)
    (old.out / "taken-over.csv").unlink()
    old.batch(None)
    assert old.grades("total") == {"101": "14", "102": "7", "103": "0"}


def test_a_row_that_was_there_at_the_takeover_can_be_taken_back(old):
    old.batch(None)
    old.say(overrides="")
    assert "extra 1.5 -> 1 (override)" in old.batch(None)


def test_edits_by_hand_are_still_kept(old):
    old.say(grades="mine\n")
    assert "edited by hand" in old.batch(None)
    assert (old.out / "grades.csv").read_text() == "mine\n"


def test_a_score_that_is_now_refused_costs_nothing(old):
    good = (old.out / "overrides.csv").read_text()
    old.say(overrides=good + "103,bonus,+1,\n")
    assert "`adjust`" in old.batch({"cy_103_9_bonus.py": old.HALF}, "bonus", code=2)
    old.say(overrides=good)
    old.batch({"cy_103_9_bonus.py": old.HALF}, "bonus")
    assert old.grades("total") == {"101": "13.5", "102": "7", "103": "1"}


def test_records_that_are_lost_later_are_not_mixed_up_with_the_old_release(old):
    old.batch(None, "--forget", "three")
    (old.out / "records.sqlite").unlink()
    assert "overrides.csv:3: The row does not say which work" in old.batch(None, code=2)
    old.say(overrides="")
    assert "edited" not in old.batch(None)
    assert old.grades("total") == {"101": "3.5", "102": "2", "103": "0"}
