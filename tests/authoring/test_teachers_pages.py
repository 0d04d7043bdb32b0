"""The examples on the YAML reference really work."""

import re

from support import REPOSITORY, grade, write

from grader.course.model import Case, Limits, Mistake
from grader.course.spec import ExerciseSpec, QuizSpec


def page(name):
    return (REPOSITORY / "docs" / name).read_text(encoding="utf-8")


def test_every_example_of_the_reference_is_sound(tmp_path):
    examples = re.findall(r"^```yaml\n(.*?)^```", page("yaml.md"), re.M | re.S)
    for n, text in enumerate(examples):
        write(tmp_path, {f"exercises/e{n}/exercise.yaml": text})
    done = grade("verify", cwd=tmp_path)
    assert (done.returncode, len(examples)) == (0, 6), done.stdout


def test_the_reference_names_every_key():
    keys = {
        key
        for spec in (ExerciseSpec, QuizSpec, Case, Limits, Mistake)
        for key in spec.__struct_encode_fields__
    }
    written_by_release = {"released", "table", "behaviour", "new_modules"}
    assert {key for key in keys if f"`{key}`" not in page("yaml.md")} == written_by_release
