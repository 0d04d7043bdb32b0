import json
import random
from fractions import Fraction
from typing import get_args

import pytest
from msgspec.structs import replace
from support import REPOSITORY, write

from grader.course.course import Course
from grader.errors import GradeError
from grader.grading.verdict import Cause, Finding, Observation, Turn, Value, Verdict
from grader.grading.withhold import withhold
from grader.report import terminal
from grader.report.describe import combine, describe
from grader.report.result import as_json
from grader.sandbox.trouble import Frame, Raised

CAUSES = [cause for cause in get_args(Cause) if cause]


@pytest.fixture(scope="module")
def course(course_folder):
    return Course(course_folder)


def result_of(course, *observations, reveal=True, **parts):
    verdict = Verdict(student="", exercise="mean", points=1, observations=observations, **parts)
    return describe(course, course.exercise("mean"), verdict if reveal else withhold(verdict, None, None))


def full_of(text, cause, hidden):
    return Observation(
        name="a title",
        hidden=hidden,
        status="failed",
        cause=cause,
        call=text,
        stdin=text,
        expected=Value(text + "1", text),
        actual=Value(text + "2", text),
        difference=(text, text + "1", text + "2"),
        expected_error=text,
        expected_output=text + "1",
        printed=text + "2",
        raised=Raised(type=text, message=text, frames=(Frame(text, 1, text, {text: text}),)),
        missing=text,
        arguments=(text,),
        files=((text, text),),
        conversation=(Turn(text, text + "\n"), Turn(text)),
        file=text,
        written=text + "2",
        note=text,
    )


def diff_of(course, expected, printed):
    seen = Observation(
        name="n", hidden=False, status="failed", cause="output", expected_output=expected, printed=printed
    )
    return result_of(course, seen).checks[0].diff


@pytest.mark.parametrize("cause", CAUSES)
def test_every_cause_has_a_message_even_with_no_facts(course, cause):
    message = (
        result_of(course, Observation(name="n", hidden=False, status="failed", cause=cause)).checks[0].message
    )
    assert len(message) > 15
    assert "None" not in message


@pytest.mark.parametrize("cause", CAUSES)
def test_a_hidden_check_gives_nothing_away_unless_revealed(course, cause):
    parts = {
        "finding": Finding(kind="mistake", line=7001, file="SECRET", facts={"say": "SECRET"}),
        "hidden_figures": (b"SECRET",),
    }
    withheld = result_of(course, full_of("SECRET", cause, True), reveal=False, **parts)
    assert "SECRET" not in repr(withheld)
    assert "7001" not in repr(withheld)
    assert (withheld.checks[0].name, withheld.checks[0].status) == ("a title", "failed")
    assert withheld.hints == course.exercise("mean").hints
    assert "SECRET" in as_json(result_of(course, full_of("SECRET", cause, True)))


def test_a_template_of_the_course_cannot_show_what_is_hidden(own_course):
    write(own_course, {"templates/cause/hidden.txt": "{{ check }} {{ call }} {{ expected }} {{ got }}"})
    result = result_of(Course(own_course), full_of("SECRET", "value", True), reveal=False)
    assert "a title" in result.checks[0].message
    assert "SECRET" not in repr(result)


def test_the_note_for_the_teacher_is_not_handed_back(course):
    seen = Observation(name="n", hidden=False, status="broken", cause="broken", note="SECRET")
    assert "SECRET" not in repr(result_of(course, seen, reveal=False))


@pytest.mark.parametrize("cause", CAUSES)
def test_students_text_cannot_drive_a_terminal_and_stays_short(course, cause):
    text = "\x1b[2J\0\r\x9b\u202e\ud800" * 2000
    finding = Finding(kind="mistake", facts={"say": text})
    result = result_of(course, replace(full_of(text, cause, False), name=text), finding=finding)
    shown = terminal.page(course, terminal.Pen(), "result", result=result, exercise=course.exercise("mean"))
    assert shown.replace("\n", "").isprintable()
    assert len(as_json(result)) < 30_000


