"""A small class with a rubric, for the tests of `grade mark`."""

import csv
import re
import shutil

from support import grade, notebook, write

HEADER = "student,exercise,item,points,comment\n"
MARKUP = "<img src=x id=injected onerror=alert(1)><script>alert(2)</script>"
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
COURSE = {
    "exercises/total/exercise.yaml": """
        title: Total
        prompt: Add the numbers up.
        points: 4
        solution: "total = sum"
        cases: [{call: "total([1, 2])", returns: 3}, {call: "total([])", returns: 0}]
        rubric:
          - {id: method, text: The method is simple, points: 3}
          - {id: names, text: Names say what they hold, points: 2}
    """,
    "exercises/lab/exercise.yaml": """
        title: Lab
        solution: "x = 1"
        cases: [{call: x, returns: 1}]
        rubric: [{id: why, text: The answer is explained, points: 12}]
    """,
}
LOOP = "def total(numbers):\n    result = 0\n    for n in numbers:\n        result += n\n    return result\n"
RENAMED = (
    "# By Cyril Vance\ndef total(q):\n\n    z = 0\n    for w in q:\n        z += w  # add\n    return z\n"
)
BUILT_IN = "def total(numbers):\n    return sum(numbers)\n"
LAB = notebook(
    {"cell_type": "markdown", "source": f"# Why\n\nIt is **one**. {MARKUP} [link](javascript:alert(3))"},
    {
        "cell_type": "code",
        "source": f"x = 1  # {MARKUP}",
        "outputs": [
            {"output_type": "stream", "name": "stdout", "text": MARKUP},
            {"output_type": "display_data", "data": {"text/html": MARKUP, "text/plain": "a table"}},
            {"output_type": "display_data", "data": {"image/png": PIXEL}},
        ],
    },
)
HANDINS = {
    "adaline/total.py": LOOP,
    "bobbie/total.py": LOOP,
    "cyril_vance/total.py": RENAMED,
    "deirdre/total.py": BUILT_IN,
    "evander/total.py": LOOP.replace("= 0", "= 1"),
    "fenella/lab.ipynb": LAB,
}


class Class:
    def __init__(self, root):
        self.root, self.out = root, root / "out"

    @classmethod
    def graded(cls, root):
        write(root / "course", COURSE)
        (found := cls(root)).batch(HANDINS)
        return found

    def copy(self, root):
        return Class(shutil.copytree(self.root, root))

    def batch(self, handins=None, *more, code=0):
        shutil.rmtree(self.root / "handins", ignore_errors=True)
        given = [write(self.root / "handins", handins)] if handins else []
        done = grade("batch", *given, *more, "--out", "out", "--course", "course", cwd=self.root)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    def table(self, name):
        if not (self.out / name).exists():
            return []
        with (self.out / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def marks(self, item="method", marker="ann"):
        rows = self.table(f"marks/{marker}.csv")
        return {row["student"]: row["points"] for row in rows if row["points"] and row["item"] == item}

    def grades(self, id="total"):
        with (self.out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
            header, *rows = csv.reader(file)
        return {row[0]: row[header.index(id)] for row in rows}

    def feedback(self, student):
        return words((self.out / "feedback" / f"{student}.html").read_text("utf-8"))


def words(html):
    return " ".join(re.sub(r"(?s)<style>.*</style>|<[^>]*>", " ", html).replace("&#39;", "'").split())
