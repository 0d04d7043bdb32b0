import pytest
from support import write

from grader.course.course import Course
from grader.submissions import folder, handin, modules
from grader.submissions.folder import Refused
from grader.submissions.names import Ambiguous

WORK = b"def double(x):\n    return x + x\n"
OTHER = b"def double(x):\n    return 0\n"


@pytest.fixture
def hw(room):
    write(room.course, {"exercises/hw-2/exercise.yaml": "title: Another\ncases: [{prints: a}]\n"})
    return Course(room.course).exercise("hw")


@pytest.mark.parametrize(
    "name",
    ["hw-1.py", "HW.py", "hw (1).py", "hw(2).PY", "hw.py.txt", "hw.py.py", "hw copy.py", "Copy of hw.py"],
)
def test_a_renamed_file_is_matched_and_reported(hw, name):
    picked = handin.choose(hw, {name: WORK, "notes.txt": b""})
    assert picked.files == {"hw.py": WORK}
    assert picked.notes == (f"{name} was graded as hw.py.",)


@pytest.mark.parametrize("mark", ["-3", "-0f8fad5b-d9cb-469f-a165-70867728950e", " (1)-7"])
@pytest.mark.parametrize("id", ["hw", "hw-2"])
def test_what_canvas_adds_to_a_repeated_name_is_taken_off_every_file(hw, room, id, mark):
    files = {f"{id}{mark}.py": b"import helper", f"helper{mark}.py": WORK, f"answers{mark}.yaml": b""}
    course = Course(room.course)
    assert set(handin.choose(course.exercise(id), files).files) == {f"{id}.py", "helper.py"}
    assert not handin.choose(course.exercise("hw" if id == "hw-2" else "hw-2"), files, guess=True).files
    assert handin.answers_file(files) == f"answers{mark}.yaml"


@pytest.mark.parametrize("name", ["hw-2.py", "secret.py", "test_hw.py", "hw.txt", "secret_final.py"])
def test_another_exercises_file_or_a_test_is_never_taken(hw, name):
    assert not handin.choose(hw, {name: WORK}, guess=True, sole=True).files


@pytest.mark.parametrize(
    "names", [("hw (1).py", "hw (2).py"), ("a/hw.py", "b/hw.py"), ("HW.py", "old/hw.py")]
)
def test_two_candidates_are_ambiguous_only_if_they_differ(hw, names):
    with pytest.raises(Ambiguous, match="differ"):
        handin.choose(hw, dict(zip(names, (WORK, OTHER), strict=True)))
    assert handin.choose(hw, dict.fromkeys(names, WORK)).files == {"hw.py": WORK}


def test_the_exact_name_beats_a_copy_and_a_backup(hw):
    picked = handin.choose(hw, {"hw.py": WORK, "hw (1).py": OTHER, "backup/hw.py": OTHER})
    assert picked.files == {"hw.py": WORK}
    assert len(picked.notes) == 2


@pytest.mark.parametrize("name", ["hw (1).py", "week1/hw.py", "hw_final.py"])
def test_an_untouched_starter_gives_way_to_edited_work(hw, name):
    assert handin.choose(hw, {"hw.py": hw.starter["hw.py"], name: WORK}, guess=True).source == name


def test_the_only_program_is_the_work_only_when_the_hand_in_is_for_one_exercise(hw):
    files = {"main.py": b"import tools\n" + WORK, "tools.py": b""}
    assert set(handin.choose(hw, files, sole=True).files) == {"hw.py", "tools.py"}
    assert not handin.choose(hw, files, guess=True).files


def test_only_imported_modules_come_along(hw, tmp_path):
    files = {
        "hw.py": "import one\nfrom pkg import two\nimport random, yaml",
        "one-1.py": "import deep",
        "deep.py": "",
    }
    files |= {"pkg/__init__.py": "", "pkg/two.py": "from . import three", "pkg/three.py": ""}
    work = write(
        tmp_path / "work", files | {"unused.py": "", "Random.py": "", "yaml-1.py": "", "conftest.py": ""}
    )
    assert set(handin.find(hw, work).files) == set(files) - {"one-1.py"} | {"one.py"}


def test_work_in_another_module_of_the_starter_needs_no_main_file(room):
    write(room.course, {"exercises/hw/starter/tools.py": "# yours\n"})
    picked = handin.choose(Course(room.course).exercise("hw"), {"Tools.py": WORK}, guess=True, sole=True)
    assert picked.files["tools.py"] == WORK


def test_a_courses_solutions_and_starters_are_not_the_students(hw, room):
    assert not handin.find(hw, room.root, nested=True).files
    assert handin.find(hw, room.course / "solutions").files


def test_a_large_folder_is_not_searched_below_its_top(hw, tmp_path, monkeypatch):
    home = write(tmp_path / "home", {"old/hw.py": OTHER} | {f"photos/{n}.jpg": "" for n in range(20)})
    assert handin.find(hw, home, nested=True).files
    assert not handin.find(hw, home).files
    monkeypatch.setattr(folder, "MOST_FILES", 10)
    assert not handin.find(hw, home, nested=True).files


def test_links_are_not_followed(hw, room, tmp_path):
    work = tmp_path / "work"
    work.mkdir()
    (work / "hw.py").symlink_to(room.course / "solutions/hw.py")
    (work / "src").symlink_to(room.course / "solutions")
    for path in (work, work / "hw.py", work / "src", work / "src/hw.py"):
        with pytest.raises(Refused, match="is a link"):
            handin.find(hw, path)
    (work / "hw.py").unlink()
    (work / "hw.py").write_text("from src.hw import double")
    assert list(handin.find(hw, work).files) == ["hw.py"]


@pytest.mark.parametrize("content", [b"", b"<html>", b'{"cells": 3}', b"\xff\xfe", b"[" * 100_000])
def test_a_damaged_notebook_is_refused_by_name(content):
    with pytest.raises(Refused, match=r"hw\.ipynb is not a notebook"):
        modules.code_of("hw.ipynb", content)
