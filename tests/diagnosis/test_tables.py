"""What is said about tables and plots, beyond the wording that the transcripts hold."""

import pytest

from grader.api import Audience

TABLE = 'import pandas as pd\nsecret = pd.DataFrame({"zebra": [7654, 2, 1]})\n'
PLOT = "import matplotlib.pyplot as plt\n"


@pytest.mark.parametrize(
    "check, code",
    [
        ("assert student.f(secret).equals(secret + 1)", "def f(t): return t"),
        ("student.f(secret)", "def f(t): return t['zebr']"),
        (
            "student.f(secret); assert plt.gca().get_title()",
            "def f(t): plt.plot(t); plt.xlabel(t.columns[0])",
        ),
    ],
)
def test_nothing_of_a_hidden_table_is_handed_back(exercise, grade_part, check, code):
    solution = f"{PLOT}def f(t):\n    plt.title('x')\n    return t + 1\n"
    work = exercise(checks=f"{TABLE}{PLOT}def test_it(student):\n    {check}\n", solution=solution)
    assert "zebra" in repr(grade_part(work, PLOT + code).result.checks[0].message) + repr(
        grade_part(work, PLOT + code).result.diagnosis
    )
    handed_back = grade_part(work, PLOT + code, Audience.STUDENT)
    assert not handed_back.result.passed
    assert not any(word in repr((handed_back.result, handed_back.verdict)) for word in ("zebra", "7654"))


@pytest.mark.parametrize(
    "check, right, mistake, alike, unlike",
    [
        ("assert student.x == 6", "x = 2 * 3", "x = 2 + 3", "x = sum([2, 3])", "x = 7"),
        (
            "assert student.x.equals(secret[:2])",
            "x = secret.head(2)",
            "x = secret.head(1)",
            "x = secret[:1]",
            "x = secret[2:]",
        ),
        (
            "x = student.x; assert x.axes[0].lines",
            "plt.plot([1])",
            "plt.bar([1], [1])",
            "plt.gca().bar(1, 1)",
            "plt.gca()",
        ),
    ],
)
def test_a_known_mistake_is_told_by_the_value_and_not_by_failing_alike(
    exercise, graded, check, right, mistake, alike, unlike
):
    start = f"{TABLE}{PLOT}x = plt.figure()\n"
    work = exercise(
        f"mistakes:\n  - {{replace: '{right}', with: '{mistake}', say: That one.}}\n",
        checks=f"{TABLE}def test_start(student):\n    student.secret\ndef test_it(student):\n    {check}\n",
        solution=start + right,
    )
    assert graded(work, start + alike).finding.kind == "mistake"
    assert graded(work, start + unlike).finding is None
