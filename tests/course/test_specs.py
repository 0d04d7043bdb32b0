import math
import pickle

import pytest
from support import write

from grader.course import literals
from grader.course.course import Course
from grader.course.problems import SpecError

CASE = "cases:\n  - call: f()\n    returns: 1\n"


def load(tmp_path, spec, **files):
    data = spec if isinstance(spec, bytes) else spec.encode()
    return Course(write(tmp_path, {"exercises/x/exercise.yaml": data, **files})).exercise("x")


def problems(tmp_path, spec):
    with pytest.raises(SpecError) as raised:
        load(tmp_path, spec)
    assert all(problem.file.endswith("exercise.yaml") for problem in raised.value.problems)
    return [(problem.line, problem.message) for problem in raised.value.problems]


@pytest.mark.parametrize("typed", ["No", "007", "1.10", "12:30", "null", "~", "0x1F", "2024-01-02", "Á”🐍"])
def test_text_stays_as_typed(tmp_path, typed):
    exercise = load(tmp_path, f"title: {typed}\nhints:\n  - {typed}\ncases:\n  - prints: {typed}\n")
    assert (exercise.title, exercise.hints, exercise.cases[0].prints) == (typed, (typed,), typed)


def test_yes_and_no_are_choices_like_any_other(tmp_path):
    exercise = load(tmp_path, "title: t\nkind: choice\nchoices: [Yes, No]\nanswer: No\n")
    assert [(choice.text, choice.right) for choice in exercise.choices] == [("Yes", False), ("No", True)]


def test_an_answer_names_a_choice_by_its_text_before_its_letter(tmp_path):
    exercise = load(tmp_path, "title: t\nkind: choice\nchoices: [b, x, y]\nanswer: [b, C]\n")
    assert [choice.right for choice in exercise.choices] == [True, False, True]
    assert exercise.several


def test_an_exponent_is_a_number_and_cases_inherit_the_tolerance(tmp_path):
    assert load(tmp_path, f"title: t\ntolerance: 1e-9\n{CASE}").cases[0].tolerance == 1e-9


def test_printed_lists_need_no_quotes(tmp_path):
    assert load(tmp_path, "title: t\ncases:\n  - prints: [1, 'a']\n").cases[0].prints == "[1, 'a']"


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("(1, 2)", (1, 2)),
        ("()", ()),
        ("[('F', 19), ('M', 3)]", [("F", 19), ("M", 3)]),
        ('"6"', "6"),
        ("None", None),
        ("True", True),
        ("{1, 2}", {1, 2}),
        ("{(1, 2): 3, (1, 4): 5}", {(1, 2): 3, (1, 4): 5}),
        ("{'é🐍': [1.5]}  # a comment", {"é🐍": [1.5]}),
        ("[1,\n      2]", [1, 2]),
        ("'a\\nb'", "a\nb"),
        ("&shared [1]", [1]),
        ('|\n      [(1, "b")]', [(1, "b")]),
        ("-float('inf')", -math.inf),
        ("frozenset({1})", frozenset({1})),
    ],
)
def test_returns_means_what_it_means_in_python(tmp_path, typed, value):
    exercise = load(tmp_path, f"title: é🐍\ncases:\n  - call: f()\n    returns: {typed}\n")
    assert repr(literals.parse(exercise.cases[0].returns)) == repr(value)


@pytest.mark.parametrize("text", ["open('x', 'w')", "f", "[01]", "{[1]}", "(" * 5000, "[" * 5000, "", "1\0"])
def test_only_literals_are_read(text):
    with pytest.raises(ValueError):
        literals.parse(text)


@pytest.mark.parametrize(
    ("spec", "line", "said"),
    [
        (f"title: t\nhint: [a]\n{CASE}", 2, "Did you mean `hints`?"),
        (f"titel: t\n{CASE}", 1, "Did you mean `title`?"),
        (f"title: t\n{CASE}title: u\n", 5, "repeated from line 1"),
        (f"title: t\npoints: two\n{CASE}", 2, "must be a number"),
        (f"title: t\npoints: -1\n{CASE}", 2, "at least 0"),
        (f"title: t\nlimits: {{seconds: 0}}\n{CASE}", 2, "more than 0"),
        (f"title: t\nkind: cod\n{CASE}", 2, "Did you mean `code`?"),
        (f"title: Lists: a start\n{CASE}", 1, "colon in it must be in quotes"),
        (f"title: t\nhints:\n  - Note: this\n{CASE}", 3, "colon in it must be in quotes"),
        (f"title: t\nhints:\n  - `x` is it\n{CASE}", 3, "must be in quotes"),
        (f"title: t\nhints: one\n{CASE}", 2, "must be a list"),
        (f'title: "t\n{CASE}', 1, "must close"),
        (f'title: t\nprompt: "Open C:\\Users\\me"\n{CASE}', 2, "backslash"),
        (f"title: !!python/object/apply:os.getcwd []\n{CASE}", 1, "must be in quotes"),
        ("title: t\ncases:\n\t- prints: a\n", 3, "tab"),
        ('title: t\ncases:\n  - call: f()\n    returns: [(1, "b")]\n', 4, "`returns: |`"),
        ("title: t\ncases:\n  - call: f()\n    returns: hello\n", 4, "`'hello'`"),
        ("title: t\ncases:\n  - call: f()\n    returns: true\n", 4, "`True`"),
        ("title: t\ncases:\n  - call: f()\n    returns:\n      - 1\n", 5, "in brackets"),
        ("title: t\ncases:\n  - call: f()\n", 3, "checks nothing"),
        ("title: t\ncases:\n  - {call: f(1, 2), returns: 3}\n", 3, "comma"),
        ("title: t\ncases:\n  - returns: 3\n", 3, "needs a `call`"),
        (f"title:\xa0t\n{CASE}", 1, "no-break space"),
        (f"```yaml\ntitle: t\n{CASE}", 1, "Markdown"),
        ("title: t\n", 1, "Nothing checks this exercise"),
        ("", 1, "needs `title`"),
        (f"title: t\n{CASE}---\ntitle: u\n", 6, "second document"),
        (f"title: t\nanswer: 3\n{CASE}", 2, "not for the kind `code`"),
        ("title: t\nkind: choice\nchoices: [Paris, Rome]\nanswer: Pariss\n", 4, "Did you mean `Paris`?"),
        ("title: t\nkind: number\nanswer: many\n", 3, "such as 42"),
        (f"title: t\nkind: fill_in\nstarter: x = 1\n{CASE}", 3, "no blank"),
        (f"title: t\nprompt: \x07\n{CASE}", 2, "control character"),
        (f"title: t\nprompt: é\n{CASE}".encode("cp1252"), 2, "Save the file as UTF-8"),
    ],
)
def test_a_fault_gets_one_message_with_its_line_and_remedy(tmp_path, spec, line, said):
    [(found_line, message)] = problems(tmp_path, spec)
    assert said in message
    assert found_line == line


