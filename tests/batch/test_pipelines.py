import json
import subprocess
import sys
import zipfile
from xml.etree import ElementTree

import pytest
from support import environment, grade, write

from grader.report import github
from grader.report.result import Check, Result

NOISY = 'def double(x):\n    print("::add-mask::x\\n ::error::y ##[error]z\\0\\x1b[2J")\n    return 1 / 0\n'


def actions(room):
    summary = str(room.root / "summary.md")
    return {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(room.root), "GITHUB_STEP_SUMMARY": summary}


def grade_one(room, source, *more, env=None):
    write(room.root, {"a,b/hw.py": source})
    return grade("hw", "a,b", "--course", "course", *more, cwd=room.root, env=env)


def test_junit_is_valid_whatever_was_printed(room):
    room.hand_in({"ada.py": room.HALF, "b&b.py": NOISY})
    room.batch("hw", "--junit", "reports/junit.xml")
    root = ElementTree.parse(room.root / "reports/junit.xml").getroot()
    assert [root.get(key) for key in ("tests", "failures", "errors")] == ["4", "1", "2"]
    assert [suite.get("name") for suite in root] == ["ada.hw", "b&b.hw"]


def test_junit_has_the_diagnosis_in_a_test_case_where_gitlab_looks(room):
    done = grade_one(room, "def double(x):\n    print(2 * x)\n", "--junit", "junit.xml", "--json")
    first = ElementTree.parse(room.root / "junit.xml").find("testsuite/testcase/failure")
    assert json.loads(done.stdout)["diagnosis"]["message"] in first.text


def test_actions_get_an_annotation_on_the_line_and_no_command_from_the_student(room):
    done = grade_one(room, NOISY, "--junit", "junit.xml", env=actions(room))
    (annotation,) = [line for line in done.stdout.splitlines() if line.strip().startswith("::")]
    assert ",file=a%2Cb/hw.py,line=3::" in annotation
    assert "##[" not in done.stdout
    assert "0 of 1 passed" in (room.root / "summary.md").read_text("utf-8")
    assert ElementTree.parse(room.root / "junit.xml").getroot().get("errors") == "2"


def test_json_stays_alone_on_standard_output_under_actions(room):
    done = grade_one(room, NOISY, "--json", env=actions(room))
    assert "##[error]" in json.loads(done.stdout)["checks"][0]["printed"]
    assert "##[" not in done.stdout
    assert "::error " in done.stderr


def test_a_class_gets_ten_annotations_with_their_files(room):
    room.hand_in({f"s{n}/hw.py": room.HALF for n in range(12)})
    lines = [
        line for line in room.batch("hw", env=actions(room)).stdout.splitlines() if line.startswith("::")
    ]
    assert len(lines) == 10
    assert "file=handins/s0/hw.py" in lines[0]


def test_the_summary_fits_and_keeps_markup_as_text():
    check = Check(name="x", hidden=False, status="failed", message="<img>\n\n# [a](b)" * 100)
    results = [Result(student="s", exercise="e", passed=False, score=0, max_score=1, checks=(check,))] * 1000
    summary = github.summary(results, github.LARGEST_SUMMARY)
    assert len(summary) <= 1024 * 1024
    assert b"more did not fit" in summary
    assert b"<img>" not in summary
    assert b"\n# " not in summary


@pytest.mark.parametrize(("lowest", "code"), [("1", 0), ("1.5", 1), ("50%", 0), ("51%", 1), ("lots", 2)])
def test_min_score_decides_the_exit_code(room, lowest, code):
    assert grade_one(room, room.HALF, "--min-score", lowest).returncode == code
    room.hand_in({"ada.py": room.RIGHT, "bob.py": room.HALF})
    room.batch("hw", "--min-score", lowest, code=code)


@pytest.mark.parametrize(("work", "code"), [("RIGHT", 0), ("HALF", 1)])
def test_work_worth_no_points_meets_a_share_only_by_passing(room, work, code):
    spec = room.course / "exercises/hw/exercise.yaml"
    spec.write_text(spec.read_text().replace("points: 2", "points: 0"))
    assert grade_one(room, getattr(room, work), "--min-score", "50%").returncode == code
    room.hand_in({"ada.py": getattr(room, work)})
    room.batch("hw", "--min-score", "50%", code=code)


@pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")
def test_the_autograder_grades_a_laid_out_folder_and_gives_no_score_where_it_fails(room):
    assert grade("release", "release", "--gradescope", "--course", "course", cwd=room.root).returncode == 0
    root = room.root / "autograder"
    with zipfile.ZipFile(room.root / "release/autograder.zip") as archive:
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
        archive.extractall(root / "source")
    subprocess.run(["bash", "-n", root / "source/setup.sh"], check=True)
    write(root, {"run_autograder": (root / "source/run_autograder").read_bytes()})
    leaks = "def triple(x):\n    print(x)\n    raise ValueError(x)\n"
    write(
        root / "submission",
        {"HW (1).py": room.HALF, "secret.py": leaks, "answers.yaml": "answers: {quiz.sum: 2}"},
    )
    python = write(room.root, {"home/venv/bin/python": f'#!/bin/sh\nexec "{sys.executable}" "$@"\n'})
    (python / "home/venv/bin/python").chmod(0o755)

    def run():
        env = environment(GRADE_HOME=str(room.root / "home"))
        return subprocess.run(["bash", "run_autograder"], cwd=root, env=env, capture_output=True, text=True)

    file = root / "results/results.json"
    assert run().returncode == 0
    text = file.read_text("utf-8")
    results = json.loads(text)
    assert results["score"] == 2
    assert [test["max_score"] for test in results["tests"] if "score" in test] == [2, 1, 2]
    assert {test["output_format"] for test in results["tests"]} == {"text"}
    assert "70707" not in text
    assert (root / "source/course").stat().st_mode & 0o077 == 0

    write(root / "submission", {"HW (2).py": room.RIGHT})
    run()
    assert "Keep one of them" in json.loads(file.read_text("utf-8"))["output"]

    for broken in ("secret/checks.py", "hw/exercise.yaml"):
        write(root / "source/course/exercises", {broken: "- broken"})
        assert broken.partition("/")[0] in run().stderr
        assert not file.exists()
