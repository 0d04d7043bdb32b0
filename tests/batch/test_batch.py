import json
import os
import subprocess
import sys

import pytest
from support import environment, grade, notebook, write

from grader.course.course import Course

LEAKS = "def triple(x):\n    print(x)\n    raise ValueError(x)\n"
VERSIONS = {
    "exercises/mine/exercise.yaml": """
        title: Yours
        kind: number
        variables: {n: {min: 1, max: 100000}}
        prompt: Type {{ n }}.
        answer: "{{ n }}"
    """
}


def test_a_class_gets_the_verdicts_of_grade_id_and_every_output(room):
    room.hand_in({"ada/hw.py": room.RIGHT, "bob/hw.py": room.HALF, "cy/essay.txt": ""})
    said = room.batch("hw", "--diagnose").stdout
    assert room.scores() == {"ada": 2, "bob": 1, "cy": 0}
    assert [(row["student"], row["total"]) for row in room.table()] == [
        ("ada", "2"),
        ("bob", "1"),
        ("cy", "0"),
    ]
    assert "essay.txt" in room.table()[2]["notes"]
    assert "1 of 3 passed" in said
    assert "double(3)" in room.page("bob")
    alone = json.loads(grade("hw", "handins/bob", "--json", "--course", "course", cwd=room.root).stdout)
    assert all(room.results()[1][key] == value for key, value in alone.items() if key != "student")


def test_the_output_does_not_depend_on_jobs(room):
    room.hand_in({f"s{n}.py": f"def double(x):\n    return x * {n % 4}\n" for n in range(12)})
    outputs = []
    for jobs in (1, 3):
        room.out = room.root / f"out{jobs}"
        room.batch("hw", "--jobs", jobs)
        timed = ("history.csv", "records.sqlite")
        outputs.append({p.name: p.read_bytes() for p in room.out.rglob("[!.]*.*") if p.name not in timed})
    assert len(outputs[0]) == 16
    assert outputs[0] == outputs[1]


def test_one_endless_loop_costs_only_its_own_check(room):
    loops = "def double(x):\n    while x == 2:\n        pass\n    return 6\n"
    room.hand_in({"ada.py": room.RIGHT, "bob.py": loops, "cy.py": "import os\nos._exit(0)\n"})
    room.batch("hw")
    assert room.scores() == {"ada": 2, "bob": 1, "cy": 0}


@pytest.mark.skipif(sys.platform != "linux", reason="pins the processes to one core")
def test_many_jobs_on_one_core_give_the_same_grade(room):
    works = (
        "import time\ndef double(x):\n    while time.process_time() < 0.12:\n        pass\n    return 2 * x\n"
    )
    room.hand_in({f"s{n}.py": works for n in range(8)})
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        room.batch("hw", "--jobs", 8)
    finally:
        os.sched_setaffinity(0, cores)
    assert set(room.scores().values()) == {2}


def test_nothing_handed_back_holds_a_hidden_argument_unless_revealed(room):
    room.hand_in({"ada/secret.py": LEAKS, "bob/secret.py": "def triple(x):\n    return x\n"})
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(room.root / "summary.md")}

    def handed_back(*more):
        done = room.batch("secret", "--junit", "junit.xml", *more, env=env)
        files = [room.root / "junit.xml", room.root / "summary.md", room.out / "results.jsonl"]
        return [done.stdout + done.stderr, room.page("ada"), *(path.read_text("utf-8") for path in files)]

    texts = handed_back()
    assert not any("70707" in text or "212121" in text for text in texts)
    assert all("a large number is tripled" in text for text in texts)
    assert "Three times." in room.page("ada")
    assert "70707" in (room.out / "report.html").read_text("utf-8")
    assert all("70707" in text for text in handed_back("--reveal"))


