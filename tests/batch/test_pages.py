"""The examples of docs/class.md and docs/ci.md, run on the bundled course."""

import re
import shlex
import shutil
import subprocess

import pytest
import yaml
from support import REPOSITORY, grade, write

SOLUTION = (REPOSITORY / "solutions/courier_price.py").read_bytes()


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (REPOSITORY / "docs" / page).read_text("utf-8"), re.DOTALL)


def run(line, folder):
    done = grade(*shlex.split(line)[1:], cwd=folder)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_class_page_leads_from_the_download_to_the_gradebook(room):
    download = room.zip({"a_1815_1_courier_price.py": "pass", "b_1912_2_courier_price.py": SOLUTION})
    exported = "Student,ID,Section,Week 3 (9)\nPoints Possible,,,10\nA,1815,,\nB,1912,,\n"
    write(room.root, {"submissions.zip": download, "exported.csv": exported})
    first, second = blocks("class.md", "sh")[0], blocks("lms.md", "sh")[0]
    run(first, room.root)
    room.out = write(room.root / "results", {"overrides.csv": blocks("class.md", "csv")[0]})
    run(second, room.root)
    assert [row["Week 3 (9)"] for row in room.table("gradebook.csv")] == ["10", "8", "10"]


def test_the_ci_pages_commands_work(tmp_path):
    write(tmp_path, {"work/courier_price.py": SOLUTION})
    for line in blocks("ci.md", "sh"):
        run(line, tmp_path)
    assert (tmp_path / "reports/grade.xml").exists()
    assert (tmp_path / "autograder/autograder.zip").exists()


def test_the_workflows_grading_step_works(room):
    steps = yaml.safe_load(blocks("ci.md", "yaml")[0])["jobs"]["grade"]["steps"]
    room.hand_in({"student/hw.py": room.RIGHT})
    run(
        next(step["run"] for step in steps if step.get("name") == "Grade").replace("$EXERCISE", "hw"),
        room.root,
    )
    assert 'failures="0"' in (room.root / "results/junit.xml").read_text("utf-8")


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_the_workflows_pass_actionlint():
    for workflow in blocks("ci.md", "yaml"):
        subprocess.run(["actionlint", "-"], input=workflow, text=True, check=True)
