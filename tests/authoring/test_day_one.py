import json
import os
import re
import shutil
import subprocess
import sys
import venv
import zipfile
from importlib import metadata

import pytest
from support import REPOSITORY, environment, grade, write

from grader.authoring import requirements, wheel
from grader.course.course import Course

COURSE = {
    "exercises/mean/exercise.yaml": "title: Mean\ncases: [{call: 'mean([1, 3])', returns: 2}]\n",
    "exercises/mean/checks.py": "import hypothesis, helper\ndef test_it(student): student.mean([1])",
    "exercises/mean/helper.py": "import jsonschema\n",
    "solutions/mean.py": "import grader, math, numpy, yaml\nmean = lambda xs: float(numpy.mean(xs))\n",
}
# A command or a line of requirements in which the name stands alone, and not as part of a path.
BY_NAME = re.compile(
    r"""(?im)(?:\b(?:install|add|uvx|upgrade|--with|--from|tool run)\s+(?:-\S+\s+)*|^)"""
    r"""["']?grader(?:["']|\[|\s*[=<>~@]|\s*`|$)"""
)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    course = write(tmp_path_factory.mktemp("day one") / "course", COURSE)
    assert grade("release", "../students", cwd=course).returncode == 0
    return course.parent / "students"


def lines(content):
    return [line for line in content.decode().splitlines() if not line.startswith("#")]


def test_students_get_the_wheel_and_the_libraries_that_they_need(released):
    assert lines((released / "requirements.txt").read_bytes()) == [f"./{wheel.build().name}", "numpy"]
    with zipfile.ZipFile(released / wheel.build().name) as archive:
        assert not [name for name in archive.namelist() if re.search("bundled|solutions/|pycache", name)]


def test_the_libraries_of_a_lessons_examples_are_listed(tmp_path):
    lesson = "# One\n```python run\nimport pandas, drawing\n```\n```python\nimport hypothesis\n```\n"
    course = write(tmp_path / "course", {"course.yaml": "title: T", "lessons/one.md": lesson})
    write(course, {"lessons/one/drawing.py": "import matplotlib"})
    assert grade("release", "../out", cwd=course).returncode == 0
    assert lines((tmp_path / "out/requirements.txt").read_bytes())[1:] == ["matplotlib", "pandas"]


def test_plain_pytest_runs_a_students_tests_and_not_the_starters(tmp_path):
    course, copy = write(tmp_path / "course", {"course.yaml": "title: T"}), tmp_path / "copy"
    for words in ("new write_tests test_f", "release ../copy", "release ../copy"):
        assert grade(*words.split(), cwd=course).returncode == 0
    grade("test_f", cwd=copy)
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=copy, capture_output=True, text=True)
    assert (done.returncode, "1 passed" in done.stdout) == (0, True)
    write(copy, {".pytest.ini": "[pytest]"})
    assert grade("release", copy, cwd=course).returncode == 0
    assert (copy / ".pytest.ini").read_text() == "[pytest]"


@pytest.mark.skipif(sys.platform == "win32", reason="it runs the command for macOS and Linux")
def test_the_readmes_command_installs_a_grader_that_works(released, tmp_path):
    folder = shutil.copytree(released, tmp_path / "my course")
    line = re.search(r"(?m)^python3 .*", (folder / "README.md").read_text("utf-8"))[0]
    venv.create(folder / ".venv")  # with these tests' libraries, so that nothing is fetched
    write(
        next(folder.glob(".venv/lib/*/site-packages")),
        {"libraries.pth": "\n".join(p for p in sys.path if p.endswith("site-packages"))},
    )
    env = environment(PIP_NO_INDEX="1", PIP_NO_COMPILE="0", PATH=os.defpath)

    def run(command, cwd=folder):
        script = f". '{folder}/.venv/bin/activate' && {command}"
        return subprocess.run(["sh", "-c", script], cwd=cwd, env=env, capture_output=True, text=True)

    install = line.partition(" && ")[2]
    elsewhere = run(f"python -m pip install -r '{folder}/requirements.txt'", tmp_path)
    assert "No such file" in elsewhere.stderr
    assert run(install).returncode == 0
    write(folder, {"mean.py": "import numpy\nmean = lambda xs: float(numpy.mean(xs))\n"})
    assert json.loads(run("grade mean --json").stdout)["passed"]
    assert wheel.build().name.split("-")[1] in run("grade --version").stdout
    assert "There is no course here" in run("grade", tmp_path).stderr
    write(tmp_path / "course", COURSE)
    assert run("grade release ../again", tmp_path / "course").returncode == 0
    assert (tmp_path / "again" / wheel.build().name).read_bytes() == wheel.build().content


