import random

import msgspec
import pytest
from msgspec.structs import replace
from support import REPOSITORY

from grader.analysis import edits
from grader.api import Audience
from grader.course.course import Course
from grader.diagnosis.attempt import Attempt
from grader.diagnosis.explain import explain
from grader.grading.verdict import Observation, Verdict
from grader.report.describe import describe
from grader.sandbox.trouble import Stuck

CHECKS = """
    def test_it(student):
        assert student.pick([70001, 70002]) == [70002, 70001]
    """


@pytest.mark.parametrize(
    "body",
    [
        "return xs[5]",
        "return {}[xs[0]]",
        "return int(str(xs))",
        "raise ValueError(xs)",
        "return eval(f'name{xs[0]}')",
        "return getattr(xs, f'a{xs[0]}')",
        "return open(str(xs[0]))",
        "return __import__(f'm{xs[0]}')",
        "return xs[:1]",
        "return xs + xs",
        "return str(xs[::-1])",
        "print(xs[::-1])",
    ],
)
def test_nothing_of_a_hidden_check_is_handed_back(exercise, grade_part, grader, body):
    own = grade_part(exercise(checks=CHECKS), f"def pick(xs):\n    {body}\n")
    assert own.result.diagnosis.message
    assert b"7000" in msgspec.json.encode(own.result)
    assert b"7000" not in msgspec.json.encode(grader.hand_back(own).result)


def test_the_line_of_an_error_cannot_spell_out_a_hidden_argument(exercise, graded):
    work, code = exercise(checks=CHECKS), "def pick(xs):\n    if xs[0] == 70001:\n        return 1 / 0\n"
    assert graded(work, code).finding.line == 3
    assert graded(work, code, audience=Audience.STUDENT).finding is None


def test_a_visible_failure_is_not_explained_with_hidden_values(exercise, graded):
    checks = "def test_it(student):\n    assert student.half(70002) == 35001\n"
    work = exercise("cases: [{call: half(8), returns: 4}]", checks=checks)
    assert graded(work, "def half(n):\n    return n\n", audience=Audience.STUDENT).finding is None


@pytest.mark.parametrize(
    "code, line, words",
    [
        ("def pick(xs)\n    pass\n", 1, "colon"),
        ("import mathh\ndef pick(xs):\n    return xs[::-1]\n", 1, "mathh"),
        ("def pik(xs):\n    return xs[::-1]\n", 1, "Did you mean `pick`"),
        ("def pick(xs):\n    pass\n", 1, "no code in it yet"),
        ("def pick(xs):\n    print(xs[::-1])\n", 2, "does not return it"),
    ],
)
def test_what_shows_in_the_file_is_explained_even_if_every_check_is_hidden(
    exercise, grade_part, code, line, words
):
    work = exercise(checks=CHECKS, solution="def pick(xs):\n    return xs[::-1]\n")
    diagnosis = grade_part(work, code, Audience.STUDENT).result.diagnosis
    assert diagnosis.line == line
    assert words in diagnosis.message


def test_a_file_in_another_encoding_is_told_so(exercise, graded, course):
    work = exercise("cases: [{prints: é}]")
    verdict = graded(work, "print('é')\n".encode("cp1252"))
    assert "UTF-8" in describe(course, work, verdict).diagnosis.message


def test_a_wait_is_placed(exercise, course):
    work, files = exercise("cases: [{prints: a}]"), {"work.py": b"import time\ntime.sleep(99)\n"}
    seen = Observation(
        name="", hidden=False, status="timeout", cause="wall", stuck=Stuck("work.py", "<module>", (2,))
    )
    verdict = Verdict(student="", exercise="work", points=1, observations=(seen,))
    verdict = replace(verdict, finding=explain(Attempt(work, files, verdict), lambda *_: True))
    assert describe(course, work, verdict).diagnosis.message == "Your code was waiting on line 2."


@pytest.mark.parametrize("id", ["courier_price", "courier_formula", "hyperplane"])
def test_any_slip_in_a_real_solution_is_explained_in_whole_sentences(grader, id):
    course = Course(REPOSITORY)
    exercise, explained = course.exercise(id), 0
    slips = list(edits.edits(exercise.solution[exercise.main].decode()))
    for slip in random.Random(1).sample(slips, 25):
        files = {exercise.main: slip.source.encode()}
        verdict = grader.marking.engine.run(exercise, files, steps=10_000)
        # Called directly, so that a fault in it is not taken for a strange file.
        if not verdict.passed and (finding := explain(Attempt(exercise, files, verdict), lambda *_: True)):
            message = describe(course, exercise, replace(verdict, finding=finding)).diagnosis.message
            assert message.endswith((".", "?")), slip
            assert "``" not in message and "line None" not in message, slip
            explained += 1
    assert explained > 5
