"""Works out the whole term's gradebook from the records, and writes the out folder from it.

A term is large and a run changes little of it. So all that follows from one student's work on one unit is
kept in the journal, under a digest of everything that it was made from, and is made again when that differs.
"""

import os
import secrets
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator
from hashlib import blake2b
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from grader.batch import figures, fingerprint, out
from grader.batch.journal import Journal
from grader.gradebook import class_report, feedback, marks, outputs, sheet, topic_report
from grader.gradebook.decisions import Decisions, Override
from grader.gradebook.history import History
from grader.gradebook.inputs import COLUMNS, OVERRIDES, Inputs
from grader.gradebook.marks import Total
from grader.gradebook.records import Records
from grader.gradebook.scheme import Scheme, Unit
from grader.gradebook.standing import Standing
from grader.gradebook.work import Work
from grader.submissions.download import Student, natural

_UNDECIDED = Decisions()


class _Section(Struct, frozen=True, kw_only=True, array_like=True, gc=False):
    """One student's total for one unit, and its share of each output."""

    total: Total
    """The total has no `steps` here, since the drawn pieces already show them."""
    cells: tuple[str, ...]
    shaded: str
    results: bytes
    parts: bytes
    report: bytes
    outcomes: tuple[str, ...]
    confinements: tuple[str, ...]
    gist: str


_SECTION = msgspec.msgpack.Decoder(_Section)


