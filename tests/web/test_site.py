"""`grade serve` over HTTP: who may ask, what is never sent, and courses that are not as they should be."""

import html
import os
import re
import signal
import socket
import sys

import psutil
import pytest
from support import REPOSITORY, grade, write

from grader.course.course import Course

DOUBLE = "title: Double it\ncases:\n  - call: double(2)\n    returns: 4\n"
NUMBER = "title: A sum\nkind: number\nanswer: 424242\nwhy: The secret reason.\n"


def test_it_listens_on_loopback_alone(bundled):
    sockets = psutil.Process(bundled.process.pid).net_connections()
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9999"}, 200),
        ({"Host": "other.test"}, 403),
        ({"Host": "localhost.other.test"}, 403),
        ({"Host": "localhost:1@other.test"}, 403),
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
    ],
)
def test_other_hosts_and_sites_are_refused_but_may_link_here(bundled, headers, status):
    assert bundled.get("/", **headers).status == status


@pytest.mark.parametrize("headers", [{}, {"Origin": "http://other.test"}, {"Origin": "http://127.0.0.1:1"}])
def test_only_its_own_pages_can_change_anything(bundled, headers):
    assert bundled.send("POST", "/exercises/courier_price/start", headers=headers).status == 403
    assert not (bundled.folder / "courier_price.py").exists()


@pytest.mark.parametrize("path", ["/", "/absent", "/lessons/linear_regression/squares.html"])
def test_every_reply_forbids_inline_code_and_other_sites(bundled, path):
    policy = bundled.get(path).getheader("Content-Security-Policy")
    assert policy.startswith("default-src 'none'")
    assert not re.search(r"unsafe|\*|http", policy)


@pytest.mark.parametrize(
    "path",
    [
        "/solutions/courier_price.py",
        "/exercises/courier_price/checks.py",
        "/exercises/courier_price/exercise.yaml",
        "/quizzes/linear_regression.yaml",
        "/lessons/../solutions/courier_price.py",
        "/lessons/%2e%2e%2fsolutions/courier_price.py",
        "/lessons/linear_regression/%00",
        "/static/../app.py",
    ],
)
def test_checks_solutions_and_specs_are_not_served(bundled, path):
    assert bundled.get(path).status == 404


@pytest.mark.skipif(sys.platform == "win32", reason="making a link needs a privilege")
def test_a_lessons_folder_serves_neither_hidden_files_nor_links_out_of_it(serve, tmp_path):
    files = {"exercises/sum/exercise.yaml": NUMBER, "lessons/a/ok.txt": "fine", "lessons/.notes": "private"}
    served = serve(files)
    (tmp_path / "course/lessons/a/key.txt").symlink_to(tmp_path / "course/exercises/sum/exercise.yaml")
    assert [served.get(f"/lessons/{name}").status for name in ("a/ok.txt", "a/key.txt", ".notes")] == [
        200,
        404,
        404,
    ]


def test_no_page_holds_a_reason_a_hint_or_a_check_before_it_is_earned(bundled):
    course = Course(REPOSITORY)
    folders = {"lesson": "lessons", "exercise": "exercises", "quiz": "quizzes"}
    replies = [bundled.get(f"/{folders[entry.kind]}/{entry.id}") for entry in course.order()]
    assert {reply.status for reply in replies} == {200}
    text = html.unescape(re.sub("<[^>]*>", "", "".join(reply.text for reply in replies)))
    tasks = [course.exercise(entry.id) for entry in course.order() if entry.kind == "exercise"]
    secrets = []
    for task in [*tasks, *course.quiz("linear_regression").questions]:
        secrets += [
            task.why,
            *task.hints,
            *(each.why for each in task.choices),
            *(m.say for m in task.mistakes),
        ]
        secrets += re.findall(r"def test_\w+", task.checks.read_text("utf-8")) if task.checks else []
    assert len(secrets) > 80
    assert [secret for secret in secrets if secret and secret.replace("`", "").strip() in text] == []


def test_a_page_does_not_depend_on_the_key(serve, tmp_path):
    def spec(answer):
        return {
            "exercises/pick/exercise.yaml": f"title: Pick\nkind: choice\nchoices: [x, y]\nanswer: {answer}\n"
        }

    served = serve(spec("a"))
    first = served.get("/exercises/pick").text
    before = (path := tmp_path / "course/exercises/pick/exercise.yaml").stat()
    write(tmp_path / "course", spec("b"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))  # the page does know when it was edited
    assert served.get("/exercises/pick").text == first
    assert "Right." in served.post("/exercises/pick/answer", answer="b").text


def test_a_wrong_answer_gets_neither_the_key_nor_the_reason(serve):
    served = serve({"exercises/sum/exercise.yaml": NUMBER})
    seen = served.post("/exercises/sum/answer", answer="1").text + served.get("/exercises/sum").text
    assert "Not yet." in seen
    assert "424242" not in seen
    assert "secret reason" not in seen
    assert "secret reason" in served.post("/exercises/sum/answer", answer="424242").text


def test_answers_hints_and_progress_are_shared_with_the_terminal(serve):
    served = serve()

    def terminal(*args):
        return grade(*args, "--course", REPOSITORY, cwd=served.folder)

    served.post("/exercises/predict_output/answer", answer="1.00")
    served.post("/exercises/courier_price/hint")
    assert "1 of 14 done" in terminal().stdout
    assert terminal("predict_output", "--json").returncode == 0
    assert "zip(KG, EUR)" in terminal("hint", "courier_price").stdout
    terminal("fill_in", "--answer", "pow(error, 2)")
    page = served.get("/lessons/linear_regression").text
    assert 'value="pow(error, 2)"' in page
    assert "2 of 14 done" in page
    assert "Hint 2" in page


