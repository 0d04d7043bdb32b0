"""From Canvas's download to its two uploads."""

import io
import json
import random
import zipfile

import pytest
import yaml
from lms_rules import canvas_import, canvas_name, canvas_reupload
from support import write

from grader.errors import GradeError
from grader.gradebook import groups, lms_sheet
from grader.gradebook.lms_marks import UploadMark, fill
from grader.gradebook.register import Register
from grader.submissions import download
from grader.submissions.download import Handin, Student

SHEET = """\
Student,ID,SIS Login ID,Section,Week 1 (41),Week 2: Lists (42),Current Score
    Points Possible,,,,10.00,20.00,(read only)
"Lovelace, Ada",1815,ada,One,{},{},
"Hopper, Grace",1906,grace,One,,,
"Turing, Alan",7,alan,One,,,
"""
TERM = {"week1": "Loops", "week2": "Lists"}
ADA = Student(id="1815", name="Lovelace, Ada", lms="Canvas")
ONE, TWO = ("1815", "Week 1 (41)"), ("1815", "Week 2: Lists (42)")


def students(tmp_path, names, listed=None):
    found = download.read(write(tmp_path / "in", dict.fromkeys(names, "")), ["hw"], names=listed)
    return {handed.student.id: sorted(handed.open()[0]) for handed in found.handins}


@pytest.mark.parametrize(
    "name",
    [
        "ใจดี, สมศักดิ์",
        "शर्मा, प्रिया",
        "O'Neil-Díaz, Zoë",
        "team_7",
        "7",
        "Group 7",
        "a_1_b",
        "Late, Al",
        "7_up",
        "3_1",
    ],
)
@pytest.mark.parametrize("late", [False, True])
def test_any_name_leaves_the_ids_and_the_lateness(tmp_path, name, late):
    folder = write(tmp_path, {canvas_name(name, 1815, 52, "hw.py", late): ""})
    (handed,) = download.read(folder, ["hw"]).handins
    assert (handed.student.id, list(handed.open()[0])) == ("1815", ["hw.py"])
    assert handed.attempts[0].arrival.late is late


def test_numbers_in_the_names_of_groups_and_of_files_are_told_from_ids(tmp_path):
    chance = random.Random(2)
    for turn in range(60):
        users = chance.sample(range(20_000, 90_000), chance.randint(1, 6))
        names, expected = [], {}
        for n, user in enumerate(users, 1):
            name = chance.choice([f"team_{n}", f"Team {n}", "Smith, Jo", str(n)])
            file = chance.choice(["hw.py", "1_hw.py", "20271234_hw.py", "2027_01_hw.py"])
            names.append(canvas_name(name, user, 4_000_000 + chance.randrange(9000), file))
            expected[str(user)] = [file]
        assert students(tmp_path / str(turn), names) == expected, names


def test_two_files_of_one_upload_are_not_taken_for_two_attempts(tmp_path):
    files = {"hw.py": "", "hw-2.py": "", "util.py": "def add(): ...", "util-1.py": "def pay(): ..."}
    folder = write(tmp_path, {canvas_name("Ada", 1815, 900 + n, f): files[f] for n, f in enumerate(files)})
    (handed,) = download.read(folder, ["hw", "hw-2"]).handins
    assert [set(attempt) for attempt in handed.open()] == [set(files)]


def test_the_gradebook_settles_a_name_that_reads_two_ways(tmp_path):
    names = {"7": "Turing, Alan", "1815": "Lovelace, Ada", "2027": "Hopper, Grace"}
    assert students(tmp_path / "a", ["turingalan_7_1815_52_hw.py"], names) == {"7": ["52_hw.py"]}
    assert students(tmp_path / "b", ["team_2027_1815_52_hw.py"], names) == {"1815": ["hw.py"]}


@pytest.fixture
def upload(tmp_path):
    """Grades week 2, with these cells in Ada's row. Gives what Canvas would take, and the troubles."""

    def run(cells, marks, sheet=SHEET, **options):
        book = lms_sheet.read(
            write(tmp_path, {"b.csv": sheet.format(*cells)}) / "b.csv", {"week2": "Lists"}, None
        )
        filled = fill(Register([Handin(ADA)], book, [ADA]), {ADA: marks}, TERM, **options)
        return canvas_import(filled.content), " ".join(
            line for line in filled.troubles if "no hand-in" not in line
        )

    return run


def test_every_assignment_of_the_term_goes_to_its_column(upload):
    cells, troubles = upload(["", ""], {"week1": UploadMark(1, 2, given=False), "week2": UploadMark(3, 4)})
    assert {place: cell for place, cell in cells.items() if cell} == {ONE: 5, TWO: 15}
    assert not troubles


