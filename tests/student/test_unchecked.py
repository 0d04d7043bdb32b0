import json
from xml.etree import ElementTree

import pytest
from support import grade, write

COPY = {
    "course.yaml": "released: true\n",
    "exercises/hw/exercise.yaml": "title: Homework\nkind: code\nreleased: true\n",
    "exercises/hw/starter/hw.py": "# Write here\n",
    "quizzes/q.yaml": "title: Quiz\nquestions: [hw, {kind: number, released: true}]\n",
}


@pytest.fixture
def copy(tmp_path):
    return write(tmp_path, COPY | {"hw.py": 'print("hi")\n'})


def test_code_that_only_loads_has_not_passed(copy):
    for words in (["hw"], ["q", "--answer", "1"]):
        done = grade(*words, "--json", cwd=copy)
        result = json.loads(done.stdout)
        assert (done.returncode, result["passed"], result["unchecked"]) == (1, False, True)
        assert "recorded" not in result
        assert {check["status"] for check in result["checks"]} == {"skipped"}
    assert "Not checked. Your file loads, but" in grade("hw", cwd=copy).stdout
    overview = grade(cwd=copy).stdout
    assert "0 of 2 done, 2 not checked" in overview
    assert "Next" not in overview and "Well done" not in overview


def test_a_pipeline_is_told_so(copy):
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(copy / "summary")}
    done = grade("hw", "--course", ".", "--junit", "junit.xml", "--min-score", "50%", cwd=copy, env=env)
    suites = ElementTree.parse(copy / "junit.xml").getroot()
    assert (done.returncode, suites.get("tests"), suites.get("skipped")) == (1, "1", "1")
    assert "::warning title=hw not checked" in done.stdout
    assert "0 of 1 passed" in (copy / "summary").read_text("utf-8")


def test_an_untouched_starter_is_still_to_do(copy):
    write(copy, {"hw.py": COPY["exercises/hw/starter/hw.py"]})
    assert "Next" not in grade("hw", cwd=copy).stdout
    assert "Next: `grade hw`" in grade(cwd=copy).stdout


def test_what_an_earlier_release_stored_as_recorded_is_not_done(copy):
    write(copy, {".grade-progress.json": '{"exercises": {"hw": {"state": "recorded"}}}'})
    assert "(not checked)" in grade(cwd=copy).stdout