def test_names_and_output_stay_text(room):
    noisy = 'def double(x):\n    print("\\0\\x1b[2J</script><img src=x>")\n'
    room.hand_in({"=1+1/hw.py": noisy, "a;@b/hw.py": room.RIGHT, "-x/hw.py": room.RIGHT, "con/hw.py": "#"})
    done = room.batch("hw")
    assert {row["student"] for row in room.table()} == {"'=1+1", "a;'@b", "'-x", "con"}
    assert (room.out / "grades.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert room.page("_con")
    for text in (room.page("=1+1"), (room.out / "report.html").read_text("utf-8"), done.stdout):
        assert not any(raw in text for raw in ("\0", "\x1b", "<img"))


def test_a_student_cannot_read_a_classmate_or_the_results(room):
    room.hand_in({"ada/hw.py": room.RIGHT})
    room.batch("hw")
    for name, path in (("bob", room.handins / "ada/hw.py"), ("cy", room.out / "report.html")):
        room.hand_in({f"{name}/hw.py": f"open({str(path)!r}).read()\n{room.RIGHT}"})
    room.batch("hw")
    assert room.scores() == {"ada": 2, "bob": 0, "cy": 0}
    assert room.results()[0]["confinement"]["complete"]


def test_without_confinement_batch_refuses_unless_told(room):
    weak = {"GRADE_WITHOUT": "landlock,seccomp,second-user"}
    room.hand_in({"ada.py": room.RIGHT})
    assert "--unconfined" in room.batch("hw", code=2, env=weak).stderr
    assert not (room.out / "results.jsonl").exists()
    assert "ran unconfined" in room.batch("hw", "--unconfined", env=weak).stdout
    assert "network" in room.results()[0]["confinement"]["missing"]
    assert "1 submission graded" in room.batch("hw").stdout
    assert room.results()[0]["confinement"]["complete"]


def test_a_course_among_the_hand_ins_is_passed_over(room):
    room.hand_in({"ada/exercises/hw/exercise.yaml": "title: Mine\ncases: [{call: '1', returns: 1}]\n"})
    done = grade("batch", "..", "hw", "--out", room.out, cwd=room.handins / "ada")
    assert done.returncode == 2
    assert "Passed over the course" in done.stderr


def test_the_whole_course_is_graded_with_answers_and_notebooks(room):
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": "%%time\n" + room.RIGHT}]})
    room.hand_in({"ada/hw.ipynb": notebook, "ada/answers (1).yaml": "answers: {quiz.sum: 2, quiz.even: Yes}"})
    room.hand_in({"bob/hw.py": room.RIGHT, "bob/answers.yaml": "answers: [unclosed"})
    room.batch()
    ada, bob = room.table()
    assert [ada[key] for key in ("hw", "secret", "quiz", "total", "out_of")] == ["2", "0", "1", "3", "5"]
    assert bob["total"] == "2"
    assert "answers.yaml" in bob["notes"]


def test_an_exercise_that_a_quiz_asks_counts_once_in_the_courses_total(room):
    write(room.course, {"quizzes/quiz.yaml": "title: Both\nquestions: [hw, secret]\n"})
    room.hand_in({"ada/hw.py": room.RIGHT})
    room.batch()
    assert [room.table()[0][key] for key in ("hw", "quiz", "total", "out_of")] == ["2", "2", "2", "3"]


def test_workers_can_be_spawned_as_on_windows_and_macos(room):
    room.hand_in({"ada.py": room.RIGHT, "bob.py": room.HALF})
    start = "from grader.batch import pool; pool.FORKS = False; from grader.cli.main import main; main()"
    subprocess.run([sys.executable, "-c", start, *room.arguments("hw")], env=environment(), check=True)
    assert room.scores() == {"ada": 2, "bob": 1}


def test_accents_and_windows_files_grade_alike_under_the_c_locale(room):
    saved = "\ufeff# Á”🐍\n" + room.RIGHT
    write(room.root, {"class.zip": room.zip({"Zoë.py": saved.replace("\n", "\r\n"), "ada.py": room.RIGHT})})
    room.handins = room.root / "class.zip"
    room.batch("hw", env={"LC_ALL": "C"})
    assert room.scores() == {"Zoë": 2, "ada": 2}
    assert "Á”🐍" in room.page("Zoë")


def test_a_misnamed_program_is_pointed_out_when_an_exercise_lacks_its_file(room):
    room.hand_in({"ada/hw.py": room.RIGHT, "ada/task2.py": "", "bob/hw.py": room.RIGHT})
    said = room.batch("hw", "secret").stdout
    assert "ada: Not graded, as its name fits no exercise: task2.py" in said
    assert "bob" not in said


def test_each_student_is_marked_on_their_version_and_a_shared_id_is_flagged(room):
    key = Course(write(room.course, VERSIONS)).exercise("mine", "AB12").answer
    for folder, claimed in (("ada", "ab12"), ("bob", "AB12"), ("cy", "cd34")):
        room.hand_in({f"{folder}/answers.yaml": f"student: {claimed}\nanswers: {{mine: {key}}}\n"})
    write(room.root, {"book.csv": "Student,ID,SIS Login ID,Section,Yours\nA,1,ab12,,\n"})
    room.batch("mine", "--gradebook", "book.csv")
    assert room.scores() == {"ada": 1, "bob": 1, "cy": 0}
    ada, _, cy = (row["notes"] for row in room.table())
    assert "ab12 is also claimed by bob" in ada
    assert "cd34 in answers.yaml is not in the gradebook" in cy
    assert "bob" not in room.page("ada")


def test_diagnose_finds_the_line_only_when_asked(room):
    room.hand_in({"ada.py": "def double(x):\n    y = x - x\n    return y\n"})
    room.batch("hw")
    assert (room.results()[0]["diagnosis"] or {}).get("kind") != "edit"
    room.batch("hw", "--diagnose")
    assert room.results()[0]["diagnosis"].items() >= {"kind": "edit", "line": 2}.items()


def test_figures_appear_in_feedback(room):
    pytest.importorskip("matplotlib")
    draws = "import matplotlib.pyplot as plt\ndef double(x):\n    plt.plot([0, x])\n    return 2 * x\n"
    spec = "title: Draw\ncases: [{call: double(2), returns: 4}]\n"
    write(room.course, {"solutions/hw.py": draws, "exercises/hw/exercise.yaml": spec})
    room.hand_in({"ada.py": draws})
    room.batch("hw")
    assert "data:image/png;base64,iVBOR" in room.page("ada")


def test_a_broken_exercise_is_no_zero_and_blocks_no_other(room):
    write(room.course, {"exercises/secret/checks.py": "def test(:\n", "quizzes/quiz.yaml": "titel: x\n"})
    room.hand_in({"ada/hw.py": room.RIGHT, "ada/secret.py": "x = 1\n"})
    said = room.batch(code=2).stderr
    assert "quiz.yaml" in said
    assert [room.table()[0][key] for key in ("hw", "secret", "total")] == ["2", "", ""]


def test_the_students_copy_is_refused(room):
    write(room.course, {"course.yaml": "released: true\n"})
    room.hand_in({"ada.py": room.RIGHT})
    assert "teacher's course" in room.batch("hw", code=2).stderr


def test_work_done_in_the_releases_own_starter_is_graded(room):
    starter = (room.course / "exercises/hw/starter/hw.py").read_text("utf-8")
    inner = {"ada": room.RIGHT, "bob": room.RIGHT, "cy": room.RIGHT, "di": starter}
    for student, code in inner.items():
        room.hand_in(
            {f"{student}/exercises/hw/exercise.yaml": "", f"{student}/exercises/hw/starter/hw.py": code}
        )
    room.hand_in({"bob/hw.py": starter, "cy/hw.py": room.HALF})
    room.batch("hw")
    assert room.scores() == {"ada": 2, "bob": 2, "cy": 1, "di": 0}
    assert "exercises/hw/starter/hw.py was graded" in room.table()[0]["notes"]
    assert "Missing" in room.table()[3]["notes"]


def test_one_students_folder_is_not_taken_for_a_class(room):
    room.hand_in({"hw.py": room.RIGHT, "answers.yaml": "quiz.sum: 2\n", "exercises/hw/exercise.yaml": ""})
    assert "one student's folder" in room.batch(code=2).stderr


def test_outside_its_course_a_class_does_not_get_zeros_for_the_bundled_one(room):
    room.hand_in({"ada/hw.py": room.RIGHT, "bob/hw.py": room.HALF})
    done = grade("batch", room.handins, "--out", room.out, cwd=room.root)
    assert (done.returncode, "--course" in done.stderr) == (2, True)
    assert not (room.out / "grades.csv").exists()


def test_work_that_may_hide_a_forbidden_name_is_left_to_the_teacher_if_it_would_score(room):
    spec = room.course / "exercises/hw/exercise.yaml"
    spec.write_text(spec.read_text() + "forbid: [sum]\n")
    hidden = "def double(x):\n    return eval('mus'[::-1])([x, {}])\n".format
    room.hand_in({"ada.py": hidden("x"), "bob.py": hidden("0"), "cy.py": room.RIGHT})
    room.batch("hw", code=2)
    assert [row["total"] for row in room.table()] == ["", "0", "2"]
    assert "Line 2 uses `eval`" in room.table()[0]["notes"]
    assert "at fault" not in room.page("ada")
    (room.out / "overrides.csv").write_text("student,exercise,score\nada,hw,1\n")
    room.batch("hw")
    assert room.table()[0]["total"] == "1"


def test_the_sample_of_a_wrong_notebook_is_the_cell_that_the_failure_names(room):
    given, spec = "import math", "title: Lab\ncases: [{call: mean, returns: 12345}]\n"
    starter = notebook(given, "total = ...", "mean = ...")
    write(room.course, {"exercises/lab/exercise.yaml": spec, "exercises/lab/starter/lab.ipynb": starter})
    room.hand_in({"ada/lab.ipynb": notebook(given, "total = 6", "mean = 7"), "bob/hw.py": ""})
    room.batch("lab")
    report = (room.out / "report.html").read_text("utf-8")
    sample = report.partition("A sample, from")[2].partition("</details>")[0]
    assert ("mean" in sample, "math" in sample, "total" in sample) == (True, False, False)
