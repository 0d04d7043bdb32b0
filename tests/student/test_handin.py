import json
import random
import unicodedata
import zipfile

import pytest
from support import grade, notebook, write

from grader.batch.plan import Planner
from grader.course.course import Course
from grader.errors import GradeError
from grader.submissions import download, handin
from grader.submissions.packing import HANDIN_COMMENT, zipped
from grader.workspace import handin as own_handin

COURSE = {
    "course.yaml": "assignments: {week1: {work: [bank, lab, mine, quiz]}, week2: {work: [later, sum]}}\n",
    "exercises/bank/exercise.yaml": "title: Bank\ncases: [{call: f(), returns: 1}]\n",
    "exercises/bank/starter/bank.py": "from ledger.account import f\n",
    "exercises/bank/starter/rates.csv": "1\n",
    "exercises/bank/starter/ledger/account.py": "def f(): pass\n",
    "exercises/bank/checks.py": "from ledger.report import g\ndef test_g():\n    assert g() == 2\n",
    "solutions/bank/ledger/account.py": "def f(): return 1\n",
    "solutions/bank/ledger/report.py": "def g(): return 2\n",
    "exercises/lab/exercise.yaml": "title: Lab\ncases: [{call: x, returns: 1}]\n",
    "exercises/lab/starter/lab.ipynb": notebook("x = 0"),
    "exercises/mine/exercise.yaml": """
        title: Mine
        variables: {n: {min: 1, max: 9999}}
        cases: [{prints: "{{ n }}"}]
    """,
    "exercises/later/exercise.yaml": "title: Later\ncases: [{prints: 1}]\n",
    "exercises/sum/exercise.yaml": "title: Sum\nkind: number\nanswer: 4\n",
    "quizzes/quiz.yaml": "title: Quiz\nquestions: [{kind: number, answer: 2}, {kind: number, answer: 3}]\n",
}
WEEK = ["bank", "lab", "mine", "quiz"]
WORK = {
    "bank.py": "from ledger.account import f\n",
    "ledger/account.py": "from ledger.é import one\ndef f(): return one\n",
    "ledger/é.py": "one = 1\n",
    "ledger/report.py": "def g(): return 2\n",
    "lab.ipynb": notebook("x = 1"),
}
OTHERS = [
    "later.py",
    "friend/bank.py",
    "scratch.py",
    "rates.csv",
    "ledger/__pycache__/a.pyc",
    "old.zip",
    ".env",
]


def names(path):
    with zipfile.ZipFile(path) as archive:
        return archive.namelist()


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("handin") / "course", COURSE)
    assert grade("release", "../copy", cwd=folder).returncode == 0
    return folder


@pytest.fixture
def run(course, tmp_path):
    return lambda *words, **more: grade(*words, "--course", course.parent / "copy", cwd=tmp_path, **more)


@pytest.fixture(scope="module")
def handed(course):
    n = Course(course).exercise("mine", "s42").values["n"]
    answers = "student: s42\nanswers: {quiz.1: 2, quiz.2: 3, sum: 4}\n"
    own = WORK | {"mine.py": f"print({n})\n", "answers.yaml": answers}
    copy = write(course.parent / "copy", own | dict.fromkeys(OTHERS, "print(2)\n"))
    return copy / "handin.zip", [grade("handin", "week1", cwd=copy) for _ in range(2)][1]


def test_the_zip_holds_the_work_and_nothing_else(handed):
    path, done = handed
    assert (done.returncode, names(path)) == (0, sorted([*WORK, "mine.py", "answers.yaml"]))
    assert "no exercise uses it: scratch.py." in done.stdout
    with zipfile.ZipFile(path) as archive:
        assert b"sum" not in archive.read("answers.yaml")


