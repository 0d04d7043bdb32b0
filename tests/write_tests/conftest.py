from pathlib import Path

import pytest
from support import source

from grader.api import Grader
from grader.course.model import Exercise, Limits, Mistake


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    with Grader(tmp_path_factory.mktemp("course")) as warm:
        yield warm


@pytest.fixture
def exercise():
    """Makes an exercise from a module, the teacher's tests and pairs of `replace` and `with`."""

    def make(module, tests, edits=(), seconds=2):
        return Exercise(
            id="test_work",
            title="Work",
            folder=Path(),
            kind="write_tests",
            module="shop",
            solution={"shop.py": source(module), "test_work.py": source(tests)},
            mistakes=tuple(Mistake(say=str(n), replace=a, with_=b) for n, (a, b) in enumerate(edits)),
            limits=Limits(seconds=seconds),
        )

    return make
