"""`kind: written`, from the teacher's scaffold to the marks."""

import json
import re

import pytest
from support import grade, write

import grader
from grader.course.course import Course
from grader.course.problems import SpecError
from grader.submissions import handin
from grader.submissions.folder import Refused

SPEC = """
    title: Mean or median
    kind: written
    prompt: Which is better?
    rubric:
      - {id: why, text: Gives a reason, points: 2}
      - {id: clear, text: Is clear}
"""
STARTER = "# Mean or median\n\nWrite here.\n"
ESSAY = {
    "exercises/essay/exercise.yaml": SPEC,
    "exercises/essay/starter/essay.md": STARTER,
    "solutions/essay.md": "The model says: one outlier moves the mean.",
}
PDF = b"%PDF-1.7\n\0 an answer"


@pytest.fixture
def room(room):
    write(room.course, ESSAY)
    return room


def pick(room, files, sole=False):
    files = {name: each if isinstance(each, bytes) else each.encode() for name, each in files.items()}
    return handin.choose(Course(room.course).exercise("essay"), files, guess=True, sole=sole)


@pytest.mark.parametrize(
    "name",
    [
        "ESSAY.MD",
        "essay (1).md",
        "essay-2.md",
        "essay.md.txt",
        "essay.txt",
        "essay.markdown",
        "essay",
        "Copy of essay.md",
        "week 3/essay.md",
        "Ada_essay_final.md",
        "exercises/essay/starter/essay.md",
    ],
)
def test_the_answer_is_found_under_other_names_beside_an_untouched_starter(room, name):
    picked = pick(room, {"essay.md": STARTER, name: "The median.", "hw.py": "pass"})
    assert (picked.source, picked.files) == (name, {"essay.md": b"The median."})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_text_is_the_same_however_it_was_saved(room, encoding):
    picked = pick(room, {"essay.md": "Медиана\r\nis é.\r\n".encode(encoding)})
    assert (picked.files["essay.md"].decode(), picked.notes) == ("Медиана\nis é.\n", ())


def test_letters_that_cannot_be_read_are_reported(room):
    assert "not saved as UTF-8" in pick(room, {"essay.md": "Медиана".encode("cp1251")}).notes[0]


def test_markers_get_every_file_that_could_be_the_answer_and_its_pictures(room):
    files = {"essay.md": "One ![](img/p.png) ![](../x.png)", "essay (1).md": "Two", "essay.pdf": PDF}
    picked = pick(room, files | {"img/p.png": b"\x89PNG", "../x.png": b"outside", "other.png": b""})
    assert set(picked.files) == {"essay.md", "essay (2).md", "essay (3).md", "p.png"}
    assert picked.used == {*files, "img/p.png"}


@pytest.mark.parametrize("name", ["essay.pdf", "essay.docx", "essay.ipynb", "essay.md"])
def test_two_documents_that_cannot_be_shown_are_never_the_same_work(room, name):
    one, other = (pick(room, {name: PDF + end}).files["essay.md"] for end in (b"1", b"2"))
    assert one != other
    assert b"cannot be shown" in one


def test_text_typed_into_canvas_is_read_without_the_students_name(room):
    page = "<title>Essay: Ada</title><h1>Essay: Ada</h1><div><p>One &amp; two</p><p>Three</p></div>"
    assert pick(room, {"text.html": page}, sole=True).files == {"essay.md": b"One & two\n\nThree"}


def test_a_document_of_another_name_is_for_a_marker_to_open(room):
    with pytest.raises(Refused, match=r"thoughts\.docx"):
        pick(room, {"essay.md": STARTER, "thoughts.docx": PDF})
    assert not pick(room, {"hw.py": "pass", "hw.pdf": PDF, "requirements.txt": "numpy"}).files


def test_a_student_never_gets_a_pass_or_a_score(room, tmp_path):
    assert grade("release", tmp_path / "copy", cwd=room.course).returncode == 0
    assert not any(b"outlier" in path.read_bytes() for path in tmp_path.glob("copy/**/*.*") if path.is_file())
    for course in (room.course, tmp_path / "copy"):
        folder = write(tmp_path / f"in-{course.name}", {"essay.pdf": PDF})
        runs = [grade("essay", "--course", course, cwd=folder) for _ in range(2)]
        assert (folder / "essay.md").read_text() == STARTER
        write(folder, {"essay.md": "The median."})
        runs += [grade("essay", "--course", course, cwd=folder), grade("--course", course, cwd=folder)]
        assert [run.returncode for run in runs] == [1, 0, 0, 0]
        assert all("Gives a reason (2 points)" in run.stdout for run in runs[:3])
        assert "Mean or median  (recorded)" in runs[3].stdout
        assert not re.search(r"(?i)passed|score:|0 of 0", "".join(run.stdout for run in runs))


def test_the_library_and_the_ci_formats_give_no_score(room, tmp_path):
    folder = write(tmp_path / "work", {"essay.md": STARTER})
    assert not grader.grade("essay", folder, course=room.course).done
    write(folder, {"essay.md": "The median."})
    result = grader.grade("essay", folder, course=room.course)
    assert (result.by_hand, result.recorded, result.passed, result.max_score) == (True, True, False, 0)
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}
    options = ["--json", "--junit", "j.xml", "--min-score", "1", "--course", room.course]
    done = grade("essay", *options, cwd=folder, env=env)
    assert (done.returncode, json.loads(done.stdout)["by_hand"]) == (0, True)
    assert 'skipped="1"' in (junit := (folder / "j.xml").read_text())
    assert not re.search(r"(?i)passed|0 of 0|name=\"score", junit + (tmp_path / "summary").read_text())


