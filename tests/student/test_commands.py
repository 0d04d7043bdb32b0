import json
import os
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace
from support import REPOSITORY, command, environment, grade, write

from grader.course.course import Course
from grader.submissions import answers
from grader.workspace.workspace import Workspace

RIGHT = (
    "def mean(values):\n    if not values:\n        raise ValueError\n    return sum(values) / len(values)\n"
)
PERSONAL = {
    "exercises/double/exercise.yaml": """
        title: Double it
        kind: number
        variables: {n: {min: 1000, max: 999999}}
        prompt: What is twice {{ n }}?
        answer: "{{ 2 * n }}"
        """
}

# With no locale, Python cannot follow an editable install into a folder with accents.
NO_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONPATH": str(REPOSITORY)}
loads_with_no_locale = pytest.mark.skipif(
    not sys.prefix.isascii(), reason="with no locale, Python 3.13 cannot import msgspec from this folder"
)


def test_the_starter_never_replaces_a_students_file(run, own_course, tmp_path):
    write(
        own_course, {"exercises/mean/starter/data/numbers.txt": "1 2", "exercises/mean/starter/tools.py": "#"}
    )
    write(tmp_path, {"tools.py": "mine = 1\n"})
    assert run("mean", course=own_course).returncode == 1
    assert (tmp_path / "tools.py").read_text() == "mine = 1\n"
    assert (tmp_path / "data/numbers.txt").read_text() == "1 2"
    (tmp_path / "mean.py").write_text("")
    assert "Score: 0 of 2" in run("mean", course=own_course).stdout
    assert (tmp_path / "mean.py").read_text() == ""


def test_a_file_of_any_name_is_graded_and_nothing_is_left_beside_it(run, tmp_path):
    write(tmp_path, {"elsewhere/my wörk.txt": RIGHT})
    assert run("mean", "elsewhere/my wörk.txt").returncode == 0
    assert [path.name for path in tmp_path.rglob("*")] == ["elsewhere", "my wörk.txt"]


def test_a_named_folder_gets_the_starter_and_the_answers(run, tmp_path):
    (tmp_path / "week 1").mkdir()
    assert 'grade mean "week 1"' in run("mean", "week 1").stdout
    run("half", "week 1", "--answer", "0.5")
    assert {"mean.py", "answers.yaml"} <= set(os.listdir(tmp_path / "week 1"))
    assert os.listdir(tmp_path) == ["week 1"]


def test_json_is_all_that_standard_output_holds_even_when_the_starter_is_written(run, tmp_path):
    done = run("--json", "mean")
    assert (done.returncode, json.loads(done.stdout)["passed"]) == (1, False)
    assert (tmp_path / "mean.py").exists()


def test_options_may_come_before_the_id_or_the_command(course_folder, tmp_path):
    assert grade("--course", course_folder, "--answer", "b", "colour", cwd=tmp_path).returncode == 0
    assert "Mean of a list" in grade("--course", course_folder, "show", "mean", cwd=tmp_path).stdout
    assert (
        f"Next: `grade mean --course {course_folder}`"
        in grade("--course", course_folder, cwd=tmp_path).stdout
    )


def test_a_broken_exercise_exits_with_2_and_blocks_no_other(run, own_course):
    write(
        own_course,
        {"exercises/mean/exercise.yaml": "title: [\n", "exercises/area/checks.py": "import nothing\n"},
    )
    assert run("mean", course=own_course).returncode == 2
    run("area", course=own_course)
    done = run("area", course=own_course)
    assert (done.returncode, "not you" in done.stdout) == (2, True)
    listed = run(course=own_course)
    assert (listed.returncode, "(broken)" in listed.stdout, "A greeting" in listed.stdout) == (0, True, True)


def test_a_faulty_course_order_takes_nothing_from_a_pass(run, own_course):
    write(own_course, {"course.yaml": "order: [\n"})
    done = run("half", "--answer", "0.5", course=own_course)
    assert (done.returncode, "finished" in done.stdout) == (0, False)


def test_a_program_can_stand_for_an_answer(run, course_folder, tmp_path):
    starter = Course(course_folder).exercise("blanks").starter["blanks.py"].decode()
    write(
        tmp_path,
        {"gapped.py": starter, "filled.py": starter.replace("____", "0", 1).replace("____", "value**2")},
    )
    assert [run("blanks", name).returncode for name in ("gapped.py", "filled.py")] == [1, 0]


def test_answers_given_at_the_same_moment_are_all_kept(course_folder, tmp_path):
    course = Course(course_folder)
    questions = [replace(course.exercise("half"), id=f"question{number}") for number in range(24)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda question: Workspace(course, tmp_path).record([(question, ["1"])]), questions))
    stored = answers.parse((tmp_path / "answers.yaml").read_bytes())
    assert stored.typed == {question.id: ("1",) for question in questions}
    assert os.listdir(tmp_path) == ["answers.yaml"]


