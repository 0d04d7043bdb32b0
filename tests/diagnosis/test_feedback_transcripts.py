"""A wrong program for each message, with all that the terminal says about it.

Run with UPDATE_TRANSCRIPTS=1 to write down what it says now, and review the wording as a diff.
"""

import os
import re
from functools import partial
from pathlib import Path

import pytest
from support import write

from grader.api import Audience
from grader.course.course import Course
from grader.report.templating import OURS
from grader.report.terminal import Pen, page
from grader.submissions.answers import Answers
from grader.submissions.task import assemble

TRANSCRIPTS = sorted(Path(__file__).with_name("transcripts").glob("*.txt"))
ENTRY = re.compile(
    r"=== (?P<title>[^\n]*)\n(?P<spec>.*?)(?:--- checks\.py\n(?P<checks>.*?))?"
    r"--- work\.py\n(?P<code>.*?)--- feedback\n",
    re.DOTALL,
)
# What changes with Python's version: the words of its errors, and how deep a recursion gets.
PYTHONS_OWN = re.compile(r"(?m)(?<=Error): .*(?:\n.+)*|(?<=n = -)\d{3,}")


def replay(grader, root, entry, *, search):
    """What the terminal shows for one entry, and the findings behind that."""
    files = {
        "exercise.yaml": f'title: "{entry["title"]}"\n{entry["spec"]}',
        "starter/work.py": "import matplotlib.pyplot\n"
        if "pyplot" in entry[0]
        else "# Write your code here.\n",
        **({"checks.py": entry["checks"]} if entry["checks"] else {}),
    }
    write(root / "exercises/work", files)
    course = Course(root)
    task = assemble(course, "work", "", Answers(), lambda _: {"work.py": entry["code"].encode()})
    [quick] = grader.grade(course, task, Audience.TEACHER)
    repaired = grader.repair(quick) if search else quick
    exercise, first, second = quick.exercise, quick.result, repaired.result
    show = partial(page, course, Pen(width=100), exercise=exercise, source=entry["code"])
    text = show("result", result=first)
    if repaired is not quick:
        text += "\n" + show("repair", result=second, earlier=first.diagnosis)
    return text + "\n", [one.verdict.finding for one in (quick, repaired) if one.verdict.finding]


@pytest.fixture(scope="module")
def replayed(grader, tmp_path_factory):
    """Each file as it would be written today, and every finding in them."""
    root, texts, findings = tmp_path_factory.mktemp("courses"), {}, []
    for path in TRANSCRIPTS:
        parts = []
        for number, entry in enumerate(ENTRY.finditer(path.read_text(encoding="utf-8"))):
            text, found = replay(grader, root / f"{path.stem}{number}", entry, search=path.stem == "edits")
            parts.append(entry[0] + text)
            findings += found
        texts[path] = "\n".join(parts)
    return texts, findings


@pytest.mark.parametrize("path", TRANSCRIPTS, ids=lambda path: path.stem)
def test_the_feedback_reads(path, replayed):
    now = replayed[0][path]
    if os.environ.get("UPDATE_TRANSCRIPTS"):
        path.write_text(now, encoding="utf-8")
    assert PYTHONS_OWN.sub("", now) == PYTHONS_OWN.sub("", path.read_text(encoding="utf-8"))


def test_each_message_has_a_wrong_program(replayed):
    shown = {finding.facts.get(key) for finding in replayed[1] for key in ("how", "edit")}
    shown |= {finding.problem for finding in replayed[1]}
    worded = set()
    for template in (OURS / "diagnosis").rglob("*.txt"):
        text = template.read_text(encoding="utf-8")
        worded.update(re.findall(r'(?:problem|how) == "(\w+)"', text), re.findall(r'(?m)^  "(\w+)": ', text))
    assert len(worded) > 150
    # These need a file that is not text, or seconds of waiting, and have tests of their own.
    assert sorted(worded - shown) == ["encoding", "waiting"]
