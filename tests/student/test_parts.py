"""Parts, visible checks and rubric items, through the command."""

import json

import pytest
from support import grade, write

COURSE = {
    "exercises/hw/exercise.yaml": """
        title: Two functions
        points: 7
        cases:
          - {call: double(2), returns: 4, part: q1}
          - {call: half(8), returns: 4, part: q2}
        rubric:
          - {id: names, text: Names say what they hold, points: 2, part: style}
    """,
    "exercises/hw/visible_checks.py": """
        import pytest
        from hw import double, half

        @pytest.mark.part("q1")
        def test_zero():
            assert double(0) == 0

        @pytest.mark.part("q2")
        def test_odd():
            assert half(3) == 1.5
    """,
    "exercises/hw/checks.py": """
        import pytest
        from hw import double, half

        @pytest.mark.part("q2")
        @pytest.mark.weight(2)
        def test_secret():
            assert half(8642) == 4321

        def test_both():
            assert half(double(5)) == 5
    """,
    "exercises/hw/starter/hw.py": "",
    "solutions/hw.py": "def double(x):\n    return 2 * x\n\n\ndef half(x):\n    return x / 2\n",
}
HALF_DONE = "def double(x):\n    return 2 * x\n"


@pytest.fixture
def course(tmp_path):
    return write(tmp_path, COURSE | {"hw.py": HALF_DONE})


def result(*args, cwd, **options):
    return json.loads(grade(*args, "--json", cwd=cwd, **options).stdout)


def test_each_part_has_its_share_of_the_points(course):
    found = result("hw", cwd=course)
    assert [(p["name"], p["score"], p["max_score"], p["passed"]) for p in found["parts"]] == [
        ("q1", 2, 2, True),
        ("q2", 0, 4, False),
        ("", 0, 1, False),
    ]
    assert [(c.get("part"), c["hidden"]) for c in found["checks"]] == [
        *[("q1", False), ("q2", False)] * 2,
        ("q2", True),
        (None, True),
    ]
    assert (found["score"], found["max_score"], found["rubric"][0]["points"]) == (2, 7, 2)


def test_handed_back_work_keeps_its_parts_and_shows_what_visible_checks_did(course):
    write(course, {"hw.py": HALF_DONE + "def half(x):\n    return x // 2 + (x > 99)\n"})
    found = result("hw", "--course", course, cwd=course, env={"CI": "true"})
    assert [part["score"] for part in found["parts"]] == [2, 1, 1]
    assert "`half(3)` returned `1`, but it should be `1.5`." in json.dumps(found)
    assert "8642" not in json.dumps(found)


def test_one_part_runs_alone_and_does_not_finish_the_exercise(course):
    write(course, {"hw.py": HALF_DONE + "def half(x):\n    raise SystemExit\n"})
    found = result("hw", "--part", "q1", cwd=course)
    assert (found["passed"], found["score"], found["max_score"], len(found["checks"])) == (True, 2, 2, 2)
    assert "1 of 1" not in grade(cwd=course).stdout
    assert not (course / ".grade-progress.json").exists()


@pytest.mark.parametrize("part, said", [("q3", "Its parts are q1, q2."), ("style", "is marked by hand")])
def test_a_part_with_nothing_to_run_is_refused(course, part, said):
    done = grade("hw", "--part", part, cwd=course)
    assert done.returncode == 2
    assert said in done.stderr


def test_a_release_has_the_visible_checks_and_the_rubric(course, tmp_path_factory):
    copy = tmp_path_factory.mktemp("copy")
    assert grade("release", copy, cwd=course).returncode == 0
    assert "Names say what they hold (2 points)" in grade("hw", cwd=copy).stdout
    write(copy, {"hw.py": HALF_DONE})
    shown = grade("hw", cwd=copy).stdout
    assert "q1  2 of 2 visible checks" in shown
    assert "q2  0 of 2 visible checks" in shown


@pytest.mark.parametrize(
    "text, said",
    [
        ("import checks\ndef test_a(): pass\n", "imports checks.py, which students do not get"),
        ("def test_a(reference): reference.half(1)\n", "students have no solution"),
        ("def test_a(secret): pass\n", "secret"),
    ],
)
def test_verify_refuses_visible_checks_that_need_what_students_lack(course, text, said):
    conftest = "import pytest\n@pytest.fixture\ndef secret(): return 1\n"
    write(course, {"exercises/hw/visible_checks.py": text, "exercises/hw/conftest.py": conftest})
    done = grade("verify", "hw", cwd=course)
    assert done.returncode != 0
    assert said in done.stdout + done.stderr
