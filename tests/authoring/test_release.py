import json
import shutil
import subprocess
import zipfile

import pytest
from msgspec.structs import replace
from support import REPOSITORY, command, environment, grade, write

from grader.authoring import destination, release
from grader.course.course import Course
from grader.course.model import Choice
from grader.errors import GradeError

STUDENTS = [f"s{n}" for n in range(25)]
COURSE = {
    "notes/SECRET.txt": "SECRET",
    "templates/terminal/hint.txt": "our own wording",
    "exercises/double/exercise.yaml": """
        # SECRET comment
        title: Double
        variables: {n: {min: 3, max: 5}, SECRET: [1]}
        prompt: Multiply by {{ n }}. {% if n > 3 %}Big!{% endif %} {{ '{{' }}
        tolerance: 1e-9
        cases:
          - {call: f(10), returns: {{ n * 10 }}, weight: 2}
          - call: g()
            returns: "é🐍"
        mistakes:
          - {replace: x *, with: 0 * len('SECRET') + x +, say: "You add {{ n }}."}
          - {replace: x *, with: abs(x) *, say: SECRET only hidden checks see this}
        equivalent: [SECRET]
        why: SECRET
    """,
    "exercises/double/starter/double.py": "FACTOR = {{ n }}\n",
    "exercises/double/starter/data/a.bin": b"\0\xff{{",
    "exercises/double/checks.py": "def test_SECRET(student):\n    assert student.f(-1) < 0\n",
    "exercises/double/helper.py": "SECRET = 1\n",
    "solutions/double.py": "def f(x):  # SECRET\n    return x * {{ n }}\ndef g():\n    return 'é🐍'\n",
    "quizzes/q.yaml": """
        title: Quiz
        draw: 4
        questions:
          - kind: number
            variables:
              x: {min: 70001, max: 70009}
              land: [{name: Peru, capital: SECRET1}, {name: Chad, capital: SECRET2}]
            prompt: In {{ land.name }}, 2x = {{ 2 * x }}.
            answer: "{{ x }}"
            tolerance: 0.70001
            why: "{{ land.capital }}"
          - shuffle: true
            choices: [{text: Yes, why: SECRET}, No, "007", Maybe]
            answer: [Yes, No]
          - {kind: fill_in, starter: print(____), solution: print(len('SECRET')), cases: [{prints: 6}]}
          - {kind: find_bug, starter: print(1), solution: print('SECRET'), cases: [{prints: SECRET}]}
          - {kind: order_lines, solution: "a = 1\\nb = a\\nprint(b)\\n", spare: [b = 2]}
    """,
}