def test_batch_gives_full_marks_on_the_students_own_version(course, handed, tmp_path):
    write(tmp_path, {"in/lovelaceada_1815_52_handin-1.zip": handed[0].read_bytes()})
    assert grade("batch", "in", "week1", "--out", "out", "--course", course, cwd=tmp_path).returncode == 0
    results = map(json.loads, (tmp_path / "out/results.jsonl").read_text("utf-8").splitlines())
    assert {result["exercise"]: result["passed"] for result in results} == dict.fromkeys(WEEK, True)


def by_macos(content, folder="handin"):
    files = {name: content.read(name) for name in content.namelist()}
    forks = {f"__MACOSX/{folder}/._{name}": b"\0" for name in files}
    return {f"{folder}/{unicodedata.normalize('NFD', name)}": files[name] for name in files} | forks


PACKINGS = {
    "as it is": lambda path: path.read_bytes(),
    "in a zip": lambda path: zipped({"handin.zip": path.read_bytes()}),
    "by macOS": lambda path: zipped(by_macos(zipfile.ZipFile(path))),
    "by macOS, a second copy": lambda path: zipped(by_macos(zipfile.ZipFile(path), "handin 2")),
}


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize(
    "name",
    [
        "lovelaceada_LATE_1815_52_handin-2.zip",
        "lovelaceada_1815_52_handin__1_.zip",
        "Ada Lovelace_1815_assignsubmission_file/handin (1).zip",
        "Ada Lovelace_1815_assignsubmission_file_handin.zip",
        "HW 1_1815_attempt_2027-01-18-21-26-00_handin.zip",
        "1815-52 - Ada Lovelace - Jan 18, 2027 926 PM/handin.ZIP",
        "1815/handin.zip",
        "1815/handin (1).zip",
        "submissions/1815/handin-2.zip",
        "1815.zip",
    ],
)
def test_any_name_and_any_packing_give_the_same_work(course, handed, tmp_path, name, packing):
    def tasks(folder):
        [found] = download.read(folder, WEEK).handins
        return [task for task, _ in Planner(Course(course), WEEK).plan(found).tasks]

    plain = write(tmp_path / "plain", {"1815.zip": handed[0].read_bytes()})
    write(tmp_path, {"download.zip": zipped({name: PACKINGS[packing](handed[0])})})
    assert tasks(tmp_path / "download.zip") == tasks(plain)


OLD, NEW = {"later.py": b"print(0)"}, {"later.py": b"print(1)"}
PROJECT = {name: text.encode() for name, text in WORK.items() if name.endswith(".py")}
COPY = {"course.yaml": b""}


def planned(course, tmp_path, id, loose, *zips):
    packed = {f"up{n}.zip": zipped(files, comment=HANDIN_COMMENT) for n, files in enumerate(zips)}
    write(tmp_path, {"in/ada.zip": zipped(loose | packed), "in/bob/later.py": ""})
    [(task, intake)] = (
        Planner(Course(course), [id]).plan(download.read(tmp_path / "in", [id]).handins[0]).tasks
    )
    return task.submissions, intake


@pytest.mark.parametrize(
    "id, loose, packed, graded",
    [
        ("later", COPY | NEW, NEW, NEW),
        ("later", NEW, NEW, NEW),
        ("later", COPY | {"later.py": b""}, NEW, NEW),
        ("bank", {"bank.py": PROJECT["bank.py"]}, PROJECT, PROJECT),
        ("bank", COPY | PROJECT, PROJECT, PROJECT),
    ],
)
def test_work_that_is_also_in_the_zip_needs_no_note(course, tmp_path, id, loose, packed, graded):
    [work], intake = planned(course, tmp_path, id, loose, packed)
    assert (work.files, intake.notes) == (graded, ())


@pytest.mark.parametrize(
    "id, new, old", [("later", NEW, OLD), ("bank", PROJECT, PROJECT | {"ledger/report.py": b"g = 0"})]
)
def test_the_students_folder_is_newer_than_a_zip_that_was_made_in_it(course, tmp_path, id, new, old):
    [work], intake = planned(course, tmp_path, id, COPY | new, old, old)
    assert work.files == new and "an older copy" in intake.notes[0]


