"""Write code in a file, which the cases and the hidden checks run."""

from collections.abc import Iterable

from grader.course.kind import CHECKED, Fault, Kind
from grader.course.spec import CommonSpec


class Code(Kind):
    keys = (*CHECKED, "mistakes", "rubric")
    typed = False
    runs_work = True

    def faults(self, task: CommonSpec) -> Iterable[Fault]:
        return self._unchecked()

    def can_write(self, code: str) -> bool:
        return True
