"""The examples on the teachers' pages really work."""

import json
import re
import shlex
import shutil

from support import REPOSITORY, grade, write

from grader.course.model import Case, Limits, Mistake
from grader.course.spec import ExerciseSpec, QuizSpec


def page(name):
    return (REPOSITORY / "docs" / name).read_text(encoding="utf-8")


def hand_in(tmp_path):
    """Three students work in the released copy: one gets it all right, one slips, and one does nothing."""
    for student in ("ada", "bob", "cy"):
        shutil.copytree(tmp_path / "students", tmp_path / "handins" / student)
    ada, bob = tmp_path / "handins/ada", tmp_path / "handins/bob"
    shutil.copy(tmp_path / "course/solutions/tally.py", ada)
    write(
        ada,
        {
            "initials.py": "def initials(name):\n    return ''.join(w[0] for w in name.upper().split())\n",
            "echo.py": "word = input('Word 1? ')\nprint((word + '\\n') * int(input()))\n",
            "longest.py": "import pandas as pd\nlongest = lambda b: dict(b.groupby('author').pages.max())",
        },
    )
    write(bob, {"initials.py": "def initials(name):\n    return ''.join(w[0] for w in name.split())\n"})
    assert "not capitals yet" in grade("initials", cwd=bob).stdout
    word, times = re.search(
        r'"(\w+)" \* (\d)', grade("show", "text", "--student", "ada", cwd=ada).stdout
    ).groups()
    grade("text", "--student", "ada", cwd=ada, stdin=f"no\n{len(word) * int(times)}\n")


def test_a_new_teacher_can_follow_the_page_from_an_empty_folder_to_the_grades(tmp_path):
    course = tmp_path / "course"
    course.mkdir()
    for file, language, text in re.findall(
        r"(?:^`(\S+)`:\n\n)?^```(\w+)\n(.*?)^```", page("teachers.md"), re.M | re.S
    ):
        if file:
            write(course, {file: text.encode()})
        for line in text.splitlines() if language == "sh" else ():
            if line.startswith("grade batch"):
                hand_in(tmp_path)
            done = grade(*shlex.split(line)[1:], cwd=course)
            assert done.returncode == 0, (line, done.stdout, done.stderr)
    results = [json.loads(line) for line in (tmp_path / "results/results.jsonl").read_bytes().splitlines()]
    assert {(result["student"], result["passed"]) for result in results} == {
        ("ada", True),
        ("bob", False),
        ("cy", False),
    }


def test_every_example_of_the_reference_is_sound(tmp_path):
    examples = re.findall(r"^```yaml\n(.*?)^```", page("yaml.md"), re.M | re.S)
    for n, text in enumerate(examples):
        write(
            tmp_path,
            {f"quizzes/e{n}.yaml" if "questions:" in text else f"exercises/e{n}/exercise.yaml": text},
        )
    done = grade("verify", cwd=tmp_path)
    assert (done.returncode, len(examples)) == (0, 8), done.stdout


def test_the_reference_names_every_key():
    keys = {
        key
        for spec in (ExerciseSpec, QuizSpec, Case, Limits, Mistake)
        for key in spec.__struct_encode_fields__
    }
    written_by_release = {"released", "table", "behaviour", "new_modules"}
    assert {key for key in keys if f"`{key}`" not in page("yaml.md")} == written_by_release
