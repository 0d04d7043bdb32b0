"""The journal is a cache: what it holds stands only while it is whole and nothing has changed."""

import os
import shutil

import pytest
from support import write

from grader.batch.fingerprint import digest
from grader.batch.journal import Journal
from grader.cli.batch import command

DAMAGE = {
    "junk": lambda data: b"junk" * 1000,
    "gone": lambda data: b"",
    "cut": lambda data: data[:5000],
    "table": lambda data: data[:16384] + bytes(16384) + data[32768:],
    "index": lambda data: data[:32768] + bytes(16384) + data[49152:],
    "schema": lambda data: data.replace(b"seal, record", b"se\xff(, record"),
    "column": lambda data: data.replace(b"seal, record", b"meal, record"),
    "piece": lambda data: data.replace(b"Double it</h2>", b"Dauble it</h2>"),
    "score": lambda data: data.replace(b"\xa5score\xcb\x3f\xf0", b"\xa5score\xcb\x40\x10"),
}


@pytest.mark.parametrize("how", DAMAGE)
def test_a_damaged_journal_costs_only_a_regrading(room, how):
    room.hand_in({"ada.py": room.HALF, "bob.py": room.HALF, "cy.py": room.HALF})
    room.batch("hw")
    journal = room.out / ".journal.sqlite"
    whole = journal.read_bytes()
    assert DAMAGE[how](whole) != whole
    journal.write_bytes(DAMAGE[how](whole))
    room.hand_in({"ada.py": room.RIGHT})
    (room.handins / "cy.py").unlink()
    said = room.batch("hw").stdout
    assert "ada: hw 1 -> 2" in said and "edited" not in said
    assert [row["total"] for row in room.table()] == ["2", "1", "1"]
    assert "Dauble" not in room.page("ada") + room.page("bob")


def test_damage_that_shows_only_at_the_end_of_a_run_is_mended_too(room, monkeypatch):
    room.hand_in({"ada.py": room.HALF})
    room.batch("hw")
    write(room.out, {"grades.csv": "mine\n"})
    record = Journal.record

    def damaged_once(journal, *work):
        monkeypatch.undo()
        journal._db.execute("UPDATE results SET record = x'00'")
        return record(journal, *work)

    monkeypatch.setattr(Journal, "record", damaged_once)
    command.main(list(map(str, room.arguments("hw")[1:])), standalone_mode=False)
    assert (room.out / "grades.csv").read_text() == "mine\n"
    assert room.table("grades.new.csv")[0]["total"] == "1"


@pytest.mark.parametrize("record", [{}, {"inner-1.dist-info/RECORD": "inner/__init__.py,{}"}])
def test_a_library_that_comes_changes_or_goes_regrades(room, record):
    libraries = write(room.root / "site-packages", {"outer.py": "from inner import double\n"})
    room.hand_in({"ada.py": "from outer import double\n"})

    def score():
        room.batch("hw", env={"PYTHONPATH": str(libraries)})
        return room.scores()["ada"]

    assert score() == 0
    for code, expected in ((room.HALF, 1), (room.RIGHT + "# fixed\n", 2)):
        listed = {name: text.format(digest(code.encode())) for name, text in record.items()}
        write(libraries, {"inner/__init__.py": code, **listed})
        assert score() == expected
    assert "1 unchanged" in room.batch("hw", env={"PYTHONPATH": str(libraries)}).stdout
    for folder in libraries.glob("inner*"):
        shutil.rmtree(folder)
    assert score() == 0


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("name", ["results.jsonl", "feedback/ada.html", "grades.csv", "report.html"])
def test_a_full_disk_is_known_and_loses_nothing(room, name):
    room.hand_in({"ada.py": room.HALF})
    room.batch("hw")
    path = room.out / name
    before = path.read_bytes()
    path.with_name(f".{path.name}.draft").symlink_to("/dev/full")
    room.hand_in({"ada.py": room.RIGHT})
    assert "Make room on the disk" in room.batch("hw", code=2).stderr
    assert path.read_bytes() == before
    assert "0 submissions graded" in room.batch("hw").stdout
    assert room.table()[0]["total"] == "2"


def test_a_broken_result_is_tried_again(room):
    write(room.course, {"exercises/secret/checks.py": "import not_installed\n"})
    room.hand_in({"ada.py": "def triple(x):\n    return 3 * x\n"})
    for _ in range(2):
        assert "1 submission graded" in room.batch("secret", code=2).stdout
