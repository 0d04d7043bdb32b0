"""A page that stays open while the work, the student id, the course or the server changes."""

import pytest
from support import grade, write

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect

LONG = "total = " + " + ".join(["first_value"] * 12)
COURSE = {
    "course.yaml": "title: Small\n",
    "exercises/double/exercise.yaml": "title: Double\ncases:\n  - call: double(2)\n    returns: 4\n",
    "exercises/say/exercise.yaml": "title: Say\nkind: predict_output\nstarter: print(7)\nhints: [a, b, c]\n",
    "exercises/own/exercise.yaml": """
        title: Own
        kind: number
        variables: {n: {min: 1, max: 9999}}
        prompt: Type {{ n }}.
        answer: "{{ n }}"
        """,
    "lessons/all.md": "# All\n\n::exercise say\n::exercise own\n::exercise double\n",
}
RIGHT = "def double(x):\n    return 2 * x\n"


def card(page, id):
    return page.locator(f'.card[data-id="{id}"]')


def answer(on, text):
    on.get_by_role("textbox").fill(text)
    on.get_by_role("textbox").press("Enter")


def asked(page):
    return card(page, "own").get_by_text("Type ").inner_text().strip("Type .")


def test_cards_and_the_overview_follow_the_work(serve, visit):
    served = serve(COURSE)
    write(served.folder, {"double.py": RIGHT})
    page, overview = visit(served, "/lessons/all"), visit(served, "/")
    answer(card(page, "say"), "7")

    def passed(count):
        for tab in (page, overview):
            expect(tab.locator(".standing.passed")).to_have_count(count)
            expect(tab.get_by_role("banner")).to_contain_text(f"{count} of 3 done")

    passed(2)
    for count, name in [(1, "double.py"), (0, "answers.yaml")]:
        (served.folder / name).rename(served.folder.parent / name)
        passed(count)
    expect(page.locator(".verdict")).to_have_count(0)
    for name in ("double.py", "answers.yaml"):
        (served.folder.parent / name).rename(served.folder / name)
    passed(2)
    expect(card(page, "say").get_by_role("textbox")).to_have_value("7")


def test_an_answer_to_a_version_that_is_no_longer_the_students_is_not_marked(serve, visit):
    served = serve(COURSE, "--port", 0, "--student", "ada")
    page = visit(served, "/lessons/all")
    own, before = card(page, "own"), asked(page)
    served.post("/student", student="grace")
    answer(own, before)
    expect(own.locator(".notice")).to_contain_text("your student id or the course has changed")
    assert "own" not in (served.folder / "answers.yaml").read_text()
    own.get_by_role("button", name="Show the new version").press("Enter")
    expect(own).to_be_focused()
    assert asked(page) != before
    answer(own, asked(page))
    expect(own.locator(".standing")).to_have_text("Passed")
    served.post("/student", student="ada")
    expect(own.locator(".standing")).to_be_hidden()


def test_saving_the_id_keeps_the_other_cards_and_the_focus(serve, visit):
    page = visit(serve(COURSE), "/lessons/all")
    card(page, "say").get_by_role("textbox").fill("half typed")
    page.get_by_label("Student id").fill("ada")
    page.keyboard.press("Enter")
    expect(card(page, "own")).to_be_focused()
    expect(card(page, "say").get_by_role("textbox")).to_have_value("half typed")
    page.get_by_role("link", name="Small").click()
    page.locator("summary").click()
    page.get_by_label("Student id").fill("grace")
    page.keyboard.press("Enter")
    expect(page.locator("summary")).to_contain_text("grace")
    expect(page.get_by_label("Student id")).to_be_focused()


@pytest.mark.parametrize("id", ["say", "double"])
def test_a_file_of_the_course_that_breaks_is_named_until_it_is_mended(serve, visit, tmp_path, id):
    served = serve(COURSE)
    page = visit(served, "/lessons/all")
    card(page, "say").get_by_role("textbox").fill("half typed")
    spec = f"exercises/{id}/exercise.yaml"
    write(tmp_path / "course", {spec: "title: A\npoints: many\n", "course.yaml": "title: Small\norder: 3: 4"})
    expect(card(page, id).locator(".notice")).to_contain_text(f"{spec}:2")
    expect(page.locator(".notice", has_text="course.yaml:2").first).to_be_visible()
    second = visit(served, "/lessons/all")
    write(tmp_path / "course", COURSE)
    expect(page.locator(".notice")).to_have_count(0)
    expect(card(page, "say").get_by_role("textbox")).to_have_value("half typed")
    expect(card(second, id)).to_be_visible()
    write(served.folder, {"double.py": RIGHT})
    expect(card(second, "double").locator(".verdict")).to_contain_text("Passed.")


def test_the_banner_clears_on_a_page_without_code(serve, visit, tmp_path):
    served = serve(COURSE)
    page = visit(served, "/exercises/say")
    served.process.terminate()
    answer(page, "7")
    expect(page.get_by_role("alert")).to_be_visible()
    serve(tmp_path / "course", "--port", served.port)
    expect(page.get_by_role("alert")).to_have_count(0)
    page.keyboard.press("Enter")
    expect(page.locator(".verdict")).to_contain_text("Right.")


