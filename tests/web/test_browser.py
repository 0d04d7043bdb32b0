"""Answering and saving in real headless Chromium, as a student goes through the lesson."""

import re

import pytest
from support import REPOSITORY, grade, write

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect

LESSON = "/lessons/linear_regression"
SOLUTION = (REPOSITORY / "solutions/courier_price.py").read_text("utf-8")
MSE_LINES = [line.strip() for line in (REPOSITORY / "solutions/order_mse.py").read_text("utf-8").splitlines()]
DOUBLE = {"exercises/double/exercise.yaml": "title: Double\ncases:\n  - call: double(2)\n    returns: 4\n"}
MARKUP = "<img src=x id=injected>"


def card(page, id):
    return page.locator(f'.card[data-id="{id}"]')


def check(on, verdict):
    on.get_by_role("button", name=re.compile("^(Check|Save answer)$")).click()
    expect(on.locator('[data-part="feedback"]:not(.stale) .verdict')).to_contain_text(verdict)


def click_lines(on, lines):
    for line in lines:
        on.get_by_role("button", name=f"Use: {line}", exact=True).first.click()


def program(on):
    return [line.strip() for line in on.locator(".used code").all_text_contents()]


# Questions


def test_each_kind_of_question_is_answered_in_place_and_is_still_there_on_coming_back(serve, visit):
    page = visit(serve(), LESSON)
    typed = card(page, "predict_output")
    typed.get_by_label("What it prints").fill("1.0")
    check(typed, "does not print it that way")
    typed.get_by_label("What it prints").fill("1.00")
    check(typed, "Right.")

    blank = card(page, "fill_in")
    blank.get_by_label("Blank 1 of 1").fill("error")
    check(blank, "does not work yet")
    blank.get_by_label("Blank 1 of 1").fill("error ** 2")
    check(blank, "Right.")

    bug = card(page, "find_bug")
    bug.locator("label", has_text="total = 0").click()
    check(bug, "Line 7 is not the faulty one")
    bug.locator("label", has_text="total += error").click()
    check(bug, "Right.")
    expect(bug.locator(".reason")).not_to_be_empty()

    order = card(page, "order_mse")
    click_lines(order, [MSE_LINES[1], MSE_LINES[0], *MSE_LINES[2:5]])
    order.locator(".unused li").filter(has=page.locator("[value$=')     return total / len(facts)']")).click()
    check(order, "does not work yet")
    order.get_by_role("button", name=f"Move up: {MSE_LINES[0]}").click()
    check(order, "Right.")

    expect(page.get_by_role("banner")).to_contain_text("4 of 14 done")
    page.get_by_role("banner").get_by_role("link").click()
    page.get_by_role("link", name="Go on with").click()
    expect(card(page, "courier_price")).to_be_in_viewport()
    expect(page.locator(".verdict.right")).to_have_count(4)
    expect(blank.get_by_label("Blank 1 of 1")).to_have_value("error ** 2")
    assert program(order) == MSE_LINES


def test_lines_can_be_dragged_and_put_back(bundled, visit):
    page = visit(bundled, "/exercises/order_mse", viewport={"width": 1280, "height": 1200})
    click_lines(page, MSE_LINES[2:4])
    first = page.locator(".used li").first
    page.locator(".unused li", has_text="total = 0").drag_to(first, target_position={"x": 50, "y": 3})
    assert program(page) == MSE_LINES[1:4]
    page.get_by_role("button", name="Put back: total = 0").click()
    assert program(page) == MSE_LINES[2:4]


def test_a_quiz_gives_a_reason_after_each_answer_and_keeps_the_score(serve, visit):
    page = visit(serve(), LESSON)
    first = card(page, "linear_regression.intercept")
    first.get_by_label("Each kilometre adds 6 minutes").check()
    check(first, "What a kilometre adds is the slope")
    several = card(page, "linear_regression.squaring")
    several.get_by_label("cannot cancel out").check()
    check(several, "Partly right.")
    expect(page.locator(".tally")).to_contain_text("Score: 0.5 of 7. 5 questions to go.")
    for question, letters in zip(
        page.locator(".quiz .card").all(), ["b", "c", "d", "c", "a", "c", "b"], strict=True
    ):
        question.locator(f'[value^="{letters}) "]').check()
        check(question, "Right.")
    expect(page.locator(".tally")).to_contain_text("Score: 7 of 7.")
    expect(page.get_by_role("banner")).to_contain_text("1 of 14 done")


