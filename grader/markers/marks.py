"""What all the markers' files say, kept up to date with the disk."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from grader.gradebook import marker_files, records, rubric
from grader.gradebook.decisions import RubricMark
from grader.gradebook.rubric import Given
from grader.markers.classwork import Classwork, StudentWork, signature
from grader.markers.file import UNSAVED, Key, MarkerFile

Status = Literal["unmarked", "outdated", "disputed", "marked"]
_MOST_READS = 20
_NOTHING = Given()


def status(given: Given) -> Status:
    if not given.marks:
        return "unmarked"
    return "outdated" if given.outdated else "disputed" if given.disputed else "marked"


class Marks:
    """All the marks. Only what changed is worked out again, so a large class is as fast as a small one."""

    def __init__(self, out: Path) -> None:
        self.folder = out / marker_files.FOLDER
        self._start(Classwork(out))
        self.refresh()

    def _start(self, classwork: Classwork) -> None:
        self.classwork = classwork
        self.files: dict[Path, MarkerFile] = {}
        self._given: dict[Key, Given] = {}
        self._entries: dict[tuple[str, str, Status], set[StudentWork]] = defaultdict(set)
        for id, topic in classwork.topics.items():
            for item in topic.rubric:
                self._entries[id, item.id, "unmarked"] = set(classwork.entries[id].values())

    def refresh(self) -> None:
        out = self.classwork.out
        if signature(out / records.NAME) != self.classwork.signature:
            with suppress(records.Busy):  # a run is entering its work, which counts once it has done
                self._start(Classwork(out, patience=0.2))
        old, self.files, added = self.files, {}, list[Key]()
        for path in marker_files.paths(out):
            known, more = old.get(path), None
            if known:
                more = [] if known.signature == signature(path) else known.read_added()
            self.files[path] = known if known and more is not None else self._read(path)
            added += more or ()
        self.changed(added)
        for path in old.keys() | self.files.keys():
            was, now = old.get(path), self.files.get(path)
            if was is not now:
                keys = {key for file in (was, now) if file for key in file.rows}
                if was and now and was.signature != UNSAVED:
                    keys = {key for key in keys if was.marks(key) != now.marks(key)}
                self.changed(keys)

    def _read(self, path: Path) -> MarkerFile:
        """Read a marker's file, and again if another site or a shared drive wrote to it meanwhile."""
        for _ in range(_MOST_READS):
            if (file := MarkerFile(path, self.classwork)).signature == signature(path):
                break
        return file

    def file(self, marker: str) -> MarkerFile:
        """A marker's file. `Ann` and `ann` are one name on every system, as they are on Windows and macOS."""
        path = self.folder / f"{marker}.csv"
        if path not in self.files:
            path = next((each for each in self.files if each.name.casefold() == path.name.casefold()), path)
        return self.files.get(path) or self.files.setdefault(path, MarkerFile(path, self.classwork))

    def changed(self, keys: Iterable[Key]) -> None:
        for student, id in {key[:2] for key in keys}:
            if entry := self.classwork.entries[id].get(student):
                rows = self.rows(id, entry)
                for item in self.classwork.topics[id].rubric:
                    self._entries[id, item.id, status(self.given(id, item.id, entry))].remove(entry)
                    now = self._given[student, id, item.id] = rubric.given(item, rows, entry.stamps)
                    self._entries[id, item.id, status(now)].add(entry)

    def rows(self, id: str, entry: StudentWork) -> list[RubricMark]:
        keys = [
            (entry.student.id, id, item) for item in ("", *(i.id for i in self.classwork.topics[id].rubric))
        ]
        return entry.basis.presumed(
            [mark for file in self.files.values() for k in keys for mark in file.marks(k)]
        )

    def given(self, id: str, item: str, entry: StudentWork) -> Given:
        return self._given.get((entry.student.id, id, item), _NOTHING)

    def having(self, id: str, item: str, status: Status) -> set[StudentWork]:
        return self._entries[id, item, status]

    def comments(self, id: str, item: str) -> list[str]:
        """Every marker's comments on an exercise: this item's first, and the commonest first."""
        own, others = Counter[str](), Counter[str]()
        for file in self.files.values():
            for each in self.classwork.topics[id].rubric:
                (own if each.id == item else others).update(+file.comments[id, each.id])
        return list(dict.fromkeys(text for said in (own, others) for text, _ in said.most_common() if text))

    @property
    def problems(self) -> list[str]:
        found = [problem for file in self.files.values() for problem in file.problems]
        return [*found, *marker_files.copies(list(self.files))]
