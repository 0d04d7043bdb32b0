"""A course that is edited after its release, and versions that cannot be made."""

import json

import pytest
from support import grade, write

from grader.course.course import Course
from grader.course.problems import SpecError

EGGS = """
    title: Eggs
    kind: number
    variables: {n: [%s]}
    prompt: "%s {{ n }} cakes?"
    answer: "{{ n * %d }}"
"""
TIMES = """
    title: Times
    variables: {k: [%d]}
    prompt: "Multiply by {{ k }}."
    solution: "def f(x): return x * {{ k }}"
    cases:
      - call: f(1)
        returns: {{ k }}
"""
POOL = "title: Pool\ndraw: 2\nquestions:\n"
QUESTION = "  - {{id: {}, kind: number, prompt: One, answer: 1}}\n".format


def release(room, files, *students):
    write(room.course, files)
    assert grade("release", room.root / "copy", cwd=room.course).returncode == 0
    for student in students:
        (room.handins / student).mkdir(parents=True, exist_ok=True)


def study(room, student, *words, stdin=""):
    course = ("--course", room.root / "copy", "--student", student)
    return grade(*words, *course, cwd=room.handins / student, stdin=stdin)


def test_an_answer_to_other_values_is_ungraded_until_the_question_is_answered_again(room):
    spec = "exercises/eggs/exercise.yaml"
    release(room, {spec: EGGS % (4, "For", 3)}, "ada", "bob")
    study(room, "ada", "eggs", "--answer", "12")
    study(room, "bob", "eggs", "--answer", "12")
    release(room, {spec: EGGS % (5, "For", 3)})
    assert "no answer" in study(room, "bob", "eggs").stdout
    study(room, "bob", "eggs", "--answer", "15")

    book = "Student,ID,SIS Login ID,Section,Eggs (1)\nAda,1,ada,A,\nBob,2,bob,A,\n"
    done = room.batch("eggs", "--gradebook", write(room.root, {"book.csv": book}) / "book.csv", code=2)
    assert "Left as it was, since there is no mark yet: Ada" in done.stdout
    ada, bob = room.table()
    assert (ada["eggs"], bob["eggs"]) == ("", "1")
    assert "other values" in ada["notes"]
    assert "overrides.csv" in ada["notes"]
    assert "other values" in room.page("ada")
    in_ci = grade("eggs", room.handins / "ada", "--json", cwd=room.root, env=ci(room))
    assert (in_ci.returncode, json.loads(in_ci.stdout)["checks"][0]["status"]) == (2, "broken")

    write(room.out, {"overrides.csv": "student,exercise,score,comment\nada,eggs,1,\n"})
    room.batch("eggs")
    assert room.scores() == {"ada": 1, "bob": 1}


def ci(room):
    return {"CI": "true", "GRADE_COURSE": str(room.course)}


def test_rewording_a_task_and_mending_its_key_keep_the_version(room):
    release(room, {"exercises/eggs/exercise.yaml": EGGS % (4, "Fro", 2)}, "ada")
    study(room, "ada", "eggs", "--answer", "12")
    mended = EGGS % (4, "How many eggs for", 3)
    write(room.course, {"exercises/eggs/exercise.yaml": mended})
    assert "add `earlier_answers:`" in room.batch("eggs", code=2).stdout
    write(room.course, {"exercises/eggs/exercise.yaml": mended + "    earlier_answers: new_key\n"})
    room.batch("eggs")
    assert room.scores() == {"ada": 1}


def test_code_for_other_values_is_ungraded_even_after_the_teacher_has_tried_it(room):
    release(room, {"exercises/times/exercise.yaml": TIMES % 3}, "ada")
    study(room, "ada", "times")
    room.hand_in({"ada/times.py": "def f(x): return 3 * x\n"})
    room.batch("times")
    assert room.scores() == {"ada": 1}
    write(room.course, {"exercises/times/exercise.yaml": TIMES % 4})
    grade("times", room.handins / "ada", cwd=room.course)
    assert "times keeps its mark" in room.batch("times", code=2).stdout
    assert room.table()[0]["times"] == "1"
    room.out = room.root / "afresh"
    room.batch("times", code=2)
    assert room.table()[0]["times"] == ""


