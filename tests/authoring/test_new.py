import json

import jsonschema
import pytest
import yaml
from support import REPOSITORY, grade, write

from grader.authoring import new
from grader.authoring.schema import schema
from grader.course.locate import PACKAGE
from grader.course.model import KINDS
from grader.course.spec import ExerciseSpec, QuizSpec
from grader.errors import GradeError

SOLUTION = '''
    import math

    RATE = 2
    secret = 41 + 1


    def root(x):
        """The root of x."""
        return math.sqrt(x)
'''


def test_every_kind_starts_out_sound(tmp_path):
    assert "Started a course" in grade("new", "quiz", "first", cwd=tmp_path).stdout
    assert "quiz first" in grade("verify", cwd=tmp_path).stdout
    for kind in KINDS:
        new.create(tmp_path, kind, f"my_{kind}", None, None)
    done = grade("verify", "--strict", cwd=tmp_path)
    assert done.returncode == 0, done.stdout
    assert done.stdout.count("\nok ") == len(KINDS) + 1


def test_a_course_above_is_added_to(tmp_path):
    new.create(tmp_path, "code", "one", None, None)
    grade("new", "number", "two", cwd=tmp_path / "exercises/one")
    assert (tmp_path / "exercises/two/exercise.yaml").is_file()


def test_the_bundled_course_is_never_written_to():
    with pytest.raises(GradeError, match="bundled"):
        new.home(PACKAGE / "bundled")


@pytest.mark.parametrize("id", ["verify", "../out", "two words", "random", "1st", "ONE", "kept"])
def test_an_id_that_would_cause_trouble_is_refused_and_nothing_is_written(tmp_path, id):
    new.create(write(tmp_path, {"solutions/kept.py": "mine"}), "number", "one", None, None)
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(GradeError):
        new.create(tmp_path, "code", id, None, None)
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("imports", "call"),
    [("from hw import root", "root"), ("import os, hw", "hw.root"), ("import hw as h", "h.root")],
)
def test_a_solution_and_its_tests_are_adopted(tmp_path, imports, call):
    tests = f"{imports}\nfrom table import NINE\ndef test_it():\n    assert {call}(NINE) == 3\n"
    write(tmp_path, {"old/hw.py": SOLUTION, "old/test_hw.py": tests, "old/table.py": "NINE = 9"})
    new.create(tmp_path, "code", "roots", tmp_path / "old/hw.py", tmp_path / "old/test_hw.py")
    starter = (tmp_path / "exercises/roots/starter/roots.py").read_text()
    assert [text in starter for text in ("RATE = 2", "The root of x.", "sqrt", "secret")] == [
        True,
        True,
        False,
        False,
    ]
    done = grade("verify", cwd=tmp_path)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("spec", "file", "pattern"),
    [
        (ExerciseSpec, "exercises/exercise.schema.json", "exercises/*/exercise.yaml"),
        (QuizSpec, "quizzes/quiz.schema.json", "quizzes/*.yaml"),
    ],
)
def test_the_schema_is_current_and_accepts_the_bundled_course(spec, file, pattern):
    assert json.loads((REPOSITORY / file).read_bytes()) == json.loads(schema(spec))
    for path in REPOSITORY.glob(pattern):
        jsonschema.validate(yaml.safe_load(path.read_bytes()), json.loads(schema(spec)))


@pytest.mark.parametrize(
    ("text", "valid"),
    [
        ("title: 007\nchoices: [Yes, 1]\ncases: [{call: f(), returns: [1]}]", True),
        ("points: 1", False),
        ("title: t\nhint: [a]", False),
        ("title: t\nkind: essay", False),
        ("title: t\ncases: [{weight: heavy}]", False),
    ],
)
def test_the_schema_agrees_with_the_reader(text, valid):
    assert (
        jsonschema.Draft7Validator(json.loads(schema(ExerciseSpec))).is_valid(yaml.safe_load(text)) == valid
    )