@loads_with_no_locale
def test_an_answer_keeps_its_euro_sign_where_no_locale_is_set(run, tmp_path):
    run("total", "--answer", "€5", **NO_LOCALE)
    assert "€5" in (tmp_path / "answers.yaml").read_text(encoding="utf-8")


@loads_with_no_locale
def test_a_folder_with_accents_works_where_no_locale_is_set(run, own_course, tmp_path):
    course = write(own_course.rename(tmp_path / "été"), {"templates/terminal/onward.txt": "Bravo"})
    write(tmp_path, {"élèves/ada/area.py": "def area(a, b):\n    return a * b\n"})
    done = run("area", "élèves/ada", course=course, **NO_LOCALE)
    assert (done.returncode, "Bravo" in done.stdout) == (0, True), done.stderr
    with zipfile.ZipFile(tmp_path / "élèves/Zoé.zip", "w") as archive:
        for student in ("Zoé", "Zoë"):
            archive.writestr(f"{student}/area.py", "def area(a, b):\n    return a * b\n")
    done = run("batch", "élèves/Zoé.zip", "area", "--out", "résultats", course=course, **NO_LOCALE)
    assert len(os.listdir(tmp_path / "résultats/feedback")) == 2
    assert "2 of 2 passed" in done.stdout, done.stderr


def test_what_is_no_answer_does_not_replace_one(run):
    run("half", "--answer", "0.5")
    assert run("half", "--answer", "a half").returncode == 2
    assert run("half", "--json").returncode == 0


def test_a_damaged_answers_file_is_kept_and_does_not_block_code(run, tmp_path):
    write(tmp_path, {"answers.yaml": "answers: [oops\n", "mean.py": RIGHT})
    done = run("half", "--answer", "0.5")
    assert (done.returncode, "answers.yaml:1" in done.stderr) == (2, True)
    assert (tmp_path / "answers.yaml").read_text() == "answers: [oops\n"
    assert run("mean").returncode == 0


@pytest.mark.parametrize("content", [b"", b"\xff\0", b'{"exercises": {"mean": 3}}', b"[" * 100_000])
def test_damaged_progress_never_blocks_grading(run, tmp_path, content):
    write(tmp_path, {".grade-progress.json": content})
    assert run("half", "--answer", "0.5").returncode == 0
    assert "1 of 11 done" in run().stdout


def test_progress_that_cannot_be_written_never_blocks_grading(run, tmp_path):
    (tmp_path / ".grade-progress.json").mkdir()
    assert run("half", "--answer", "0.5").returncode == 0
    assert sorted(os.listdir(tmp_path)) == [".grade-progress.json", "answers.yaml"]


def test_the_student_id_is_asked_once_and_only_where_it_matters(run, own_course, tmp_path):
    write(own_course, PERSONAL)
    assert "Student id" not in run("half", course=own_course).stdout
    assert "--student" in run("double", "--json", course=own_course).stderr
    first = run("show", "double", stdin="ada\n", course=own_course).stdout
    twice = 2 * int(first.split("twice ")[1].split("?")[0])
    assert "student: ada" in (tmp_path / "answers.yaml").read_text()
    done = run("double", stdin=f"{twice}\n", course=own_course)
    assert (done.returncode, "Student id" in done.stdout) == (0, False)
    other = run("double", "--json", "--student", "grace", course=own_course)
    assert (other.returncode, json.loads(other.stdout)["student"]) == (1, "grace")
    assert "was ada" in other.stderr


def test_a_whole_quiz_is_answered_with_options(run):
    done = run("mix", "--answer", "Total: 3.00", "--answer", "a", "--answer", "3", "--json")
    result = json.loads(done.stdout)
    assert [check["status"] for check in result["checks"]] == ["passed", "failed", "passed"]
    assert (done.returncode, result["score"], result["max_score"]) == (1, 2, 3)


def test_a_quiz_counts_a_code_exercise(run, own_course, tmp_path):
    write(own_course, {"quizzes/both.yaml": "title: Both\nquestions: [mean, half]\n"})
    assert "Wrote the starter" in run("both", stdin="0.5\n", course=own_course).stdout
    write(tmp_path, {"mean.py": RIGHT})
    assert "Passed. Score: 3 of 3" in run("both", course=own_course).stdout


def test_under_ci_the_work_cannot_supply_the_course(own_course, tmp_path):
    shutil.copytree(own_course, tmp_path, dirs_exist_ok=True)
    write(tmp_path, {"work/mean.py": RIGHT})
    assert grade("mean", "work", cwd=tmp_path).returncode == 0
    for args in (["mean"], ["mean", "work"], ["mean", "work/mean.py"]):
        done = grade(*args, cwd=tmp_path, env={"CI": "true"})
        assert (done.returncode, "Passed over the course" in done.stderr) == (2, True)
    assert grade("mean", "work", "--course", ".", cwd=tmp_path, env={"CI": "true"}).returncode == 0


