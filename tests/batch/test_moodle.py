"""From Moodle's download and worksheet to its two uploads."""

import zipfile
from datetime import datetime

import pytest
from lms_rules import moodle_feedback, moodle_folder, moodle_import
from support import write

from grader.errors import GradeError
from grader.gradebook import lms_sheet
from grader.gradebook.lms_marks import UploadMark, fill
from grader.gradebook.register import Register
from grader.submissions import dates
from grader.submissions.download import Arrival, Student

END = "Grade,Maximum Grade,Grade can be changed,Last modified (submission),Last modified (grade)"
WHEN = '"Monday, 18 January 2027, 11:58 PM"'
GROUPS = f"""\
Identifier,Full name,Email address,Status,Group,{END}
Participant 5,Ada Lovelace,ada@example.org,Submitted for grading,Pair: 2_b,,10.00,Yes,{WHEN},-
Participant 6,Grace Hopper,grace@example.org,Submitted for grading,Pair: 2_b,,10.00,Yes,{WHEN},-
Participant 7,Pai Ra,pai@example.org,No submission,Pair 3,,10.00,Yes,-,-
"""
GERMAN = "ID,Vollständiger Name,E-Mail,Status,Gruppe,Bewertung,Bestwertung,Änderbar,Abgabe,Bewertet"


def worksheet(*people):
    rows = (
        f"Participant {n},{name},{email},Submitted for grading,,10.00,Yes,{WHEN},-\n"
        for n, name, email in people
    )
    return f"Identifier,Full name,Email address,Status,{END}\n{''.join(rows)}"


@pytest.fixture
def register(tmp_path_factory):
    def read(folders, sheet=None, known=()):
        root = write(tmp_path_factory.mktemp("week"), {f"in/{moodle_folder(*f)}/hw.py": "" for f in folders})
        book = sheet and lms_sheet.read(write(root, {"w.csv": sheet}) / "w.csv", {"hw": "Double"}, None)
        found = Register.read(root / "in", ["hw"], (), book, known)
        found.flag_doubts(False)
        return found

    return read


def students(register):
    return [entry.student for entry in register.entries.values()]


def uploaded(register, mark, **options):
    filled = fill(register, {student: {"hw": mark} for student in students(register)}, {"hw": "Double"})
    return moodle_import(filled.content, **options), " ".join(filled.troubles)


@pytest.mark.parametrize("german", [False, True])
def test_a_groups_mark_goes_to_each_member_and_not_to_the_participant_of_its_number(register, german):
    sheet = GERMAN + GROUPS[GROUPS.index("\n") :] if german else GROUPS
    found = register([("Pair: 2_b", 7)], sheet)
    assert uploaded(found, UploadMark(1, 2), grade="Bewertung" if german else "Grade")[0] == {5: 5, 6: 5}


def test_a_group_that_the_worksheet_lacks_gets_no_row(register):
    found = register([("Pair 2", 7)], worksheet((7, "Pai Ra", "pai@example.org")))
    assert uploaded(found, UploadMark(1, 2))[0] == {}


@pytest.mark.parametrize("header", ["Identifier,Status,Marker,Grade", "Identificador,Estado,Corrector,Nota"])
def test_blind_marking_takes_no_status_for_a_name(register, header):
    rows = "".join(f"Participant {n},Submitted for grading,,,10.00,Yes,-,-\n" for n in (5, 6))
    found = register([("Participant", 5)], f"{header},Most,Changes,Submitted,Graded\n{rows}")
    assert [student.name for student in students(found)] == ["Participant 5"]
    assert "Submitted" not in " ".join(found.remarks)
    assert uploaded(found, UploadMark(1, 2), grade=header.rpartition(",")[2])[0] == {5: 5}