@pytest.fixture(scope="module")
def copies(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    done = grade("release", "../students", cwd=write(folder / "course", COURSE))
    assert "left out of: double" in done.stdout, done.stderr
    return Course(folder / "course"), Course(folder / "students")


def everything(folder):
    return "\n".join(
        f"{path}\n{path.read_bytes().decode(errors='replace')}"
        for path in folder.rglob("*")
        if path.is_file() and path.suffix != ".whl"
    )


def visible(exercise):
    cases = () if exercise.kind == "find_bug" else exercise.cases
    choices = tuple(Choice(text=choice.text) for choice in exercise.choices)
    secrets = dict.fromkeys(
        ("folder", "solution", "checks", "answer", "tolerance", "why", "values", "mistakes", "released")
    )
    return replace(exercise, cases=cases, choices=choices, released_starters=None, **secrets)


def test_a_release_holds_no_secret(copies):
    text = everything(copies[1].root)
    assert [
        s for s in ("SECRET", "7000", "answer:", "spare", "a = 1\n      b = a\n      print") if s in text
    ] == []
    assert "our own wording" in text


def test_the_bundled_courses_release_holds_no_secret(tmp_path):
    course = Course(REPOSITORY)
    destination.write(tmp_path, release.for_students(course))
    shutil.rmtree(tmp_path / "lessons")  # it teaches, so it rightly says much of what the reasons say
    text = " ".join(everything(tmp_path).split())
    exercises = [course.exercise(entry.id) for entry in course.order() if entry.kind == "exercise"]
    secrets = []
    for exercise in (*exercises, *course.quiz("linear_regression").questions):
        secrets += [exercise.why, *(choice.why for choice in exercise.choices)]
        secrets += [content.decode() for content in exercise.solution.values()]
        checks = exercise.checks.read_text(encoding="utf-8") if exercise.checks else ""
        secrets += [line for line in checks.split("\n") if "assert" in line or "def test" in line]
    assert len(secrets) > 100
    assert [secret for secret in secrets if secret and " ".join(secret.split()) in text] == []
    assert [key for key in ("answer:", "why:", "variables:") if key in text] == []
    assert text.count("replace:") == text.count("with:") == text.count("visible: true")


def test_each_student_sees_the_version_that_the_teacher_marks(copies):
    for student in STUDENTS:
        ours, theirs = ([c.exercise("double", student), *c.quiz("q", student).questions] for c in copies)
        assert [visible(exercise) for exercise in theirs] == [visible(exercise) for exercise in ours]
        assert all(exercise.released and not exercise.solution for exercise in theirs)
    assert copies[1].needs_student("double")


def test_the_order_of_shuffled_choices_gives_no_key_away(tmp_path):
    def released(choices):
        spec = f"title: t\nkind: choice\nshuffle: true\nanswer: a\nchoices: {choices}\n"
        return release.for_students(Course(write(tmp_path, {"exercises/x/exercise.yaml": spec})))

    assert released("[x, y, z]") == released("[z, x, y]")


@pytest.mark.parametrize("student", ["ada", "bob", "cy"])
def test_students_keep_the_known_mistakes_messages(copies, tmp_path, student):
    n = copies[0].exercise("double", student).values["n"]
    write(tmp_path, {"double.py": f"def f(y):\n    return {n} + y\ng = lambda: 'é🐍'\n"})
    done = grade("double", "--json", "--student", student, "--course", copies[1].root, cwd=tmp_path)
    assert json.loads(done.stdout)["diagnosis"]["message"] == f"You add {n}."


def test_a_practice_copy_has_everything_and_a_later_release_takes_it_back(copies, tmp_path):
    grade("release", tmp_path, "--practice", cwd=copies[0].root)
    assert Course(tmp_path).exercise("double").solution == copies[0].exercise("double").solution
    write(tmp_path, {"exercises/double/__pycache__/checks.pyc": "SECRET", "README.md": "Hello"})
    assert grade("release", tmp_path, cwd=copies[0].root).returncode == 0
    assert "SECRET" not in everything(tmp_path)
    assert (tmp_path / "README.md").read_text() == "Hello"


def test_a_folder_that_release_did_not_make_is_left_alone(copies, tmp_path):
    write(tmp_path, {"course.yaml": "mine"})
    done = grade("release", tmp_path, cwd=copies[0].root)
    assert (done.returncode, [path.read_text() for path in tmp_path.iterdir()]) == (2, ["mine"])


@pytest.mark.parametrize("name", ["course.yaml", "exercises/new/exercise.yaml"])
def test_a_change_made_in_a_release_is_never_lost(tmp_path, name):
    destination.write(tmp_path, {"course.yaml": b"one"})
    write(tmp_path, {name: "mine"})
    with pytest.raises(GradeError, match=name):
        destination.write(tmp_path, {"course.yaml": b"two"})
    assert (tmp_path / name).read_text() == "mine"


@pytest.mark.parametrize("folder", [".", "..", "exercises/out"])
def test_the_course_itself_is_no_place_for_a_release(copies, folder):
    with pytest.raises(GradeError, match="part of the course"):
        destination.check(copies[0].root / folder, copies[0].root)


@pytest.mark.parametrize(("rest", "said"), [("pionts: 1", "pionts"), ("starter: print(1)", "give it away")])
def test_a_faulty_course_is_not_released(tmp_path, rest, said):
    spec = f"title: t\ncases: [{{prints: 1}}]\nsolution: print(1)\n{rest}\n"
    done = grade("release", "out", cwd=write(tmp_path, {"exercises/x/exercise.yaml": spec}))
    assert (done.returncode, said in done.stderr, (tmp_path / "out").exists()) == (2, True, False)


def test_a_gradescope_release_is_one_zip(copies, tmp_path):
    assert grade("release", tmp_path, "--gradescope", "double", cwd=copies[0].root).returncode == 0
    with zipfile.ZipFile(tmp_path / "autograder.zip") as archive:
        assert "run_autograder" in archive.namelist()


def test_the_questions_are_noted_even_if_nobody_reads_the_output(tmp_path):
    question = "title: Q\nkind: number\nprompt: One?\nanswer: 1"
    course = write(tmp_path / "course", {"course.yaml": "title: T", "exercises/q/exercise.yaml": question})
    words, pipe = command("release", "../copy"), subprocess.PIPE
    with subprocess.Popen(words, cwd=course, env=environment(), stdout=pipe, stderr=pipe) as running:
        running.stdout.close()
        assert b"cannot be written" not in running.stderr.read()
    assert (course / ".grade-editions/q/1/exercises/q/exercise.yaml").is_file()