def test_a_quiz_may_mix_code_with_questions_of_several_blanks(serve, visit):
    quiz = """
        title: Mixed
        questions:
          - double
          - kind: fill_in
            starter: print(f"____{1 + ____}")
            cases: [{prints: "<3"}]
        """
    served = serve(DOUBLE | {"quizzes/mixed.yaml": quiz})
    page = visit(served, "/quizzes/mixed")
    page.get_by_label("Blank 1 of 2").fill("<")
    page.get_by_label("Blank 2 of 2").fill("2")
    check(card(page, "mixed.2"), "Right.")
    write(served.folder, {"double.py": "def double(x):\n    return x + x\n"})
    expect(page.locator(".tally")).to_contain_text("Score: 2 of 2.")


def test_the_student_id_is_asked_for_once_and_gives_the_terminals_version(serve, visit):
    served = serve()
    page = visit(served, "/exercises/your_line")
    page.get_by_label("Student id").fill("s123")
    page.keyboard.press("Enter")
    number = card(page, "your_line")
    w, b, km = re.search(r"= (\S+) · km \+ (\d+)\..*?(\d+) km away", number.inner_text(), re.S).groups()
    assert f"{w} · km + {b}." in grade("show", "your_line", "--course", REPOSITORY, cwd=served.folder).stdout
    number.get_by_label("Your number").fill("lots")
    page.keyboard.press("Enter")
    expect(number.locator(".notice")).to_contain_text("number")
    number.get_by_label("Your number").fill(f"{float(w) * int(km) + int(b):.2f}".replace(".", ","))
    check(number, "Right.")
    expect(number.locator(".notice")).to_have_count(0)


def test_a_question_can_be_answered_by_keyboard_and_its_verdict_is_announced(serve, visit):
    page = visit(serve(), "/exercises/find_bug")
    for key in ["Tab", "Enter", "Tab", "Tab", *["ArrowDown"] * 7, "Tab", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("[aria-live]")).to_contain_text("Right.")
    expect(page.get_by_role("button", name="Check")).to_be_focused()


def test_hints_come_one_at_a_time_and_take_the_focus(serve, visit):
    page = visit(serve(), "/exercises/order_mse")
    page.get_by_role("button", name="Show a hint").press("Enter")
    expect(page.locator(".hint")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".hint")).to_have_count(2)
    expect(page.get_by_role("button", name="hint")).to_have_count(0)


# Code


def test_each_save_brings_its_verdict(serve, visit):
    served = serve()
    page = visit(served, LESSON)
    task, path = card(page, "courier_price"), served.folder / "courier_price.py"
    task.get_by_role("button", name="Create the file").click()
    expect(task).to_contain_text("Waiting for your first save")
    expect(task).to_contain_text(str(path))

    path.write_text(SOLUTION.replace("total / len(KG)", "total"), "utf-8")
    expect(task.locator(".verdict")).to_contain_text("Not passed yet.")
    expect(task.locator(".diagnosis")).to_contain_text("never divide")

    write(served.folder, {"draft.tmp": SOLUTION.replace("- eur", "- euro")})
    (served.folder / "draft.tmp").replace(path)
    expect(task.locator(".marked")).to_contain_text("error = w * kg + b - euro")

    path.write_text(SOLUTION, "utf-8")
    expect(task.locator(".verdict")).to_contain_text("Passed. Score: 1 of 1.")
    expect(page.get_by_role("banner")).to_contain_text("1 of 14 done")


def test_the_line_that_one_edit_would_mend_is_marked_after_the_verdict(serve, visit):
    cases = "".join(f"  - call: adult({age})\n    returns: {age >= 18}\n" for age in (3, 17, 18, 19, 40))
    served = serve({"exercises/adult/exercise.yaml": f"title: Adult\ncases:\n{cases}"})
    write(served.folder, {"adult.py": "def adult(age):\n    years = age\n    return years > 18\n"})
    expect(visit(served, "/exercises/adult").locator(".marked")).to_contain_text("years > 18")


