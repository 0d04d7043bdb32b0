import pytest
from support import write

from grader.course.course import Course
from grader.course.problems import SpecError

STUDENTS = [f"s{n}" for n in range(40)]


def course_with(tmp_path, variables, rest="prompt: '{{ a }}'\n"):
    spec = f"title: t\nkind: number\nanswer: 1\nvariables:\n  {variables}\n{rest}"
    return Course(write(tmp_path, {"exercises/x/exercise.yaml": spec}))


def test_a_students_version_is_the_same_in_every_release_of_the_grader(tmp_path):
    course = course_with(tmp_path, "a: {min: 1, max: 1000}\n  b: {from: [p, q, r, s], count: 3}")
    assert course.exercise("x", "ada").values == {"a": 499, "b": ["r", "s", "p"]}
    assert course.needs_student("x")


def test_an_id_is_the_same_in_any_letter_case_and_unicode_form(tmp_path):
    course = course_with(tmp_path, "a: {min: 1, max: 1000}")
    assert course.exercise("x", " ZOE\u0308") == course.exercise("x", "zoë")
    assert len({course.exercise("x", student).prompt for student in STUDENTS}) > 30


def test_a_range_has_both_its_ends_and_no_rounding_noise(tmp_path):
    course = course_with(tmp_path, "a: {min: 0.1, max: 0.3, step: 0.1}", "prompt: '{{ a }} {{ a * 3 }}'\n")
    assert {course.exercise("x", student).prompt for student in STUDENTS} == {"0.1 0.3", "0.2 0.6", "0.3 0.9"}


def test_a_formula_keeps_its_type_and_list_items_stay_as_typed(tmp_path):
    course = course_with(tmp_path, "a: [[007, No, 2, '3']]\n  b: '{{ a[2] * 2 }}'\n  c: n{{ b }}")
    assert course.exercise("x").values == {"a": ["007", "No", 2, "3"], "b": 4, "c": "n4"}


def test_values_reach_code_and_cases_but_not_data(tmp_path):
    spec = "title: t\nvariables: {n: [7]}\ncases:\n  - call: f({{ n }})\n    returns: {{ n * 2 }}\n"
    starter = {"exercises/x/starter/x.py": "N = {{ n }}  # {#\n", "exercises/x/starter/a.txt": "{{ n }}"}
    exercise = Course(write(tmp_path, {"exercises/x/exercise.yaml": spec, **starter})).exercise("x")
    assert (exercise.cases[0].call, exercise.cases[0].returns) == ("f(7)", "14")
    assert exercise.starter == {"x.py": b"N = 7  # {#\n", "a.txt": b"{{ n }}"}


def test_without_variables_braces_are_text(tmp_path):
    files = {"exercises/x/exercise.yaml": "title: t\nkind: number\nanswer: 1\nprompt: a {{ b }}\n"}
    assert Course(write(tmp_path, files)).exercise("x").prompt == "a {{ b }}"


@pytest.mark.parametrize(
    ("template", "said"),
    [
        ("{{ counts }}", "Did you mean `count`?"),
        ("{{ count ", "template is faulty"),
        ("{{ count / 0 }}", "division by zero"),
        ("{{ count.__class__ }}", "unsafe"),
        ("{{ [1, 2] | random }}", "random"),
        ("{{ 9 ** (9 ** 9) }}", "too large"),
        ("{{ 'a' * 10 ** 10 }}", "too large"),
    ],
)
def test_a_faulty_template_is_reported_on_its_line(tmp_path, template, said):
    with pytest.raises(SpecError) as raised:
        course_with(tmp_path, "count: [1]", f'prompt: "{template}"\n').exercise("x")
    [problem] = raised.value.problems
    assert said in problem.message
    assert problem.line == 6


def test_shuffled_choices_keep_their_key(tmp_path):
    spec = "title: t\nkind: choice\nshuffle: true\nchoices: [w, x, y, z]\nanswer: a\n"
    course = Course(write(tmp_path, {"exercises/x/exercise.yaml": spec}))
    orders = {course.exercise("x", student).choices for student in STUDENTS}
    assert len(orders) > 10
    assert {choice.text for order in orders for choice in order if choice.right} == {"w"}


def test_a_quiz_draws_from_its_whole_pool(tmp_path):
    quiz = "title: Q\ndraw: 2\nquestions:\n" + "  - {kind: number, answer: 1}\n" * 5
    course = Course(write(tmp_path, {"quizzes/q.yaml": quiz}))
    drawn = [[question.id for question in course.quiz("q", student).questions] for student in STUDENTS]
    assert all(len(set(ids)) == 2 and ids == sorted(ids) for ids in drawn)
    assert len({id for ids in drawn for id in ids}) == 5
    assert course.needs_student("q")


@pytest.mark.parametrize("id", "abcdefgh")
def test_lines_to_order_never_come_in_order(tmp_path, id):
    spec = "title: t\nkind: order_lines\nsolution: |\n  x = 1\n  print(x)\n"
    exercise = Course(write(tmp_path, {f"exercises/{id}/exercise.yaml": spec})).exercise(id)
    assert exercise.starter[exercise.main] == b"print(x)\nx = 1\n"
