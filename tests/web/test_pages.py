"""The lesson's picture and the pages as a whole, in real headless Chromium."""

import re
import statistics

import pytest
from support import REPOSITORY

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect

LESSON = "/lessons/linear_regression"

# The picture


def test_the_lines_give_their_losses_and_the_sliders_move_the_line(bundled, visit):
    page = visit(bundled, LESSON)
    loss = page.locator("#squares").get_by_role("status")
    for line, mse in [("Line B", "1.83"), ("Line C", "124.00"), ("Best line", "1.62"), ("Line A", "17.35")]:
        page.get_by_role("button", name=line).click()
        expect(loss).to_have_text(f"MSE {mse}")
    page.get_by_role("slider", name="Slope").fill("0.12")
    page.get_by_role("slider", name="Intercept").fill("6.1")
    page.get_by_role("slider", name="Intercept").press("ArrowLeft")
    expect(loss).to_have_text("MSE 1.83")
    page.get_by_role("switch", name="MAE").check()
    expect(loss).to_have_text("MAE 1.28")


@pytest.mark.parametrize("width", [360, 1280])
def test_errors_are_true_squares_whose_mean_area_is_the_mse(bundled, visit, width):
    page = visit(bundled, LESSON, viewport={"width": width, "height": 800})
    boxes = "shapes => shapes.map((shape) => shape.getBoundingClientRect().toJSON())"
    squares, grid = (page.locator(f"#squares .{name}").evaluate_all(boxes) for name in ("square", "grid"))
    hour = (grid[0]["y"] - grid[1]["y"]) / 10
    assert len(squares) == 10
    assert all(box["width"] == pytest.approx(box["height"], abs=0.01) for box in squares)
    assert sum(box["width"] ** 2 for box in squares) / 10 / hour**2 == pytest.approx(17.35, abs=0.01)


def test_an_outlier_tilts_the_best_line_under_mse_and_hardly_under_mae(bundled, visit):
    page = visit(bundled, LESSON)
    formula = page.locator("#squares .formula")
    page.get_by_role("button", name="Best line").click()
    expect(formula).to_have_text("hours = 0.1241 · km + 5.64")
    page.get_by_role("switch", name="outlier").check()
    km = [30, 50, 80, 100, 130, 160, 200, 240, 270, 300, 60]
    w, b = statistics.linear_regression(km, [10, 11, 17, 17, 23, 24, 31, 33, 40, 44, 45])
    expect(formula).to_have_text(f"hours = {w:.4f} · km + {b:.2f}")
    page.get_by_role("switch", name="MAE").check()
    expect(formula).to_contain_text("0.12")


# Every page


@pytest.mark.parametrize(
    "path", ["/", LESSON, "/exercises/order_mse", "/quizzes/linear_regression", "/absent"]
)
def test_a_page_fits_a_phone_and_makes_sense_to_a_screen_reader(bundled, visit, path):
    page = visit(bundled, path, viewport={"width": 320, "height": 640}, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    nodes = page.context.new_cdp_session(page).send("Accessibility.getFullAXTree")["nodes"]
    controls = ("button", "link", "textbox", "radio", "checkbox", "switch", "slider", "image")
    names = [node["name"]["value"] for node in nodes if node.get("role", {}).get("value") in controls]
    assert names
    assert all(name.strip() for name in names)
    levels = page.locator("h1, h2, h3, h4").evaluate_all("all => all.map((heading) => +heading.tagName[1])")
    assert levels.count(1) == 1
    assert all(after <= before + 1 for before, after in zip([0, *levels], levels, strict=False))


def test_the_manuals_lesson_works_as_written(serve, visit):
    manual = (REPOSITORY / "docs/lessons.md").read_text("utf-8")
    files = {
        m[1]: m[3] for m in re.finditer(r"<!-- file: (\S+) -->\n(`{3,})\w*\n(.*?)^\2$", manual, re.S | re.M)
    }
    for name in (
        "exercises/predict_output/exercise.yaml",
        "exercises/predict_output/starter/predict_output.py",
    ):
        files[name] = (REPOSITORY / name).read_bytes()
    files["quizzes/linear_regression.yaml"] = (REPOSITORY / "quizzes/linear_regression.yaml").read_bytes()
    page = visit(serve(files), "/lessons/loops.md")
    expect(page.locator(".output samp")).to_contain_text(["€ 7", "15", "TypeError"])
    expect(page.locator(".notice")).to_have_count(0)
    expect(page.locator(".card")).to_have_count(8)
    page.get_by_role("button", name="Go round once more").click()
    expect(page.locator("#counter output")).to_have_text("1")
    expect(page.locator("#counter output")).to_have_css("color", "rgb(122, 31, 162)")