def test_under_ci_a_hidden_argument_is_shown_only_with_reveal(run, tmp_path):
    write(tmp_path, {"area.py": "def area(width, height):\n    print(width)\n    raise KeyError(width)\n"})
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}
    done = run("area", "--junit", "report.xml", **github)
    handed_back = [
        done.stdout,
        done.stderr,
        *((tmp_path / n).read_text("utf-8") for n in ("summary", "report.xml")),
    ]
    assert not any("7001" in text for text in handed_back)
    assert "Multiply the sides." in done.stdout
    assert "7001" in run("area", "--reveal", **github).stdout


def test_a_students_text_drives_neither_the_terminal_nor_a_ci_log(run, tmp_path):
    noise = r"\x1b[2J\0\n::error::a\r::notice::b ##[error]c"
    write(
        tmp_path,
        {"mean.py": f'def mean(values):\n    print("{noise}")\n    raise KeyError("{noise}")  # \x1b[2J\n'},
    )
    for flags in ([], ["--json"]):
        shown = run("mean", *flags, CI="true").stdout
        assert "error::a" in shown
        assert shown.replace("\n", "").isprintable()
        assert "##[" not in shown
        assert not any(line.lstrip().startswith("::") for line in shown.splitlines())


def test_under_ci_weak_confinement_is_reported_and_the_work_still_graded(run, tmp_path):
    write(tmp_path, {"mean.py": RIGHT})
    weak = {"GRADE_WITHOUT": "landlock,seccomp,second-user"}
    done = run("mean", "--json", CI="true", **weak)
    assert (json.loads(done.stdout)["passed"], "could not fully confine" in done.stderr) == (True, True)
    assert run("mean", **weak).stderr == ""


def test_min_score_decides_the_exit_code(run, tmp_path):
    write(tmp_path, {"mean.py": "def mean(values):\n    return 3\n"})
    assert [run("mean", "--min-score", least).returncode for least in ("50%", "1.5")] == [0, 1]


@pytest.mark.parametrize(
    "env, encoding",
    [
        ({"PYTHONIOENCODING": "cp1252"}, "cp1252"),
        pytest.param(NO_LOCALE, "utf-8", marks=loads_with_no_locale),
    ],
)
def test_the_euro_sign_survives_a_narrow_console(course_folder, tmp_path, env, encoding):
    write(tmp_path, {"greet.py": "print('Á”🐍 €5')\n"})
    done = subprocess.run(
        command("greet", "--course", course_folder),
        cwd=tmp_path,
        env=environment(**env),
        capture_output=True,
        check=False,
    )
    assert (done.returncode, done.stderr) == (1, b"")
    assert "€5" in done.stdout.decode(encoding)


def test_completion_knows_the_ids(run):
    def offered(line):
        asked = {"_GRADE_COMPLETE": "bash_complete", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        return [row.removeprefix("plain,") for row in run(**asked).stdout.split()]

    assert offered("grade m") == ["mean", "mix", "mark"]
    assert offered("grade h") == ["half", "hint", "handin"]
    assert offered("grade hint gr") == ["greet"]
    assert offered("grade mean --w") == ["--watch"]
    assert "_GRADE_COMPLETE=zsh_complete" in run("completion", "zsh").stdout


def test_the_students_copy_records_answers_and_runs_the_visible_cases(
    run, course_folder, tmp_path_factory, tmp_path
):
    copy = tmp_path_factory.mktemp("release") / "copy"
    assert run("release", copy).returncode == 0
    right, wrong = (run("colour", "--answer", typed, course=copy) for typed in "ba")
    assert (right.returncode, right.stdout) == (wrong.returncode, wrong.stdout)
    assert (wrong.returncode, "recorded" in wrong.stdout) == (0, True)
    assert json.loads(run("colour", "--json", course=copy).stdout)["score"] == 0
    write(tmp_path, {"mean.py": RIGHT, "area.py": "def area(width, height):\n    return 0\n"})
    assert "More checks run after you hand in" in run("mean", course=copy).stdout
    assert "Not checked. Your file loads" in run("area", course=copy).stdout
    write(tmp_path, {"area.py": "def area(:\n"})
    assert run("area", course=copy).returncode == 1
    assert "NameError" in run("steps", "--answer", "4 3 1", course=copy).stdout
    run("steps", "--answer", "3 4 5 1", course=copy)
    assert [run(id, "--json").returncode for id in ("colour", "steps")] == [1, 0]