@pytest.mark.parametrize(
    ("held", "mark", "sent", "words"),
    [
        ("EX", UploadMark(0, 4), "EX", "Excused"),
        ("ex", UploadMark(4, 4), "ex", "Excused"),
        ("EX", UploadMark(None, 0, excused=True), "EX", ""),
        ("", UploadMark(None, 0, excused=True), "EX", ""),
        ("12.00", UploadMark(None, 0, excused=True), "EX", "takes the place of 12.00"),
        ("N/A", UploadMark(4, 4), "N/A", "not assigned"),
        ("12.00", UploadMark(None, 4), 12, "no mark yet"),
        ("12.00", UploadMark(0, 4, missing=True), 12, "lacks the work"),
        ("12.00", UploadMark(0, 4, missing=True, earlier=((2.4, 4),)), 12, "lacks the work"),
        ("", UploadMark(0, 4, missing=True), 0, ""),
        ("12.00", UploadMark(1, 4), 5, "5 takes the place of 12.00"),
        ("12.00", UploadMark(1, 4, given=False), 12, "another mark"),
        ("B+", UploadMark(1, 4, given=False), "B+", "another mark"),
        ("6.67", UploadMark(3, 3, given=False, earlier=((2, 6),)), 20, "6.67 to 20"),
        ("", UploadMark(3, 4, penalised=True), "", "lms_late_policy: off"),
    ],
)
def test_a_mark_in_the_sheet_gives_way_only_to_new_work_or_a_correction_of_our_own(
    upload, held, mark, sent, words
):
    cells, troubles = upload(["", held], {"week2": mark})
    assert cells[TWO] == sent
    assert words in troubles if words else not troubles


def test_a_late_mark_goes_once_canvas_is_known_to_take_no_penalty(upload):
    assert upload(["", ""], {"week2": UploadMark(3, 4, penalised=True)}, policy_off=True)[0][TWO] == 15
    late = {"week1": UploadMark(8, 10, penalised=True, given=False)}
    assert "second late penalty" in upload(["6.00", ""], late, policy_off=True)[1]


@pytest.mark.parametrize("title", ["Week 1 (41)", "Homework A (41)"])
def test_the_only_column_is_not_taken_when_it_is_last_weeks(upload, title):
    sheet = f"Student,ID,Section,{title}\nPoints Possible,,,10\nAda,1815,One,{{}}\n"
    cells, troubles = upload(
        ["5"], {"week1": UploadMark(1, 2, given=False), "week2": UploadMark(4, 4)}, sheet
    )
    assert cells == {("1815", title): 5}
    assert "--column" in troubles


def test_a_total_does_not_go_to_the_column_of_one_of_its_parts(tmp_path):
    write(tmp_path, {"b.csv": "Student,ID,Section,Week 1 (41)\nAda,1815,One,\n"})
    with pytest.raises(GradeError, match="None is named for week2"):
        lms_sheet.read(tmp_path / "b.csv", TERM, None)


@pytest.mark.parametrize("separator", ["\t", ";", "|"])
def test_the_copy_has_a_separator_that_canvas_takes(upload, separator):
    assert upload(["", ""], {"week2": UploadMark(1, 8)}, SHEET.replace(",", separator))[0][TWO] == 2.5


