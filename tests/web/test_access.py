"""The token in the address: who is let in, and where it can be read."""

import os
import queue
import sys
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

from grader.web import access

posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")


@pytest.fixture
def secret(tmp_path, monkeypatch):
    monkeypatch.setattr("click.get_app_dir", lambda name: str(tmp_path / name))
    return tmp_path / "grade/secret"


@pytest.mark.parametrize("path", ["/", "/absent", "/static/site.js", "/lessons/linear_regression/squares.js"])
def test_without_the_token_nothing_is_read(bundled, path):
    for root in ("", bundled.root[:-1], bundled.root + "0"):
        reply = bundled.send("GET", path, headers={"Referer": f"{bundled.address}{root}/"}, root=root)
        assert reply.status == 403
        assert bundled.root[1:] not in reply.text + str(reply.getheaders())


def test_without_the_token_nothing_is_changed(bundled):
    reply = bundled.send(
        "POST", "/exercises/courier_price/start", headers={"Origin": bundled.address}, root=""
    )
    assert reply.status == 403
    assert not (bundled.folder / "courier_price.py").exists()


def test_a_page_of_the_site_may_link_to_an_address_without_it(bundled):
    headers = {"Referer": f"{bundled.address}{bundled.root}/lessons/a"}
    reply = bundled.send("GET", "/lessons/a%20b%3F.css?v=2", headers=headers, root="")
    assert reply.getheader("Location") == f"{bundled.root}/lessons/a%20b%3F.css?v=2"


def test_each_site_has_its_own_token_and_keeps_it(secret, tmp_path):
    sites = [("serve", tmp_path), ("mark", tmp_path), ("serve", tmp_path / "other")]
    tokens = [access.token(*site) for site in sites]
    assert len(set(tokens)) == 3
    assert [access.token(*site) for site in sites] == tokens
    secret.unlink()
    assert access.token(*sites[0]) != tokens[0]


@posix
def test_a_secret_that_others_could_read_is_replaced(secret, tmp_path):
    first = access.token("serve", tmp_path)
    secret.chmod(0o644)
    assert access.token("serve", tmp_path) != first
    assert (secret.stat().st_mode & 0o777, os.listdir(secret.parent)) == (0o600, ["secret"])


def test_with_nowhere_to_keep_the_secret_each_start_has_a_new_token(secret, tmp_path):
    secret.parent.touch()
    assert access.token("serve", tmp_path) != access.token("serve", tmp_path)


@posix
def test_the_browser_is_led_to_the_site_by_a_private_file(bundled, chromium, tmp_path, monkeypatch):
    started, address = queue.Queue(), f"{bundled.address}{bundled.root}/"
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("webbrowser.open", started.put)
    with access.opened(address), chromium.new_page() as page:
        argument = started.get(timeout=10)
        assert bundled.root not in argument
        assert Path(url2pathname(urlsplit(argument).path)).stat().st_mode & 0o777 == 0o600
        page.goto(argument, wait_until="commit")
        page.get_by_role("link", name="Start the course").wait_for()
    assert os.listdir(tmp_path) == []
