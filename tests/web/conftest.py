import http.client
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from urllib.parse import urlencode

import pytest
from support import REPOSITORY, command, environment, write

QUIET_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


class Served:
    """A running `grade serve`, and the student's folder that it was started in."""

    def __init__(self, process, folder):
        self.process, self.folder = process, folder
        self.greeting = process.stdout.readline()
        found = re.search(r"(http://127\.0\.0\.1:(\d+))(/\w+)", self.greeting)
        assert found, self.greeting + process.stdout.read()
        self.address, self.port, self.root = found[1], int(found[2]), found[3]

    def send(self, method, path, body=None, headers=None, root=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, (self.root if root is None else root) + path, body, headers or {})
            response = connection.getresponse()
            response.text = response.read().decode(errors="replace")
            return response
        finally:
            connection.close()

    def get(self, path, **headers):
        return self.send("GET", path, headers=headers)

    def post(self, path, **form):
        headers = {"Origin": self.address, "Content-Type": "application/x-www-form-urlencoded"}
        return self.send("POST", path, urlencode(form, doseq=True), headers)


@pytest.fixture(scope="session", autouse=True)
def own_settings(tmp_path_factory):
    """The secret behind the tokens is not written among the developer's settings."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("XDG_CONFIG_HOME", "APPDATA"):
            patch.setenv(name, str(tmp_path_factory.mktemp("settings")))
        yield


@contextmanager
def serving(course, folder, *options):
    folder.mkdir(exist_ok=True)
    with subprocess.Popen(
        command("serve", "--course", course, *(options or ("--port", 0))),
        cwd=folder,
        env=environment(PYTHONIOENCODING="utf-8"),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    ) as process:
        try:
            yield Served(process, folder)
        finally:
            process.send_signal(signal.SIGTERM if sys.platform == "win32" else signal.SIGINT)
            try:
                process.wait(10)
            finally:
                process.kill()


@pytest.fixture
def serve(tmp_path):
    """Serves the bundled course, the one at a path, or one made of `{path: text}`."""
    with ExitStack() as running:

        def start(course=REPOSITORY, *options):
            root = write(tmp_path / "course", course) if isinstance(course, dict) else course
            return running.enter_context(serving(root, tmp_path / "my wörk", *options))

        yield start


@pytest.fixture(scope="module")
def bundled(tmp_path_factory):
    """One server for tests that store nothing."""
    with serving(REPOSITORY, tmp_path_factory.mktemp("work")) as served:
        yield served


@pytest.fixture(scope="module")
def chromium():
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("there is no chromium on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=path, args=QUIET_BROWSER)
        playwright.expect.set_options(timeout=20_000)
        yield browser
        browser.close()


@pytest.fixture
def visit(chromium):
    """Opens a page. A script's error, a blocked resource or a request to another site fails the test."""
    faults = []
    with ExitStack() as contexts:

        def open_page(served, path, **options):
            page = contexts.enter_context(chromium.new_context(**options)).new_page()
            page.on("pageerror", lambda error: faults.append(str(error)))
            page.on("console", lambda note: "Content Security" in note.text and faults.append(note.text))
            ours = (served.address + "/", "data:")
            page.on("request", lambda request: request.url.startswith(ours) or faults.append(request.url))
            page.goto(served.address + served.root + path)
            return page

        yield open_page
    assert faults == []
