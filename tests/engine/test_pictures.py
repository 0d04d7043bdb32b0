"""Each plot that a program shows is one picture in its result."""

import pytest
from support import write

import grader

pytest.importorskip("matplotlib")

CALL, PROGRAM = "{call: one(), returns: 1}", "{prints: ''}"
START = "import matplotlib.pyplot as plt\ndef one(): return 1\n"


@pytest.mark.parametrize(
    ("cases", "code", "count"),
    [
        (CALL, "plt.plot([1, 2]); plt.show()", 1),
        (f"{CALL}, {PROGRAM}", "plt.plot([1, 2]); plt.show(); plt.plot([5, 1]); plt.show()", 2),
        (f"{CALL}, {PROGRAM}", "plt.plot([1, 2])\nif __name__ == '__main__': plt.title('a')\nplt.show()", 1),
        (f"{CALL}, {PROGRAM}", "plt.plot([1, 2]); plt.show()\ndef one(): plt.title('a'); return 1", 2),
        (PROGRAM, "figure, axes = plt.subplots(); axes.plot([1]); figure.show()", 1),
    ],
)
def test_a_plot_is_shown_once(tmp_path, cases, code, count):
    files = {
        "exercises/draw/exercise.yaml": f"title: Draw\ncases: [{cases}]\n",
        "exercises/draw/checks.py": "def test_it(student):\n    assert student.one() == 1\n",
        "work/draw.py": START + code,
    }
    result = grader.grade("draw", write(tmp_path, files) / "work", course=tmp_path)
    assert (result.passed, len(result.figures)) == (True, count)
