"""Records what a release stores: `python record.py GRADE FOLDER`, where GRADE is that release's command.

The folder gets a course, a released copy in which a student has worked, and an out folder without its pages.
"""

import shutil
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))
from support import environment, write

COURSE = {
    "course.yaml": "title: Stored\n",
    "exercises/double/exercise.yaml": """
        title: Double
        points: 4
        starter: "def double(n): ..."
        solution: "def double(n): return 2 * n"
        cases: [{call: double(2), returns: 4}, {call: double(3), returns: 6}]
        hints: [Multiply., By two.]
    """,
    "exercises/bill/exercise.yaml": """
        title: The bill
        kind: number
        variables: {count: {min: 3, max: 90}}
        prompt: What do {{ count }} pens cost at 2 each?
        answer: "{{ 2 * count }}"
    """,
    "exercises/fixed/exercise.yaml": """
        title: Immutable
        kind: choice
        prompt: Which cannot be changed in place?
        choices: [a list, a tuple, a set, a dict]
        answer: a tuple
        shuffle: true
        why: It has no method that changes it.
    """,
    "exercises/bug/exercise.yaml": """
        title: The larger
        kind: find_bug
        starter: "def larger(a, b):\\n    if a < b:\\n        return a\\n    return b\\n"
        solution: "def larger(a, b):\\n    if a > b:\\n        return a\\n    return b\\n"
        cases: [{call: "larger(1, 2)", returns: 2}]
    """,
    "quizzes/warm_up.yaml": """
        title: Warm-up
        questions:
          - {kind: number, prompt: What is 17 % 5?, answer: 2}
          - {kind: predict_output, starter: print("ab" * 2)}
    """,
}
TERM = {
    "course.yaml": """
        title: Stored
        timezone: Europe/Sofia
        assignments:
          week1:
            work: [double, bill, fixed, bug, warm_up]
            due: 2021-01-18 23:59
            late: {per_day: 10%}
    """,
    "exercises/double/exercise.yaml": COURSE["exercises/double/exercise.yaml"].rstrip()
    + "\n        rubric: [{id: names, text: Good names, points: 1}]\n",
}
TEACHERS_FILES = {
    "overrides.csv": "student,exercise,score,comment\nbob,bug,1,Explained in class.\n",
    "times.csv": "student,assignment,time\nada,week1,2021-01-20 09:00\nbob,week1,2021-01-20 09:00\n",
    "extensions.csv": "student,assignment,due\nada,week1,2021-01-21 23:59\n",
    "marks/one.csv": """
        student,exercise,item,points,comment
        ada,double,names,100%,Clear.
        bob,double,names,0.5,
    """,
}


def record(command, root):
    def grade(*args, cwd=root, stdin=""):
        done = subprocess.run(
            [command, *args], cwd=cwd, input=stdin, env=environment(), capture_output=True, text=True
        )
        print(f"$ grade {' '.join(args)}\n{done.stdout}{done.stderr}")
        return done.stdout

    has_terms = "--regrade" in grade("batch", "--help", cwd=None)
    write(root / "course", COURSE | (TERM if has_terms else {}))
    for student, code, choice in (("ada", "2 * n", "a tuple"), ("bob", "n * n", "a set")):
        desk = root / "handins" / student
        grade("release", f"../handins/{student}", cwd=root / "course")
        (desk / "double.py").write_text(f"def double(n):\n    return {code}\n")
        grade("double", cwd=desk)
        grade("hint", "double", cwd=desk)
        count = int(grade("show", "bill", "--student", student, cwd=desk).split("What do ")[1].split()[0])
        grade("bill", cwd=desk, stdin=f"{student}\n{2 * count}\n")
        shown = grade("show", "fixed", "--student", student, cwd=desk)
        letter = next(line for line in shown.splitlines() if line.endswith(choice)).strip()[0]
        grade("fixed", cwd=desk, stdin=f"{letter}\n")
        grade("bug", cwd=desk, stdin="2\n" if student == "ada" else "3\n")
        grade("warm_up", cwd=desk, stdin="2\nabab\n\n")
        grade(cwd=desk)
    write(root / "out", TEACHERS_FILES if has_terms else {"overrides.csv": TEACHERS_FILES["overrides.csv"]})
    grade("batch", "handins", "--course", "course", "--out", "out")
    shutil.rmtree(root / "out" / "feedback")
    (root / "out" / "report.html").unlink()


if __name__ == "__main__":
    record(sys.argv[1], Path(sys.argv[2]).resolve())
