"""A loop that provably never ends is stopped at once, and no other loop is."""

import pytest
from engine_support import causes, exercise_in, files

from grader.course.model import Case
from grader.grading.engine import Engine

CASE = Case(call="f([3, 1, 2])", returns="'done'")


@pytest.fixture(scope="module", params=["", "fork"])
def grade(request, tmp_path_factory):
    exercise = exercise_in(tmp_path_factory.mktemp("loops"), cases=[CASE], seconds=5)
    with pytest.MonkeyPatch.context() as patches, Engine() as engine:
        patches.setenv("GRADE_WITHOUT", request.param)
        yield lambda body: engine.run(exercise, files(PROGRAM.format(body.replace("\n", "\n    "))))


# Had the time run out, the grader's signal to say so would raise here, and no lines would be reported.
PROGRAM = """\
import signal, threading, time; signal.signal(signal.SIGUSR2, lambda *_: 1 / 0)
def f(items):
    i = total = 0
    out = []
    {}
    return 'done'
"""


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        ("while True:\n  pass", (5, 6)),
        ("while i < len(items):\n  total += items[i]\n  out.append(i)", (5, 6, 7)),
        ("while items:\n  for x in items:\n    if x < 0:\n      i = x", (5, 6, 7)),
        ("while items:\n  items.append(items.pop(0))", (5, 6)),
        ("for _ in items:\n  while i < 2:\n    for x in items:\n      i = 1 - i", (6, 7, 8)),
    ],
)
def test_an_endless_loop_is_proved(grade, body, lines):
    (seen,) = grade(body).observations
    assert (seen.cause, seen.stuck.lines) == ("cpu", lines)


@pytest.mark.parametrize(
    "body",
    [
        "while i < 3_000_000:\n  i += 1",
        "while len(out) < 3_000_000:\n  out.append(0)",
        "same = out\nwhile len(same) < 3_000_000:\n  out.append(0)",
        "end = time.process_time() + 0.3\nwhile time.process_time() < end:\n  pass",
        "numbers = iter(range(5_000_000, -1, -1))\nwhile next(numbers):\n  pass",
        "for _ in range(3_000_000):\n  i = 0\n  while i < 1:\n    i = 1",
        "while i < 1:\n  for _ in range(9_000_000):\n    pass\n  i = 1",
        "threading.Timer(0.3, items.clear).start()\nwhile items:\n  pass",
        "def len(_, n=[0]):\n  n[0] += 1\n  return n[0] < 2_000_000\nwhile len(items):\n  pass",
    ],
)
def test_a_long_loop_that_ends_is_left_alone(grade, body):
    assert causes(grade(body)) == [""]
