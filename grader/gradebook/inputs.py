"""Reads the teacher's files of the out folder. The grader never writes over a row of them."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path

from msgspec.structs import replace

from grader.course import dates
from grader.course.problems import did_you_mean, shown
from grader.errors import GradeError
from grader.gradebook import decisions, marker_files, sheet, table
from grader.gradebook.decisions import Decisions, Override
from grader.gradebook.records import Notes
from grader.gradebook.roster import NotApplied
from grader.gradebook.scales import Scales
from grader.gradebook.scheme import Scheme, Topic
from grader.gradebook.scopes import Scopes
from grader.gradebook.table import Table
from grader.submissions.lms import letters

OVERRIDES = "overrides.csv"
TAKEN_OVER = "taken-over.csv"
"""This file has the teacher's scores from an older out folder that their own files no longer give."""
COLUMNS = {
    OVERRIDES: ("student", "exercise", "score", "adjust", "comment"),
    "extensions.csv": ("student", "assignment", "due"),
    "times.csv": ("student", "assignment", "time"),
}
_SHEETS = (".csv", ".txt", ".xls", ".xlsx", ".ods", ".numbers")
_MOST_PROBLEMS = 20

Find = Callable[[str], str]
"""Gives the id of the student whom a typed id or name means, or raises `NotApplied` with the reason."""