def test_a_second_release_leaves_one_wheel_and_everybodys_files(tmp_path, monkeypatch):
    from click.testing import CliRunner

    from grader.cli.release import command

    course, out = write(tmp_path / "course", COURSE), tmp_path / "out"
    with monkeypatch.context() as patch:
        older = wheel.build()._replace(name="grader-0.1+r1-py3-none-any.whl")
        patch.setattr(wheel, "build", lambda: older)
        assert CliRunner().invoke(command, [str(out), "--course", str(course)]).exit_code == 0
    own = {"README.md": "Mine", "requirements.txt": "rich", "mean.py": "1", "own.whl": "2", "notes.md": "3"}
    write(out, own)
    for _ in range(2):
        assert "The new one is README-grader.md" in grade("release", out, cwd=course).stdout
    assert {name: (out / name).read_text() for name in own} == own
    assert [path.name for path in out.glob("grader*.whl")] == [wheel.build().name]
    assert [path.name for path in out.glob("README-*")] == ["README-grader.md"]
    assert "-r requirements.txt" not in (out / "README-grader.md").read_text("utf-8")
    assert lines((out / "requirements-grader.txt").read_bytes())[0] == f"./{wheel.build().name}"


def test_the_teachers_list_is_passed_on_without_the_grader_paths_and_passwords(tmp_path):
    listed = """
        Grader[cluster]>=0.1
        grader @ git+https://example.org/grader.git
        -e .
        --index-url https://me:SECRET@example.org/simple
        grader-0.3.0-py3-none-any.whl
        ./tools
        numpy>=1  # any will do
        colorama==0.4.6 ; sys_platform == "win32" \\
            --hash=sha256:00
        ours @ git+https://SECRET@example.org/ours.git
        theirs @ https://example.org/theirs.zip
    """
    course = Course(write(tmp_path, COURSE | {"requirements.txt": listed}))
    found = requirements.libraries(course, ["mean"], hidden=False)
    assert [each.name for each in found.named] == ["colorama", "numpy", "theirs"]
    assert (lines(found.file())[2], found.left_out) == ("numpy>=1", ["ours"])
    pinned = lines(requirements.libraries(course, ["mean"], hidden=True, pinned=True).file())
    assert {f"{name}=={metadata.version(name)}" for name in ("hypothesis", "jsonschema", "pytest")} < {
        *pinned
    }
    assert not BY_NAME.search("\n".join(pinned))


def test_a_library_that_came_from_a_folder_is_not_asked_of_the_index(tmp_path, monkeypatch):
    info = {"METADATA": "Name: ours\nVersion: 1\n", "top_level.txt": "ours", "direct_url.json": "{}"}
    write(tmp_path / "lib/ours-1.dist-info", info)
    monkeypatch.syspath_prepend(write(tmp_path / "lib", {"ours.py": ""}))
    course = Course(write(tmp_path / "course", COURSE | {"solutions/mean.py": "import ours, absent_one"}))
    assert requirements.libraries(course, ["mean"], hidden=False) == ([], ["absent_one", "ours"])


@pytest.mark.parametrize(
    "text", ['pip install "grader[cluster]"', "`pip install -U grader`", "uvx grader", "grader==0.3.0"]
)
def test_the_search_for_the_name_finds_it(text):
    assert BY_NAME.search(text)


def test_nothing_leads_to_the_strangers_package(released, tmp_path):
    assert grade("release", tmp_path, "--gradescope", cwd=released.parent / "course").returncode == 0
    with zipfile.ZipFile(tmp_path / "autograder.zip") as archive:
        assert lines(archive.read("requirements.txt"))[0] in [f"./{name}" for name in archive.namelist()]
        texts = {name: archive.read(name) for name in ("setup.sh", "run_autograder", "requirements.txt")}
    places = (
        "README.md",
        "CHANGELOG.md",
        "docs/*.md",
        ".ci/*",
        "exercises/**/*",
        "lessons/**/*",
        "grader/**/*",
    )
    paths = [
        *released.glob("*.md"),
        *released.glob("*.txt"),
        *(p for g in places for p in REPOSITORY.glob(g)),
    ]
    texts |= {str(p): p.read_bytes() for p in paths if p.is_file() and p.suffix not in (".pyc", ".png")}
    assert [name for name, text in texts.items() if BY_NAME.search(text.decode(errors="replace"))] == []
