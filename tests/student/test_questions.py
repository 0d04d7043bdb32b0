from fractions import Fraction
from itertools import combinations

import pytest
from msgspec.structs import replace

from grader.api import Grader
from grader.course import kinds
from grader.course.course import Course
from grader.course.kind import Unreadable
from grader.course.kinds import number
from grader.course.model import Choice


@pytest.fixture(scope="module")
def course(course_folder):
    return Course(course_folder)


@pytest.fixture(scope="module")
def mark(course):
    with Grader(course.root) as grader:

        def mark(id, *typed, **changes):
            return grader.verdict(replace(course.exercise(id), **changes), {}, typed)

        yield mark


@pytest.mark.parametrize(
    "typed, value",
    [
        ("0.5", "1/2"),
        (" 0,5 ", "1/2"),
        (".5", "1/2"),
        ("1/2", "1/2"),
        ("1 / 2", "1/2"),
        ("-1 1/2", "-3/2"),
        ("1e-3", "1/1000"),
        ("1,5E2", "150"),
        ("−2", "-2"),
        ("+2.", "2"),
        ("0,125", "1/8"),
        ("1.250", "5/4"),
        ("12\u00a0000", "12000"),
        ("1,234.5", "2469/2"),
        ("1.234,5", "2469/2"),
        ("1,000,000", "1000000"),
    ],
)
def test_numbers_are_read_as_people_type_them(typed, value):
    assert number.parse(typed) == Fraction(value)


@pytest.mark.parametrize(
    "typed", ["", "two", "1/0", "nan", "inf", "1e999999999", "1 2", "--1", "9" * 9000, "1+1"]
)
def test_what_is_no_number_is_refused(typed):
    with pytest.raises(Unreadable, match="not a number"):
        number.parse(typed)


def test_an_ambiguous_number_gets_both_readings():
    with pytest.raises(Unreadable, match=r"1\.250 or 1250"):
        number.parse("1,250")


@pytest.mark.parametrize("typed, right", [("0.51", True), ("0.49", True), ("0.5101", False), ("-0.5", False)])
def test_the_tolerance_includes_its_edge(mark, typed, right):
    assert mark("half", typed).passed is right


def test_without_a_tolerance_a_number_must_be_exact(mark):
    assert not mark("half", "2000", answer="2024", tolerance=None).passed
    assert mark("half", "0.3", answer=repr(0.1 + 0.2), tolerance=None).passed


@pytest.mark.parametrize("typed", ["b", " B ", "b)", "(b)", "No", "no", "b) No"])
def test_a_choice_is_picked_by_letter_or_text(mark, typed):
    assert mark("colour", typed).passed


@pytest.mark.parametrize("typed", [["a", "c"], ["C, a"], ["a c"], ["ac"], ["five", "two"], ["a", "a", "c"]])
def test_several_choices_are_picked_in_any_notation(mark, typed):
    assert mark("primes", *typed).passed


def test_a_single_choice_cannot_be_won_by_picking_all(course, mark):
    with pytest.raises(Unreadable, match="just one"):
        kinds.of(course.exercise("colour")).read(["a", "b"])
    assert mark("colour", "a", "b").score == 0


@pytest.mark.parametrize(
    "typed, score", [("a", "1/2"), ("abc", "1/2"), ("ab", "0"), ("b", "0"), ("abcd", "0")]
)
def test_partial_credit(mark, typed, score):
    verdict = mark("primes", typed)
    assert (verdict.score, verdict.passed) == (Fraction(score), False)


def test_picking_every_choice_never_earns_anything(mark):
    for count in (2, 3, 4):
        for right in combinations(range(5), count):
            choices = tuple(Choice(text=f"choice {n}", right=n in right) for n in range(5))
            assert mark("primes", "abcde", choices=choices).score == 0


def test_a_stored_choice_outlives_a_new_order_and_a_mended_typo(course, mark):
    exercise = course.exercise("colour")
    stored = kinds.of(exercise).stored(("b",))
    assert mark("colour", *stored, choices=exercise.choices[::-1]).passed
    assert mark("colour", *stored, choices=(Choice(text="Yes"), Choice(text="No, never", right=True))).passed


def test_a_capital_that_is_also_another_choices_text_is_not_guessed_at(course):
    exercise = replace(course.exercise("colour"), choices=(Choice(text="B"), Choice(text="A", right=True)))
    with pytest.raises(Unreadable, match="could mean"):
        kinds.of(exercise).read(["A"])
    assert kinds.of(exercise).read(["a"]) == ("a",)
    assert kinds.of(exercise).read(["b) A"]) == ("b",)


