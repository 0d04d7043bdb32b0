"""`grader.grade`, as a teacher's script or a notebook calls it."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from support import REPOSITORY, environment, write

import grader
from grader.errors import GradeError
from grader.report.result import as_json

WRONG = "def area(width, height):\n    return width + height\n"
PERSONAL = (
    "title: Own\nkind: number\nvariables: {n: {min: 1, max: 999}}\nprompt: '{{ n }}'\nanswer: '{{ n }}'\n"
)


@pytest.fixture(autouse=True)
def outside_ci(monkeypatch):
    for name in os.environ.keys() - environment().keys():
        monkeypatch.delenv(name)


def python(code, cwd):
    done = subprocess.run([sys.executable, "-P", "-c", code], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_importing_the_package_loads_nothing_but_its_error(tmp_path):
    code = "import sys; before = set(sys.modules); import grader; print(*sorted(set(sys.modules) - before))"
    assert python(code, tmp_path) == "grader grader.errors\n"


@pytest.mark.parametrize("ci", ["", "true"])
@pytest.mark.parametrize(
    "id, path", [("area", "w"), ("area", "w/area.py"), ("mean", "w/area.py"), ("half", "w"), ("mix", "w")]
)
def test_the_result_is_the_one_that_json_prints(run, course_folder, tmp_path, monkeypatch, id, path, ci):
    write(tmp_path, {"w/area.py": WRONG, "w/answers.yaml": "half: 0.5\ncolour: a\nmix.3: 3\n"})
    monkeypatch.setenv("CI", ci)
    result = grader.grade(id, tmp_path / path, course_folder)
    assert json.loads(as_json(result)) == json.loads(run(id, path, "--json", CI=ci).stdout)


def test_reveal_decides_what_is_shown_of_hidden_checks(course_folder, tmp_path, monkeypatch):
    write(tmp_path, {"area.py": WRONG})
    assert "7001" not in repr(grader.grade("area", tmp_path, course_folder, reveal=False))
    monkeypatch.setenv("CI", "true")
    assert "7001" in repr(grader.grade("area", tmp_path, course_folder, reveal=True))


@pytest.mark.parametrize("id", ["area", "mean", "total", "mix"])
def test_it_leaves_no_file_and_no_process(course_folder, tmp_path, monkeypatch, capfd, id):
    write(tmp_path, {"area.py": WRONG + "open('left', 'w')\n", "answers.yaml": "total: 3\n"})
    monkeypatch.chdir(tmp_path)
    files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    processes = set(psutil.Process().children(recursive=True))
    assert not grader.grade(id, ".", course_folder).passed
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == files
    assert set(psutil.Process().children(recursive=True)) <= processes
    assert capfd.readouterr() == ("", "")


def test_threads_each_get_their_own_result(course_folder, tmp_path):
    for n in range(6):
        write(tmp_path, {f"{n}/area.py": f"def area(width, height):\n    return width * {n}\n"})
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda n: grader.grade("area", tmp_path / str(n), course_folder), range(6)))
    assert [result.checks[0].got for result in results] == ["0", "7001", "14002", "", "28004", "35005"]
    assert [result.passed for result in results] == [n == 3 for n in range(6)]


def test_it_works_inside_an_event_loop_with_replaced_streams_as_in_a_notebook(course_folder, tmp_path):
    write(tmp_path, {"area.py": WRONG.replace("+", "*")})
    code = f"""if True:
        import asyncio, io, sys, grader
        sys.stdin = sys.stdout = sys.stderr = io.StringIO()
        async def cell():
            return grader.grade("area", "area.py", {str(course_folder)!r})
        print(asyncio.run(cell()).passed, file=sys.__stdout__)
        """
    assert python(code, tmp_path) == "True\n"


def test_the_version_is_that_of_the_student_who_is_named(run, own_course, tmp_path):
    write(own_course, {"exercises/own/exercise.yaml": PERSONAL})
    value = run("show", "own", "--student", "ada", course=own_course).stdout.split()[-1]
    work = write(tmp_path / "work", {"answers.yaml": f"own: {value}\n"})
    assert grader.grade("own", work, own_course, student="ada").passed
    assert not grader.grade("own", work, own_course, student="bob").passed
    with pytest.raises(GradeError, match="student=ID"):
        grader.grade("own", work, own_course)


@pytest.mark.parametrize("id, path, words", [("aera", ".", "Did you mean"), ("area", "gone.py", "no file")])
def test_a_faulty_call_raises(course_folder, tmp_path, id, path, words):
    with pytest.raises(GradeError, match=words):
        grader.grade(id, tmp_path / path, course_folder)


def test_the_example_in_the_docs_is_real(tmp_path):
    page = (REPOSITORY / "docs/python.md").read_text(encoding="utf-8")
    code, printed = re.findall(r"(?ms)^```\w+\n(.*?)^```", page)[:2]
    write(tmp_path, {"ada/courier_price.py": (REPOSITORY / "solutions/courier_price.py").read_bytes()})
    assert python(code, tmp_path) == printed