@pytest.mark.parametrize("head", [POOL, "title: All\nquestions:\n"])
def test_a_question_that_was_never_asked_is_no_zero(room, head):
    release(room, {"quizzes/pool.yaml": head + "".join(map(QUESTION, "ab"))}, "ada")
    study(room, "ada", "pool", stdin="1\n\n")
    room.batch("pool")
    assert room.scores() == {"ada": 1}  # a skipped question is one
    write(room.course, {"quizzes/pool.yaml": head + "".join(map(QUESTION, "ac"))})
    room.out = room.root / "afresh"
    room.batch("pool", code=2)
    assert room.table()[0]["pool"] == ""
    assert "pool.c was not asked" in room.table()[0]["notes"]
    done = grade("pool", room.handins / "ada", cwd=room.root, env=ci(room))
    assert done.returncode == 2
    assert "pool.c was not asked" in done.stdout


def test_a_release_and_its_course_stamp_every_version_alike(room):
    spec = """
        title: "Pick {{ a }}"
        variables: {a: {min: 1, max: 50}, b: "{{ a * 0.1 }}", words: {from: [x, y, z], count: 2}}
        kind: choice
        prompt: |
          {% for word in words %}- {{ word }}
          {% endfor %}
        starter: "print({{ words | repr }}, { {{ a }}: 1})"
        choices: ["{{ b }} kg", " {{ a + 60 }}", none]
        answer: a
    """
    release(room, {"exercises/pick/exercise.yaml": spec})
    ours, theirs = (Course(root).source("pick") for root in (room.course, room.root / "copy"))
    stamps = [ours.stamp(f"s{n}") for n in range(30)]
    assert stamps == [theirs.stamp(f"s{n}") for n in range(30)]
    assert len(set(stamps)) > 20


@pytest.mark.parametrize("values", ["0, 2, 2", "2, 0, 2", "2, 2, 0"])  # one of these fails with no id too
@pytest.mark.parametrize("id", ["share", "shares"])
def test_a_version_that_cannot_be_made_costs_only_its_students(room, values, id):
    spec = f"title: Share\nkind: number\nvariables: {{n: [{values}]}}\nanswer: '{{{{ 9182 / n }}}}'\n"
    files = {"exercises/share/exercise.yaml": spec, "quizzes/shares.yaml": "title: Q\nquestions: [share]\n"}
    course = Course(write(room.course, files))
    expected = {}
    for student in (f"s{n}" for n in range(8)):
        room.hand_in({f"{student}/answers.yaml": f"student: {student}\nshare: 4591\n"})
        try:
            expected[student] = course.exercise("share", student) and "1"
        except SpecError:
            expected[student] = ""
    done = room.batch(id, "--jobs", "1", code=2)
    assert {row["student"]: row[id] for row in room.table()} == expected
    assert set(expected.values()) == {"", "1"}
    assert "division by zero" in done.stderr
    unlucky = next(row for row in room.table() if not row[id])
    assert "version of share cannot be made" in unlucky["notes"]
    assert "division by zero" not in room.page(unlucky["student"])


def test_the_hand_in_tells_a_student_to_answer_a_question_that_was_added(room):
    head = "title: All\nquestions:\n"
    release(room, {"quizzes/pool.yaml": head + QUESTION("a")}, "ada")
    study(room, "ada", "pool", "--answer", "1")
    release(room, {"quizzes/pool.yaml": head + QUESTION("a") + QUESTION("b")})
    assert "Answer it: `grade pool`" in " ".join(study(room, "ada", "handin", "pool").stdout.split())
