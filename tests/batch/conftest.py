import csv
import io
import json
import zipfile

import pytest
from support import grade, write

COURSE = {
    "course.yaml": "title: Numbers\n",
    "exercises/hw/exercise.yaml": """
        title: Double it
        points: 2
        limits: {seconds: 0.5}
        cases:
          - {call: double(2), returns: 4}
          - {call: double(3), returns: 6}
    """,
    "exercises/hw/starter/hw.py": "def double(x):\n    pass\n",
    "solutions/hw.py": "def double(x):\n    return 2 * x\n",
    "exercises/secret/exercise.yaml": "title: Triple it\nhints: [Three times.]\n",
    "exercises/secret/checks.py": '''
        from secret import triple

        def test_large():
            """a large number is tripled"""
            assert triple(70707) == 212121
    ''',
    "quizzes/quiz.yaml": """
        title: A quiz
        questions:
          - {id: sum, kind: number, prompt: "1 + 1?", answer: 2}
          - {id: even, kind: choice, prompt: "Is 3 even?", choices: [Yes, No], answer: No}
    """,
}


class Classroom:
    """A course, a place for hand-ins, and the real command."""

    RIGHT = "def double(x):\n    return x + x\n"
    HALF = "def double(x):\n    return x * x\n"

    def __init__(self, root):
        self.root = root
        self.course = write(root / "course", COURSE)
        self.handins = root / "handins"
        self.out = root / "out"

    def hand_in(self, files):
        write(self.handins, files)

    @staticmethod
    def zip(files):
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return packed.getvalue()

    def arguments(self, *more):
        return ["batch", self.handins, *more, "--out", self.out, "--course", self.course]

    def batch(self, *more, code=0, env=None):
        done = grade(*self.arguments(*more), cwd=self.root, env=env)
        assert done.returncode == code, done.stdout + done.stderr
        return done

    def results(self):
        return [json.loads(line) for line in (self.out / "results.jsonl").read_text("utf-8").splitlines()]

    def scores(self):
        return {result["student"]: result["score"] for result in self.results()}

    def table(self, name="grades.csv"):
        with (self.out / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def page(self, student):
        return (self.out / "feedback" / f"{student}.html").read_text("utf-8")


@pytest.fixture
def room(tmp_path):
    return Classroom(tmp_path)
