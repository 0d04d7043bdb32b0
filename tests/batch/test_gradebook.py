import pytest

from grader.errors import GradeError
from grader.gradebook import lms_sheet
from grader.gradebook.lms_marks import UploadMark, fill
from grader.gradebook.register import Register
from grader.submissions.download import Handin, Student

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Essay (40),Double it (41),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,20.00,10.00,(read only)
"Smith, Jo",11,0042,AB12,One,17.00,,85
"Smith, Jo",12,0043,cd34,One,,,
"Núñez, Eva",13,0044,ef56,One,,3.00,30
"""
MOODLE = """\
ID,Vollständiger Name,Matrikelnummer,E-Mail,Status,Bewertung,Bestwertung,Änderbar,Zuletzt geändert
Teilnehmer/in7,Jo O'Smith,4711,jo@example.org,Zur Bewertung abgegeben,,"100,00",Ja,-
Teilnehmer/in8,Eva Núñez,4712,eva@example.org,Keine Abgabe,,"100,00",Ja,-
"""


@pytest.fixture
def book(tmp_path):
    def opened(text, titles=None, column=None):
        (tmp_path / "book.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return lms_sheet.read(tmp_path / "book.csv", titles or {"hw": "Double it"}, column)

    return opened


def filled(book, student, marks, titles=None, **options):
    register = Register([Handin(student)], book)
    (entry,) = register.entries.values()
    return fill(register, {entry.student: marks}, titles or book.titles, **options)


def text(result):
    return result.content.decode("utf-8-sig").replace("\r\n", "\n")


def fill_one(book, student, score=1.5):
    return text(filled(book, student, {"hw": UploadMark(score, 2)}))


def test_one_cell_changes_and_is_scaled_to_the_assignments_points(book):
    copy = fill_one(book(CANVAS), Student(id="12", lms="Canvas"))
    assert copy == CANVAS.replace("cd34,One,,,", "cd34,One,,7.5,")


@pytest.mark.parametrize(("id", "row"), [("ab12", "11"), ("43", "12"), ("13", "13"), ("Smith, Jo", None)])
def test_a_folder_matches_any_id_of_exactly_one_student(book, id, row):
    canvas = book(CANVAS)
    found = canvas.find(Student(id=id))
    assert (found and canvas.people[found].id) == row


def test_a_translated_worksheet_is_filled_in_its_own_number_format(book):
    copy = fill_one(book(MOODLE), Student(id="7", name="Jo OSmith", lms="Moodle"), 1.25)
    assert copy == MOODLE.replace("abgegeben,,", 'abgegeben,"62,5",')


def test_an_english_worksheet_says_who_was_late_and_takes_the_comment(book):
    header = "Identifier,Full name,Status,Grade,Maximum Grade,Feedback comments\n"
    moodle = book(header + "Participant 7,Jo,Submitted for grading - 2 hours late,,10.00,\n")
    assert moodle.arrival(1).late
    assert "late,5,10.00,a &lt; b" in text(
        filled(moodle, Student(id="7"), {"hw": UploadMark(1, 2, comment="a < b")})
    )


def test_a_participant_number_with_another_name_is_no_match(book):
    assert book(MOODLE).find(Student(id="7", name="Group B", lms="Moodle")) is None


def test_an_unclear_column_is_asked_for_and_never_guessed(book):
    with pytest.raises(GradeError, match=r'--column: "Essay \(40\)", "Double it \(41\)"\.'):
        book(CANVAS, {"hw": "Else"})
    assert "cd34,One,15,," in fill_one(book(CANVAS, {"hw": "Else"}, "essay"), Student(id="12"))


def test_exercises_with_columns_of_their_own_fill_those(book):
    canvas = book(CANVAS, {"hw": "Double it", "essay": "Words"})
    marks = {"hw": UploadMark(1, 2), "essay": UploadMark(1, 1), "": UploadMark(2, 3)}
    assert "cd34,One,20,5," in text(filled(canvas, Student(id="12"), marks))


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "Autumn term\n\n" + text + ",,,\n",
        lambda text: text.replace(",", ";"),
        lambda text: text.replace("Student,ID", "STUDENT, id"),
    ],
)
def test_a_gradebook_saved_again_reads_the_same(book, change):
    assert "7.5" in fill_one(book(change(CANVAS)), Student(id="cd34"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,b\n1,2\n", "neither"),
        (CANVAS.replace("10.00", "ten"), "should be a number"),
        (CANVAS.encode("cp1252"), "UTF-8"),
    ],
)
def test_another_file_is_refused_with_the_way_out(book, text, words):
    with pytest.raises(GradeError, match=words):
        book(text)


def test_batch_fills_a_copy_and_lists_who_did_not_match(room):
    (room.root / "book.csv").write_text(CANVAS, "utf-8")
    room.hand_in({"jo_11_1_hw.py": room.RIGHT, "jo_LATE_12_2_hw.py": room.HALF, "zed_99_3_hw.py": room.RIGHT})
    said = room.batch("hw", "--gradebook", "book.csv").stdout
    assert [row["Double it (41)"] for row in room.table("gradebook.csv")[2:]] == ["10", "5", "3.00"]
    assert (room.root / "book.csv").read_text("utf-8") == CANVAS
    assert "zed (99): No row of the gradebook" in said
    assert "Núñez, Eva (13) is in the gradebook and has no hand-in" in said
    assert [(row["name"], row["late"]) for row in room.table()[:2]] == [
        ("Smith, Jo", ""),
        ("Smith, Jo", "late"),
    ]

    (room.out / "overrides.csv").write_text("student,score\nef56,2\n")
    room.batch("hw", "--gradebook", "book.csv")
    assert room.table("gradebook.csv")[-1]["Double it (41)"] == "10"


@pytest.mark.parametrize(
    ("name", "row"), [("Eva Núñez", "13"), ("nunez_eva", "13"), ("Jo Smith", None), ("Eva", None)]
)
def test_a_folder_may_have_the_full_name_of_exactly_one_student(book, name, row):
    canvas = book(CANVAS)
    found = canvas.find(Student(id=name))
    assert (found and canvas.people[found].id) == row