def test_an_endless_loop_gets_a_verdict_and_the_next_save_is_graded(serve, visit):
    spec = "exercises/double/exercise.yaml"
    served = serve({spec: DOUBLE[spec] + "limits: {seconds: 1}\n"})
    page = visit(served, "/exercises/double")
    write(served.folder, {"double.py": "def double(x):\n    while True:\n        x += 1\n"})
    expect(page.locator(".diagnosis")).to_contain_text("loop")
    write(served.folder, {"double.py": "def double(x):\n    return x + x\n"})
    expect(page.locator(".verdict")).to_contain_text("Passed.")


def test_a_matplotlib_figure_appears(serve, visit):
    pytest.importorskip("matplotlib")
    served = serve(DOUBLE)
    code = "from matplotlib import pyplot\ndef double(x):\n    pyplot.plot([x, 1])\n    pyplot.show()\n"
    write(served.folder, {"double.py": code})
    figure = visit(served, "/exercises/double").get_by_role("img", name="Figure 1")
    expect(figure).to_be_visible(timeout=90_000)
    assert figure.evaluate("image => image.decode().then(() => image.naturalWidth)") > 100


def test_what_a_student_types_saves_and_prints_stays_text(serve, visit):
    others = {
        "exercises/say/exercise.yaml": "title: Say\nkind: predict_output\nstarter: print(1); print(2)\n",
        "lessons/all.md": f"{MARKUP}\n\n::exercise double\n::exercise say\n",
    }
    served = serve(DOUBLE | others)
    write(
        served.folder,
        {"double.py": f"def double(x):\n    print('{MARKUP}')\n    raise ValueError('{MARKUP}')\n"},
    )
    served.post("/exercises/say/answer", answer=f"</textarea>{MARKUP}")
    served.post("/student", student=f'">{MARKUP}')
    page = visit(served, "/lessons/all")
    expect(card(page, "double").locator(".marked")).to_contain_text(MARKUP)
    expect(page.get_by_label("What it prints")).to_have_value(f"</textarea>{MARKUP}")
    assert page.locator("#injected").count() == 0
    page.goto(served.address + served.root)
    expect(page.locator("summary")).to_contain_text(MARKUP)
    assert page.locator("#injected").count() == 0


def test_a_page_says_when_the_grader_has_stopped_and_carries_on_when_it_is_back(serve, visit, tmp_path):
    served = serve(DOUBLE)
    page = visit(served, "/exercises/double")
    expect(page.get_by_role("button", name="Create the file")).to_be_visible()
    served.process.terminate()
    expect(page.get_by_role("alert")).to_contain_text("The grader has stopped")
    write(served.folder, {"double.py": "def double(x):\n    return 2 * x\n"})
    serve(tmp_path / "course", "--port", served.port)
    expect(page.locator(".verdict")).to_contain_text("Passed.")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_released_copy_records_answers_and_grades_the_visible_cases(serve, visit, tmp_path):
    assert grade("release", tmp_path / "copy", cwd=tmp_path).returncode == 0
    served = serve(tmp_path / "copy")
    write(served.folder, {"courier_price.py": SOLUTION})
    page = visit(served, LESSON)
    expect(card(page, "courier_price").locator(".verdict")).to_contain_text(
        "More checks run after you hand in"
    )
    question = card(page, "linear_regression.intercept")
    question.get_by_label("before it has gone any distance").check()
    check(question, "Recorded. It is marked after you hand in.")
    expect(question).not_to_contain_text("warehouse")
    expect(page.locator(".tally")).to_contain_text("1 of 7 answers recorded")


# Written answers


def test_a_written_answer_is_shown_as_markers_will_see_it_and_gets_no_score(serve, visit):
    spec = "title: Explain\nkind: written\nprompt: Why?\nrubric: [{id: why, text: Says why, points: 2}]"
    served = serve({"exercises/essay/exercise.yaml": spec})
    page = visit(served, "/exercises/essay")
    essay = card(page, "essay")
    expect(essay).to_contain_text("Says why (2 points)")
    essay.get_by_role("button", name="Create the file").click()
    expect(essay).to_contain_text("Waiting for your first save")
    write(served.folder, {"essay.md": f"Because of **outliers**. {MARKUP}"})
    expect(essay.locator(".prose strong")).to_have_text("outliers")
    expect(essay.locator(".standing")).to_have_text("Recorded")
    assert not re.search(r"Passed|Score|0 points", essay.inner_text())
    assert page.locator("#injected").count() == 0
