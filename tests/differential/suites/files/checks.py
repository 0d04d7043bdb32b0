import io
import json
from pathlib import Path

import pytest
from work import append_line, archive, read_scores, save, write_report


@pytest.fixture
def scores(tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text("name,score\nÁda,3\nBo,5\n", encoding="utf-8")
    return path


@pytest.mark.parametrize("kind", [str, Path])
def test_reading(scores, kind):
    assert read_scores(kind(scores)) == [("Áda", 3), ("Bo", 5)]


def test_a_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError) as raised:
        read_scores(tmp_path / "none.csv")
    assert Path(raised.value.filename).name == "none.csv"


def test_saving(tmp_path):
    save({"a": [1]}, tmp_path / "deep/er/data.json")
    assert json.loads((tmp_path / "deep/er/data.json").read_text()) == {"a": [1]}


def test_appending_in_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    append_line("log.txt", "one")
    append_line("log.txt", "two")
    assert Path("log.txt").read_text() == "one\ntwo\n"


def test_writing_to_a_buffer():
    buffer = io.StringIO()
    write_report([("Bo", 5), ("Cy", 1)], buffer)
    assert buffer.getvalue() == "Bo: 5\nCy: 1\n"


def test_writing_to_an_open_file(tmp_path):
    with open(tmp_path / "report.txt", "w") as file:
        write_report([("Bo", 5)], file)
        assert not file.closed
    assert (tmp_path / "report.txt").read_text() == "Bo: 5\n"


def test_moving(scores, tmp_path):
    moved = archive(scores, tmp_path / "old")
    assert Path(moved) == tmp_path / "old/scores.csv"
    assert Path(moved).exists() and not scores.exists()
