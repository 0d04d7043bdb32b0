"""`grade mark` in real headless Chromium, by keyboard alone."""

import re
import subprocess
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from marking_support import MARKUP, Class
from support import command, environment, notebook

from grader.markers.classwork import short_digest

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    return Class.graded(tmp_path_factory.mktemp("class"))


@pytest.fixture
def room(graded, tmp_path):
    return graded.copy(tmp_path / "copy")


@pytest.fixture
def start(room):
    with ExitStack() as running:

        def site(port=0):
            words = command("mark", room.out, "--as", "ann", "--port", port)
            process = subprocess.Popen(words, env=environment(), stdout=subprocess.PIPE, text=True)
            running.enter_context(process)
            running.callback(process.kill)
            found = re.search(r"(http://127\.0\.0\.1:(\d+))(/\w+)/", process.stdout.readline())
            return SimpleNamespace(address=found[1], port=found[2], root=found[3], process=process)

        yield site


@pytest.fixture
def enter(visit):
    return lambda site, path: visit(site, path)


def at(student, item="method", id="total"):
    return f"/work/{id}/{item}/{short_digest(id, student)}"


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        expect(page.locator("body")).not_to_have_attribute("aria-busy", "true")


def test_a_whole_class_is_marked_by_keyboard(room, start, enter):
    page = enter(start(), "/")
    press(page, "Enter")
    expect(page.locator("h1")).to_contain_text("The answer is explained")
    page.keyboard.type("10.5")
    press(page, "Enter", "Enter", "Enter", *"333", "Enter", "y", *"hhhh")
    expect(page.locator("h1")).to_contain_text("Nothing is left")
    room.batch()
    assert room.grades("lab")["fenella"] == "11.5"
    assert list(room.grades().values()) == ["8", "8", "8", "8", "4", "0"]


def test_groups_comments_and_undo_by_keyboard(room, start, enter):
    site = start()
    page = enter(site, at("adaline"))
    press(page, "g", *"jjjjk", "c")
    expect(page.locator("#about")).to_have_text("total.py, line 3")
    page.keyboard.type("Use sum, for 1 line")
    press(page, "Enter")
    expect(page.locator("#work .comment")).to_contain_text("Use sum, for 1 line")
    press(page, "1")
    expect(page.locator("#said")).to_have_text("Saved 1 of 3 for 3 students.")
    assert room.marks() == {"adaline": "1", "bobbie": "1", "cyril_vance": "1"}
    press(page, "c", "s", "u", "m", "ArrowDown", "Enter")
    expect(page.locator("#panel .comment")).to_contain_text("Use sum")
    page.reload()
    press(page, "u", "u")
    assert page.url.endswith(f"{at('adaline')}?group=alike")
    assert room.marks() == {} and len(room.table("marks/ann.csv")) == 3


def test_back_a_second_tab_and_a_killed_server_lose_nothing(room, start, enter):
    site = start()
    page, other = enter(site, at("deirdre")), enter(site, at("deirdre"))
    press(page, "2")
    press(other, "0")
    expect(other.locator("#said")).to_contain_text("Not saved")
    expect(other.locator("#standing")).to_contain_text("ann gave 2")
    page.go_back()
    expect(page.locator("#standing")).to_contain_text("ann gave 2")
    page.wait_for_load_state()
    press(page, "j", "c")
    page.keyboard.type("Half written")
    site.process.kill()
    site.process.wait()
    press(page, "Enter")
    expect(page.locator("#said")).to_contain_text("Not saved")
    again = start(site.port)
    assert again.root == site.root
    page.goto(again.address + again.root + at("deirdre"))
    expect(page.locator("#comment")).to_have_value("Half written")
    press(page, "1")
    rows = [(row["points"], row["comment"], row["line"]) for row in room.table("marks/ann.csv")]
    assert rows == [("1", "", ""), ("", "Half written", "total.py line 1")]


def test_a_key_that_is_held_down_marks_once(room, start, enter):
    page = enter(start(), at("deirdre"))
    for _ in range(3):
        page.keyboard.down("1")
        expect(page.locator("#left")).to_have_text("4 of 5 left")
    assert room.marks() == {"deirdre": "1"}


@pytest.mark.parametrize(("keys", "delay"), [("1.2", 0), ("1,2", 300), ("p1.2", 0)])
def test_a_decimal_number_goes_to_one_piece_of_work(room, start, enter, keys, delay):
    page = enter(start(), at("deirdre"))
    page.keyboard.type(keys, delay=delay)
    expect(page.locator("#points")).to_have_value(keys.removeprefix("p"))
    press(page, "Enter")
    assert room.marks() == {"deirdre": "1.2"}


def test_a_notebook_is_shown_with_its_text_and_outputs_and_stays_inert(room, start, enter):
    page = enter(start(), at("fenella", "why", "lab"))
    press(page, "j", "c")
    page.keyboard.type(MARKUP)
    press(page, "Enter")
    expect(page.locator("#work strong")).to_have_text("one")
    expect(page.locator("#work .outputs")).to_contain_text("not checked")
    assert page.locator("#work .outputs img").evaluate("picture => picture.naturalWidth") == 1
    assert page.locator("#work").inner_text().count(MARKUP) == 4
    assert page.locator("#injected, main script, #work a").count() == 0


def test_the_next_notebook_opens_at_the_cell_that_was_being_read(room, start, enter):
    labs = {name: notebook(*(f"x = {n}  # {name}" for n in range(60))) for name in ("fenella", "gwen")}
    room.batch({f"{name}/lab.ipynb": lab for name, lab in labs.items()}, "lab")
    page = enter(start(), at("fenella", "why", "lab"))
    cell = page.locator('[data-piece="Cell 40"]')
    cell.evaluate("cell => cell.scrollIntoView()")
    press(page, "f")
    assert page.url.endswith(at("gwen", "why", "lab"))
    expect(cell).to_be_in_viewport()