def test_students_keep_their_ids_though_each_assignment_numbers_them_anew(register):
    first = worksheet((5, "Jo Smith", "a@example.org"), (6, "Jo Smith", "b@example.org"), (7, "Al Ek", ""))
    known = students(register([("Jo Smith", 5), ("Jo Smith", 6), ("Al Ek", 7)], first))
    second = worksheet((5, "Eva Lu", ""), (31, "Jo Jones", "b@example.org"), (32, "Al Ek", ""))
    found = register([("Eva Lu", 5), ("Jo Jones", 31), ("Al Ek", 32)], second, known)
    assert {s.id: s.name for s in students(found)} == {"5~2": "Eva Lu", "6": "Jo Jones", "7": "Al Ek"}
    assert uploaded(found, UploadMark(1, 2))[0] == {5: 5, 31: 5, 32: 5}
    assert [[s.id for s in found.lookup(typed)] for typed in ("31", "a@example.org")] == [["6"], ["5"]]

    again = register([("Eva Lu", 5)], second, [*known[:1], *students(found)])
    assert list(again.entries) == ["5~2"]


def test_blind_work_joins_the_students_own_row_once_moodle_reveals_them(register):
    known = students(register([("Al Ek", 3)], worksheet((3, "Al Ek", "al@example.org"))))
    known += students(register([("Participant", 7)], known=known))
    found = register([("Al Ek", 7)], worksheet((7, "Al Ek", "al@example.org")), known)
    assert [student.id for student in found.rows([*students(found), known[1]])] == ["3"]


def test_without_the_worksheet_a_name_counts_only_if_it_is_one_students(register):
    known = students(register([("Jo Smith", 5), ("Jo Smith", 6), ("Al Ek", 7)]))
    found = register([("Jo Smith", 31), ("Al Ek", 32)], known=known)
    assert {id: bool(entry.flags) for id, entry in found.entries.items()} == {"7": False, "31": True}
    assert list(register([("Jo Smith", 6)], known=known).entries) == ["6"]
    assert list(register([("Al Ek", 41), ("Al Ek", 42)], known=known).entries) == ["41", "42"]


def test_another_assignments_worksheet_is_refused(register):
    with pytest.raises(GradeError, match="another assignment"):
        register([("Al Ek", 32)], worksheet((7, "Al Ek", "")))


def test_what_a_worksheet_cannot_say_is_listed(register):
    found = register([("Al Ek", 7)], worksheet((7, "Al Ek", "")))
    assert uploaded(found, UploadMark(3, 2))[0] == {7: 10}
    grades, troubles = uploaded(found, UploadMark(None, 0, excused=True))
    assert (grades, "Excluded" in troubles) == ({}, True)
    grades, troubles = uploaded(found, UploadMark(1, 2, penalised=True))
    assert (grades, "Grade penalties" in troubles) == ({7: 5}, True)


@pytest.mark.parametrize(
    ("status", "late"),
    [
        ("Submitted for grading", False),
        ("Submitted for grading - 2 days 3 hours late - Graded", True),
        ("Zur Bewertung abgegeben - 2 Stunden zu spät", None),
    ],
)
def test_the_worksheet_gives_the_time_of_the_hand_in_and_not_of_the_grade(register, status, late):
    sheet = worksheet((7, "Al Ek", "")).replace("Submitted for grading", status)
    (handed,) = register(
        [("Al Ek", 7)], sheet.replace(",-\n", ',"Friday, 22 January 2027, 9:00 AM"\n')
    ).handins
    assert handed.attempts[0].arrival == Arrival(late=late, time=datetime(2027, 1, 18, 23, 58), listed=True)


@pytest.mark.parametrize(
    "text",
    [
        "Monday, 18 January 2027, 9:05 PM",
        "Monday, January 18, 2027, 9:05 PM",
        "Jan 18, 2027 905 PM",
        "18 January 2027 21_05",
        "2027-01-18 21:05",
        "Montag, 18. Januar 2027, 21:05",
        "lunes, 18 de enero de 2027, 9:05 p. m.",
        "segunda-feira, 18 jan. 2027, 21:05",
        "lundi 18 janvier 2027, 21:05",
        "Понедельник, 18 января 2027, 21:05",
        "понеделник, 18 януари 2027, 9:05 PM",
        "maanantaina 18. tammikuuta 2027, 21.05",
        "2027. január 18., hétfő, 21:05",
        "Δευτέρα, 18 Ιανουαρίου 2027, 9:05 μμ",
        "الاثنين، 18 يناير 2027، 9:05 م",
        "2027年01月18日 星期一 21:05",
        "2027年 01月 18日(月曜日) 21:05",
        "월요일, 18 1월 2027, 9:05 오후",
        "Thứ Hai, 18 tháng 1 2027, 9:05 PM",
    ],
)
def test_a_time_is_read_in_any_language(text):
    assert dates.read(text) == datetime(2027, 1, 18, 21, 5)


