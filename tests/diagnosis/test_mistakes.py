import pytest
from msgspec.structs import replace
from support import REPOSITORY

from grader.analysis.mistaken import apply
from grader.course.course import Course
from grader.course.model import Mistake
from grader.errors import GradeError

SOLUTION = """
    def mean(values):
        total = 0
        for i in range(len(values)):
            total += values[i]
        return total / len(values)
    """
SPEC = """
    cases:
      - {call: "mean([0.1, 0.2, 0.3])", returns: 0.2}
      - {call: "mean([1, 2])", returns: 1.5}
      - {call: "mean([5])", returns: 5}
    mistakes:
      - {replace: total / len(values), with: total, say: no division}
      - {replace: "range(len(values))", with: "range(len(values) + 1)", say: too far}
      - {replace: return total / len(values), with: print(total / len(values)), say: printed}
    """


@pytest.fixture
def mean(exercise):
    return exercise(SPEC, solution=SOLUTION)


def said(verdict):
    return verdict.finding.facts.get("say") if verdict.finding else None


@pytest.mark.parametrize(
    "body",
    ["return sum(xs)", "return sum(reversed(xs))", "print('here', xs); return sum(xs)"],
    ids=["other code", "other rounding", "a stray print"],
)
def test_code_that_acts_like_a_mistake_gets_its_message(mean, graded, body):
    assert said(graded(mean, f"def mean(xs):\n    {body}\n")) == "no division"


def test_the_line_is_the_students_own(mean, graded):
    code = "# mine\n\n\ndef mean(xs):\n    s = 0\n    for x in xs:\n        s += x\n\n    return s\n"
    assert graded(mean, code).finding.line == 9


def test_agreeing_on_some_inputs_is_not_enough(mean, graded):
    assert said(graded(mean, "def mean(xs):\n    return 3 if len(xs) == 2 else 0\n")) is None


def test_crashing_alike_is_a_match_only_with_a_line_built_alike(mean, graded):
    assert graded(mean, "def mean(xs):\n    return xs[99]\n").finding.kind == "error"
    assert said(graded(mean, "def mean(xs):\n    for k in range(len(xs) + 1):\n        xs[k]\n")) == "too far"


def test_returning_nothing_is_not_printing(mean, graded):
    assert graded(mean, "def mean(xs):\n    m = sum(xs) / len(xs)\n").finding.kind == "no_return"
    assert said(graded(mean, "def mean(xs):\n    print(sum(xs) / len(xs))\n")) == "printed"


def test_mistakes_run_once_for_a_whole_class(mean, graded, runs):
    for number in range(5):
        graded(mean, f"def mean(xs):\n    return {number}\n")
    assert len(runs) == 5 + len(mean.mistakes)


def test_a_changed_mistake_is_run_again(mean, exercise, graded):
    code = "def mean(xs):\n    return -sum(xs) / len(xs)\n"
    assert said(graded(mean, code)) is None
    assert (
        said(graded(exercise(SPEC.replace("with: total,", "with: -total / len(values),")), code))
        == "no division"
    )


def test_a_released_copy_recognises_a_mistake_without_the_solution(mean, graded, grader, runs):
    shipped = tuple(
        Mistake(
            say=m.say,
            behaviour=tuple(
                s.behaviour for s in grader.marking.engine.run(mean, apply(mean, m)).observations
            ),
        )
        for m in mean.mistakes
    )
    released = replace(mean, solution={}, mistakes=shipped, released=True)
    runs.clear()
    assert said(graded(released, "def mean(xs):\n    return sum(reversed(xs))\n")) == "no division"
    assert said(graded(released, "def mean(xs):\n    return xs[99]\n")) is None
    assert len(runs) == 2


def test_a_mistake_that_does_not_apply_costs_the_student_nothing(mean, graded):
    stale = Mistake(replace="not there", with_="", say="stale")
    with pytest.raises(GradeError, match="not there"):
        apply(mean, stale)
    mean = replace(mean, mistakes=(stale, *mean.mistakes))
    assert said(graded(mean, "def mean(xs):\n    return sum(xs)\n")) == "no division"


def test_a_block_is_matched_at_the_depth_that_it_has_in_the_solution(mean):
    early = Mistake(replace="total += values[i]\n", with_="total += values[i]\nreturn total\n", say="")
    assert b"        total += values[i]\n        return total\n" in apply(mean, early)["work.py"]


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ("sum((w * k + b - e) ** 2 for k, e in zip(KG, EUR))", "never divide"),
        ("sum(e - (w * k + b) for k, e in zip(KG, EUR)) ** 2 / 8", "square the sum"),
        ("sum(abs(e - w * k - b) for k, e in zip(KG, EUR)) / 8", "absolute"),
    ],
)
def test_a_function_is_diagnosed_before_the_rest_of_the_file_is_written(graded, result, words):
    price = Course(REPOSITORY).exercise("courier_price")
    code = price.starter[price.main].decode().replace("# Your code goes here.", f"return {result}")
    assert words in said(graded(price, code))