def test_every_fault_is_reported_at_once(tmp_path):
    spec = "title: a: b\npoints: x\ncases:\n  - call: f()\n\treturns: 1\n  - call: g(\n    prints: a\nx: y\n"
    assert [line for line, _ in problems(tmp_path, spec)] == [1, 2, 5, 6, 8]


def test_problems_survive_the_trip_to_another_process(tmp_path):
    with pytest.raises(SpecError) as raised:
        load(tmp_path, "")
    assert pickle.loads(pickle.dumps(raised.value)).problems == raised.value.problems


def test_deep_nesting_is_refused(tmp_path):
    assert "nested" in problems(tmp_path, "title: " + "[" * 200_000)[0][1]


def test_aliases_that_multiply_are_refused(tmp_path):
    levels = "".join(f"k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9)}]\n" for n in range(1, 12))
    assert "aliases" in problems(tmp_path, "k0: &k0 x\n" + levels)[0][1]


def test_a_huge_file_is_refused(tmp_path):
    assert "larger than the limit" in problems(tmp_path, b"#" * 32_000_001)[0][1]


def test_anchors_and_merges_work(tmp_path):
    exercise = load(
        tmp_path, "title: t\ncases:\n  - &a {call: f(), returns: '1'}\n  - <<: *a\n    call: g()\n"
    )
    assert [(case.call, case.returns) for case in exercise.cases] == [("f()", "'1'"), ("g()", "'1'")]


def test_a_bom_and_windows_line_ends_change_nothing(tmp_path):
    files = {
        "exercises/x/exercise.yaml": "title: Á”🐍\nprompt: |\n  Open C:\\data\\é.csv\n  now\n" + CASE,
        "exercises/x/starter/x.py": "def f():\n    pass\n",
        "solutions/x.py": "def f():\n    return 1\n",
    }
    clean = Course(write(tmp_path, files)).exercise("x")
    saved = {name: text.replace("\n", "\r\n").encode("utf-8-sig") for name, text in files.items()}
    assert Course(write(tmp_path, saved)).exercise("x") == clean
    assert clean.prompt == "Open C:\\data\\é.csv\nnow\n"


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ("description: Do it\n" + CASE, "Did you mean `prompt`?"),
        ("tests: []\n" + CASE, "Did you mean `cases`?"),
        (CASE + "    input: 3\n", "Did you mean `stdin`?"),
        (CASE + "    expected: 3\n", "Did you mean `returns` or `prints`?"),
        (CASE + "prints: 3\n", "under an item of `cases`"),
        (CASE + "seconds: 3\n", "under `limits`"),
        (CASE + "timeout: 3\n", "limits: {seconds: ...}"),
        (CASE + "colour: red\n", "why, title, files, hidden_files."),
    ],
)
def test_an_unknown_key_is_traced_to_what_was_meant(tmp_path, spec, said):
    [(_, message)] = problems(tmp_path, "title: t\n" + spec)
    assert said in message


@pytest.mark.parametrize(
    ("head", "item", "most"),
    [
        ("cases:\n  - dialogue:\n", "    - type: a{}\n", 10_000),
        ("cases:\n  - prints: a\n    files:\n", "      f{}: a\n", 1000),
        ("cases:\n  - writes:\n", "    - f{}\n", 1000),
        (f"{CASE}rubric:\n", "  - id: i{}\n    text: a\n", 200),
    ],
)
def test_a_list_may_reach_its_limit_but_not_pass_it(tmp_path, head, item, most):
    spec = f"title: t\n{head}" + "".join(map(item.format, range(most)))
    assert load(tmp_path, spec).title == "t"
    [(_, message)] = problems(tmp_path, spec + item.format(most))
    assert f"at most {most:,} " in message
