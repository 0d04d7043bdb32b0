"""The grader's verdict on a student's tests is plain pytest's, on the right module and on each faulty one."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import write

HERE = Path(__file__).parent


def sections(marker, text):
    first, *rest = re.split(rf"(?m)^{marker} (.*)\n", text)
    return first, list(zip(rest[::2], rest[1::2], strict=True))


def styles():
    for topic, text in sections("####", (HERE / "styles.txt").read_text())[1]:
        head, suites = sections("====", text)
        module, edits = sections("----", head)
        for name, suite in suites:
            main, others = sections(">>>>", suite)
            files = {"test_work.py": main, **dict(others)}
            pairs = [edit.split(" => ") for edit, _ in edits]
            yield pytest.param(module, pairs, suites[0][1], files, id=f"{topic}: {name}")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="plain pytest is run in forks")
@pytest.mark.parametrize("module, edits, teachers, files", list(styles()))
def test_verdicts_are_those_of_plain_pytest(grader, exercise, tmp_path, module, edits, teachers, files):
    versions = [module, *(module.replace(old, new) for old, new in edits)]
    folders = [write(tmp_path / str(n), {**files, "shop.py": code}) for n, code in enumerate(versions)]
    script = [sys.executable, "-P", HERE / "plain_pytest.py", *folders]
    right, *faulty = map(int, subprocess.check_output(script, stdin=subprocess.DEVNULL).split())

    handed_in = {name: text.encode() for name, text in files.items()}
    verdict = grader.verdict(exercise(module, teachers, edits), handed_in)

    expected = ["passed", *("passed" if code else "failed" for code in faulty)]
    statuses = [seen.status for seen in verdict.observations]
    assert statuses == (["failed", *["skipped"] * len(edits)] if right else expected), verdict.observations[0]
    assert bool(right) == ("wrong" in os.environ["PYTEST_CURRENT_TEST"])
