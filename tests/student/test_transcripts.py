"""Whole sessions in the terminal, so that a change of wording is reviewed as a diff.

Run with UPDATE_TRANSCRIPTS=1 to write down what the command prints now.
"""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from support import REPOSITORY, command, environment

TRANSCRIPTS = sorted(Path(__file__).with_name("transcripts").glob("*.txt"))
STEP = re.compile(r"^\$ (?P<line>.*?)(?: <<EOF\n(?P<text>(?:.*\n)*?)EOF)?\n", re.MULTILINE)


def replay(transcript, folder, *, exits, **env):
    """The transcript's `$ grade ...` and `$ cat > FILE` steps, each with what it prints today."""
    written = ""
    for step in STEP.finditer(transcript):
        written += step[0]
        words, text = shlex.split(step["line"]), (step["text"] or "").encode()
        if words[0] == "cat":
            (folder / words[2]).write_bytes(text)
            continue
        start = words.index("grade")
        done = subprocess.run(
            command(*words[start + 1 :]),
            cwd=folder,
            input=text,
            env=environment(PYTHONUTF8="1", **env, **dict(word.split("=") for word in words[:start])),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=60,
            check=False,
        )
        lines = [line.rstrip() for line in done.stdout.decode().splitlines()]
        # What a system can confine is no part of the wording.
        written += "".join(line + "\n" for line in lines if not line.startswith("Warning: this system"))
        written += f"[exit {done.returncode}]\n\n" if exits else ""
    return written


def compare(path, text):
    if os.environ.get("UPDATE_TRANSCRIPTS"):
        path.write_text(text, encoding="utf-8")
    assert text == path.read_text(encoding="utf-8")


@pytest.mark.parametrize("path", TRANSCRIPTS, ids=lambda path: path.stem)
def test_the_terminal_shows(path, course_folder, tmp_path):
    now = replay(path.read_text(encoding="utf-8"), tmp_path, exits=True, GRADE_COURSE=str(course_folder))
    compare(path, now.rstrip() + "\n")


@pytest.mark.parametrize("page", ["docs/students.md", "docs/student-commands.md"])
def test_the_examples_in_the_manual_are_real(page, tmp_path):
    text, count = re.subn(
        r"(?<=```console\n).*?(?=^```)",
        lambda block: replay(block[0], tmp_path, exits=False),
        (REPOSITORY / page).read_text(encoding="utf-8"),
        flags=re.DOTALL | re.MULTILINE,
    )
    assert count
    compare(REPOSITORY / page, text)
