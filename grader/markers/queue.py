"""The order in which a marker meets the work on one item, and which work they mark at once."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from grader.course.model import RubricItem
from grader.gradebook.rubric import Given
from grader.markers.classwork import StudentWork, short_digest
from grader.markers.marks import Marks, Status, status

Grouping = Literal["same", "alike", "none"]
Share = tuple[int, int]
"""Which share of the class, from 1, and of how many."""


class Stack(Struct, frozen=True):
    """The members of a group whose marks are the same so far. One key marks them all."""

    entries: list[StudentWork]
    """The one that is shown comes first."""
    given: Given

    @property
    def digest(self) -> str:
        """A page sends it back, so that a mark goes only to the work and the students that it showed."""
        return short_digest([(each.handle, each.stamps[0]) for each in self.entries], self.given.marks)


class Groups:
    """The work on one exercise that is in one marker's share."""

    def __init__(self, entries: list[StudentWork], grouping: Grouping, share: Share) -> None:
        found = defaultdict(list)
        for entry in entries:
            found[entry.handle if grouping == "none" else getattr(entry, grouping)].append(entry)
        self.all = list(found.values())
        self.place = {entry: n for n, group in enumerate(self.all) for entry in group}
        self.by_handle = {entry.handle: entry for entry in entries}
        # A group goes with its first student, so that a late hand-in moves nobody to another marker. It does
        # so under any grouping, or markers who choose differently would leave work between their shares.
        firsts = {each.alike: each.number for each in sorted(entries, key=lambda each: -each.number)}
        self.own = {each for each in entries if firsts[each.alike] % share[1] == share[0] - 1}

    def of(self, entry: StudentWork) -> list[StudentWork]:
        return self.all[self.place[entry]]


class Queue:
    def __init__(
        self, marks: Marks, id: str, item: RubricItem, groups: Groups, wanted: tuple[Status, ...]
    ) -> None:
        """Work waits if its status is one of `wanted`."""
        self.id, self.item, self.groups = id, item, groups
        self._marks, self._wanted = marks, wanted

    def given(self, entry: StudentWork) -> Given:
        return self._marks.given(self.id, self.item.id, entry)

    def waits(self, given: Given) -> bool:
        return status(given) in self._wanted

    def count(self, status: Status) -> int:
        """How many students in this share have that status."""
        return len(self._having(status))

    @property
    def left(self) -> int:
        return sum(map(self.count, self._wanted))

    @property
    def stacks_left(self) -> int:
        waiting = (entry for each in self._wanted for entry in self._having(each))
        return len({(self.groups.place[entry], self.given(entry)) for entry in waiting})

    def _having(self, status: Status) -> set[StudentWork]:
        return self.groups.own & self._marks.having(self.id, self.item.id, status)

    def stack(self, entry: StudentWork) -> Stack:
        given = self.given(entry)
        others = [each for each in self.groups.of(entry) if each is not entry and self.given(each) == given]
        return Stack([entry, *others], given)

    def twin(self, entry: StudentWork) -> StudentWork | None:
        """For work that joined a group later: a member to copy the mark from, if all marked ones agree."""
        marked = [each for each in self.groups.of(entry) if status(self.given(each)) == "marked"]
        is_agreed = len({self.given(each).points for each in marked}) == 1
        return marked[0] if is_agreed and status(self.given(entry)) in ("unmarked", "outdated") else None

    def waiting(self, after: StudentWork | None = None) -> StudentWork | None:
        """The next work to mark. At the end of the class it goes on from the start."""
        if not self.left:
            return None
        found = (each for each in self._others(after, 1) if self.waits(self.given(each)))
        return next(found, None)

    def beside(self, entry: StudentWork | None, step: int) -> StudentWork | None:
        """The next stack, or with a `step` of -1 the one before, marked or not."""
        return next(self._others(entry, step), None)

    def _others(self, entry: StudentWork | None, step: int) -> Iterator[StudentWork]:
        """The first of each stack in this share, once round the class from an entry's."""
        groups, own = self.groups.all, self.groups.own
        start = self.groups.place[entry] if entry else min(step, 0)
        for turn in range(len(groups) + bool(entry)):
            group = groups[(start + turn * step) % len(groups)]
            if group[0] in own:
                firsts: dict[Given, StudentWork] = {}
                for each in group:
                    firsts.setdefault(self.given(each), each)
                stacks = list(firsts.values())[::step]
                yield from (
                    stacks[stacks.index(firsts[self.given(entry)]) + 1 :] if entry and not turn else stacks
                )
