"""Remembers what an override without an exercise is about: the total of the run that first read it."""

from collections.abc import Sequence

from grader.gradebook.records import Scope
from grader.gradebook.scheme import Scheme

_REMEDY = "Write the id of the exercise or the assignment in its `exercise` cell."


class Scopes:
    """The scopes of the rows in one file of overrides."""

    def __init__(self, scheme: Scheme, before: dict[str, Scope], run: Sequence[str]) -> None:
        """`run` has the ids that a new row is about. With none, a new row is refused."""
        self._scheme, self._before, self._run = scheme, before, list(run)
        self.now: dict[str, Scope] = {}
        """The scope of each row that the file still has, by student."""

    def of(self, student: str, cells: list[str]) -> list[str]:
        """The id, or the units' ids, that a row is about. `cells` are its score, adjustment and comment."""
        scheme, ids = self._scheme, self._run
        if student in self.now and self.now[student].cells != cells:
            raise ValueError(f"Another row for this student names no work either. {_REMEDY}")
        old = self._before.get(student)
        if old and old.cells == cells:
            ids = old.ids
        elif old and any(old.cells[:2]) and any(cells[:2]) and set(old.ids) != set(ids):
            was = ", ".join(old.ids)
            raise ValueError(f"The row has changed since it was about {was}, and names no work. {_REMEDY}")
        if not ids:
            raise ValueError(f"The row does not say which work it is about. {_REMEDY}")
        self.now[student] = Scope(cells, ids)
        if not (units := scheme.summed(ids)):
            raise ValueError(f"The row is about {', '.join(ids)}, which have no total together. {_REMEDY}")
        return units
