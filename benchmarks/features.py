"""The jobs that `commands.py --features` measures. Each is made at a given size.

A job writes its files into `root`, and then yields each step with its name. Only the steps are measured.
"""

import json
import random
import re
import subprocess
import sys
import urllib.request
from contextlib import contextmanager
from functools import partial

from jupyter_client.manager import run_kernel
from nbformat import v4, writes

GRADE = [sys.executable, "-P", "-m", "grader"]
DOUBLE = "def double(x):\n    return 2 * x\n"
CASES = [{"call": f"double({n})", "returns": 2 * n} for n in range(5)]
RUBRIC = [{"id": f"item{n}", "text": f"Item {n}"} for n in range(3)]
JOBS = []


def job(unit, usual):
    """`usual` is how many of `unit` such a job has in a real course."""
    return lambda steps: JOBS.append((steps, unit, usual))


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def exercise(root, id="task", **keys):
    lines = (f"{key}: {json.dumps(value)}\n" for key, value in {"title": id, **keys}.items())
    write(root, {f"course/exercises/{id}/exercise.yaml": "".join(lines)})
    (root / "desk").mkdir(exist_ok=True)


def run(root, command, code=0):
    done = subprocess.run(command, cwd=root / "desk", input="", capture_output=True, text=True, check=False)
    if done.returncode != code:
        sys.exit(f"{command} gave {done.returncode}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")


def grade(root, *words, code=0):
    return partial(run, root, [*GRADE, *words, "--course", "../course"], code)


def batch(root, *ids):
    return grade(root, "batch", "../handins", *ids, "--out", "../out")