def feedback(room):
    with zipfile.ZipFile(room.out / "feedback.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_feedback_answers_one_file_of_each_student_in_that_files_type(room):
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": room.HALF}]})
    hostile = room.HALF + "# ``` </li>\x0c\x85 exit()\rraise SystemExit\n"
    files = {
        canvas_name("Lovelace, Ada", 1815, 52, "hw.py", late=True): hostile,
        canvas_name("Lovelace, Ada", 1815, 53, "notes.pdf", late=True): "",
        canvas_name("Lovelace, Ada", 1815, 60, "tools.py", late=True): "",
        canvas_name("Hopper, Grace", 1906, 54, "hw.ipynb"): notebook,
        canvas_name("team_7", 1912, 55, "work.zip"): room.zip({"hw.py": room.HALF}),
        canvas_name("Anon", 1913, 56, "answers.yaml"): "answers: {quiz.sum: 2}",
        canvas_name("Knuth, Don", 1938, 57, "hw_linked.py"): room.HALF,
        canvas_name(None, "anon_Ab3de", 58, "hw.py"): room.HALF,
        canvas_name("Ritchie, Dennis", 1941, 59, "hw.docx"): "",
    }
    room.hand_in(files)
    said = room.batch("hw", "quiz").stdout
    sent = {canvas_reupload(name): (name, content) for name, content in feedback(room).items()}
    assert {ids: name.rpartition(".")[2] for ids, (name, _) in sent.items()} == {
        ("1815", 52): "py",
        ("1906", 54): "ipynb",
        ("1912", 55): "zip",
        ("1913", 56): "yaml",
        ("1938", 57): "py",
        ("anon_Ab3de", 58): "py",
    }
    assert "no place for it: ritchiedennis (1941)" in said

    program = sent["1815", 52][1]
    assert compile(program, "hw.py", "exec").co_names == ()
    assert b"double(3)" in program
    assert b"return x * x" in program
    assert yaml.safe_load(sent["1913", 56][1]) is None
    assert "Double it" in zipfile.ZipFile(io.BytesIO(sent["1912", 55][1])).read("feedback.html").decode()
    nbformat = pytest.importorskip("nbformat")
    cells = nbformat.reads(sent["1906", 54][1].decode(), nbformat.NO_CONVERT)
    nbformat.validate(cells)
    assert "double(3)" in cells.cells[0].source


def test_feedback_holds_nothing_of_a_hidden_check(room):
    room.hand_in({"ada_1815_52_secret.py": "def triple(x):\n    print(x)\n    raise ValueError(x)\n"})
    room.batch("secret")
    (content,) = feedback(room).values()
    assert b"a large number is tripled" in content
    assert b"70707" not in content


ROSTER = """\
name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id
"Lovelace, Ada",1815,,ada,One,team_7,3,
"Hopper, Grace",1906,,grace,One,team_7,3,
"Turing, Alan",7,,alan,One,,,
"""


def test_a_groups_mark_goes_to_its_members_and_not_to_the_student_of_its_number(room):
    write(room.root, {"b.csv": SHEET.format("", "")})
    room.hand_in({canvas_name("team_7", 1815, 52, "hw.py"): room.HALF})

    def marks():
        cells = canvas_import((room.out / "gradebook.csv").read_bytes())
        return {user: cell for (user, _), cell in cells.items() if cell != ""}

    arguments = "hw", "--gradebook", "b.csv", "--column", "Week 1"
    assert "These seem to be groups: team_7" in room.batch(*arguments).stdout
    assert marks() == {"1815": 5}  # a 0 for a partner would be given to the whole group

    write(room.out, {groups.NAME: ROSTER})
    assert "seem to be groups" not in room.batch(*arguments).stdout
    assert marks() == {"1815": 5, "1906": 5}
    ((name, content),) = feedback(room).items()
    assert canvas_reupload(name) == ("1815", 52)
    assert b"Feedback for team_7" in content

    write(room.out, {"overrides.csv": "student,exercise,comment\n1906,hw,See me.\n"})
    assert "each other's pages" in room.batch(*arguments).stdout
    assert not feedback(room)


def test_groups_count_only_where_the_download_is_named_for_them(tmp_path):
    listed = groups.read(write(tmp_path, {"g.csv": ROSTER}) / "g.csv")

    def entered(*handed):
        return list(Register([Handin(student) for student in handed], None, groups=listed).entries)

    assert entered(ADA) == ["1815"]
    assert entered(Student(id="Team 7")) == ["1815", "1906"]
    assert entered(Student(id="7", name="team_7", lms="Canvas")) == ["7"]
    with pytest.raises(GradeError, match="cannot tell"):
        groups.read(write(tmp_path, {"g.csv": "student,group\na,1.1\nb,11\n"}) / "g.csv")


WEEKS = """
    timezone: Europe/Sofia
    assignments:
      week1: {work: [hw], due: 2027-01-18, late: {per_day: 10%}}
      week2: {title: Lists, work: [secret]}
      week3: {work: [quiz]}
"""


def test_a_term_goes_to_canvas_week_by_week_and_loses_no_mark(room):
    write(room.course, {"course.yaml": WEEKS})

    def run(files, *ids, ada=("", "")):
        room.handins = write(room.root / str(len(list(room.root.iterdir()))), files)
        write(room.root, {"b.csv": SHEET.format(*ada)})
        said = room.batch(*ids, "--gradebook", "b.csv").stdout
        cells = canvas_import((room.out / "gradebook.csv").read_bytes())
        return {(user, title[5]): cell for (user, title), cell in cells.items() if cell != ""}, said

    write(room.out, {"times.csv": "student,assignment,time\n1906,week1,2027-01-19 09:00\n"})
    files = {"lovelaceada_1815_52_hw.py": room.RIGHT, "hoppergrace_LATE_1906_53_hw.py": room.RIGHT}
    cells, said = run(files, "week1")
    assert cells == {("1815", "1"): 10}
    assert "held back" in said
    assert b"# Your mark: 1.8 of 2\n" in feedback(room)["hoppergrace_LATE_1906_53_hw.py"]

    write(room.course, {"course.yaml": WEEKS + "    lms_late_policy: off\n"})
    cells, said = run({"lovelaceada_1815_60_secret.py": "def triple(x): return 3 * x"}, ada=("7.00", ""))
    assert cells == {("1815", "1"): 7, ("1815", "2"): 20, ("1906", "1"): 9}
    assert "another mark" in said
    assert [canvas_reupload(name) for name in feedback(room)] == [("1815", 60)]

    cells, said = run({"turingalan_7_61_hw.py": room.HALF}, "week1", ada=("10.00", "20.00"))
    assert cells == {("1815", "1"): 10, ("1815", "2"): 20, ("1906", "1"): 9, ("7", "1"): 5}
    assert "no hand-in" not in said