class Inputs:
    """All that the teacher's files say. Faulty rows raise one `GradeError`, so no file counts by half."""

    def __init__(
        self,
        out: Path,
        scheme: Scheme,
        notes: Notes,
        find: Find,
        run: Sequence[str],
        last_run: Sequence[str] | None,
        before: Mapping[str, Topic],
    ) -> None:
        """`run` has the ids that this run was asked for, which a new override without an id is about.

        `last_run` has those of the run before, in a folder that is being taken over. `before` has the
        exercises as the last run left them.
        """
        self.decisions: dict[tuple[str, str], Decisions] = defaultdict(Decisions)
        """The teacher's decisions, by student and unit."""
        self.totals: dict[str, tuple[frozenset[str], Override]] = {}
        """By student: an override of the sum of several units."""
        self.remarks: list[str] = []
        self._scheme, self._notes, self._find = scheme, notes, cache(find)
        course = scheme.course
        graded = [entry.id for entry in course.contents() if entry.kind != "lesson"]
        self._ids = {id: id for id in (*graded, *course.assignments, *scheme.graded)}
        self._keys = {sheet.key(id): id for id in self._ids}
        self._problems: list[str] = []
        self._seen: dict[tuple[str, ...], tuple[str, int, object]] = {}

        for name in reversed(notes.outside):  # the file that was named last comes first
            if (path := Path(os.path.normpath(out.resolve() / name))).exists():
                notes.outside[name] = self._overrides(path)
            self._apply_overrides(name, notes.outside[name], run)
        self._apply_overrides(
            OVERRIDES, self._overrides(out / OVERRIDES), run if last_run is None else last_run
        )
        self._apply(self._overrides(out / TAKEN_OVER), self._taken_over)
        for name, field in (("extensions.csv", "due"), ("times.csv", "time")):
            found = table.read(out / name, COLUMNS[name], [field], self._problems)
            day_first = dates.day_comes_first(cells[2] for _, cells in found.rows)
            self._apply(found, partial(self._moment, field, day_first))
        self._share_times()
        self._read_marks(marker_files.paths(out), Scales(notes.scales, before))
        self.remarks += [f"{shown(path)} is not read. {remedy}" for path, remedy in _misnamed(out)]
        if self._problems:
            more = len(self._problems) - _MOST_PROBLEMS
            raise GradeError(
                "\n".join(self._problems[:_MOST_PROBLEMS] + [f"... and {more} more."] * (more > 0))
            )
        self.decisions = dict(self.decisions)

    def decided(self, typed: str, ids: Sequence[str]) -> bool:
        """Whether the teacher's files change a student's score for one id, or for the sum of several."""
        student, ids = self._find(typed), self._scheme.owners(ids) if ids[1:] else ids
        if ids[1:]:
            return student in self.totals and self.totals[student][1].counts
        found = self.decisions.get((student, self._scheme.owner(ids[0])), Decisions())
        return found.overrides.get(ids[0], Override()).counts

    def _taken_over(self, typed: str, named: str, score: str, adjust: str, comment: str) -> None:
        """Apply a row of taken-over.csv, unless the teacher gives a score. Several ids mean their sum."""
        ids, student = named.split() or [self._id(named)], self._find(typed)
        if self.decided(typed, ids):
            return
        if not set(ids) <= set(self._scheme.columns) or not (ids := self._scheme.summed(ids)):
            raise NotApplied(f"grades.csv has no column or total for {named}.")
        found = decisions.override(score, adjust, comment, named, None)
        if ids[1:]:
            self.totals[student] = frozenset(ids), found
        else:
            overrides = self.decisions[student, self._scheme.owner(ids[0])].overrides
            overrides[ids[0]] = replace(found, comment=overrides.get(ids[0], found).comment)

    def _share_times(self) -> None:
        """A group hands in once, so one member's time is that of the others who have none."""
        for id, groups in self._notes.groups.items():
            rows = ((group, self.decisions.get((student, id))) for student, group in groups.items())
            timed = sorted((each.time, group) for group, each in rows if each and each.time)
            times = {group: time for time, group in timed}
            for student, group in groups.items():
                if group in times and not self.decisions[student, id].time:
                    self.decisions[student, id].time = times[group]

    def _overrides(self, path: Path) -> Table:
        return table.read(path, COLUMNS[OVERRIDES], COLUMNS[OVERRIDES][2:], self._problems)

    def _apply_overrides(self, name: str, found: Table, run: Sequence[str]) -> None:
        scopes = Scopes(self._scheme, self._notes.scopes.get(name, {}), run)
        self._apply(found, partial(self._override, scopes))
        self._notes.scopes[name] = scopes.now
        about = dict.fromkeys(id for scope in scopes.now.values() if any(scope.cells[:2]) for id in scope.ids)
        if about and self._scheme.units.keys() - self._scheme.owners(about):
            self.remarks.append(
                f"{found.file} has scores that name no exercise. They count for {', '.join(about)}, "
                "as in the run that first read them. Write the id in each such row."
            )

    def _apply(self, found: Table, take: Callable[..., None]) -> None:
        for line, cells in found.rows:
            self._place = found.file, line
            try:
                if not cells[0]:
                    raise ValueError("The row names no student.")
                if any(cells[2:]):
                    take(*cells)
            except ValueError as error:
                self._problems.append(f"{found.file}:{line}: {error}")
            except NotApplied as error:
                self.remarks.append(f"{found.file}:{line} was not applied: {error}")

    def _id(self, typed: str) -> str:
        if id := self._ids.get(typed) or self._keys.get(sheet.key(typed)):
            return id
        if not typed:
            raise ValueError("The row does not say which work it is about. Add the id.")
        raise ValueError(f"The course has no {typed!r}.{did_you_mean(typed, self._ids)}")

    def _is_first(self, value: object, *about: str) -> bool:
        """Whether no earlier row is about the same thing. It raises if an earlier row disagrees."""
        file, line, earlier = self._seen.setdefault(about, (*self._place, value))
        if earlier != value and file == self._place[0]:
            raise ValueError(f"Line {line} is about the same work. Keep one of the two.")
        if earlier != value:
            raise NotApplied(f"{file}:{line} is about the same work.")
        return (file, line) == self._place

    def _override(self, scopes: Scopes, typed: str, exercise: str, *cells: str) -> None:
        scheme, (score, adjust, comment) = self._scheme, cells
        decisions.override(score, adjust, comment, "", None)  # a faulty score is a fault whoever it is for
        ids = [self._id(exercise)] if exercise else scopes.of(self._find(typed), list(cells))
        counted = scheme.counted(ids) if len(ids) > 1 else ids
        known = all(id in scheme.units or id in scheme.graded for id in ids)
        points = sum(scheme.unit(id).points for id in counted)
        found = decisions.override(
            score, adjust, comment, ", ".join(ids), points if known or points else None
        )
        student = self._find(typed)
        if not known and (quizzes := [each.id for each in scheme.graded.values() if ids[0] in each.asks]):
            raise NotApplied(f"{ids[0]} is graded only within {quizzes[0]}. Give a score for the quiz.")
        # Two adjustments that are alike may be meant to add up, so they are in doubt too.
        said = found, self._place[1] if found.adjust else None
        if len(ids) > 1:
            if self._is_first(said, "total", student):
                self.totals[student] = frozenset(ids), found
        elif self._is_first(said, "override", student, ids[0]):
            self.decisions[student, scheme.owner(ids[0])].overrides[ids[0]] = found

    def _moment(self, field: str, day_first: bool | None, typed: str, named: str, text: str) -> None:
        id = self._id(named)
        assignment = self._scheme.course.assignments.get(id)
        if not assignment:
            owner = self._scheme.owner(id)
            remedy = f"Name {owner}, which holds it." if owner != id else "Add one for it to course.yaml."
            raise ValueError(f"{id} is not an assignment. {remedy}")
        if not assignment.due or not assignment.due.tzinfo:
            raise NotApplied(f"{id} has no `due` in course.yaml.")
        moment = dates.parse(text, assignment.due.tzinfo, deadline=field == "due", day_first=day_first)
        groups = {} if typed in self._notes.people else self._notes.groups.get(id, {})
        members = [student for student, group in groups.items() if group == letters(typed)]
        for student in members or [self._find(typed)]:
            if self._is_first(moment, field, student, id):
                setattr(self.decisions[student, id], field, moment)

    def _read_marks(self, files: Sequence[Path], scales: Scales) -> None:
        """Read the markers' files. The stored scales of a file that is missing now are kept."""
        for path in files:
            if layout := marker_files.layout(path):
                self._apply(layout.table(self._problems), partial(self._rubric_mark, scales, path.stem))
                self._notes.scales[path.stem] = scales.read.get(path.stem, {})
        self.remarks += marker_files.copies(files)
        self.remarks += [
            f"{id}: {item} was worth {was:g} and is now worth {now:g}. Each mark keeps its share, though "
            f"its number in the marker's file stays. A number that is typed from now on is out of {now:g}."
            for (id, item), (was, now) in scales.changed.items()
        ]

    def _rubric_mark(self, scales: Scales, marker: str, typed: str, exercise: str, *cells: str) -> None:
        id = self._id(exercise)
        mark = marker_files.mark(marker, typed, self._scheme.topic(id), cells, scales)
        student = self._find(typed)
        if mark.points:
            self._is_first((mark.points, mark.out_of), "mark", self._place[0], student, id, mark.item)
        self.decisions[student, self._scheme.owner(id)].marks.append(mark)


def _misnamed(out: Path) -> Iterator[tuple[Path, str]]:
    """Files that seem meant to be read but have a wrong name or format, each with the remedy."""
    for path in sorted([*out.iterdir(), *(out / marker_files.FOLDER).glob("*")]):
        if path.suffix.lower() not in _SHEETS or path.name.startswith((".", "~$")):
            continue
        stem = path.name.partition(".")[0].casefold().removesuffix("s")
        meant = path.with_suffix(".csv") if path.parent != out else out / f"{stem}s.csv"
        if path.parent == out and stem == "mark":
            yield path, "A marker's file is marks/NAME.csv."
        elif meant.name in COLUMNS or path.parent != out:
            newer = not meant.exists() or meant.stat().st_mtime < path.stat().st_mtime
            if newer and not (path.parent != out and path.suffix.lower() == ".csv"):
                yield path, f'Save it as {meant.name}, in the format "CSV UTF-8".'