def test_each_student_gets_their_own_version_of_the_starter(room, tmp_path):
    spec = SPEC + "    variables: {n: {min: 100, max: 999}}\n"
    starter = "\ufeffAbout {{ n }}:\r\n".encode()
    write(room.course, {"exercises/essay/exercise.yaml": spec, "exercises/essay/starter/essay.md": starter})
    assert grade("verify", "essay", "--strict", cwd=room.course).returncode == 0
    assert grade("release", tmp_path / "copy", "essay", cwd=room.course).returncode == 0
    grade("essay", "--student", "s1", cwd=tmp_path / "copy")
    number = Course(room.course).exercise("essay", "s1").values["n"]
    assert (tmp_path / "copy/essay.md").read_text() == f"About {number}:\n"
    assert not grader.grade("essay", tmp_path / "copy/essay.md", course=room.course, student="s1").recorded


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"exercise.yaml": "title: T\nkind: written"}, "needs a `rubric`"),
        ({"exercise.yaml": SPEC + "    points: 3"}, "Remove `points`"),
        ({"exercise.yaml": SPEC + "    cases: [{prints: x}]"}, "`cases` is not for"),
        ({"checks.py": "def test(): pass"}, "Nothing runs checks.py"),
        ({"starter/essay.md": b"\xe9"}, "not UTF-8"),
    ],
)
def test_a_faulty_exercise_is_refused(room, files, message):
    write(room.course / "exercises/essay", files)
    with pytest.raises(SpecError, match=message):
        Course(room.course).exercise("essay")


def test_a_starter_that_holds_the_model_answer_is_not_released(room, tmp_path):
    write(room.course, {"exercises/essay/starter/essay.md": STARTER + ESSAY["solutions/essay.md"]})
    for command in (["verify", "essay"], ["release", tmp_path / "copy"]):
        done = grade(*command, cwd=room.course)
        assert done.returncode
        assert "model answer" in done.stdout + done.stderr


def test_work_is_pending_until_it_is_marked_and_then_is_late_like_any_other(room):
    week = "{work: [hw, essay], due: 2020-01-01 12:00, late: {per_day: 10%}}"
    write(room.course, {"course.yaml": f"title: T\ntimezone: UTC\nassignments:\n  week: {week}\n"})
    essays = {"ada/essay.md": "The median.", "bob/essay.pdf": PDF, "cy/essay.md": "", "di/essay.md": STARTER}
    room.hand_in(essays | {"ed/thoughts.docx": PDF})
    room.hand_in({f"{who}/hw.py": room.RIGHT for who in ("ada", "bob", "cy", "di", "ed", "fay")})
    assert re.search(r"essay +1 of 6 have a mark", room.batch("week").stdout)
    assert [(row["essay"], row["week"]) for row in room.table()] == [("", "")] * 5 + [("0", "2")]

    marks = [f"{who},essay,{item}," for who in ("ada", "ed") for item in ("why,2", "clear,0.5")]
    times = "student,assignment,time\nada,week,2020-01-02 11:00\ned,week,2020-01-02 11:00\n"
    header = "student,exercise,item,points,comment"
    write(room.out, {"marks/me.csv": "\n".join([header, *marks]), "times.csv": times})
    room.batch("week")
    assert [row["week"] for row in room.table()] == ["4", "", "", "", "4", "2"]
    page = room.page("ada")
    assert "The median." in page
    assert "0.5 of 1" in page
    assert "outlier" not in page


def test_an_answer_that_may_be_in_a_damaged_zip_is_no_zero(room):
    room.hand_in({"a_101_1_essay.md": "One.", "b_102_2_essay.zip": b"PK damaged"})
    assert "essay.zip" in room.batch("essay").stdout
    assert [row["essay"] for row in room.table()] == ["", ""]


def test_loose_documents_named_for_students_are_a_class(room):
    room.hand_in({"download/ada.md": "One.", "download/bob.pdf": PDF, "download/cy.txt": "Three."})
    room.batch("essay", "--min-score", "50%")
    assert [(row["student"], row["essay"]) for row in room.table()] == [("ada", ""), ("bob", ""), ("cy", "")]
    assert "Three." in room.page("cy")


@pytest.mark.parametrize(("sizes", "shown"), [([1] * 11, 10), ([20_000_000] * 2, 1), ([40_000_000], 0)])
def test_a_picture_past_the_limits_is_left_out_with_a_note(room, sizes, shown):
    pictures = {f"p{n}.png": bytes(size) for n, size in enumerate(sizes)}
    picked = pick(room, {"essay.md": "".join(f"![]({name})" for name in pictures), **pictures})
    assert set(picked.files) == {"essay.md", *list(pictures)[:shown]}
    assert [note.partition(". ")[0] for note in picked.notes] == [f"Markers do not see p{shown}.png"]