@pytest.mark.parametrize(
    "id, loose, zips",
    [
        ("later", OLD, [NEW]),
        ("bank", COPY | PROJECT | {"ledger/report.py": b"g = 0"}, [PROJECT | {"bank.py": b"import ledger"}]),
        ("later", {}, [OLD, NEW]),
        ("later", COPY | {"later_final.py": b"print(1)"}, [OLD]),
        ("bank", {"account.py": b"def f(): return 0"}, [PROJECT]),
        ("sum", {"answers.yaml": b"sum: 3"}, [{"answers.yaml": b"sum: 4"}]),
    ],
)
def test_other_copies_that_differ_get_no_grade(course, tmp_path, id, loose, zips):
    [work], _ = planned(course, tmp_path, id, loose, *zips)
    assert "the work differs" in work.fault


@pytest.mark.parametrize(
    "loose, packed", [(COPY | {"answers.yaml": b"sum: 4"}, b"sum: 3"), ({"answers.yaml": b"quiz.1: 2"}, None)]
)
def test_the_newest_answers_count(course, tmp_path, loose, packed):
    [work], _ = planned(course, tmp_path, "sum", loose, {"answers.yaml": packed or b"{quiz.1: 2, sum: 4}"})
    assert work.answer == ("4",)


@pytest.mark.parametrize("ids", [["mean"], ["mean", "test_f"]])
def test_a_module_that_another_exercise_gives_is_not_misnamed_work(tmp_path, ids):
    course = write(tmp_path / "course", {"course.yaml": "title: T"})
    assert grade("new", "write_tests", "test_f", cwd=course).returncode == 0
    write(course, {"exercises/mean/exercise.yaml": "title: Mean\ncases: [{call: 'mean([1])', returns: 1}]"})
    given = (course / "exercises/test_f/starter/test_f_module.py").read_bytes()
    spec = course / "exercises/test_f/exercise.yaml"
    spec.write_text(spec.read_text().replace("test_f_module", "averages"))
    write(tmp_path, {"course/exercises/test_f/starter/averages.py": given, "in/ada/averages.py": given})
    planned = Planner(Course(course), ids).plan(download.read(tmp_path / "in", ids).handins[0])
    [work] = planned.tasks[0][0].submissions
    assert (work.absent, work.fault, planned.flags) == (True, "", [])


def test_it_says_what_is_missing_and_what_does_not_pass(run, tmp_path):
    files = {
        "later.py": "print(2)",
        "lab.ipynb": notebook("x = 0"),
        "week/bank.py": "1",
        "answers.yaml": "quiz.1: 2",
    }
    write(tmp_path, files)
    done = run("handin")
    said = {line.split()[1]: line for line in done.stdout.splitlines() if line.startswith("  ")}
    expected = {"later": "does not pass", "lab": "unchanged", "bank": "missing", "quiz": "1 question without"}
    assert (done.returncode, [id for id in expected if expected[id] not in said[id]]) == (1, [])
    assert "week/bank.py is in another folder" in done.stdout


def test_work_on_a_version_is_not_packed_without_the_id(run, tmp_path):
    write(tmp_path, {"mine.py": "print(1)"})
    assert "--student" in run("handin").stderr
    assert not (tmp_path / "handin.zip").exists()
    assert "student id s7" in run("handin", stdin="s7\n").stdout
    assert names(tmp_path / "handin.zip") == ["answers.yaml", "mine.py"]


def test_a_deleted_main_file_and_one_exercises_trouble_lose_no_other_work(run, tmp_path):
    write(tmp_path, WORK | {"later (1).py": "print(1)", "later (2).py": "print(2)", "answers.yaml": "a: ["})
    (tmp_path / "bank.py").unlink()
    done = run("handin", "bank", "later", "sum")
    assert "passes the visible checks" in done.stdout and "Keep one of them" in done.stdout
    assert names(tmp_path / "handin.zip") == ["answers.yaml", *sorted(n for n in WORK if "/" in n)]


