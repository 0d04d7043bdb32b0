"""A course of programs, from the manual's examples to the students' copy."""

import json
import re

import pytest
from support import REPOSITORY, grade, write

from grader.course.course import Course
from grader.course.problems import SpecError

MANUAL = (REPOSITORY / "docs/programs.md").read_text(encoding="utf-8")
MACHINE, PRICES = re.findall(r"(?s)```yaml\n(.*?)```", MANUAL)
VERSIONS = """
    title: Times
    prompt: Multiply by {{ n }}.
    variables: {n: {min: 2, max: 99}}
    versions: 3
    starter: ""
    solution: |
      open("{{ n }}.txt", "w").write(str(x := int(input("x? ")) * int(open("n.txt").read())))
      print("It is", x)
    cases:
      - files: {n.txt: "{{ n }}"}
        dialogue: [{type: 2}, {see: "It is {{ 2 * n }}"}]
        writes: {"{{ n }}.txt": "{{ 2 * n }}"}
      - files: {n.txt: "1"}
        stdin: "2"
        writes: ["{{ n }}.txt"]
"""


def test_the_manuals_examples_are_sound_and_show_what_it_says(tmp_path):
    machine_checks, prices_checks = re.search(r"(?s)```python\n(.*?)```", MANUAL)[1].split("\n\n\n")
    course = write(
        tmp_path / "course",
        {
            "exercises/machine/exercise.yaml": MACHINE,
            "exercises/machine/checks.py": machine_checks,
            "exercises/prices/exercise.yaml": PRICES,
            "exercises/prices/checks.py": prices_checks,
            "exercises/times/exercise.yaml": VERSIONS,
        },
    )
    assert (verified := grade("verify", cwd=course)).returncode == 0, verified.stdout
    assert grade("release", tmp_path / "copy", cwd=course).returncode == 0
    ours, theirs = Course(course), Course(tmp_path / "copy")
    for id in ("machine", "prices", "times"):
        assert theirs.exercise(id, "ada").cases == ours.exercise(id, "ada").cases
    assert "{{" not in repr(theirs.exercise("times", "ada").cases)

    wrong = ours.exercise("machine", "").solution["machine.py"].replace(b"-=", b"+=")
    write(tmp_path, {"copy/machine.py": wrong, "copy/prices.py": "open('out.csv', 'w').write('tea,4')"})
    assert re.search(r"(?s)```text\n(.*?)```", MANUAL)[1] in grade("machine", cwd=tmp_path / "copy").stdout
    check = json.loads(grade("prices", "--json", cwd=tmp_path / "copy").stdout)["checks"][0]
    assert check["command"] == "python prices.py prices.csv out.csv"
    assert check["files"] == [["prices.csv", "tea,2\ncake,3"]]
    assert [row["marked"] for row in check["diff"] if row["side"] == "expected"] == ["cake,6"]


def test_a_file_that_may_hold_anything_is_in_the_task_and_is_held_to_the_limit(tmp_path):
    text = "title: P\nstarter: ''\nlimits: {output_megabytes: 0.01}\ncases: [writes: [plot.png]]"
    write(
        tmp_path,
        {"exercises/plot/exercise.yaml": text, "plot.py": "open('plot.png', 'w').write('a' * 20000)"},
    )
    assert re.search(r"It writes the file\W+plot.png", grade("show", "plot", cwd=tmp_path).stdout)
    assert "The file `plot.png` is larger than 0.01 MB" in grade("plot", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("mark", "said"),
    [
        ("@pytest.mark.skip", "error: Every check here is skipped"),
        ("", "warning: The starter passes all that"),
    ],
)
def test_verify_wants_visible_checks_that_tell_the_starter_from_the_solution(tmp_path, mark, said):
    check = "import pytest\n{}\ndef test_it(student): assert student.double({}) == {}"
    files = {
        "exercise.yaml": "title: D\nstarter: 'double = abs'\nsolution: 'def double(x): return 2 * x'",
        "visible_checks.py": check.format(mark, 0, 0),
        "checks.py": check.format("", 3, 6),
    }
    write(tmp_path / "exercises/twice", files)
    assert f"visible_checks.py:1: {said}" in grade("verify", cwd=tmp_path).stdout


def test_verify_tells_how_to_end_a_dialogue_and_a_student_how_to_end_the_input(tmp_path):
    text = "title: S\nsolution: input(); input()\ncases: [dialogue: [type: a], dialogue: [type: a, eof: on]]"
    write(tmp_path, {"exercises/sum/exercise.yaml": text})
    said = grade("verify", cwd=tmp_path).stdout
    assert "by then it should have ended.\n" in said
    assert "end the dialogue with `asks: true`" in said
    assert "does not deal with the end of the input (Ctrl-D) on line 1." in said


@pytest.mark.parametrize(
    ("case", "line", "said"),
    [
        ("args: [a]", 3, "checks nothing"),
        ("args: a b\n    exits: 0", 3, "must be a list"),
        ("exits: error", 3, "whole number"),
        ("exit_code: 0", 3, "Did you mean `exits`"),
        ("call: f()\n    exits: 0", 4, "raises: SystemExit"),
        ("contains:", 3, "`contains` is empty"),
        ("matches: '(a'", 3, "not a regular expression"),
        ("writes:\n      a: b\n      /etc/b: c", 5, "not a file's name"),
        ("writes:\n      - a\n      - ../b", 3, "not a file's name"),
        ("writes:\n      - a: b", 4, "must be text"),
        ("writes: {work.py: a}", 3, "student's own file"),
        ("files: {a: b, a/b: c}\n    exits: 0", 3, "has the name of a file"),
        ("dialogue:\n      - see: a\n        type: b", 4, "Start each with"),
        ("dialogue:\n      - asks: true\n      - type: b", 4, "must be the last step"),
        ("dialogue:\n      - send: b", 4, "Did you mean `type`"),
        ("dialogue: [{type: a}]\n    stdin: a", 4, "does the typing"),
        ("dialogue: [{asks: true}]\n    exits: 0", 4, "has not ended"),
    ],
)
def test_a_faulty_case_is_named_with_its_line(tmp_path, case, line, said):
    write(tmp_path, {"exercises/work/exercise.yaml": f"title: Work\ncases:\n  - {case}\n"})
    with pytest.raises(SpecError) as raised:
        Course(tmp_path).exercise("work", "")
    assert [problem.line for problem in raised.value.problems if said in problem.message] == [line]
