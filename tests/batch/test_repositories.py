"""`grade collect` and the scheduled workflow, on local repositories and a stand-in for GitHub's record."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import threading
from base64 import b64encode
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import yaml
from support import REPOSITORY, environment, grade, write

from grader.batch import collect
from grader.errors import GradeError
from grader.submissions.packing import HANDIN_COMMENT, zipped

TOKEN = "t0ken-of-the-teacher"
RIGHT, WRONG = "print(1)\n", "print(2)\n"
DUE = datetime(2020, 1, 10, 12, 0, tzinfo=UTC)
COURSE = {
    "course.yaml": """
        timezone: UTC
        assignments:
          week1: {work: [one], due: 2020-01-10 12:00, late: {per_day: 10%, days: 2}}
          week2: {work: [two], due: 2099-01-01}
    """,
    "exercises/one/exercise.yaml": "title: One\npoints: 10\ncases: [{prints: 1}]\n",
    "exercises/two/exercise.yaml": "title: Two\npoints: 10\ncases: [{prints: 1}]\n",
}


def git(folder, *words):
    dated = {"GIT_COMMITTER_DATE": "2019-01-01T00:00:00Z", "GIT_AUTHOR_DATE": "2019-01-01T00:00:00Z"}
    command = ["git", "-c", "user.name=x", "-c", "user.email=x@localhost", *words]
    done = subprocess.run(command, cwd=folder, env=os.environ | dated, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


class Host:
    """The repositories lie in a folder, and a local server tells when each push came, two to a page."""

    def __init__(self, root):
        self.root, self.activity, self.is_up = root, {}, True
        host = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                name = re.match(r"/repos/class/(\w+)/activity\?ref=refs%2Fheads%2Fmain", self.path)[1]
                start = 2 * self.path.count("&more")
                self.send_response(200 if host.is_up and TOKEN in self.headers["Authorization"] else 500)
                if host.activity[name][start + 2 :]:
                    self.send_header("Link", f'<{host.env["GITHUB_API_URL"]}{self.path}&more>; rel="next"')
                self.end_headers()
                self.wfile.write(json.dumps(host.activity[name][start : start + 2]).encode())

            def log_message(self, *_):
                pass

        self.server = HTTPServer(("127.0.0.1", 0), Handler)
        self.env = {
            "GITHUB_SERVER_URL": (root / "host").as_uri(),
            "GITHUB_API_URL": f"http://127.0.0.1:{self.server.server_port}",
            "no_proxy": "127.0.0.1",
        }
        write(root / "course", COURSE)

    def create(self, name):
        folder = self.root / "host/class" / name
        if name not in self.activity:
            folder.mkdir(parents=True)
            git(folder, "init", "-b", "main")
            git(folder, "config", "uploadpack.allowFilter", "true")
            self.activity[name] = []
        return folder

    def push(self, name, hours, files, *how):
        folder = write(self.create(name), files)
        git(folder, "add", "--all")
        git(folder, "commit", "-m", "Work", *how)
        time = (DUE + timedelta(hours=hours)).strftime("%Y-%m-%dT%H:%M:%SZ")
        self.activity[name].insert(0, {"after": git(folder, "rev-parse", "HEAD"), "timestamp": time})
        return folder

    def enrol(self, more=""):
        rows = "".join(f"{name},class/{name}\n" for name in self.activity)
        write(self.root, {"course/roster.csv": f"student,repository\n{rows}{more}"})

    def run(self):
        shutil.rmtree(self.root / "handins", ignore_errors=True)  # a new runner has none
        env = self.env | {"GRADE_GIT_TOKEN": TOKEN}
        done = grade("collect", "course/roster.csv", "handins", "--out", "results", cwd=self.root, env=env)
        assert done.returncode == 0, done.stderr
        done = grade("batch", "handins", "--course", "course", "--out", "results", cwd=self.root)
        return done.stdout + done.stderr

    def marks(self, column="week1"):
        with (self.root / "results/grades.csv").open(encoding="utf-8-sig") as file:
            return {row["student"]: row[column] for row in csv.DictReader(file)}


@pytest.fixture
def host(tmp_path):
    host = Host(tmp_path)
    threading.Thread(target=host.server.serve_forever, args=(0.01,), daemon=True).start()
    yield host
    host.server.shutdown()
    host.server.server_close()


@pytest.mark.skipif(sys.platform == "win32", reason="the workflow runs on Linux")
def test_the_workflows_steps_keep_the_marks_and_grade_only_what_changed(host):
    page = (REPOSITORY / "docs/ci.md").read_text("utf-8")
    steps = yaml.safe_load(re.findall(r"(?s)```yaml\n(.*?)```", page)[1])["jobs"]["grade"]["steps"]
    host.push("ada", -1, {"one.py": RIGHT})
    host.push("bob", -1, {"one.py": WRONG})
    host.enrol("eve,$(touch hacked); `touch hacked`\nmal,--upload-pack=touch hacked\nkim,ext::touch hacked\n")
    course = host.root / "course"
    git(host.root, "init", "--bare", "-b", "main", "origin")
    for words in (
        "init -b main",
        "add --all",
        "commit -m Course",
        "remote add origin ../origin",
        "push origin main",
    ):
        git(course, *words.split())
    for command in re.search(r"once:\s+`(.*?)`", page)[1].split(" && "):
        git(course, *command.split()[1:])
    grade_command = write(
        host.root / "bin", {"grade": f'#!/bin/sh\nexec "{sys.executable}" -P -m grader "$@"\n'}
    )
    (grade_command / "grade").chmod(0o755)

    def job(folder):
        log = ""
        folder.mkdir()
        for step in steps:
            if "checkout" in step.get("uses", ""):
                ref, origin = step["with"].get("ref", "main"), (host.root / "origin").as_uri()
                git(folder, "clone", "--depth=1", "-b", ref, origin, step["with"]["path"])
            elif "run" in step and "pip" not in step["run"]:
                env = environment(
                    **host.env, **dict.fromkeys(step.get("env", ()), TOKEN), GITHUB_ACTIONS="true"
                )
                env["PATH"] = f"{grade_command}{os.pathsep}{env['PATH']}"
                place = folder / step.get("working-directory", "")
                done = subprocess.run(
                    ["bash", "-ec", step["run"]], cwd=place, env=env, capture_output=True, text=True
                )
                assert done.returncode == (2 if step["name"] == "Grade" else 0), done.stderr
                log += done.stdout + done.stderr
        stored = [log.encode(), *(path.read_bytes() for path in folder.rglob("*") if path.is_file())]
        secrets = (TOKEN.encode(), b64encode(f"x-access-token:{TOKEN}".encode()))
        assert not any(secret in content for content in stored for secret in secrets)
        return log

    job(host.root / "first")
    host.push("bob", 1, {"one.py": RIGHT})
    assert "4 submissions graded, 1 unchanged" in job(host.root / "second")  # three have no work to run
    git(host.root, "clone", "-b", "marks", "origin", "results")
    assert host.marks() == {"ada": "10", "bob": "9", "eve": "", "kim": "", "mal": ""}
    assert not list(host.root.rglob("hacked"))


def test_a_repository_that_cannot_be_fetched_is_not_said_to_be_on_time(host):
    host.push("ada", -1, {"one.py": RIGHT})
    host.enrol("bob,class/nothing\n")
    said = host.run()
    assert "cannot be fetched" in said and "on time" not in said


def test_work_counts_from_the_push_that_brought_it(host):
    host.push("other_files", -1, {"one.py": RIGHT})
    for hours in (1, 2, 30):
        host.push("other_files", hours, {"two.py": f"print({hours})"})
    host.push("backdated", 25, {"one.py": RIGHT})
    for name in ("tidied", "extended"):
        host.push(name, -1, {"one.py": RIGHT if name == "tidied" else WRONG})
        host.push(name, 72, {"one.py": f"{RIGHT}# tidy"})
    host.push("too_late", 72, {"one.py": RIGHT})
    host.push("forced", -1, {"one.py": RIGHT})
    host.push("forced", 1, {"notes.txt": ""}, "--amend")
    host.enrol()
    write(host.root, {"results/extensions.csv": "student,assignment,due\nextended,week1,2020-01-14\n"})
    assert "tidied: week1: A push after the last day" in host.run()
    assert host.marks() == {
        **dict.fromkeys(("other_files", "tidied", "extended", "forced"), "10"),
        "backdated": "8",
        "too_late": "0",
    }


def test_trouble_is_that_students_own_and_never_a_zero(host):
    names = ("fine", "gone", "linked", "huge", "rewritten")
    for name in names:
        host.push(name, -1, {"one.py": RIGHT, "data.bin": bytes(40 << 20) if name == "fine" else b""})
    host.create("empty")
    host.enrol("absent,class/absent\nblank,\n")
    host.run()
    marks = dict.fromkeys(names, "10") | dict.fromkeys(("empty", "absent", "blank"), "")
    assert host.marks() == marks

    shutil.rmtree(host.create("gone"))
    (link := host.create("linked") / "one.py").unlink()
    link.symlink_to(host.create("fine") / "one.py")
    host.push("linked", 1, {})
    host.push("huge", 1, {"one.py": bytes(40 << 20)})
    folder = host.push("rewritten", 99, {"one.py": WRONG}, "--amend")
    git(folder, "reflog", "expire", "--expire=now", "--all")
    git(folder, "gc", "--prune=now")
    host.push("empty", -1, {"notes.txt": ""})
    said = host.run()
    assert host.marks() == marks | {"empty": "0"}
    assert [
        words for words in ("is a link", "larger than", "forced push", "gone cannot") if words not in said
    ] == []
    shutil.rmtree(host.root / "results")
    host.run()
    assert [name for name, mark in host.marks().items() if mark] == ["empty", "fine"]


def test_a_pushed_handin_zip_is_read(host):
    right, wrong = (zipped({"one.py": code.encode()}, comment=HANDIN_COMMENT) for code in (RIGHT, WRONG))
    host.push("alone", -1, {"handin.zip": right})
    host.push("outdated", -1, {"handin.zip": wrong, "one.py": RIGHT, "course.yaml": ""})
    host.push("unsure", -1, {"handin.zip": right, "one.py": WRONG})
    host.enrol()
    host.run()
    assert host.marks() == {"alone": "10", "outdated": "10", "unsure": ""}


def test_without_the_servers_record_a_day_in_doubt_is_pending(host):
    host.is_up = False
    host.push("ada", -1, {"one.py": RIGHT, "two.py": RIGHT})
    host.enrol()
    assert "nothing says on which day" in host.run()
    assert (host.marks(), host.marks("week2")) == ({"ada": ""}, {"ada": "10"})
    host.is_up = True
    host.run()
    assert host.marks() == {"ada": "10"}


def test_a_repository_over_the_limit_is_not_fetched(host, monkeypatch):
    host.push("ada", -1, {"one.py": RIGHT, "noise": os.urandom(100_000)})
    host.enrol()
    for name, value in host.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(collect, "LARGEST", 50_000)
    [found] = collect.collect(
        *(Path(host.root, name) for name in ("course/roster.csv", "handins", "results"))
    )
    assert "limit" in found.problem


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ("ada,./a\nADA,./b", "Line 2 has this"),
        (",./a", "needs the student"),
        ("a,http://t@127.0.0.1/a", "password"),
        pytest.param("".join(f"s{n},./a\n" for n in range(10_001)), "limit of 10,000", id="too long"),
    ],
)
def test_a_faulty_roster_is_refused_with_its_line(tmp_path, rows, said):
    write(tmp_path, {"roster.csv": f"\ufeffStudent,Repository\r\n{rows}"})
    with pytest.raises(GradeError, match=said):
        collect.collect(tmp_path / "roster.csv", tmp_path / "handins", tmp_path / "results")


def test_the_token_goes_to_github_alone(tmp_path, monkeypatch):
    seen = {}

    class Private(BaseHTTPRequestHandler):
        def do_GET(self):
            seen[self.server.server_port] = self.headers["Authorization"]
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Private) as github, HTTPServer(("127.0.0.1", 0), Private) as other:
        for server in (github, other):
            threading.Thread(target=server.handle_request, daemon=True).start()
        ours, theirs = (f"http://127.0.0.1:{server.server_port}" for server in (github, other))
        env = {"GITHUB_SERVER_URL": ours, "GITHUB_API_URL": ours, "GRADE_GIT_TOKEN": TOKEN, "no_proxy": "*"}
        write(tmp_path, {"roster.csv": f"student,repository\nada,class/ada\nbob,{theirs}/class/bob\n"})
        done = grade("collect", "roster.csv", "handins", "--out", "results", cwd=tmp_path, env=env)
    login = b64encode(f"x-access-token:{TOKEN}".encode()).decode()
    assert seen == {github.server_port: f"Basic {login}", other.server_port: None}
    assert (done.returncode, done.stderr.count("private to the token")) == (0, 2)
