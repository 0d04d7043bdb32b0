"""Each folder in `suites` is an ordinary test suite. It passes in one process, so it must pass here."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from engine_support import run
from support import environment

SUITES = Path(__file__).with_name("suites")
TEACHERS = ("checks.py", "conftest.py", "sample.txt")


def grade_suite(name, root):
    found = {path.name: path.read_bytes() for path in (SUITES / name).iterdir() if path.is_file()}
    code = {name: text for name, text in found.items() if name not in TEACHERS}
    beside = {name: text for name, text in found.items() if name in TEACHERS[1:]}
    verdict = run(root, code, found["checks.py"], solution=code, beside=beside)
    assert [seen for seen in verdict.observations if seen.status != "passed"] == []
    return verdict


@pytest.mark.parametrize("name", sorted(path.name for path in SUITES.iterdir()))
def test_a_suite_passes_as_it_does_in_one_process(name, tmp_path):
    folder = shutil.copytree(SUITES / name, tmp_path / "plain")
    control = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-rA", "checks.py"],
        cwd=folder,
        env=environment(MPLBACKEND="Agg"),
        capture_output=True,
        text=True,
        check=False,
    )
    assert control.returncode == 0, control.stdout
    verdict = grade_suite(name, tmp_path)
    assert len(verdict.observations) == len(re.findall(r"(?m)^PASSED ", control.stdout))
    assert len(verdict.hidden_figures) == (name == "science")


@pytest.mark.parametrize("name", ["objects", "data", "patching", "program"])
def test_a_suite_passes_where_nothing_can_fork(name, tmp_path, monkeypatch):
    monkeypatch.setenv("GRADE_WITHOUT", "fork")
    assert grade_suite(name, tmp_path).passed
