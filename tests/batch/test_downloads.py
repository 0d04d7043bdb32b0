"""Who handed in what, in each layout. No code runs here."""

import random
import stat
import zipfile

import pytest
from support import write

from grader.batch.plan import Planner
from grader.course.course import Course
from grader.errors import GradeError
from grader.submissions import download

A, B, OLD = b"a = 1\n", b"b = 2\n", b"old = 0\n"
RECEIPT = b"Name: Ada L (ada_l)\nAssignment: HW_1\n"

LAYOUTS = {
    "folders": ({"ada/hw.py": A, "bob/src/deep/HW.py": B}, "ada", "bob"),
    "loose": ({"ada.py": A, "bob.py.txt": B, "README.md": b""}, "ada", "bob"),
    "dated, like Canvas": ({"a_2024_10_hw.py": A, "b_2024_10_hw.py": B}, "a_2024_10_hw", "b_2024_10_hw"),
    "enclosed": ({"w1/all/ada/hw.py": A, "w1/all/bob/hw.py": B, "__MACOSX/w1/._hw.py": b"\0"}, "ada", "bob"),
    "accents": ({"Jose\u0301/hw.py": A, "李明/hw.py": B}, "José", "李明"),
    "canvas": ({"smithjo_11_901_hw-1.py": A, "smithjo_LATE_12_902_HW (1).py": B}, "11", "12"),
    "canvas, anonymous": (
        {"anon_Ab3de_9_hw.py": A, "LATE_anon_Zy9xw_8_hw.py": B},
        "anon_Ab3de",
        "anon_Zy9xw",
    ),
    "canvas, twice": (
        {"a_11_9_hw.py": OLD, "a_11_10_hw-1.py": A, "b_12_7_hw.py": OLD, "b_12_8_hw.py": B},
        "11",
        "12",
    ),
    "canvas, by section": ({"s1/ada_11_9_hw.py": A, "s2/bob_12_8_hw.py": B}, "11", "12"),
    "moodle": (
        {
            "Jo Smith_7_assignsubmission_file/hw.py": A,
            "Jo Smith_7_assignsubmission_onlinetext/onlinetext.html": b"",
            "Jo Smith_8_assignsubmission_file_/hw.py": B,
        },
        "7",
        "8",
    ),
    "moodle, flat": ({"A_7_assignsubmission_file_hw.py": A, "B_8_assignsubmission_file_hw.py": B}, "7", "8"),
    "blackboard": (
        {
            "HW_1_ada_l_attempt_2024-09-24-21-26-00.txt": RECEIPT,
            "HW_1_ada_l_attempt_2024-09-24-21-26-00_hw (1).py": A,
            "HW_1_ada_l_attempt_2024-09-23-08-00-00_hw.py": OLD,
            "HW_1_bob_l_attempt_2024-09-24-10-00-00_hw.py": B,
        },
        "ada_l",
        "bob_l",
    ),
    "blackboard, with numbers for names": (
        {
            "hw_1_4711_attempt_2024-09-24-21-26-00_x_attempt_2020-01-01-00-00-00_hw.py": A,
            "hw_1_4712_attempt_2024-09-24-21-26-00_hw.py": B,
        },
        "4711",
        "4712",
    ),
    "canvas, with a file named as in Moodle": (
        {"a_11_9_x_7_assignsubmission_file_hw.py": A, "b_12_8_hw.py": B},
        "11",
        "12",
    ),
    "brightspace": (
        {
            "31-5 - Ada Smith-Lee - Oct 2, 2024 926 PM/hw.py": A,
            "31-5 - Ada Smith-Lee - Oct 2, 2024 1205 PM/hw.py": OLD,
            "31-5 - Ada Smith-Lee - Sep 24, 2024 1126 PM/hw.py": OLD,
            "32-5 - Bob - Sep 24, 2024 926 PM - hw.py": B,
            "index.html": b"",
        },
        "31",
        "32",
    ),
}


def read(room, path, ids=("hw",)):
    """Each student's graded file, or else the reason why there is none."""
    planner = Planner(Course(room.course), ids)
    found = {}
    for handed in download.read(path, ids).handins:
        task, intake = planner.plan(handed).tasks[0]
        found[handed.student.id] = task.submissions[0].files.get("hw.py", intake.trouble or intake.fault)
    return found


def read_zip(room, files, ids=("hw",)):
    return read(room, write(room.root, {"week.zip": room.zip(files)}) / "week.zip", ids)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_is_read_as_a_folder_a_zip_and_a_zip_in_a_folder(room, layout):
    files, first, second = LAYOUTS[layout]
    room.hand_in(files)
    assert read(room, room.handins) == {first: A, second: B}
    assert read_zip(room, files) == {first: A, second: B}
    assert read(room, write(room.root / "downloads", {"x.zip": room.zip(files)})) == {first: A, second: B}