def test_creating_the_file_never_overwrites_work(serve):
    served = serve()
    write(served.folder, {"courier_price.py": "# mine\n"})
    served.post("/exercises/courier_price/start")
    assert (served.folder / "courier_price.py").read_text() == "# mine\n"


def test_a_teachers_edit_of_the_checks_changes_the_verdict_on_an_unchanged_file(serve, tmp_path):
    def checks(wanted):
        return {"exercises/one/checks.py": f"def test_it(student):\n    assert student.one() == {wanted}\n"}

    served = serve({"exercises/one/exercise.yaml": "title: One\n", **checks(1)})
    write(served.folder, {"one.py": "def one():\n    return 1\n"})
    assert "Passed." in served.post("/exercises/one/feedback").text
    write(tmp_path / "course", checks(22))
    assert "Not passed yet." in served.post("/exercises/one/feedback").text


def test_what_is_no_answer_is_refused_and_replaces_nothing(serve):
    served = serve({"exercises/sum/exercise.yaml": NUMBER})
    served.post("/exercises/sum/answer", answer="424242")
    assert served.post("/exercises/sum/answer", answer="many").status == 422
    assert served.post("/exercises/sum/answer", answer="1" * 200_000).status == 422
    assert "Right." in served.get("/exercises/sum").text


def test_a_damaged_answers_file_is_named_and_kept(serve):
    served = serve({"exercises/sum/exercise.yaml": NUMBER})
    write(served.folder, {"answers.yaml": "answers: [unclosed"})
    assert "answers.yaml" in served.get("/exercises/sum").text
    assert served.post("/exercises/sum/answer", answer="1").status == 422
    assert (served.folder / "answers.yaml").read_text() == "answers: [unclosed"


def test_a_broken_exercise_shows_its_place_and_spares_the_rest(serve, tmp_path):
    served = serve(
        {
            "course.yaml": "order: [unclosed",
            "exercises/bad/exercise.yaml": "title: Bad\nkind: number\nanswer: about 424242\n",
            "exercises/double/exercise.yaml": DOUBLE,
            "lessons/one.md": "::exercise bad\n::exercise absent\n::exercise double\n```py run\n1/0\n```",
        }
    )
    page = served.get("/lessons/one").text
    for words in ("bad/exercise.yaml:3", "no exercise or quiz", "Double it", "ZeroDivisionError"):
        assert words in page
    assert "424242" not in page
    assert "Double it" in served.get("/").text
    write(tmp_path / "course", {"exercises/bad/exercise.yaml": NUMBER})
    assert "A sum" in served.get("/lessons/one").text


def test_a_large_course_with_no_lessons_lists_and_links_everything(serve):
    served = serve({f"exercises/task_{n}/exercise.yaml": DOUBLE for n in range(1, 501)})
    overview = served.get("/").text
    assert len(set(re.findall(r'href="/\w+/exercises/task_\d+"', overview))) == 500
    assert "0 of 500 done" in overview
    assert f'rel="next" href="{served.root}/exercises/task_251"' in served.get("/exercises/task_250").text


def test_a_faulty_template_of_the_course_is_named(serve):
    served = serve({"exercises/sum/exercise.yaml": NUMBER, "templates/web/base.html": "{% if %}"})
    assert "base.html:1" in served.get("/").text


def test_a_busy_port_gets_a_clear_message(bundled, tmp_path):
    run = grade("serve", "--port", bundled.port, cwd=tmp_path)
    assert run.returncode == 2
    assert f"port {bundled.port}: another program is using it" in run.stderr


def test_without_a_port_named_it_takes_the_next_free_one(monkeypatch):
    from flask import Flask

    from grader.web import server

    with socket.create_server(("127.0.0.1", 0)) as busy:
        monkeypatch.setattr(server, "USUAL_PORT", busy.getsockname()[1])
        with server.listen(Flask(__name__), None) as listening:
            assert listening.socket.getsockname()[1] != server.USUAL_PORT


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def test_ctrl_c_stops_it_quietly_and_leaves_no_process(serve):
    served = serve()
    served.post("/exercises/fill_in/answer", answer="error * error")
    children = psutil.Process(served.process.pid).children(recursive=True)
    served.process.send_signal(signal.SIGINT)
    assert served.process.wait(10) == 0
    assert "Traceback" not in served.process.stdout.read()
    assert children
    _, alive = psutil.wait_procs(children, timeout=5)
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []


def test_a_lesson_is_titled_by_its_first_heading_and_names_each_missing_picture(serve):
    text = "## *Loops*\n\n```python\n# a comment\n```\n\n"
    text += "See\n![a](a.png) ![b](b.png)\n\n| x |\n|---|\n| ![c](c.png) |"
    page = serve({"course.yaml": "title: One\n", "lessons/one.md": text}).get("/lessons/one").text
    assert "<title>Loops · One</title>" in page
    assert re.findall(r"<(h\d)", page) == ["h1"]
    assert re.findall(r"one\.md:(\d+)</code> The picture", page) == ["8", "8", "12"]


def test_a_folder_with_one_lesson_is_a_course(tmp_path):
    write(tmp_path, {"course.yaml": "title: Only reading\n", "lessons/one.md": "Loops\n=====\n"})
    assert re.match(r"Only reading\s+one +Loops", grade(cwd=tmp_path).stdout)