class Publisher:
    """Call `work_out`, and then `write`."""

    def __init__(
        self,
        folder: Path,
        records: Records,
        journal: Journal,
        scheme: Scheme,
        inputs: Inputs,
        history: History,
    ) -> None:
        self._folder, self._records, self._journal = folder, records, journal
        self._scheme, self._inputs, self._history = scheme, inputs, history
        self._course = course = scheme.course
        self._several = sum(len(unit.topics) for unit in scheme.units.values()) > 1
        shared = fingerprint.of_grader(), fingerprint.of_exercise(course), course.title, self._several
        self._contexts = {id: _key(shared, repr(unit)) for id, unit in scheme.units.items()}
        self._keys: dict[str, dict[str, bytes]] = defaultdict(dict)
        """By student and unit, the digest of all that the section was made from."""
        self._report = class_report.ClassReport(scheme)
        self._parts: list[bytes] = []
        self._outcomes: set[str] = set()
        self._confinements: set[str] = set()
        self._grades = [outputs.grades_header(scheme.columns)]
        self.standings: dict[str, Standing] = {}
        self.remarks: list[str] = []
        self.pages_changed = False

    def work_out(self) -> None:
        """Commit the records, with the history of what has changed, and write results.jsonl."""
        notes, units = self._records.notes, self._scheme.units
        self._journal.check_pieces(notes.revision)
        counted = self._scheme.counted(units)
        numbers = {id: number for number, id in enumerate(notes.people)}
        seals = {id: [self._records.seals[topic.id] for topic in unit.topics] for id, unit in units.items()}
        with out.replacing(self._folder / "results.jsonl") as lines:
            for id in sorted(notes.people, key=natural):
                student, own = notes.people[id].student, self._inputs.totals.get(id)
                sections = [
                    self._section(student, unit, [each.get(id) for each in seals[unit.id]])
                    for unit in units.values()
                ]
                totals = {section.total.id: section.total for section in sections}
                standing = Standing(
                    person=notes.people[id], number=numbers[id], totals=totals, counted=counted, own=own
                )
                self._history.note_total(student, standing.total, own[1] if own else Override())
                if own or any(total.comments or not total.absent for total in totals.values()):
                    lines.writelines([section.results for section in sections])
                    self._add(standing, sections)
                else:  # all that was known of them has been removed
                    Path(notes.people.pop(id).page_in(self._folder)).unlink(missing_ok=True)
            notes.revision = secrets.token_hex(8)
            self._records.commit()
            self._journal.commit_pieces(notes.revision)

    def _add(self, standing: Standing, sections: list[_Section]) -> None:
        self.standings[standing.person.student.id] = standing
        gist = next((section.gist for section in sections if section.gist), "")
        shaded = "".join([section.shaded for section in sections])
        self._report.add(standing, [section.report for section in sections], shaded, gist)
        cells: list[str] = []
        for section in sections:
            cells += section.cells
            self._parts.append(section.parts)
            self._outcomes.update(section.outcomes)
            self._confinements.update(section.confinements)
        self._grades.append(outputs.grades_row(standing, cells))

    def _section(self, student: Student, unit: Unit, seals: list[bytes | None]) -> _Section:
        decisions = self._inputs.decisions.get((student.id, unit.id), _UNDECIDED)
        key = self._keys[student.id][unit.id] = _key(self._contexts[unit.id], student, seals, decisions)
        name = f"section/{unit.id}/{student.id}"
        if piece := self._journal.piece(name, key):
            return _SECTION.decode(piece)
        works = self._works(student.id, unit)
        total = marks.total(unit, works, decisions, self._several)
        self._history.note(student, unit, total, works, decisions)
        changes = self._history.of(student, unit.columns)
        report, outcomes = class_report.section(self._course, unit, total, works, changes)
        for digest in outcomes.keys() - self._outcomes:
            self._journal.keep_piece(f"outcome/{digest}", b"", outcomes[digest])
        done = [(works[mark.id], mark) for mark in total.marks if mark.id in works]
        section = _Section(
            total=replace(total, steps=(), marks=tuple(replace(mark, steps=()) for mark in total.marks)),
            cells=tuple(score.cell for score in total.scores),
            shaded=class_report.cells(total.scores),
            results=b"".join(outputs.result_line(student, work, mark, total) for work, mark in done),
            parts=outputs.parts_rows(student, total),
            report=report,
            outcomes=tuple(outcomes),
            confinements=tuple(
                sorted({class_report.confinement(g) for w, _ in done if (g := w.record.guards)})
            ),
            gist=next((wrong.gist for work, _ in done for wrong in work.record.wrong_works), ""),
        )
        self._journal.keep_piece(name, key, msgspec.msgpack.encode(section))
        page = feedback.section(self._course, unit, total, works).encode(errors="replace")
        self._journal.keep_piece(f"page/{unit.id}/{student.id}", key, page)
        return section

    def _works(self, student: str, unit: Unit) -> dict[str, Work]:
        return {topic.id: work for topic in unit.topics if (work := self._records.work(student, topic.id))}

    def _piece(self, name: str, key: bytes) -> bytes:
        """A piece that must be in the journal, because it was stored together with its section."""
        if (piece := self._journal.piece(name, key)) is None:
            raise sqlite3.DatabaseError("a piece of a page is missing")
        return piece

    def write(self, remarks: list[str]) -> None:
        """Write the sheets, the feedback pages and the report, which shows `remarks`."""
        self.write_sheet(self._folder / "grades.csv", sheet.encode(self._grades))
        self.write_sheet(self._folder / "history.csv", self._history.sheet())
        if any(self._parts) or (self._folder / "parts.csv").exists():
            header = sheet.encode([outputs.PARTS_HEADER])
            self.write_sheet(self._folder / "parts.csv", b"".join([header, *self._parts]))
        for standing in self.standings.values():
            self._write_page(standing)
        topics = list(self._topics())
        outcomes = figures.placed(
            self._folder, self._outcomes, lambda key: self._piece(f"outcome/{key}", b"")
        )
        with out.replacing(self._folder / "report.html") as file:
            file.writelines(self._report.page(topics, outcomes, sorted(self._confinements), remarks))
        timed = any(unit.due for unit in self._scheme.units.values())
        for name, columns in COLUMNS.items():
            if (timed or name == OVERRIDES) and not (self._folder / name).exists():
                out.write(self._folder / name, sheet.encode([columns]))
        self._journal.commit_pieces(self._records.notes.revision)

    def write_sheet(self, wanted: Path, content: bytes) -> Path:
        path = out.write_unless_edited(wanted, content, self._records)
        if path != wanted:
            known = any(name == wanted.name for name, _ in self._records.notes.sheets)
            why = "was edited by hand, or is open" if known else "may hold changes of yours"
            self.remarks.append(
                f"{wanted} {why}, so it was kept. The new one is {path}. "
                f"Your own scores and comments survive every run in {self._folder / OVERRIDES}."
            )
        return path

    def _write_page(self, standing: Standing) -> None:
        """Write a student's feedback page, unless the file is already there and up to date."""
        id, path = standing.person.student.id, standing.person.page_in(self._folder)
        key = _key(self._keys[id], standing.total)
        if self._journal.piece(f"written/{id}", key) != _stamp(path):
            self.pages_changed = True
            out.write(Path(path), self.page(standing, self._scheme.units))
            self._journal.keep_piece(f"written/{id}", key, _stamp(path))

    def page(self, standing: Standing, ids: Collection[str]) -> bytes:
        """The student's feedback on these units."""
        student, course = standing.person.student, self._course
        rows = [(unit, standing.totals[id]) for id, unit in self._scheme.units.items() if id in ids]

        def works() -> Iterator[feedback.Shown]:
            for unit, total in rows:
                yield from feedback.shown_works(course, unit, total, self._works(student.id, unit))

        keys = self._keys[student.id]
        sections = [self._piece(f"page/{unit.id}/{student.id}", keys[unit.id]) for unit, _ in rows]
        return feedback.page(
            course, student, standing.sum_of(ids, self._scheme.counted(ids)), rows, sections, works
        )

    def _topics(self) -> Iterator[bytes]:
        for unit in self._scheme.units.values():
            given = [(id, each) for id, each in self.standings.items() if not each.totals[unit.id].absent]
            key = _key(
                self._contexts[unit.id], [(each.number, self._keys[id][unit.id]) for id, each in given]
            )
            for n, topic in enumerate(unit.topics):
                if (piece := self._journal.piece(f"topic/{topic.id}", key)) is None:
                    works = (
                        (
                            class_report.member(each),
                            each.totals[unit.id].marks[n],
                            self._records.work(id, topic.id),
                        )
                        for id, each in given
                    )
                    piece = topic_report.draw(self._course, topic, works).encode(errors="replace")
                    self._journal.keep_piece(f"topic/{topic.id}", key, piece)
                yield piece


def _key(*values: object) -> bytes:
    return blake2b(msgspec.msgpack.encode(values), digest_size=16).digest()


def _stamp(path: str) -> bytes:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return b""
    return f"{status.st_size} {status.st_mtime_ns}".encode()
