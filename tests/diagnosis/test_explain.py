import random

import msgspec
import pytest
from msgspec.structs import replace
from support import REPOSITORY

from grader.analysis import edits
from grader.course.course import Course
from grader.diagnosis.attempt import Attempt
from grader.diagnosis.explain import explain
from grader.grading.verdict import Finding, Observation, Stuck, Verdict
from grader.report.describe import describe
from grader.report.templating import OURS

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
def test_nothing_of_a_hidden_check_is_handed_back(exercise, graded, course, body):
    work = exercise(checks=CHECKS)
    verdict = graded(work, f"def pick(xs):\n    {body}\n")
    handed_back, own = (describe(course, work, verdict, reveal=reveal) for reveal in (False, True))
    assert own.diagnosis.message and handed_back.diagnosis.message
    assert b"7000" in msgspec.json.encode(own)
    assert b"7000" not in msgspec.json.encode(handed_back)


def test_the_line_of_an_error_cannot_spell_out_a_hidden_argument(exercise, graded, course):
    work = exercise(checks=CHECKS)
    verdict = graded(work, "def pick(xs):\n    if xs[0] == 70001:\n        1 / 0\n")
    assert describe(course, work, verdict, reveal=True).diagnosis.line == 3
    assert describe(course, work, verdict, reveal=False).diagnosis.line is None


def test_a_visible_failure_is_not_explained_with_hidden_values(exercise, graded, course):
    checks = "def test_it(student):\n    assert student.half(70002) == 35001\n"
    work = exercise("cases: [{call: half(8), returns: 4}]", checks=checks)
    assert (
        describe(course, work, graded(work, "def half(n):\n    return n\n"), reveal=False).diagnosis is None
    )


def test_a_syntax_error_is_explained_even_if_every_check_is_hidden(exercise, graded, course):
    work = exercise(checks=CHECKS)
    diagnosis = describe(course, work, graded(work, "def pick(xs)\n    pass\n"), reveal=False).diagnosis
    assert diagnosis.line == 1
    assert "colon" in diagnosis.message


@pytest.mark.parametrize("kind", ["error", "loop", "missing", "near_miss", "no_return", "output", "symptom"])
def test_each_kind_that_can_be_secret_has_words_that_need_no_facts(exercise, course, kind):
    assert (OURS / "diagnosis" / f"{kind}.txt").exists()
    seen = Observation(name="check", hidden=True, status="failed")
    verdict = Verdict(
        student="", exercise="work", points=1, observations=(seen,), finding=Finding(kind=kind, secret=True)
    )
    message = describe(course, exercise(checks=CHECKS), verdict, reveal=False).diagnosis.message
    assert message.endswith(".")
    assert "``" not in message


def test_a_file_in_another_encoding_is_told_so(exercise, graded, course):
    work = exercise("cases: [{prints: é}]")
    verdict = graded(work, "print('é')\n".encode("cp1252"))
    assert "UTF-8" in describe(course, work, verdict, reveal=True).diagnosis.message


def test_a_wait_is_placed(exercise, course):
    work, files = exercise("cases: [{prints: a}]"), {"work.py": b"import time\ntime.sleep(99)\n"}
    seen = Observation(
        name="", hidden=False, status="timeout", cause="wall", stuck=Stuck("work.py", "<module>", (2,))
    )
    verdict = Verdict(student="", exercise="work", points=1, observations=(seen,))
    verdict = replace(verdict, finding=explain(Attempt(work, files, verdict)))
    assert (
        describe(course, work, verdict, reveal=True).diagnosis.message == "Your code was waiting on line 2."
    )


@pytest.mark.parametrize("id", ["courier_price", "courier_formula", "hyperplane"])
def test_any_slip_in_a_real_solution_is_explained_in_whole_sentences(judge, id):
    course = Course(REPOSITORY)
    exercise, explained = course.exercise(id), 0
    slips = list(edits.edits(exercise.solution[exercise.main].decode()))
    for slip in random.Random(1).sample(slips, 25):
        files = {exercise.main: slip.source.encode()}
        verdict = judge.engine.run(exercise, files, steps=10_000)
        # Called directly, so that a fault in it is not taken for a strange file.
        if not verdict.passed and (finding := explain(Attempt(exercise, files, verdict))):
            message = describe(
                course, exercise, replace(verdict, finding=finding), reveal=True
            ).diagnosis.message
            assert message.endswith((".", "?")), slip
            assert "``" not in message and "line None" not in message, slip
            explained += 1
    assert explained > 5
