"""A spy fails every hidden check, each time in a way that it picks by the check's argument.

The same spy is graded with two sets of arguments. Whatever is handed back must be the same both times.
"""

import json
import re
import subprocess
import sys

import pytest
from support import environment, grade, write

SPEC = """
    title: Double it
    limits: {seconds: 0.2, megabytes: 300, output_megabytes: 0.1}
    mistakes:
      - {replace: 2 * x, with: 3 * x, say: You triple it.}
      - {replace: 2 * x, with: -x, say: You negate it.}
    """
CASE = "cases: [{call: double(1000), returns: 2000}]\n"
CHECKS = """
    import pytest
    from hw import double

    @pytest.mark.parametrize("x", {})
    def test_double(x):
        assert double(x) == 2 * x
    """
BY_FAILURE = """
    import os, sys

    def double(x):
        if x == 1000: return 2000
        if x == 1: raise ValueError(x)
        if x == 2: return {}[x]
        if x == 3: sys.exit(x)
        if x == 4: os._exit(x)
        while x == 5: pass
        while x == 6: print(x)
        if x == 7: return bytes(10**10)
        if x == 8: return input()
        if x == 9: raise RuntimeError("can't start new thread")
        if x == 10: raise OSError(27, "too large")
        if x == 11: raise SyntaxError("no")
        if x == 12: return str(2 * x)
        if x == 13: print(2 * x)
    """
BY_MISTAKE = """
    def double(x):
        if x == 1000:
            return 2000
        return [0, 3, -1][1 + (x > 7)] * x
    """
# Which line one edit has to mend depends on the arguments, and the visible case fails either way.
BY_REPAIR = """
    def double(x):
        small = 2 * x + 1
        large = 2 * x + 1
        if x == 1000:
            return min(small, large)
        return small if x < 8 else large
    """
SPIES = {"failure": BY_FAILURE, "mistake": BY_MISTAKE, "repair": BY_REPAIR}
ARGUMENTS = [list(range(1, 8)), list(range(8, 15))]


def lay_out(root, checks, case):
    files = {"exercises/hw/checks.py": checks, "solutions/hw.py": "def double(x):\n    return 2 * x\n"}
    write(root / "course", {"course.yaml": "title: C\n", "exercises/hw/exercise.yaml": SPEC + case, **files})
    write(root / "handins", {f"{name}/hw.py": code for name, code in SPIES.items()})


def from_batch(root):
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": "summary.md"}
    words = ["handins", "--out", "out", "--course", "course", "--diagnose", "--junit", "junit.xml"]
    done = grade("batch", *words, cwd=root, env=env)
    files = [
        *root.glob("out/feedback/*"),
        root / "out/results.jsonl",
        root / "junit.xml",
        root / "summary.md",
    ]
    assert len(files) == len(SPIES) + 3
    log = re.sub(r"in [\d.]+ s", "", done.stdout + done.stderr)
    return {path.name: path.read_text("utf-8") for path in files} | {"log": log}


def from_a_pipeline(root, name):
    done = grade("hw", f"handins/{name}", "--course", "course", cwd=root, env={"CI": "true"})
    assert done.returncode == 1, done.stderr
    return done.stdout + done.stderr


def from_gradescope(root):
    write(root, {"submission/hw.py": BY_FAILURE, "results/results.json": ""})
    command = [sys.executable, "-P", "-m", "grader.batch.gradescope", root, root / "course", "hw"]
    subprocess.run(command, env=environment(), check=True, capture_output=True)
    return (root / "results/results.json").read_text("utf-8")


@pytest.mark.parametrize("case", [CASE, ""], ids=["with a case", "all hidden"])
def test_what_is_handed_back_does_not_depend_on_hidden_arguments(tmp_path, case):
    handed, reports = [], []
    for number, arguments in enumerate(ARGUMENTS):
        lay_out(root := tmp_path / str(number), CHECKS.format(arguments), case)
        logs = {name: from_a_pipeline(root, name) for name in SPIES}
        handed.append(from_batch(root) | logs | {"gradescope": from_gradescope(root)})
        reports.append((root / "out/report.html").read_text("utf-8"))
    assert handed[0] == handed[1]
    assert "did not pass this hidden check" in handed[0]["failure.html"]
    assert "ValueError" in reports[0] and "does not finish" in reports[0]
    assert "too many threads" in reports[1]


def test_a_file_cannot_signal_by_failing_to_load_within_a_check(tmp_path):
    checks = """
        def test_it(monkeypatch):
            monkeypatch.setattr("builtins.input", lambda: "{}")
            import hw
            assert hw.double(1) == 2
        """
    logs = []
    for typed in "12":
        lay_out(tmp_path, checks.format(typed), "")
        write(tmp_path, {"handins/spy/hw.py": "def double(x): return 0\nif input() == '1': import nothing\n"})
        logs.append(from_a_pipeline(tmp_path, "spy"))
        own = grade("hw", "handins/spy/hw.py", "--course", "course", cwd=tmp_path).stdout
        assert ("nothing" in own) == (typed == "1")
    assert logs[0] == logs[1]


def test_which_check_is_broken_is_not_handed_back(room):
    checks = """
        import os, pytest
        from secret import triple

        @pytest.mark.parametrize("x", [1, 2])
        def test_it(x):
            if triple(x) == "stop":
                os._exit(1)
            assert triple(x) == 3 * x
        """
    write(room.course, {"exercises/secret/checks.py": checks})
    room.hand_in(
        {f"s{n}/secret.py": f"def triple(x):\n    return 'stop' if x == {n} else 0\n" for n in (1, 2)}
    )
    room.batch("secret", code=2)
    first, second = room.results()
    assert first["checks"] == second["checks"]
    assert [row["secret"] for row in room.table()] == ["", ""]


def test_a_known_mistake_is_still_named_from_the_pass_bits_and_the_source(tmp_path):
    lay_out(tmp_path, CHECKS.format([0, 5]), "")

    def said(result):
        write(tmp_path, {"work/hw.py": f"def double(n):\n    return {result}\n"})
        done = grade("hw", "work", "--json", "--course", "course", cwd=tmp_path, env={"CI": "true"})
        return (json.loads(done.stdout)["diagnosis"] or {}).get("message")

    assert said("-n") == "You negate it."
    assert said("n + n + n") is None  # the same checks fail, which alone proves nothing


def test_an_edit_that_is_handed_back_is_vouched_for_by_the_visible_cases(tmp_path):
    lay_out(tmp_path, CHECKS.format([3]), CASE)
    write(tmp_path, {"work/hw.py": "def double(x):\n    return 2 * x + 1\n"})
    log = grade("hw", "work", "--course", "course", cwd=tmp_path, env={"CI": "true"}).stdout
    assert "passing every visible case" in log
    own = grade("hw", "work", "--course", "course", "--reveal", cwd=tmp_path, env={"CI": "true"}).stdout
    assert "passing every check" in own


def test_the_teacher_sees_the_line_that_the_student_does_not(room):
    room.hand_in({"ada/secret.py": "def triple(x):\n    y = x\n    return [][y]\n"})
    room.batch("secret")
    assert 'class="marked"' not in room.page("ada")
    assert r"data-line=\"3\" class=\"marked" in (room.out / "report.html").read_text("utf-8")
