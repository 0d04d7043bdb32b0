"""What a run has to tell the teacher."""

from collections import Counter

import msgspec

from grader.gradebook.history import Change
from grader.gradebook.score import Score


class Summary(msgspec.Struct, kw_only=True):
    totals: list[tuple[str, Score, bool]] = []
    """Each student of this run, their total for its work, and whether they passed all of it."""
    passed: Counter[str] = msgspec.field(default_factory=Counter)
    moved: list[tuple[str, Change]] = []
    troubles: list[str] = []
    faults: list[str] = []
    """Why some work has no grade. These may quote hidden checks."""
    remarks: list[str] = []
    """What was written, and where."""
