"""What lies around the student's code while checks run: the checks' own process."""

from collections.abc import Sequence
from typing import Any

from grader.judge.checks import ambient, capturing
from grader.judge.checks.lending import PATHS, Lender
from grader.sandbox import scratch
from grader.sandbox.exposure import Exposure
from grader.sandbox.host import Surroundings
from grader.sandbox.inside.confine import SECOND_USER
from grader.sandbox.nursery import Nursery
from grader.sandbox.session import Plan, Session


class AmongChecks(Surroundings):
    def __init__(self, nursery: Nursery, plan: Plan, folder: str) -> None:
        self.exposure = Exposure(folder)
        self.session = Session(nursery, plan, self)
        self._lender = Lender(folder, self.session.scratch)

    def news(self, told: dict[Any, Any]) -> list[tuple[Any, ...]]:
        if (
            "a second user" in self.session.means
        ):  # what a check has just written must be the student's to use
            scratch.hand_over(self.session.scratch, SECOND_USER)
        return ambient.news(told, self.session.scratch)

    def echo(self, output: bytes, errors: bytes) -> None:
        capturing.echo(output.decode(errors="replace"), errors.decode(errors="replace"))

    def repeat(self, notice: Any) -> None:
        capturing.repeat(notice)

    def lend(self, values: Sequence[Any]) -> Sequence[Any]:
        return [self._lender.lend(value) if type(value) in PATHS else value for value in values]

    def heard(self, value: Any) -> None:
        if type(value) in PATHS:
            self._lender.heard(value)
