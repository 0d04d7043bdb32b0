"""An exercise of tests, from `grade new` to the marks of a class."""

import csv
import json
import zipfile

import pytest
from support import grade, write

import grader
from grader.authoring import new
from grader.authoring.verify import verify
from grader.course.course import Course

SPEC = "exercises/test_mean/exercise.yaml"
START = "import pytest\nfrom test_mean_module import mean\n"
WEAK = START + "def test_it(numbers):\n    assert mean(numbers) == 2\n"
CONFTEST = "import pytest\n@pytest.fixture\ndef numbers():\n    return [1, 3]\n"


@pytest.fixture
def course(tmp_path):
    new.create(tmp_path / "course", "write_tests", "test_mean", None, None)
    return tmp_path / "course"


def edit(path, old, changed):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, changed))


@pytest.mark.parametrize(
    "file, old, changed, said",
    [
        (SPEC, "module: test_mean_module", "", "Name the module"),
        (SPEC, "module: test_mean_module", "module: other", "There is no other.py"),
        (SPEC, "module: test_mean_module", "module: statistics", "the name of another module"),
        (SPEC, "with: return 0", "with: return 0 0", "not valid Python"),
        (SPEC, 'replace: raise ValueError("no values")', "replace: raise it", "does not contain"),
        (SPEC, "with: return 0", "with: raise ValueError", "Your own tests do not catch"),
        ("solutions/test_mean.py", "1.5", "2", "Your tests do not pass"),
        ("exercises/test_mean/starter/test_mean.py", "[4]", "[3, 5]", "already catch a fault"),
    ],
)
def test_verify_names_the_fault(course, file, old, changed, said):
    edit(course / file, old, changed)
    (outcome,) = verify(Course(course), ["test_mean"])
    assert [problem for problem in outcome.problems if said in problem.message], outcome.problems


def test_verify_shows_the_mutants_that_do_not_count(course):
    (course / SPEC).write_text((course / SPEC).read_text().partition("mistakes:")[0])
    edit(course / "solutions/test_mean.py", "[1, 2]) == pytest.approx(1.5)", "[1, 3]) == 2")
    (outcome,) = verify(Course(course), ["test_mean"])
    (problem,) = outcome.problems
    assert problem.warning and "//" in problem.detail[1] and outcome.caught == outcome.mutants - 1


def test_a_class_is_marked_and_told_only_the_kinds_of_fault(course, tmp_path):
    right = (course / "solutions/test_mean.py").read_text()
    leaky = (
        START + "def test_it():\n    found = mean([1, 2])\n    assert found in (1.5, 1), f'LEAK {found}'\n"
    )
    files = {"ann/test_mean.py": right, "bo/test_mean.py": WEAK, "bo/conftest.py": CONFTEST}
    write(tmp_path / "in", files | {"cy/test_mean.py": leaky, "di/test_mean.py": WEAK})
    done = grade("batch", "../in", "test_mean", "--out", "../out", cwd=course)
    assert done.returncode == 0, done.stdout + done.stderr
    rows = csv.DictReader((tmp_path / "out/grades.csv").read_text("utf-8-sig").splitlines())
    scores = {row["student"]: round(float(row["test_mean"]), 2) for row in rows}
    assert scores == {"ann": 1, "bo": 0.33, "cy": 0.33, "di": 0}
    (page,) = (path.read_text() for path in (tmp_path / "out/feedback").rglob("cy*.html"))
    assert "an empty list is accepted" in page and "do not notice" in page
    assert "LEAK 3" not in page and "return 0" not in page


def test_a_release_runs_the_tests_and_holds_no_hidden_fault(course, tmp_path):
    assert grade("release", "../copy", cwd=course).returncode == 0
    copy = tmp_path / "copy"
    held = "".join(path.read_text() for path in (copy / "exercises").rglob("*") if path.is_file())
    assert "//" not in held and "return 0" not in held and "is accepted" not in held
    grade("test_mean", cwd=copy)
    assert "Not passed yet" in grade("test_mean", cwd=copy).stdout
    write(copy, {"test_mean.py": WEAK, "conftest.py": CONFTEST})
    assert "Passed so far" in grade("test_mean", cwd=copy).stdout
    grade("handin", cwd=copy)
    assert "conftest.py" in " ".join(zipfile.ZipFile(copy / "handin.zip").namelist())


@pytest.mark.parametrize("is_hidden, said", [(False, "Your tests pass"), (True, "are valid Python")])
def test_without_a_visible_fault_nothing_is_claimed(course, tmp_path, is_hidden, said):
    edit(course / SPEC, "visible: true", "")
    if is_hidden:
        (course / "solutions/test_mean").mkdir()
        for path in (course / "solutions/test_mean.py", *course.glob("exercises/*/starter/*_module.py")):
            path.rename(course / "solutions/test_mean" / path.name)
    assert grade("release", "../copy", cwd=course).returncode == 0
    work = write(tmp_path / "work", {"test_mean.py": WEAK, "conftest.py": CONFTEST})
    result = grader.grade("test_mean", work, tmp_path / "copy")
    assert result.unchecked and not result.done and result.score == 0 and said in result.checks[0].message
    assert grader.grade("test_mean", work, course).score == pytest.approx(1 / 3)


def test_the_module_that_students_get_must_be_right_too(course):
    given = course / "exercises/test_mean/starter/test_mean_module.py"
    write(course, {"solutions/test_mean/test_mean_module.py": given.read_text()})
    (course / "solutions/test_mean.py").rename(course / "solutions/test_mean/test_mean.py")
    edit(given, "if not values", "if len(values) == 0")
    assert not next(verify(Course(course), ["test_mean"])).problems
    edit(given, "== 0", "< 0")
    assert "With the module in starter/" in next(verify(Course(course), ["test_mean"])).problems[0].message


def test_parts_and_versions(course, tmp_path):
    edit(course / SPEC, "say: an empty", "part: errors\n    say: an empty")
    edit(course / SPEC, "with: return 0", "with: return {{ n }}")
    edit(course / SPEC, "mistakes:", "variables: {n: [1, 2]}\nmistakes:")
    tests = START + "def test_it():\n    pytest.raises(ValueError, mean, [])\n"
    work = write(tmp_path / "work", {"test_mean.py": tests})
    done = grade("test_mean", work, "--part", "errors", "--json", "--student", "ann", cwd=course)
    assert json.loads(done.stdout)["passed"] and json.loads(done.stdout)["score"] == pytest.approx(1 / 3)


def test_forbid_is_refused_since_any_test_could_get_round_it(course):
    edit(course / SPEC, "mistakes:", "forbid: [unittest]\nmistakes:")
    [problem] = next(verify(Course(course), ["test_mean"])).problems
    assert "`forbid`" in problem.message


@pytest.mark.parametrize("without", ["fork", "landlock"])
def test_other_systems_give_the_same_score(course, tmp_path, without):
    work = write(tmp_path / "work", {"test_mean.py": WEAK, "conftest.py": CONFTEST})
    done = grade("test_mean", work, "--json", cwd=course, env={"GRADE_WITHOUT": without})
    assert json.loads(done.stdout)["score"] == pytest.approx(1 / 3)
