import re

import pytest
from support import REPOSITORY, grade, write

ADULT = "title: t\nsolution: |\n  def f(age):\n      return age >= 18\n"
CASES = "cases:\n  - {call: f(30), returns: True}\n  - {call: f(5), returns: False}\n"
MISTAKE = "  - {{replace: '{}', with: '{}', say: {}}}\n".format
HIDDEN = "def test_the_border(student):\n    assert (student.f(17), student.f(18)) == (False, True)\n"
PREDICT = "title: t\nkind: predict_output\nstarter: "

# Each is unsound in one way: the line of exercise.yaml to blame, and what is said of it.
UNSOUND = {
    "fails": (ADULT + "cases:\n  - {call: f(1), returns: True}\n", 6, "solution does not pass"),
    "crashes": (ADULT + "cases:\n  - {call: f(None), returns: True}\n", 4, "solution does not pass"),
    "renamed": (ADULT + "cases:\n  - {call: g(1), returns: True}\n", 6, "solution does not"),
    "lucky": (
        "title: t\nsolution: import random; print(random.randrange(100))\ncases: [{prints: 49}]\n",
        3,
        "with other luck",
    ),
    "solved": (ADULT + CASES + "starter: 'f = lambda age: age > 9'\n", 8, "starter already passes"),
    "forbids": (ADULT.replace("age >=", "abs(age) >=") + CASES + "forbid: [abs]\n", 4, "abs"),
    "tight": (
        "title: t\nlimits: {seconds: 0.4}\ncases: [{prints: done}]\nsolution: |\n  import time\n"
        "  start = time.process_time()\n  while time.process_time() < start + 0.3: pass\n  print('done')\n",
        2,
        "no room",
    ),
    "absent": (ADULT + CASES + "mistakes:\n" + MISTAKE("> 21", "< 21", "a"), 9, "does not contain"),
    "harmless": (ADULT + CASES + "mistakes:\n" + MISTAKE(">=", ">", "a"), 9, "still passes"),
    "garbled": (ADULT + CASES + "mistakes:\n" + MISTAKE(">=", "=>", "a"), 9, "not valid Python"),
    "alike": (
        ADULT + CASES + "mistakes:\n" + MISTAKE("18", "40", "a") + MISTAKE("18", "50", "b"),
        10,
        "another's message",
    ),
    "dice": (PREDICT + "import random; print(random.random())\n", 3, "same each time"),
    "unordered": (PREDICT + "print({'a', 'b', 'c', 'd'})\n", 3, "same each time"),
    "address": (PREDICT + "print(map(str, ''))\n", 3, "same each time"),
    "silent": (PREDICT + "x = 1\n", 3, "prints nothing"),
    "stops": (PREDICT + "print(1 / 0)\n", 3, "ZeroDivisionError"),
    "two_bugs": (
        "title: t\nkind: find_bug\nstarter: |\n  a = 2\n  print(a + 2)\nsolution: |\n  a = 1\n  print(a)\n"
        "cases: [{prints: 1}]\n",
        4,
        "exactly one line",
    ),
    "idle_blank": (
        "title: t\nkind: fill_in\nstarter: |\n  print(____)\n  def g(): return ____\n"
        "solution: |\n  print(1)\n  def g(): return 2\ncases: [{prints: 1}]\n",
        5,
        "No check reaches this blank",
    ),
    "any_order": (
        "title: t\nkind: order_lines\nsolution: |\n  def f(): return 1\n  def g(): return 2\n"
        "cases: [{call: f() + g(), returns: 3}]\n",
        1,
        "already",
    ),
    "twins": ("title: t\nkind: choice\nwhy: w\nanswer: a\nchoices:\n  - x y\n  - x  y\n", 7, "twice"),
    "all_right": ("title: t\nkind: choice\nwhy: w\nchoices: [x, y]\nanswer: [x, y]\n", 5, "Every choice"),
    "rare_twins": (
        "title: t\nkind: choice\nwhy: w\nanswer: a\nvariables: {n: {min: 1, max: 30}}\n"
        "choices:\n  - '{{ n * 2 }}'\n  - '{{ n * n }}'\n",
        8,
        "version with n = 2",
    ),
    "rare_failure": (
        "title: t\nvariables: {n: {min: 0, max: 30}}\nsolution: print({{ n }} // {{ n }})\n"
        "cases: [{prints: 1}]\n",
        3,
        "version with n = 0",
    ),
    "misspelt": ("title: t\nkind: number\nanswer: 1\nhnts: []\n", 4, "Unknown key"),
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    files = {f"exercises/{id}/exercise.yaml": spec for id, (spec, _, _) in UNSOUND.items()}
    files |= {
        "exercises/fine/exercise.yaml": ADULT + CASES,
        "exercises/fine/checks.py": HIDDEN,
        "exercises/hidden/exercise.yaml": ADULT,
        "exercises/hidden/checks.py": "\n\n" + HIDDEN.replace("17", "19"),
        "exercises/lost/exercise.yml": "title: t",
        "quizzes/q.yaml": "title: Q\nquestions: [fine, nowhere]\n",
        "lessons/l.md": "# L\n\n::exercise finer\n\n```python run\nprint(1 / 0)\n```\n",
        "course.yaml": "order: [fine, gone]\n",
    }
    done = grade("verify", cwd=write(tmp_path_factory.mktemp("unsound"), files))
    assert done.returncode == 1, done.stderr
    return done.stdout


@pytest.mark.parametrize("id", UNSOUND)
def test_what_is_unsound_is_reported_with_its_line(report, id):
    _, line, said = UNSOUND[id]
    section = re.search(rf"^FAIL  {id}\b.*\n((?: .*\n)+)", report, re.MULTILINE)[1]
    assert f"exercises/{id}/exercise.yaml:{line}: error" in section
    assert said in section


@pytest.mark.parametrize(
    "said",
    [
        "ok    fine",
        "exercises/hidden/checks.py:1: error: The solution does not pass `the border`",
        "exercises/lost:1: error: This folder has no exercise.yaml",
        "quizzes/q.yaml:2: error: There is no exercise `nowhere`",
        "lessons/l.md:3: error: There is no exercise `finer`. Did you mean `fine`?",
        "lessons/l.md:6: error: This example stops with ZeroDivisionError",
        "course.yaml:1: error: There is no `gone`",
    ],
)
def test_the_rest_of_the_course_is_reported_in_the_same_run(report, said):
    assert said in report


def test_survivors_warn_until_a_check_catches_them_or_they_are_marked(tmp_path):
    write(tmp_path, {"exercises/adult/exercise.yaml": ADULT + CASES})
    done = grade("verify", cwd=tmp_path)
    assert done.returncode == 0
    assert re.search(r"- +return age >= 18\n +\+ +return age > 18\n", done.stdout)
    assert "only replays" in done.stdout
    assert grade("verify", "--strict", cwd=tmp_path).returncode == 1

    marks = "equivalent:\n  - replay\n" + "".join(f"  {m}\n" for m in re.findall(r'- ".*"', done.stdout))
    write(tmp_path, {"exercises/adult/exercise.yaml": ADULT + CASES + marks})
    assert grade("verify", "--strict", cwd=tmp_path).returncode == 0

    write(tmp_path, {"exercises/adult/checks.py": HIDDEN})
    assert "No surviving mutant is called `replay`" in grade("verify", cwd=tmp_path).stdout


def test_hidden_checks_that_repeat_the_cases_do_not_stop_a_replay(tmp_path):
    again = "def test_again(student):\n    assert student.f(30)\n"
    write(tmp_path, {"exercises/a/exercise.yaml": ADULT + CASES, "exercises/a/checks.py": again})
    assert "only replays" in grade("verify", cwd=tmp_path).stdout


def test_ids_choose_what_is_verified(tmp_path):
    write(tmp_path, {"exercises/a/exercise.yaml": PREDICT + "print(1)", "exercises/b/exercise.yaml": "["})
    assert grade("verify", "a", cwd=tmp_path).returncode == 0
    assert grade("verify", "c", cwd=tmp_path).returncode == 2


def test_the_bundled_course_is_sound_and_its_checks_are_strong(tmp_path):
    done = grade("verify", "--strict", "--course", REPOSITORY, cwd=tmp_path, timeout=900)
    assert done.returncode == 0, done.stdout


def test_versions_several_files_and_checks_that_use_the_values(tmp_path):
    files = {
        "exercises/a/exercise.yaml": "title: t\nvariables: {n: [2, 3, 4]}\n",
        "exercises/a/starter/a.py": "from tools import scale\n",
        "exercises/a/starter/tools.py": "def scale(x):\n    pass\n",
        "exercises/a/checks.py": "from a import scale\n"
        "def test_it(variables):\n    assert scale(1) == variables['n']\n",
        "solutions/a/tools.py": "def scale(x):\n    return x * {{ n }} if x < 9 else 0\n",
    }
    done = grade("verify", cwd=write(tmp_path, files))
    assert done.returncode == 0, done.stdout
    assert "3 versions" in done.stdout
    assert "solutions/a/tools.py:2: warning" in done.stdout


NUMBER = "title: t\nkind: number\n"
SLIPS = {
    "cut": (NUMBER + "prompt: Count the # signs\nanswer: 1\n", "3: warning: YAML ends this text"),
    "bare": (NUMBER + "prompt: For {{ n }} cakes?\nanswer: 1\n", "3: warning: Students will see `{{ n }}`"),
    "unused": (NUMBER + "variables: {n: [1, 2]}\nanswer: 1\n", "3: warning: Nothing uses the variable `n`"),
    "single": (
        NUMBER + "prompt: For {n} cakes?\nvariables: {n: [1, 2]}\nanswer: '{{ n }}'\n",
        "3: warning: Students will see `{n}`",
    ),
    "typed": (
        "title: t\nsolution: print(input(), input())\ncases:\n  - stdin: a\\nb\n    prints: a b\n",
        "This `stdin` is one line",
    ),
    "meant": (NUMBER + "prompt: Is f'{{x}}' long?  # a comment\nanswer: 1 # another\n", "ok    meant"),
}


def test_text_that_students_would_not_see_as_it_was_meant_is_pointed_out(tmp_path):
    write(tmp_path, {f"exercises/{id}/exercise.yaml": spec for id, (spec, _) in SLIPS.items()})
    report = grade("verify", cwd=tmp_path).stdout
    for id, (_, said) in SLIPS.items():
        assert said in re.search(rf"^\w+ +{id}\b.*\n(?: .*\n)*", report, re.MULTILINE)[0]