def test_the_json_of_a_pass_keeps_the_contracts_keys_and_little_else(course):
    result = result_of(course, Observation(name="n", hidden=True, status="passed"), figures=(b"png",))
    assert json.loads(as_json(result)) == {
        "version": 1,
        "student": "",
        "exercise": "mean",
        "passed": True,
        "score": 1,
        "max_score": 1,
        "checks": [{"name": "n", "hidden": True, "status": "passed", "message": ""}],
        "diagnosis": None,
        "title": "Mean of a list",
    }


def test_a_failed_check_worth_nothing_is_shown_as_failed(course):
    worthless = replace(full_of("f()", "value", False), weight=Fraction(0))
    result = result_of(course, Observation(name="n", hidden=False, status="passed"), worthless)
    assert (result.passed, result.score, result.first_problem.name) == (False, 1, "a title")


def test_a_quiz_adds_up_exactly(course):
    part = replace(result_of(course, Observation(name="n", hidden=False, status="passed")), score=0.1)
    assert combine("q", "Q", [part] * 10).score == 1


def test_a_difference_at_the_end_of_a_long_line_is_in_view(course):
    expected, got = diff_of(course, "x" * 5000 + "1", "x" * 5000 + "2")
    assert (expected.marked, got.marked) == ("1", "2")
    assert len(got.before) < 40


@pytest.mark.parametrize(
    "printed, named",
    [("a\u00a0b", "no-break space"), ("a\tb", "tab"), ("а b", "cyrillic"), ("a\u200b b", "zero width")],
)
def test_an_invisible_or_look_alike_character_is_named(course, printed, named):
    assert named in diff_of(course, "a b", printed)[-1].before


def test_a_missing_line_does_not_make_all_later_lines_differ(course):
    lines = [f"line {number}" for number in range(100_000)]
    rows = diff_of(course, "\n".join(lines), "\n".join(lines[:70_000] + lines[70_001:]))
    assert [(row.side, row.number, row.marked) for row in rows if row.side != "same"] == [
        ("expected", 70_001, "line 70000")
    ]


def test_different_outputs_never_look_the_same(course):
    chance = random.Random(0)
    for _ in range(500):
        expected = "".join(chance.choices("ab \n\t\u200b", [40, 40, 8, 2, 1, 1], k=chance.randrange(1, 400)))
        at = chance.randrange(len(expected))
        printed = (
            expected[:at] + chance.choice(["c", "\u00a0", " c", "c\n"]) + expected[at + chance.randrange(2) :]
        )
        rows = diff_of(course, expected + ".", printed + ".")
        sides = [[r.before + r.marked + r.after for r in rows if r.side == s] for s in ("expected", "got")]
        assert any(row.marked for row in rows)
        assert sides[0] != sides[1]


def test_values_that_print_alike_are_not_both_shown(course):
    seen = replace(
        full_of("f()", "value", False), expected=Value("1", "int"), actual=Value("1", "Fake"), difference=None
    )
    assert "type `Fake`" in result_of(course, seen).checks[0].message


def test_a_course_can_reword_a_message_as_the_docs_show(own_course):
    page = (REPOSITORY / "docs/templates.md").read_text(encoding="utf-8")
    example = page.split("```jinja\n")[1].split("```")[0]
    write(own_course, {"templates/cause/value.txt": example.replace("\n", "\r\n").encode("utf-8-sig")})
    message = result_of(Course(own_course), full_of("f", "value", False)).checks[0].message
    assert message == "`f` ergibt `f2`, erwartet war `f1`."


@pytest.mark.parametrize("text", ["fine\n{% if %}", "fine\n{{ check.nothing.more }}"])
def test_a_faulty_template_is_named_with_its_line(own_course, text):
    write(own_course, {"templates/cause/value.txt": text})
    with pytest.raises(GradeError, match=r"value\.txt:2: "):
        result_of(Course(own_course), full_of("f", "value", False))
