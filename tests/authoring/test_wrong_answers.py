import re

import pytest
from support import grade, write

VECTOR = "class Vector:\n    def __init__(self, x):\n        self.x = x\n"
NONE = "may return None"
UNEQUAL = "two different Vector objects are not equal"

# A solution, a weak check, what `verify` says of it, and the line that makes the check strong.
WEAK = {
    "literal": (
        "def even(n):\n    if n % 2:\n        return False\n    return True\n",
        "assert even(2) and not even(3)",
        NONE,
        "assert even(3) is False",
    ),
    "computed": ("even = lambda n: n % 2 == 0\n", "assert not even(3)", NONE, "assert even(3) is False"),
    "empty": ("def rest(xs):\n    return xs[1:]\n", "assert not rest([1])", NONE, "assert rest([1]) == []"),
    "predicate": (
        "def has(xs, x):\n    found = x in xs\n    return found\n",
        "assert has([1], 1)",
        "`has` may always say yes",
        "assert has([1], 2) is False",
    ),
    "equality": (
        VECTOR + "    def __eq__(self, other):\n        return type(other) is Vector and self.x == other.x\n",
        "assert Vector(1) == Vector(1) and Vector(1) != 5",
        UNEQUAL,
        "assert Vector(1) != Vector(2)",
    ),
    "generated": (
        "from dataclasses import dataclass\n@dataclass(frozen=True)\nclass Vector:\n    x: int\n",
        "assert Vector(1) == Vector(1)",
        UNEQUAL,
        "assert Vector(1) != Vector(2)",
    ),
    "truth": (
        VECTOR + "    def __bool__(self):\n        return self.x != 0\n",
        "assert Vector(1)",
        "some Vector object is false",
        "assert not Vector(0)",
    ),
}


def exercise(id, solution, *lines):
    check = f"from {id} import *\ndef test_it():\n" + "".join(f"    {line}\n" for line in lines)
    return {
        f"exercises/{id}/exercise.yaml": "title: t\n",
        f"exercises/{id}/checks.py": check,
        f"solutions/{id}.py": solution,
    }


@pytest.fixture(scope="module")
def said(tmp_path_factory):
    files = exercise(
        "unasked",
        "from dataclasses import dataclass\n@dataclass(order=True)\nclass P:\n    x: int\n"
        "def small(n):\n    return n < 5\ndef cost(n):\n    return P(7 if small(n) else 9).x\n",
        "assert (cost(4), cost(5)) == (7, 9)",
    )
    for id, (solution, weak, _, strong) in WEAK.items():
        files |= exercise(f"weak_{id}", solution, weak) | exercise(f"strong_{id}", solution, weak, strong)
    report = grade("verify", cwd=write(tmp_path_factory.mktemp("course"), files)).stdout
    return {found[1]: found[0] for found in re.finditer(r"^(?:ok|warn) +(\w+).*\n(?: .*\n)*", report, re.M)}


@pytest.mark.parametrize("id", WEAK)
def test_the_missing_check_is_named_until_it_is_added(said, id):
    advice = WEAK[id][2]
    assert said[f"weak_{id}"].count(advice) == 1
    assert advice not in said[f"strong_{id}"]


def test_an_answer_that_no_check_can_see_is_not_held_against_the_checks(said):
    assert not re.search("None|lambda|say yes", said["unasked"])
