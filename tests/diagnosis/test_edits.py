import ast
import inspect
import textwrap

import pytest

from grader.analysis import edits

PROGRAM = """\
def mean(values):  # é
    total = 0
    for value in values:
        if value >= 0:
            total += value
    return total / len(values)
"""


def changed_lines(source):
    before = source.splitlines()
    return {
        (edit.kind, edit.line, line.strip())
        for edit in edits.edits(source)
        for line in edit.source.splitlines()
        if line not in before
    }


def test_the_usual_slips_are_made_on_their_own_lines():
    assert changed_lines(PROGRAM) >= {
        ("comparison", 4, "if value > 0:"),
        ("off_by_one", 6, "return total / (len(values) - 1)"),
        ("operator", 6, "return total // len(values)"),
        ("assignment", 5, "total = value"),
        ("variable", 5, "total += total"),
        ("depth", 6, "return total / len(values)"),
    }


@pytest.mark.parametrize("spelling", [PROGRAM.replace("\n", "\r\n"), "\ufeff" + PROGRAM, PROGRAM.rstrip()])
def test_how_a_file_was_saved_makes_no_difference(spelling):
    assert changed_lines(spelling.replace("\ufeff", "")) == changed_lines(PROGRAM)
    assert len(list(edits.edits(spelling))) == len(list(edits.edits(PROGRAM)))


@pytest.mark.parametrize(
    "source", ["def f(:", "x = " + "1+" * 100_000 + "1", ""], ids=["faulty", "deep", "empty"]
)
def test_what_is_not_a_program_has_no_edits(source):
    assert not list(edits.edits(source))


@pytest.mark.parametrize(
    "function", [textwrap.indent, textwrap.TextWrapper._handle_long_word, ast.literal_eval]
)
def test_every_kind_of_change_gives_distinct_programs_on_real_code(function):
    source = edits.read(textwrap.dedent(inspect.getsource(function)))
    changers = (*edits.TELLTALES, *edits.COMMON, *edits.LONG_SHOTS)
    found = list(edits.applied(source, (change for changer in changers for change in changer(source))))
    assert len({edit.source for edit in found}) == len(found) > 10
    assert all(1 <= edit.line <= len(source.lines) and ast.parse(edit.source) for edit in found)