def test_a_students_own_zip_is_opened(room):
    own = room.zip({"project/hw.py": A, "__MACOSX/project/._hw.py": b"\0"})
    assert read_zip(room, {"ada_11_9_work.zip": own, "bob_12_8_hw.py": B}) == {"11": A, "12": B}
    assert read_zip(room, {"ada.zip": own, "bob/x.zip": room.zip({"y.zip": own})}) == {"ada": A, "bob": A}


@pytest.mark.parametrize("path", ["ada/hw.py", "ada/project/hw.py", "week/ada/hw.py", "ada/main.py"])
def test_a_class_of_one_is_not_taken_for_an_enclosing_folder(room, path):
    assert read_zip(room, {path: A}) == {"ada": A}


def test_names_in_utf8_without_the_zips_flag_keep_their_accents(room):
    packed = room.zip({"Zo??/hw.py": A, "b/hw.py": B}).replace(b"Zo??", "Zoë".encode())
    assert "Zoë" in read(room, write(room.root, {"x.zip": packed}) / "x.zip")


def test_nobody_is_dropped_in_silence(room):
    room.hand_in({"ada/hw.py": A, "bob/essay.pdf": b"", "cy/a/hw.py": A, "cy/b/hw.py": B, "di.zip": b"junk"})
    (room.handins / "ed").mkdir()
    found = read(room, room.handins)
    assert "essay.pdf" in found["bob"]
    assert "a/hw.py and b/hw.py" in found["cy"]
    assert "not a zip" in found["di"]
    assert "no file" in found["ed"]


def test_a_document_among_loose_files_is_a_student_and_among_folders_is_listed(room):
    assert "bob.docx" in read_zip(room, {"ada.py": A, "bob.docx": b""})["bob"]
    room.hand_in({"ada/hw.py": A, "bob/hw.py": B, "rubric.pdf": b""})
    assert download.read(room.handins, ["hw"]).passed_over == ["rubric.pdf"]


def test_a_loose_file_among_several_exercises_gets_a_reason(room):
    assert "one id" in read_zip(room, {"ada.py": A, "bob/hw.py": B}, ("hw", "secret"))["ada"]


def test_escapes_links_and_large_files_cost_only_their_student(room):
    link = zipfile.ZipInfo("link/hw.py")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    nested = room.zip({"hw.py": A})
    for _ in range(4):
        nested = room.zip({"again.zip": nested})
    files = {"ada/hw.py": A, "up/../../hw.py": B, link: "../ada/hw.py", "big/hw.py": b" " * 3_000_000}
    found = read_zip(room, files | {"own.zip": room.zip({"../hw.py": B}), "deep.zip": nested, "/hw.py": B})
    assert found.pop("ada") == A
    reasons = {"up": "leads out", "own": "leads out", "link": "a link", "big": "2 MB", "deep": "3 deep"}
    assert {student: reasons[student] in found[student] for student in found} == dict.fromkeys(reasons, True)
    assert not (room.root / "hw.py").exists()


def test_a_damaged_zip_never_costs_another_student(room):
    chance = random.Random(4)
    sound = room.zip({"work/hw.py": A * 20, "work/in.zip": room.zip({"é.py": B})})
    files = {"ada/hw.py": A}
    for n in range(1500):
        damaged = bytearray(sound)
        for _ in range(chance.randint(1, 4)):
            damaged[chance.randrange(len(damaged))] = chance.choice([0, 255, chance.randrange(256)])
        files[f"s{n}.zip"] = bytes(damaged)
    found = read_zip(room, files)
    assert found.pop("ada") == A
    assert len(found) == 1500
    assert all(work in (A * 20, B) or isinstance(work, str) for work in found.values())


def test_links_on_disk_are_refused(room):
    room.hand_in({"ada/hw.py": A, "bob/notes.txt": b""})
    (room.handins / "bob/hw.py").symlink_to(room.handins / "ada/hw.py")
    (room.handins / "cy").symlink_to(room.handins / "ada")
    found = read(room, room.handins)
    assert "a link" in found["bob"]
    assert "a link" in found["cy"]


def test_large_data_and_a_virtual_environment_do_no_harm(room):
    files = {"ada/hw.py": A, "ada/data.bin": bytes(3_000_000), "ada/env/pyvenv.cfg": b"", "ada/env/hw.py": B}
    assert read_zip(room, files | {"bob/hw.py": B}) == {"ada": A, "bob": B}


@pytest.mark.parametrize(("files", "words"), [({"x/.keep": ""}, "no hand-ins"), ({"x": "text"}, "not a zip")])
def test_what_is_no_class_is_an_error(room, files, words):
    with pytest.raises(GradeError, match=words):
        download.read(write(room.root, files) / "x", ["hw"])
