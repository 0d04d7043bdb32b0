"""Reading a lesson, and running its examples."""

import pytest
from support import REPOSITORY, write

from grader.course import lessons
from grader.course.course import Course
from grader.course.lessons import Embed
from grader.errors import GradeError
from grader.grading import examples
from grader.grading.engine import Engine


@pytest.fixture
def read(tmp_path):
    def lesson(text, **files):
        beside = {f"lessons/one/{name.replace('_', '.')}": content for name, content in files.items()}
        return lessons.read(write(tmp_path, {"lessons/one.md": text, **beside}) / "lessons/one.md")

    return lesson


@pytest.fixture(scope="module")
def engine():
    with Engine([REPOSITORY]) as engine:
        yield engine


def fences(*blocks):
    return "".join(f"```python {options}\n{code}\n```\n\n" for options, code in blocks)


def test_embeds_are_found_with_their_lines_and_not_inside_code(read):
    lesson = read("""
        # Title
        Right after a paragraph:
        ::exercise mean

        ```
        ::exercise only_an_illustration
        ```

            ::exercise indented_code

        ::: Quiz: final
        """)
    assert lesson.embeds == (Embed("exercise", "mean", 3), Embed("quiz", "final", 11))
    assert lesson.faults == ()


def test_a_lesson_saved_on_windows_reads_the_same(read):
    text = "# Á🐍\n\n::exercise mean\n\n```python run\nprint('€')\n```\n"
    clean, windows = read(text), read(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert windows == clean
    assert clean.examples[0].source == "print('€')\n"


def test_a_lesson_in_another_encoding_is_refused_by_name(read):
    with pytest.raises(GradeError, match=r"one\.md is not UTF-8"):
        read("# Café".encode("cp1252"))


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("\n# T\n::exercize mean", 2, "Did you mean `exercise`"),
        ("::exercise", 1, "one name"),
        ("::figure ../../solutions/mean", 1, "no path"),
        ("::quiz final\n\n::quiz final", 3, "already set in on line 1"),
        ("::figure absent", 1, "one/absent.html"),
        ("::figure inline", 1, "inline.js"),
        ("```python runn\n1\n```", 1, "no option runn"),
        ("```python continue\n1\n```", 1, "no finished example"),
        ("Look:\n![chart](one/absent.png)", 2, "`one/absent.png` is not in lessons/"),
        ("![chart](https://example.invalid/chart.png)", 1, "nothing from elsewhere"),
    ],
)
def test_a_fault_names_its_line_and_remedy(read, text, line, words):
    [fault] = read(text, inline_html="<button onclick='go()'>Go</button>").faults
    assert fault.line == line
    assert words in fault.message


def test_examples_continue_one_another_until_one_starts_afresh(read, engine):
    text = fences(
        ("run", "x = 2\nprint('a', end='')"),
        ("", "this is not run"),
        ("continue", "print(x * 3)"),
        ("run raises=NameError", "print('before')\nprint(x)"),
    )
    shown = examples.run(engine, read(text))
    assert [(each.printed, each.error, each.fault) for each in shown] == [
        ("a", "", ""),
        ("6\n", "", ""),
        ("before\n", "NameError: name 'x' is not defined", ""),
    ]


def test_an_example_reads_and_imports_the_lessons_own_files(read, engine):
    text = fences(("run", "import tools\nprint(tools.RATE, open('rows.csv').read())"))
    [shown] = examples.run(engine, read(text, tools_py="RATE = 3", rows_csv="a,b"))
    assert shown.printed == "3 a,b\n"


@pytest.mark.parametrize(
    ("code", "words"),
    [("1 / 0", "ZeroDivisionError"), ("def (", "SyntaxError"), ("input()", "nobody can type")],
)
def test_a_broken_example_is_blamed_at_its_line_and_spares_those_before_it(read, engine, code, words):
    text = fences(("run", "print(1)"), ("continue", f"y = 1\n{code}"), ("continue", "print(3)"))
    first, second, third = examples.run(engine, read(text))
    assert (first.printed, first.fault) == ("1\n", "")
    assert words in second.fault
    assert second.line == 7
    assert "did not run" in third.fault


def test_an_example_that_is_meant_to_raise_must_do_so(read, engine):
    shown = examples.run(engine, read(fences(("raises=KeyError", "pass"), ("raises=KeyError", "1 / 0"))))
    assert "ends well" in shown[0].fault
    assert "ZeroDivisionError" in shown[1].fault


def test_the_bundled_lesson_holds_every_exercise_and_its_examples_give_the_stated_figures(engine):
    course = Course(REPOSITORY)
    lesson = lessons.read(course.lesson_path("linear_regression"))
    embedded = [(embed.kind, embed.id) for embed in lesson.embeds if embed.kind != "figure"]
    assert embedded == [(entry.kind, entry.id) for entry in course.order() if entry.kind != "lesson"]
    shown = examples.run(engine, lesson)
    assert not lesson.faults
    assert not [each.fault for each in shown if each.fault]
    printed = "".join(each.printed for each in shown)
    for figure in ("17.35", "1.83", "124.00", "-0.52", "-0.28", "w = 0.1241, b = 5.64, MSE 1.62", "66 hours"):
        assert figure in printed


def test_a_figure_belongs_to_the_example_that_shows_it(read, engine):
    pytest.importorskip("matplotlib")
    plots = [("continue", f"plt.plot([0, {n}])\nplt.show()") for n in (1, 2)]
    shown = examples.run(engine, read(fences(("run", "import matplotlib.pyplot as plt"), *plots)))
    assert [[png[:4] for png in each.figures] for each in shown] == [[], [b"\x89PNG"], [b"\x89PNG"]]
