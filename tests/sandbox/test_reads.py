"""`reads` is reported as enforced only where the system's own files are closed too."""

import re
import sys

import pytest

from grader.grading.engine import Engine
from grader.sandbox.inside import macos

linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's means")


@linux
def test_reads_are_missing_while_a_system_folder_is_open(monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", "/etc")  # which makes it one of the folders of libraries
    monkeypatch.setenv("GRADE_WITHOUT", "second-user")
    with Engine() as engine:
        assert "reads" in engine.confinement().missing


@linux
def test_a_second_user_is_enough_to_grade_but_does_not_enforce_reads(monkeypatch):
    monkeypatch.setenv("GRADE_WITHOUT", "landlock")
    with Engine() as engine:
        found = engine.confinement()
    if "a second user" not in found.means:
        pytest.skip("needs root, and a Python that other users can read")
    assert found.complete
    assert "reads" not in found.enforced


@pytest.mark.parametrize(
    ("path", "verdict"),
    [
        ("/private/etc/passwd", "deny"),
        ("/opt/data/key", "deny"),
        ("/Library/Preferences/a.plist", "deny"),
        ("/System/Volumes/Data/Users/kim/key", "deny"),
        ("/opt/python/lib/course/key", "deny"),
        ("/opt/python/lib/os.py", "allow"),
        ("/usr/lib/libz.dylib", "allow"),
        ("/private/tmp/scratch/hw.py", "allow"),
    ],
)
def test_the_last_matching_rule_of_the_macos_profile(path, verdict):
    profile = macos.profile(["/private/tmp/scratch"], ["/opt/python/lib"], ["/opt/python/lib/course"])
    rules = re.findall(r'\((allow|deny) file-read-data(?: \(subpath "(.*)"\))?\)', profile)
    assert [verb for verb, folder in rules if f"{path}/".startswith(f"{folder}/")][-1] == verdict
