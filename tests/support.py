"""What the tests of every area share."""

import json
import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

# A job that a script starts in the background ignores Ctrl-C, and so would the commands that the tests stop.
signal.signal(signal.SIGINT, signal.default_int_handler)

REPOSITORY = Path(__file__).parent.parent


def write(root, files):
    """Lay out `{path: text or bytes}` under `root`. Text is dedented."""
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else source(content))
    return Path(root)


def source(text):
    return textwrap.dedent(text).lstrip("\n").encode()


def notebook(*cells):
    """A notebook's file. A cell is the text of a code cell, or a mapping of further keys."""
    written = [{"source": cell} if isinstance(cell, str) else cell for cell in cells]
    code = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    found = [
        (code if cell.get("cell_type", "code") == "code" else {"metadata": {}}) | {"id": f"c{n}"} | cell
        for n, cell in enumerate(written)
    ]
    return json.dumps({"cells": found, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}).encode()


def environment(**changes):
    """A user's environment: none of the variables by which the command knows a CI job or a course."""
    ours = ("CI", "NO_COLOR", "FORCE_COLOR")
    kept = {k: v for k, v in os.environ.items() if k not in ours and not k.startswith(("GITHUB_", "GRADE_"))}
    return kept | changes


def command(*args):
    # -P keeps the current folder off the path, as it is for the installed `grade` script.
    return [sys.executable, "-P", "-m", "grader", *map(str, args)]


def grade(*args, cwd, stdin="", env=None, timeout=120):
    """Run the real command, and return the finished process."""
    return subprocess.run(
        command(*args),
        cwd=cwd,
        input=stdin,
        env=environment(**(env or {})),
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
        check=False,
    )
