"""Parts, and rubric marks from marks/NAME.csv."""

import zipfile

import pytest
from support import notebook, write

from grader.markers.classwork import Classwork

HEADER = "student,exercise,item,points,comment\n"
RUBRIC = """
    title: Exercise three
    points: 6
    solution: "x, y = 1, 2"
    cases: [{call: x, returns: 1, part: q1}, {call: y, returns: 2, part: q2}]
    rubric:
      - {id: names, text: Names say what they hold, points: 3, part: q2}
      - {id: layout, text: Tidy, points: 1}
"""


@pytest.fixture
def marked(term):
    write(term.course, {"exercises/three/exercise.yaml": RUBRIC})
    term.marks = lambda **files: write(
        term.out, {f"marks/{n}.csv": HEADER + rows for n, rows in files.items()}
    )
    return term


def test_unmarked_work_is_pending_and_missing_work_needs_no_marking(marked):
    write(marked.root, {"sheet.csv": "Student,ID,Section,Lists\nAda,ada,,\nBob,bob,,\n"})
    marked.marks(kim="ada,three,names,2,Why <b>x</b>?\nada,three,LAYOUT,100%,\nbob,three,names,3,\n")
    handins = {"ada/three.py": marked.HALF, "bob/three.py": marked.RIGHT, "cy/notes.txt": ""}
    said = marked.batch(handins, "week2", "--gradebook", "sheet.csv")
    assert marked.grades("three", "week2", "total", "out_of") == {
        "ada": "6 6 6 10",
        "bob": "- - - 10",
        "cy": "0 0 0 10",
    }
    assert [row["Lists"] for row in marked.table("gradebook.csv")] == ["6", ""]
    assert "still to be marked by hand for 1 student" in said
    assert [(row["part"], row["score"], row["out_of"]) for row in marked.table("parts.csv")[:6]] == [
        *[("q1", "3", "3"), ("q2", "2", "6"), ("", "1", "1")],
        *[("q1", "3", "3"), ("q2", "6", "6"), ("", "", "1")],
    ]
    page = marked.page("ada")
    assert "q2 2 of 6" in page and "Names say what they hold q2 Why &lt;b&gt;x&lt;/b&gt;? 2 of 3" in page
    assert "kim" not in page and "Tidy Not marked yet" in marked.page("bob")
    assert "q2: 2 of 6" in (marked.out / "report.html").read_text("utf-8")
    assert marked.results()["bob", "three"]["pending"] == "Not marked yet"


def test_markers_who_disagree_are_raised_until_the_teacher_settles_it(marked):
    marked.marks(
        kim="ada,three,names,1,Poor\nada,three,layout,1,\n",
        lee="ada,three,names,3,Fine\nada,three,layout,1,\n",
    )
    assert "disagree on names: kim gave 1, lee gave 3" in marked.batch(
        {"ada/three.py": marked.RIGHT}, "week2"
    )
    assert marked.grades("week2") == {"ada": "-"}
    marked.marks(final="ada,three,names,3,\n")
    assert "disagree" not in marked.batch(None)
    assert marked.history("ada", "week2")[-1] == ("10", "marking")
    assert "Fine" in marked.page("ada") and "Poor" not in marked.page("ada")


def test_marks_survive_a_regrade_and_are_raised_when_the_work_changes(marked):
    marked.marks(kim="ada,three,names,100%,\nada,three,layout,0,\n")
    marked.batch({"ada/three.py": marked.HALF}, "week2")
    marked.edit("exercises/three/exercise.yaml", "points: 3,", "points: 5,")
    assert "since it was marked" not in marked.batch({"ada/three.py": marked.HALF}, "week2", "--regrade")
    assert marked.grades("week2", "out_of") == {"ada": "8 12"}
    assert "has changed since it was marked" in marked.batch({"ada/three.py": marked.RIGHT}, "week2")
    marked.marks(kim="ada,three,names,100%,Still good\nada,three,layout,0,\n")
    assert "since it was marked" not in marked.batch({"ada/three.py": marked.RIGHT}, "week2")


def worth(term, old, new):
    term.edit("exercises/three/exercise.yaml", f"points: {old}, part", f"points: {new}, part")


def test_a_typed_number_keeps_its_share_until_it_is_typed_again(marked):
    rows = "ada,three,names,{},\nbob,three,names,3,\nada,three,layout,0,\nbob,three,layout,0,\n"
    marked.marks(kim=rows.format(1.5))
    marked.batch({"ada/three.py": marked.RIGHT, "bob/three.py": marked.RIGHT}, "week2")
    worth(marked, 3, 6)
    assert "Each mark keeps its share" in marked.batch(None)
    assert marked.grades("three") == {"ada": "9", "bob": "12"}
    assert marked.history("ada", "three")[-1] == ("9", "changed exercise")
    away = (marked.out / "marks/kim.csv").rename(marked.root / "kim.csv")
    marked.batch(None)
    away.rename(marked.out / "marks/kim.csv")
    marked.marks(kim=rows.format(2))
    assert "keeps its share" not in marked.batch(None)
    assert marked.grades("three") == {"ada": "8", "bob": "12"}
    worth(marked, 6, 1.5)
    marked.batch(None)
    assert marked.grades("three") == {"ada": "6.5", "bob": "7.5"}


