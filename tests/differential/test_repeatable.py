"""The same work gets the same grade under any name, in any order, on any number of jobs and on every run."""

import random
from dataclasses import replace
from functools import partial
from textwrap import dedent

import pytest
from differential import graded
from differential import suite as suites

# The verdicts of these checks depend on the order of sets and on chance, so pytest cannot be their oracle.
BY_CHANCE = """
import random

import pytest
from work import distinct, pick

WORDS = ["ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen"]
PAIRS = [[first, second] for first in WORDS for second in WORDS if first < second]


@pytest.mark.parametrize("pair", PAIRS)
def test_the_order_of_the_students_set(pair):
    assert distinct(pair) == pair


@pytest.mark.parametrize("pair", PAIRS)
def test_the_order_of_the_checks_set(pair):
    assert sorted(distinct(pair)) == list(set(pair))


@pytest.mark.parametrize("word", set(WORDS))
def test_parameters_from_a_set(word):
    assert distinct([word]) == [word]


@pytest.mark.parametrize("pair", PAIRS[:12])
def test_the_students_draw(pair):
    assert pick(pair) == pair[0]


@pytest.mark.parametrize("pair", PAIRS[:12])
def test_the_checks_draw(pair):
    assert distinct(pair[:1]) == [random.choice(pair)]
"""
IN_ORDER = """
import random


def distinct(words):
    return list(dict.fromkeys(words))


def pick(words):
    return random.choice(words)
"""


def by_chance():
    bodies = {
        "in_order": "list(dict.fromkeys(words))",
        "by_set": "list(set(words))",
        "early_words": "[word for word in set(words) if word < 'e']",
    }
    programs = {name: IN_ORDER.replace(bodies["in_order"], body) for name, body in bodies.items()}
    return suites.Suite(name="chance", checks=BY_CHANCE, solution=""), programs


def with_programs(name):
    suite = suites.read(name)
    return suite, {"solution": suite.solution} | suites.written(suite, "right") | suites.written(
        suite, "wrong"
    )


def holding_state(checks):
    suite, programs = with_programs("state")
    return replace(suite, checks=f"from work import next_number\n{dedent(checks)}"), programs


# Each kind of state is also tried alone, since a grader that notices one kind may miss another.
HOLDERS = {
    "a function's attribute": """
        def note(number):
            note.seen.append(number)
        note.seen = []
        def test_first_answer():
            note(next_number(4))
            assert note.seen[0] == 5
    """,
    "a private global": """
        __LEFT = [9, 4]
        def test_last_number():
            assert next_number(__LEFT.pop()) == 5
    """,
    "a library": """
        import math
        def test_first_answer():
            assert math.__dict__.setdefault("answer", next_number(4)) == 5
    """,
}
CLASSES = {
    "sets and chance": by_chance,
    "operators": partial(with_programs, "vector"),
    "state everywhere": partial(with_programs, "state"),
    **{f"state in {place}": partial(holding_state, checks) for place, checks in HOLDERS.items()},
}


def grade_of(result):
    checks = [(check["name"], check["status"]) for check in result["checks"]]
    return result["passed"], result["score"], result["max_score"], checks


@pytest.mark.parametrize("kind", CLASSES)
def test_a_shuffled_class_gets_the_same_grades(kind):
    suite, programs = CLASSES[kind]()
    first = {name: grade_of(each) for name, each in graded.batch(suite, programs, seconds=10, jobs=1).items()}
    assert len({score for _, score, _, _ in first.values()}) > 1, f"Right and wrong got one grade: {first}"
    assert "broken" not in {status for *_, checks in first.values() for _, status in checks}

    for jobs in (1, 3):
        # Each program is handed in twice. The comment keeps a grader from reusing the first result.
        order = random.Random(jobs).sample(2 * list(programs), 2 * len(programs))
        handins = {f"s{n:02}": f"{programs[name]}\n# By student {n}.\n" for n, name in enumerate(order)}
        results = graded.batch(suite, handins, seconds=10, jobs=jobs, PYTHONHASHSEED=str(jobs))
        for student, name in zip(handins, order, strict=True):
            assert grade_of(results[student]) == first[name], f"{name}, as {student} on {jobs} jobs"


def test_a_student_gets_the_grade_that_the_class_run_gives():
    suite, programs = by_chance()
    expected = grade_of(graded.batch(suite, programs, seconds=10, jobs=2)["early_words"])
    for seed in ("1", "2"):
        result = graded.alone(suite, programs["early_words"], seconds=10, PYTHONHASHSEED=seed)
        assert grade_of(result) == expected
