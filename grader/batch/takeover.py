"""Starts the records of an out folder that has results and no records, as those of releases 0.1 and 0.2 do.

results.jsonl has the last run. The journal also has the code, and the earlier runs that were reported.
"""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from grader.batch.fingerprint import digest
from grader.batch.journal import Journal
from grader.errors import GradeError
from grader.gradebook.decisions import Amount, Override
from grader.gradebook.history import History
from grader.gradebook.record import Guards, Intake, Record
from grader.gradebook.records import Records
from grader.gradebook.roster import Roster
from grader.gradebook.scheme import Topic
from grader.gradebook.score import Score
from grader.gradebook.work import Work
from grader.report.result import Result
from grader.submissions.download import Arrival, Student

_MANIFEST = ".manifest.json"


class _Line(Struct):
    """What a line of results.jsonl has beside the result."""

    name: str = ""
    late: bool | None = None
    time: str = ""
    notes: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    confinement: Guards | None = None
    graded_score: float | None = None
    graded_max_score: float | None = None


class _Manifest(Struct):
    """Release 0.2 kept this in .manifest.json, and 0.1 in the journal."""

    sheets: set[tuple[str, str]] = set()
    scores: list[tuple[str, str, float]] = []


class Taken(Struct):
    ids: list[str] | None = None
    """Those of the last run, which its overrides of a total were about. Empty if that is not known."""
    remarks: list[str] = []


def take_over(out: Path, journal: Journal, records: Records, history: History) -> Taken:
    manifest, roster, taken = _manifest(out, journal), Roster(records.notes), Taken()
    stored = {(record.student, record.id): record for record in _records(journal)}
    found: dict[tuple[str, str], tuple[Work, str, float]] = {}
    for student, id, score in manifest.scores:
        if record := stored.get((student, id)):
            trouble = "" if record.code or record.result.score else "Missing: no work was found."
            found[student, id] = Work(record=record, intake=Intake(trouble=trouble)), "", score
    last_run: dict[str, None] = {}
    for result, line in _lines(out / "results.jsonl"):
        key = result.student, result.exercise
        found[key] = _work(result, line, stored.get(key)), line.name, result.score
        last_run[result.exercise] = None
    if found:  # where there is a history, the results are those of many runs
        taken.ids = [] if (out / "history.csv").exists() else list(last_run)

    handed_in = {
        id for (id, exercise), (work, *_) in found.items() if not work.missing and exercise in last_run
    }
    for (id, exercise), (work, name, score) in found.items():
        if name or id not in records.notes.people:
            roster.enrol(Student(id=id, name=name))
        result = work.record.result
        topic = Topic(id=exercise, title=result.title, points=result.max_score, quiz=result.kind == "quiz")
        records.notes.topics.setdefault(exercise, topic)
        records.keep(replace(work, empty=work.missing and id not in handed_in))
        own = Override(score=Amount(score) if score != result.score else None)
        pending = "Not graded" if work.fault and not own.score else ""
        mark = Score(id=exercise, points=score, most=result.max_score, pending=pending)
        history.take_over(records.notes.people[id].student, mark, work, own)

    records.notes.sheets |= manifest.sheets
    if found:
        taken.remarks.append(f"The {len(found)} results that were in {out} are now in its records.")
    if found and not manifest.sheets:
        taken.remarks += _set_aside(out, records)
    return taken


def clear_up(out: Path, journal: Journal) -> None:
    """Call this once the records are committed. What the old release noted must never be taken over twice."""
    (out / _MANIFEST).unlink(missing_ok=True)
    journal.drop("records", "reported", "written", "pages", "waiting")


def _set_aside(out: Path, records: Records) -> Iterator[str]:
    """Nothing tells whether these were edited. They must not go stale, nor be lost."""
    for path in (out / f"{name}.csv" for name in ("grades", "gradebook", "parts", "history")):
        if path.exists():
            mark = digest(path.read_bytes())
            records.notes.sheets.add((path.name, mark))
            copy = shutil.copyfile(path, path.with_suffix(f".old-{mark[:6]}.csv"))
            yield f"A copy of the earlier {path.name} is in {copy}."


def _work(result: Result, line: _Line, stored: Record | None) -> Work:
    if line.graded_score is not None:
        most = result.max_score if line.graded_max_score is None else line.graded_max_score
        passed = all(check.status in ("passed", "skipped") for check in result.checks)
        result = replace(result, score=line.graded_score, max_score=most, passed=passed)
    record = Record(student=result.student, id=result.exercise, result=result, guards=line.confinement)
    agrees = stored and (stored.result.score, len(stored.result.checks)) == (result.score, len(result.checks))
    notes = [note for note in line.notes if not note.startswith(("The teacher set", "The checks gave"))]
    refused = any(
        check.name == "the hand-in can be graded" and check.status == "error" for check in result.checks
    )
    trouble = notes.pop(0) if notes and (refused or notes[0].startswith("Missing:")) else ""
    return Work(
        record=stored if stored and agrees else record,
        intake=Intake(trouble=trouble, notes=tuple(notes), refused=refused),
        arrival=msgspec.convert({"late": line.late, "time": line.time or None}, Arrival),
        flags=line.flags,
        reveal=bool(stored and stored.revealed and stored.revealed.checks == result.checks),
    )


def _lines(path: Path) -> Iterator[tuple[Result, _Line]]:
    for n, line in enumerate(path.read_bytes().splitlines() if path.exists() else (), 1):
        try:
            if line.strip():
                yield msgspec.json.decode(line, type=Result), msgspec.json.decode(line, type=_Line)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise GradeError(
                f"{path}:{n} is not a result ({error}), so this folder's marks cannot be taken over. "
                "Remove that line, or name a new folder."
            ) from error


def _records(journal: Journal) -> Iterator[Record]:
    for row in (*journal.salvage("records"), *journal.salvage("results")):
        with suppress(msgspec.DecodeError, UnicodeDecodeError, TypeError):
            fields = msgspec.msgpack.decode(row[-1], type=dict[str, object])
            yield msgspec.convert(
                {"wrong_works": fields.get("slips", ())} | fields, Record
            )  # as 0.1 named them


def _manifest(out: Path, journal: Journal) -> _Manifest:
    with suppress(FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
        return msgspec.json.decode((out / _MANIFEST).read_bytes(), type=_Manifest)
    with suppress(msgspec.ValidationError):
        tables = {"sheets": journal.salvage("written"), "scores": journal.salvage("reported")}
        return msgspec.convert(tables, _Manifest)
    return _Manifest()