def test_a_double_click_is_one_action(serve, visit):
    page = visit(serve(), "/exercises/order_mse")
    page.locator(".unused li").first.dblclick()
    expect(page.locator(".used li")).to_have_count(1)
    page.get_by_role("button", name="Show a hint").dblclick()
    expect(page.locator(".hint")).not_to_have_count(0)
    page.reload()
    expect(page.locator(".hint")).to_have_count(1)


def test_a_space_replaces_no_answer_unless_the_student_says_so(serve, visit):
    served = serve(COURSE)
    page = visit(served, "/exercises/say")
    answer(page, "7")
    expect(page.locator(".standing")).to_have_text("Passed")
    answer(page, " ")
    expect(page.locator(".notice")).to_contain_text("nothing was saved")
    assert "Right." in served.get("/exercises/say").text
    page.get_by_role("button", name="prints nothing").click()
    expect(page.locator(".standing")).to_have_text("Not yet")


def test_hints_stay_once_an_answer_is_recorded(serve, visit, tmp_path):
    assert grade("release", tmp_path / "copy", "say", cwd=write(tmp_path / "own", COURSE)).returncode == 0
    page = visit(serve(tmp_path / "copy"), "/exercises/say")
    answer(page, "8")
    expect(page.locator(".verdict")).to_contain_text("Recorded.")
    page.get_by_role("button", name="Show a hint").click()
    expect(page.locator(".hint")).to_have_count(1)


def test_a_long_line_scrolls_by_keyboard_on_a_phone(serve, visit):
    spec = f"title: Bug\nkind: find_bug\nstarter: |\n  a = 1\n  {LONG}\nsolution: |\n  a = 2\n  {LONG}\n"
    served = serve({"exercises/bug/exercise.yaml": spec + "cases: [{call: a, returns: 2}]\n"})
    page = visit(served, "/exercises/bug", viewport={"width": 390, "height": 800})
    line = page.get_by_role("radio").last
    line.focus()
    for key in ["Space", *["ArrowRight"] * 40]:
        page.keyboard.press(key)
    expect(line).to_be_checked()
    end = page.locator(".pick code").last.bounding_box()
    assert end["x"] + end["width"] < 390 < end["width"]


def pool(*numbers, head=""):
    question = "  - {{id: n{0}, kind: number, prompt: Type {0}., answer: {0}}}\n".format
    return {**COURSE, "quizzes/q.yaml": f"title: Q\n{head}questions:\n" + "".join(map(question, numbers))}


def test_a_quiz_claims_no_score_for_questions_that_the_student_no_longer_draws(serve, visit):
    served = serve(pool(*range(6), head="draw: 2\n"), "--port", 0, "--student", "ada")
    page = visit(served, "/quizzes/q")
    for each in page.locator(".card").all():
        answer(each, each.get_attribute("data-id")[-1])
    expect(page.locator(".tally")).to_contain_text("Well done")
    served.post("/student", student="bob")
    expect(page.locator(".standing.passed")).to_have_count(1)
    expect(page.get_by_text("Well done")).to_have_count(0)
    page.get_by_role("button", name="Show the new version").last.click()
    expect(page.locator(".tally")).to_contain_text("1 question to go")
    expect(page.locator(".notice")).to_have_count(0)


def test_a_quiz_offers_a_question_that_is_added_and_keeps_what_is_typed(serve, visit, tmp_path):
    page = visit(serve(pool(1, 2)), "/quizzes/q")
    card(page, "q.n2").get_by_role("textbox").fill("half typed")
    write(tmp_path / "course", pool(0, 1, 2))
    page.get_by_role("button", name="Show the new version").click()
    expect(card(page, "q.n2")).to_contain_text("Question 3 of 3")
    expect(card(page, "q.n2").get_by_role("textbox")).to_have_value("half typed")


def test_a_card_says_when_its_examples_are_another_versions(serve, visit):
    spec = "title: E\nvariables: {k: {min: 2, max: 99}}\ncases:\n  - call: f(1)\n    returns: {{ k }}\n"
    served = serve({"exercises/e/exercise.yaml": spec}, "--port", 0, "--student", "ada")
    page = visit(served, "/exercises/e")
    before = page.locator(".calls").inner_text()
    served.post("/student", student="bob")
    page.get_by_role("button", name="Show the new version").click()
    expect(page.locator(".calls")).not_to_have_text(before)


def test_a_card_says_why_the_answer_to_a_reworded_question_is_gone(serve, tmp_path):
    served = serve(COURSE)
    served.post("/exercises/say/answer", answer="7")
    write(
        tmp_path / "course",
        {"exercises/say/exercise.yaml": "title: S\nkind: predict_output\nstarter: print(8)"},
    )
    assert "has changed since it was answered. Answer it again." in served.get("/exercises/say").text