@contextmanager
def site(root, *words):
    """Gives a function that makes the step for one page."""
    command = [*GRADE, *words, "--no-browser", "--port", "0"]
    with subprocess.Popen(command, cwd=root / "desk", stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(
                found for line in server.stdout if (found := re.search(r"(http://\S+?)/\w+", line))
            )
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            opener.addheaders = [("Origin", address[1])]
            yield lambda path, form=None: lambda: opener.open(address[0] + path, form).read()
        finally:
            server.terminate()


def interfaces(root, *, passes=True):
    """One student's work on `task`, through the command, the API and the page."""
    yield "command", grade(root, "task", code=not passes)
    call = f"import grader\nassert grader.grade('task', '.', course='../course').passed is {passes}"
    yield "API", partial(run, root, [sys.executable, "-P", "-c", call])
    for saved in (root / "desk").glob("task.*"):  # or the site could show the result that is stored
        saved.write_bytes(saved.read_bytes() + b"\n")
    with site(root, "serve", "--course", "../course") as page:
        yield "page", page("/exercises/task/feedback", b"")
        if not passes:
            yield "page, the search that follows", page("/exercises/task/search", b"")


def right_and_wrong(root, right, wrong):
    """The right program through each interface, and then the wrong one through the command."""
    write(root, {"desk/task.py": right})
    yield from interfaces(root)
    write(root, {"desk/task.py": wrong})
    yield "command, wrong", grade(root, "task", code=1)


@job("steps", 10)
def dialogue(root, size):
    program = "total = 0\nwhile True:\n    total += int(input('Coin: '))\n    print('Total:', total)\n"
    steps = [step for n in range(size // 2 + 1) for step in ({"type": "5"}, {"see": f"Total: {5 * n + 5}"})]
    exercise(root, solution=program, cases=[{"dialogue": [*steps, {"asks": True}]}] * 5)
    yield from right_and_wrong(root, program, program.replace("+=", "-="))


@job("lines", 1000)
def case_files(root, size):
    program = "with open('out.txt', 'w') as out:\n    for line in open('in.txt'):\n"
    program += "        print(2 * int(line), file=out)\n"
    given, doubled = ("".join(f"{factor * n}\n" for n in range(1, size + 1)) for factor in (1, 2))
    exercise(root, solution=program, cases=[{"files": {"in.txt": given}, "writes": {"out.txt": doubled}}] * 3)
    yield from right_and_wrong(root, program, program.replace("2 *", "3 *"))


@job("checks", 20)
def visible_checks(root, size):
    exercise(root, solution=DOUBLE)
    tests = (f"def test_{n}(student):\n    assert student.double({n}) == {2 * n}\n" for n in range(size))
    write(root, {"course/exercises/task/visible_checks.py": "".join(tests), "desk/task.py": DOUBLE})
    yield from interfaces(root)


@job("items in the failing call", 100)
def evidence(root, size):
    program = "def count(items):\n    total = 0\n    for item in items:\n        if item >= 7:\n"
    program += "            total += 1\n    return total\n"
    lists = [[7, *random.Random(n).choices(range(20), k=size + n)] for n in range(3)]
    cases = [{"call": f"count({items})", "returns": sum(item >= 7 for item in items)} for items in lists]
    exercise(root, solution=program, cases=cases)
    write(root, {"desk/task.py": program.replace(">=", ">")})
    yield from interfaces(root, passes=False)


@job("cells", 50)
def notebook(root, size):
    cells = [DOUBLE, *(f"list_{n} = [double(x) for x in range(1000)]\nprint({n})" for n in range(size))]
    saved = writes(v4.new_notebook(cells=[v4.new_code_cell(cell) for cell in cells]))
    exercise(root, cases=CASES)
    write(root, {"course/exercises/task/starter/task.ipynb": writes(v4.new_notebook())})
    write(root, dict.fromkeys(["course/solutions/task.ipynb", "desk/task.ipynb"], saved))
    yield from interfaces(root)
    with run_kernel(cwd=root / "desk", stderr=subprocess.DEVNULL) as kernel:

        def execute(cell, shows=""):
            outputs = []
            reply = kernel.execute_interactive(cell, output_hook=outputs.append)["content"]
            assert reply["status"] == "ok", reply
            assert shows in str(outputs), outputs

        for cell in ("%load_ext grader\nimport grader", *cells):
            execute(cell)
        check = partial(execute, "grader.check('task', course='../course')", shows="5 of 5")
        yield "grader.check", check
        yield "grader.check, again", check


@job("tests", 10)
def write_tests(root, size):
    faults = [{"replace": "2 * x", "with": f"{n} * x", "say": f"fault {n}"} for n in range(3, 11)]
    exercise(root, kind="write_tests", module="twice", mistakes=faults)
    tests = "from twice import double\n"
    tests += "".join(f"def test_{n}():\n    assert double({n}) == {2 * n}\n" for n in range(1, size + 1))
    write(root, {"course/exercises/task/starter/twice.py": DOUBLE, "desk/task.py": tests})
    write(root, {"course/exercises/task/starter/task.py": "", "course/solutions/task.py": tests})
    yield from interfaces(root)


@job("exercises", 40)
def course(root, size):
    for n in range(size):
        exercise(root, f"e{n}", starter="# Write double.\n", solution=DOUBLE, cases=CASES)
        write(root, {f"desk/e{n}.py": DOUBLE})
    weeks = {f"week{w}": {"work": [f"e{n}" for n in range(size)[4 * w :][:4]]} for w in range(-(-size // 4))}
    write(root, {"course/course.yaml": f"assignments: {json.dumps(weeks)}\n"})
    yield "release, with the wheel", grade(root, "release", "../released")
    yield "handin, all of them", grade(root, "handin")
    yield "handin, one week", grade(root, "handin", "week0")
    with site(root, "serve", "--course", "../course") as page:
        for n in range(size):
            page(f"/exercises/e{n}/feedback", b"")()
        yield "page, with all of them done", page("/")
    yield "grade, with all of them done", grade(root)
    for n in range(size):
        exercise(root, f"e{n}", starter="# Write double.\n", solution=DOUBLE, cases=CASES[1:])
    yield "grade, after all of them have changed", grade(root)


@job("students", 100)
def marked_class(root, size):
    """Code with a rubric, and a written answer with a picture. Three in ten have wrong code."""
    exercise(root, solution=DOUBLE, cases=CASES, rubric=RUBRIC)
    exercise(root, "essay", kind="written", prompt="Why?", rubric=RUBRIC)
    week = "week1: {work: [task, essay], due: 2027-01-18, late: {per_day: 10%}}"
    write(root, {"course/course.yaml": f"timezone: UTC\nassignments:\n  {week}\n"})
    for n in range(size):
        luck = random.Random(n)
        code = DOUBLE.replace("2 *", f"{n} +") if n % 10 > 6 else DOUBLE
        words = " ".join(luck.choices(["the", "line", "fits", "because", "errors", "are", "small"], k=400))
        files = {"task.py": f"{code}# {n}\n", "essay.md": f"{words}\n\n![A plot](plot.png)\n"}
        write(root / f"handins/s{n}", files | {"plot.png": b"\x89PNG\r\n\x1a\n" + luck.randbytes(50_000)})
    yield "batch, with the report", batch(root, "week1")
    rows = (
        f"s{n},{id},{item['id']},1,Comment {n}\n"
        for n in range(size)
        for id in ("task", "essay")
        for item in RUBRIC
    )
    write(root, {"out/marks/ann.csv": f"student,exercise,item,points,comment\n{''.join(rows)}"})
    yield "batch, with new marks alone", grade(root, "batch", "--out", "../out")
    with site(root, "mark", "../out", "--as", "lee") as page:
        yield "mark, the first page", page("/")
        yield "mark, code", page("/work/task/item0/")
        yield "mark, a written answer", page("/work/essay/item0/")


@job("students", 100)
def edited_quiz(root, size):
    """Each of its ten questions is reworded after the release."""
    questions = [{"prompt": f"Pick {n}.", "choices": [f"{n}", "none"], "answer": f"{n}"} for n in range(10)]
    quiz = f"title: Quiz\nquestions: {json.dumps(questions)}\n"
    exercise(root, solution=DOUBLE, starter="# Write double.\n", cases=CASES)
    write(root, {"course/quizzes/quiz.yaml": quiz})
    grade(root, "release", "../released")()
    for n in range(1, 11):
        grade(root, f"quiz.{n}", "--answer", "a")()
    answers = (root / "desk/answers.yaml").read_text(encoding="utf-8")
    write(root, {f"handins/s{n}/answers.yaml": f"{answers}# {n}\n" for n in range(size)})
    write(root, {"course/quizzes/quiz.yaml": quiz.replace("Pick", "Choose")})
    yield "batch", batch(root, "quiz")


@job("repositories", 30)
def collect(root, size):
    exercise(root, solution=DOUBLE, cases=CASES)
    write(root, {"desk/task.py": DOUBLE})
    git = ["git", "-c", "user.name=student", "-c", "user.email=student@example.org"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Double"]):
        run(root, [*git, *words])
    rows = "".join(f"s{n},{(root / 'desk').as_uri()}\n" for n in range(size))
    write(root, {"roster.csv": f"student,repository\n{rows}"})
    command = [*GRADE, "collect", "../roster.csv", "../handins", "--out", "../out"]
    yield "collect", partial(run, root, command)
    yield "batch", batch(root, "task")