def test_no_zip_is_written_over_a_students_own_or_for_nothing(run, tmp_path):
    assert (run("handin").returncode, list(tmp_path.glob("*.zip"))) == (1, [])
    write(tmp_path, {"handin.zip": "mine", "later.py": "print(1)"})
    assert (run("handin").returncode, (tmp_path / "handin.zip").read_text()) == (2, "mine")


def test_an_exercise_that_has_the_commands_name_keeps_it(tmp_path):
    write(tmp_path, {"c/exercises/handin/exercise.yaml": COURSE["exercises/later/exercise.yaml"]})
    write(tmp_path, {"handin.py": "print(1)"})
    assert json.loads(grade("--course=c", "handin", "--json", cwd=tmp_path).stdout)["passed"]


@pytest.mark.parametrize("more", [{}, {"scratch.py": b"print(1)"}])
def test_no_other_file_is_taken_for_a_main_file_that_was_given(course, more):
    files = {name: text.encode() for name, text in WORK.items() if name.endswith(".py")}
    picked = handin.choose(Course(course).exercise("bank"), files | more, guess=True, sole=True)
    assert picked.files == files


def test_a_written_answer_and_a_students_tests_reach_the_teacher(tmp_path):
    course, copy = tmp_path / "course", tmp_path / "copy"
    course.mkdir()
    for words in ("new written essay", "new write_tests test_f", "release ../copy"):
        assert grade(*words.split(), cwd=course).returncode == 0
    tests = (course / "solutions/test_f.py").read_bytes()
    own = {"essay.md": "It is so. ![](plot.png)", "plot.png": "1", "test_f.py": tests, "conftest.py": ""}
    assert grade("handin", cwd=write(copy, own | {"holiday.png": "2"})).returncode == 0
    assert names(copy / "handin.zip") == sorted(own)
    write(tmp_path, {"in/ada.zip": (copy / "handin.zip").read_bytes()})
    assert "test_f  1 of 1 passed" in grade("batch", "../in", "--out", "../out", cwd=course).stdout
    assert "It is so." in (tmp_path / "out/feedback/ada.html").read_text("utf-8")


def test_code_that_finds_modules_itself_brings_no_classmates_work(run, tmp_path):
    own = {
        "later.py": "import sys  # later\nsys.path.append('lib')\nimport tool\n",
        "lib/tool.py": "print(1)",
    }
    write(tmp_path, own | {"friend/later.py": "print(1)", "later_bob.py": "print(1)"})
    assert (run("handin", "later").returncode, names(tmp_path / "handin.zip")) == (0, sorted(own))


def test_a_zip_that_the_teachers_grader_would_refuse_is_not_written(tmp_path, monkeypatch):
    monkeypatch.setattr(own_handin, "LARGEST_ZIP", 1000)
    packed = own_handin.Packed(files={"bank.py": b"", "lab.ipynb": random.Random(1).randbytes(1000)})
    with pytest.raises(GradeError, match=r"The largest file is lab\.ipynb"):
        own_handin.write(tmp_path / "handin.zip", packed)
    assert not (tmp_path / "handin.zip").exists()


def test_work_done_where_the_starter_lies_is_handed_in_once_it_is_copied(course, tmp_path):
    assert grade("release", tmp_path / "copy", cwd=course).returncode == 0
    copy = write(tmp_path / "copy", {"exercises/lab/starter/lab.ipynb": WORK["lab.ipynb"]})
    assert "You have changed exercises/lab/starter/lab.ipynb" in grade("handin", "lab", cwd=copy).stdout
    done = grade("handin", "lab", cwd=write(copy, {"lab.ipynb": WORK["lab.ipynb"]}))
    assert (done.returncode, "You have changed" in done.stdout) == (0, False)
