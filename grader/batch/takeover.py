"""Starts the records of an out folder that has results and no records, as those of releases 0.1 and 0.2 do.

results.jsonl has the last run. The journal also has the code, and the earlier runs that were reported.
"""

import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from grader.batch import out as files
from grader.batch.fingerprint import digest
from grader.batch.journal import Journal
from grader.errors import GradeError
from grader.gradebook import sheet, table
from grader.gradebook.decisions import Amount, Override
from grader.gradebook.history import History
from grader.gradebook.inputs import COLUMNS, OVERRIDES, TAKEN_OVER
from grader.gradebook.records import Records
from grader.gradebook.roster import Roster
from grader.gradebook.scheme import Topic
from grader.gradebook.score import Score
from grader.gradebook.task_record import Guards, Intake, Record
from grader.gradebook.work import Replaced, Work
from grader.report.result import Result
from grader.report.text import plural
from grader.submissions.download import Arrival, Student

_MANIFEST = ".manifest.json"


class _Line(Struct):
    """What a line of results.jsonl has beside the result."""

    name: str = ""
    lms: str = ""
    email: str = ""
    also: tuple[str, ...] = ()
    participant: str = ""
    upload: int = 0
    time_wanted: bool = False
    assignment_score: dict[str, str] = {}
    comment: str = ""
    excused: bool = False
    late: bool | None = None
    time: str = ""
    notes: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    confinement: Guards | None = None
    graded_score: float | None = None
    graded_max_score: float | None = None


class _Manifest(Struct):
    """The written sheets and reported scores. Release 0.2 kept them in .manifest.json, 0.1 in the journal."""

    sheets: set[tuple[str, str]] = set()
    scores: list[tuple[str, str, float]] = []


class TakenOver(Struct):
    ids: list[str] | None = None
    """The ids of the last run, which its overrides of a total were about. Empty if they are not known."""
    remarks: list[str] = []
    scores: dict[tuple[str, str], tuple[str, str]] = {}
    """By student and id, each score that the teacher had given, with its comment."""


def take_over(out: Path, journal: Journal, records: Records, history: History) -> TakenOver:
    manifest, roster, taken = _manifest(out, journal), Roster(records.notes), TakenOver()
    stored = {(record.student, record.id): record for record in _records(journal)}
    found: dict[tuple[str, str], tuple[Work, Student, float]] = {}
    for student, id, score in manifest.scores:
        if record := stored.get((student, id)):
            trouble = "" if record.code or record.result.score else "Missing: no work was found."
            found[student, id] = (
                Work(record=record, intake=Intake(trouble=trouble)),
                Student(id=student),
                score,
            )
            if abs(score - record.result.score) > 1e-6:
                taken.scores[student, id] = sheet.points(score), ""
    last_run: dict[str, None] = {}
    for result, line in _lines(out / "results.jsonl"):
        key = result.student, result.exercise
        who = Student(id=result.student, name=line.name, lms=line.lms, email=line.email, also=line.also)
        found[key] = _work(result, line, stored.get(key)), who, result.score
        taken.scores.pop(key, None)
        if line.excused or (line.graded_score is not None and any("The teacher" in n for n in line.notes)):
            taken.scores[key] = "EX" if line.excused else sheet.points(result.score), line.comment
        taken.scores |= {(who.id, id): (cell, "") for id, cell in line.assignment_score.items()}
        last_run[result.exercise] = None
    if found:  # where there is a history, the results are those of many runs
        taken.ids = [] if (out / "history.csv").exists() else list(last_run)
    if taken.ids and taken.ids[1:]:
        taken.scores |= dict(
            _totals(out / "grades.csv", taken.ids, {key: each[2] for key, each in found.items()})
        )

    handed_in = {
        id for (id, exercise), (work, *_) in found.items() if not work.missing and exercise in last_run
    }
    for (id, exercise), (work, who, score) in found.items():
        if who.name or id not in records.notes.people:
            roster.enrol(who)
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
        taken.remarks.append(f"Taken over from what was in {out}: {plural(len(found), 'result')}.")
    if found and not manifest.sheets:
        taken.remarks += _set_aside(out, records)
    return taken


def keep_scores(out: Path, taken: TakenOver, decided: Callable[[str, Sequence[str]], bool]) -> bool:
    """Write down the teacher's scores that their files no longer give. Says whether there are any."""
    rows = [
        [sheet.text(student), id, score, "", sheet.text(comment)]
        for (student, id), (score, comment) in taken.scores.items()
        if not decided(student, id.split())
    ]
    if rows:
        path, columns = out / TAKEN_OVER, COLUMNS[OVERRIDES]
        earlier = [cells for _, cells in table.read(path, columns, columns[2:], []).rows]
        files.write(path, sheet.encode([columns, *earlier, *rows]))
        taken.remarks.append(
            f"Your files no longer give {plural(len(rows), 'score')} that you had set, so {path} does. "
            "Remove a row there to go back to the checks' score."
        )
    return bool(rows)


def _totals(
    path: Path, ids: list[str], scores: dict[tuple[str, str], float]
) -> Iterator[tuple[tuple[str, str], tuple[str, str]]]:
    """Totals that the teacher set. They show only in grades.csv, where one is not the sum of its row."""
    with suppress(GradeError):
        found = sheet.read(path, lambda rows: {"student", "total", *ids} <= set(rows[0]))
        for cells in found.rows[1:] if found else ():
            row = defaultdict(str, zip(found.rows[0] if found else (), cells, strict=False))
            own = [scores.get((row["student"], id), -1) for id in ids]
            is_current = [row[id] for id in ids] == list(map(sheet.points, own))
            if (
                is_current
                and (total := sheet.number(row["total"])) is not None
                and abs(total - sum(own)) > 1e-3
            ):
                yield (row["student"], " ".join(ids)), (row["total"], row["comment"])


def clear_up(out: Path, journal: Journal) -> None:
    """Remove the old release's notes, so that they are not taken over twice. Commit the records first."""
    (out / _MANIFEST).unlink(missing_ok=True)
    journal.drop("records", "reported", "written", "pages", "waiting")


def _set_aside(out: Path, records: Records) -> Iterator[str]:
    """Copy the old spreadsheets before they are replaced, since the teacher may have edited them."""
    for path in (out / f"{name}.csv" for name in ("grades", "gradebook", "parts", "history")):
        if path.exists():
            checksum = digest(path.read_bytes())
            records.notes.sheets.add((path.name, checksum))
            copy = shutil.copyfile(path, path.with_suffix(f".old-{checksum[:6]}.csv"))
            yield f"A copy of the earlier {path.name} is in {copy}."


def _work(result: Result, line: _Line, stored: Record | None) -> Work:
    if line.graded_score is not None:
        most = result.max_score if line.graded_max_score is None else line.graded_max_score
        result = replace(result, score=line.graded_score, max_score=most, passed=not result.problems)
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
        arrival=msgspec.convert(
            {"late": line.late, "time": line.time or None, "upload": line.upload}, Arrival
        ),
        replaced=(Replaced(arrival=Arrival(late=False)),) * line.time_wanted,
        participant=line.participant,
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
            fields.setdefault("wrong_works", fields.get("slips", ()))  # as 0.1 named them
            yield msgspec.convert(fields, Record)


def _manifest(out: Path, journal: Journal) -> _Manifest:
    with suppress(FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
        return msgspec.json.decode((out / _MANIFEST).read_bytes(), type=_Manifest)
    with suppress(msgspec.ValidationError):
        tables = {"sheets": journal.salvage("written"), "scores": journal.salvage("reported")}
        return msgspec.convert(tables, _Manifest)
    return _Manifest()