@pytest.mark.parametrize(
    "text",
    [
        "-",
        "01/02/2027 21:05",
        "Tuesday, 18 January 2027, 9:05 PM",
        "18 janv 2027 21:05",
        "Jan 32, 2027 9:05",
        "Montag, 18. Januar 2027, 9:05 abends",
        "9" * 99,
    ],
)
def test_a_time_in_doubt_is_not_guessed(text):
    assert dates.read(text) is None


def test_midnight_and_noon():
    assert [dates.read(f"Jan 18, 2027 1205 {half}").hour for half in ("AM", "PM")] == [0, 12]


@pytest.mark.parametrize("joint", ["/", "_/", "_"], ids=["folders", "older folders", "flat"])
def test_feedback_goes_back_under_the_downloads_numbers(room, joint):
    write(room.root, {"w.csv": GROUPS})
    room.hand_in({f"{moodle_folder(*f)}{joint}hw.py": room.HALF for f in [("Pair: 2_b", 7), ("Pair 3", 5)]})
    said = room.batch("hw", "--gradebook", "w.csv").stdout
    assert moodle_import((room.out / "gradebook.csv").read_bytes()) == {5: 5, 6: 5, 7: 5}
    assert "Allow updating records" in said
    with zipfile.ZipFile(room.out / "feedback.zip") as archive:
        pages = {moodle_feedback(name): archive.read(name).decode() for name in archive.namelist()}
    assert set(pages) == {(7, "feedback.html"), (5, "feedback.html")}
    assert "Feedback for Pair 2 b" in pages[7, "feedback.html"]
    assert "Feedback for Pai Ra" in pages[5, "feedback.html"]


def test_an_id_that_is_written_another_way_is_raised_with_the_teacher(tmp_path):
    def flags(*folders, known=()):
        root = write(tmp_path / str(len(folders)), {f"{name}/hw.py": "" for name in folders})
        found = Register.read(root, ["hw"], (), None, known)
        found.flag_doubts(False)
        return {id: len(entry.flags) for id, entry in found.entries.items()}

    assert flags("Kim7", "kim7", "lee") == {"Kim7": 1, "kim7": 1, "lee": 0}
    assert flags("Kim7", "lee", known=[Student(id="kim7")]) == {"kim7": 1, "lee": 0}


def test_a_term_in_moodle_has_a_row_a_student_and_a_worksheet_a_week(room):
    weeks = "week1: {work: [hw], due: 2027-01-17, late: {per_day: 10%}}, week2: {work: [secret]}"
    write(room.course, {"course.yaml": f"timezone: Europe/Sofia\nassignments: {{{weeks}}}\n"})
    for number, week, file, grade in [(7, "week1", "hw.py", 9), (31, "week2", "secret.py", 10)]:
        work = room.RIGHT + "def triple(x): return 3 * x\n"
        room.handins = write(room.root / week, {f"{moodle_folder('Al Ek', number)}/{file}": work})
        write(room.root, {"w.csv": worksheet((number, "Al Ek", "al@example.org"))})
        room.batch(week, "--gradebook", "w.csv")
        assert moodle_import((room.out / "gradebook.csv").read_bytes()) == {number: grade}
    assert [(row["student"], row["total"]) for row in room.table()] == [("7", "2.8")]
    assert "is for one assignment" in room.batch("--gradebook", "w.csv", code=2).stderr