def test_a_number_that_comes_with_a_change_of_the_points_is_not_guessed(marked):
    marked.batch({"ada/three.py": marked.RIGHT, "bob/three.py": marked.RIGHT}, "week2")
    worth(marked, 3, 6)
    marked.marks(kim="ada,three,names,2,\nbob,three,names,5,\n")
    said = marked.batch(None, code=2)
    assert "kim.csv:2: names was worth 3 and is now worth 6" in said and "kim.csv:3" not in said
    rows = "ada,three,names,2,3\nbob,three,names,5,\nada,three,layout,0,\nbob,three,layout,0,\n"
    write(marked.out, {"marks/kim.csv": f"student,exercise,item,points,item_points\n{rows}"})
    marked.batch(None)
    assert marked.grades("three") == {"ada": "10", "bob": "11"}


def test_marks_of_replaced_work_are_not_uploaded_until_their_own_marker_looks_again(marked):
    sheet = marked.canvas("Ada,101,ada,,,", "Bob,102,bob,,,")
    marked.marks(kim="101,three,names,3,\n102,three,names,3,\n102,three,layout,1,\n")
    marked.batch({"ada/three.py": marked.HALF, "bob/three.py": marked.HALF}, "week2", *sheet)
    marked.batch({"ada/three.py": marked.RIGHT, "bob/three.py": marked.RIGHT}, "week2", *sheet)
    worth(marked, 3, 6)
    marked.marks(lee="101,three,layout,1,\n")
    assert "look again with `grade mark`. Left as it was: Ada" in marked.batch(None, *sheet)
    assert marked.sent("Lists (2)") == ["", ""] and set(marked.grades("week2").values()) == {"13"}
    assert "given for an earlier hand-in" in marked.page("ada")
    marked.marks(kim="101,three,names,3,Still good\n102,three,names,3,\n102,three,layout,1,\n")
    marked.say(overrides="student,exercise,score\n102,week2,50%\n")
    marked.batch(None, *sheet)
    assert marked.sent("Lists (2)") == ["10", "5"] and "earlier hand-in" not in marked.page("ada")


def test_marks_that_come_after_other_hand_ins_are_packed_for_their_own_download(marked):
    def packed(name):
        with zipfile.ZipFile(marked.out / name) as archive:
            return ["Neat" in archive.read(each).decode() for each in archive.namelist()]

    marked.batch({"ada_101_1_three.py": marked.RIGHT}, "week2")
    marked.marks(kim="101,three,names,3,Neat\n")
    marked.batch({"bob_102_2_three.py": marked.RIGHT}, "week2")
    assert packed("feedback.zip") == [True, False]
    marked.batch({"ada_101_3_one.py": marked.RIGHT, "ada_101_4_two.py": marked.RIGHT}, "week1")
    assert not list(marked.out.glob("feedback-*"))
    marked.marks(kim="101,three,names,3,Neat\n102,three,,,Neat\n")
    said = marked.batch(None)
    assert "Upload feedback-week2.zip" in said and "Upload feedback.zip" not in said
    assert packed("feedback-week2.zip") == [True, True] and packed("feedback.zip") == [False]
    marked.marks(kim="102,three,,,Neat\n")
    marked.batch(None, "--forget", "101")
    assert packed("feedback-week2.zip") == [True] and not (marked.out / "feedback.zip").exists()


def test_a_faulty_mark_is_refused_by_row(marked):
    marked.marks(
        kim="ada,three,names,4,\nada,three,nmes,1,\nada,one,names,1,\nada,three,layout,1,\nada,three,layout,0,\n"
    )
    said = marked.batch({"ada/three.py": marked.RIGHT}, "week2", code=2)
    for words in (
        ":2: '4' is more than",
        ":3: The rubric of three has no",
        ":4: one has no rubric",
        ":6: Line 5",
    ):
        assert words in said


def test_a_quiz_cannot_ask_an_exercise_with_a_rubric(marked):
    write(marked.course, {"quizzes/quiz.yaml": "title: Quiz\nquestions: [three]\n"})
    assert "has a rubric" in marked.batch({"ada/three.py": marked.RIGHT}, "quiz", code=2)


def test_a_lowest_score_judges_unmarked_work_by_its_checks(marked):
    marked.batch({"ada/three.py": marked.RIGHT}, "week2", "--min-score", "100%")
    marked.batch({"ada/three.py": marked.HALF}, "week2", "--min-score", "60%", code=1)


def test_a_written_answer_is_new_work_though_the_code_is_the_starters(term):
    def lab(answer):
        return notebook("x = y = 0", {"cell_type": "markdown", "source": answer})

    term.edit("exercises/three/exercise.yaml", 'starter: "x = y = 0"', "rubric: [{id: why, text: Why}]")
    write(term.course, {"exercises/three/starter/three.ipynb": lab("Your answer")})
    term.batch({"ada/three.ipynb": lab("Because.")}, "week2")
    write(term.out, {"marks/ta.csv": "student,exercise,item,points,comment\nada,three,why,1,\n"})
    term.batch(None)
    assert "changed since it was marked" in term.batch(
        {"ada/three.ipynb": lab("Because of the other.")}, "week2"
    )


def test_markers_are_not_given_work_that_is_held_back(marked):
    doubt = {"a/three (1).py": marked.RIGHT, "a/three (2).py": marked.HALF, "b/three.py": marked.RIGHT}
    marked.batch(doubt, "week2", code=2)
    assert list(Classwork(marked.out).entries["three"]) == ["b"]
    marked.batch({"a/three.py": marked.RIGHT}, "week2")
    assert sorted(Classwork(marked.out).entries["three"]) == ["a", "b"]
    assert marked.grades("three") == {"a": "-", "b": "-"}