@pytest.mark.parametrize("typed, right", [("3", True), ("line 3", True), ("2", False), ("4", False)])
def test_the_faulty_line_is_where_the_code_differs_whatever_the_comments(mark, typed, right):
    assert mark("bug", typed).passed is right


def test_a_bug_with_two_faulty_lines_is_the_exercises_fault(mark):
    solution = {"bug.py": b"def largest(a, b):\n    if a > b:\n        return b\n    return b\n"}
    assert mark("bug", "3", solution=solution).broken


@pytest.mark.parametrize(
    "typed, note",
    [
        ("Total: 3.00", None),
        ("  Total:3.00 \r\n", None),
        ("Total: 3.0", "form"),
        ("total: 3.00", "case"),
        ('"Total: 3.00"', "quotes"),
        ("Total: 3. 00", ""),
        ("Total:\n3.00", "lines"),
    ],
)
def test_a_prediction_forgives_spaces_and_nothing_else(mark, typed, note):
    verdict = mark("total", typed)
    assert verdict.passed is (note is None)
    assert verdict.observations[0].note == (note or "")
    assert "3.00" not in repr(replace(verdict.observations[0], actual=None))


def test_a_starter_that_crashes_gives_no_key(mark):
    assert mark("total", "", starter={"total.py": b"print(1 / 0)\n"}).broken


@pytest.mark.parametrize(
    "source, multiline",
    [
        ('"""Two\nlines."""\nprint(1)', False),
        ("print(1)\nprint(2)", True),
        ("for n in (1, 2):\n    print(n)", True),
        ("print('a\\nb')", True),
        ("import this\nprint(1)", True),
    ],
)
def test_the_prompt_takes_one_line_only_where_the_code_plainly_prints_one(course, source, multiline):
    exercise = replace(course.exercise("total"), starter={"total.py": source.encode()})
    assert kinds.of(exercise).present().multiline is multiline


@pytest.mark.parametrize("square", ["value * value", " value ** 2 ", "pow(value, 2)"])
def test_any_right_filling_passes(mark, square):
    assert mark("blanks", "0", square).passed


def test_a_filling_obeys_forbid(mark):
    verdict = mark("blanks", "0", "__import__('math').pow(value, 2)")
    assert (verdict.score, verdict.finding.kind) == (0, "forbidden")


def test_a_filling_runs_outside_the_grader_and_cannot_pass_by_leaving(mark):
    assert mark("blanks", "0", "__import__('os')._exit(0)").score == 0


@pytest.mark.parametrize("typed", [["0"], ["0", "1", "2"], ["0", " "], ["0", "1\n    return 10"]])
def test_each_blank_takes_one_line(course, typed):
    with pytest.raises(Unreadable):
        kinds.of(course.exercise("blanks")).read(typed)


def test_identical_lines_may_be_swapped_and_spare_ones_left_out(course, mark):
    labels = {}
    for option in kinds.of(course.exercise("steps")).present().options:
        labels.setdefault(option.text, []).append(option.label)
    (start,), ups, (end,), (spare,) = (labels[text] for text in ("x = 0", "x += 1", "print(x)", "x -= 1"))
    assert mark("steps", start, *ups, end).passed
    assert mark("steps", ", ".join([start, *ups[::-1], end])).passed
    assert mark("steps", "x = 0", "x += 1", "x += 1", "print(x)").passed
    assert not mark("steps", start, *ups, spare, end).passed
    assert mark("steps", start, ups[0], ups[0], end).observations[0].note == "unreadable"


@pytest.mark.parametrize("id", ["blanks", "bug", "steps"])
def test_a_finished_program_stands_for_its_answer(course, mark, id):
    exercise = course.exercise(id)
    assert mark(id, *kinds.of(exercise).from_file(exercise.solution[exercise.main])).passed


@pytest.mark.parametrize("id", ["total", "blanks", "bug", "steps", "colour", "primes", "half"])
def test_no_answer_and_a_huge_one_score_nothing(mark, id):
    assert mark(id).observations[0].cause == "unanswered"
    assert mark(id, "1" * 200_000).observations[0].note == "unreadable"


def test_a_finished_program_is_read_by_its_coding_line(course):
    exercise = course.exercise("blanks")
    kind = kinds.of(replace(exercise, starter={exercise.main: b"word = ____\n"}))
    assert kind.from_file("# coding: cp1251\nword = 'чай'\n".encode("cp1251")) == ["'чай'"]
