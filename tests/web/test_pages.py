"""The lesson's picture and the pages as a whole, in real headless Chromium."""

import re
import statistics

import pytest
from support import REPOSITORY

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect

LESSON = "/lessons/linear_regression"
KM = [30, 50, 80, 100, 130, 160, 200, 240, 270, 300]
HOURS = [10, 11, 17, 17, 23, 24, 31, 33, 40, 44]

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
    w, b = statistics.linear_regression([*KM, 60], [*HOURS, 45])
    expect(formula).to_have_text(f"hours = {w:.4f} · km + {b:.2f}")
    page.get_by_role("switch", name="MAE").check()
    expect(formula).to_contain_text("0.12")


def printed_line(page):
    """The line as it is printed, which the sliders and the MSE must agree with."""
    w, b = map(float, re.findall(r"[\d.]+", page.locator("#squares .formula").inner_text()))
    assert [float(slider.input_value()) for slider in page.get_by_role("slider").all()] == [w, b]
    mse = statistics.mean((w * x + b - y) ** 2 for x, y in zip(KM, HOURS, strict=True))
    assert float(page.locator("#squares .loss b").inner_text()) == pytest.approx(mse, abs=0.0051)
    return w, b


def test_the_loss_is_that_of_the_printed_line_even_after_back(bundled, visit):
    page = visit(bundled, LESSON)
    page.get_by_role("button", name="Best line").click()
    page.get_by_role("slider", name="Slope").fill("0.15")
    assert printed_line(page) == (0.15, 5.6)
    page.get_by_role("switch", name="MAE").check()
    page.get_by_role("banner").get_by_role("link").click()
    page.go_back()
    expect(page.get_by_role("switch", name="MAE")).not_to_be_checked()
    printed_line(page)


@pytest.mark.parametrize("touch", [False, True])
def test_the_line_is_dragged_by_its_middle_and_tilted_by_its_handles(bundled, visit, touch):
    page = visit(bundled, LESSON, viewport={"width": 390, "height": 800}, has_touch=touch)
    page.locator("#squares svg").scroll_into_view_if_needed()
    device = page.context.new_cdp_session(page)

    def drag(share, up):
        """From a point that far between the two handles."""
        left, right = (handle.bounding_box() for handle in page.locator("#squares .handle").all())
        x, y = (left[axis] + share * (right[axis] - left[axis]) + left["width"] / 2 for axis in "xy")
        if touch:
            steps = [("touchStart", 0), ("touchMove", up / 2), ("touchMove", up)]
            for kind, moved in steps:
                device.send(
                    "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y - moved}]}
                )
            device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        else:
            page.mouse.move(x, y)
            page.mouse.down()
            page.mouse.move(x, y - up, steps=2)
            page.mouse.up()
            page.mouse.move(x, y + 50)
        return printed_line(page)

    hour, top = (280 - 26 - 42) / 50, page.evaluate("scrollY")
    assert drag(0.5, -5 * hour) == (0.08, 7)
    w, b = drag(1, 10 * hour)
    assert (w * 15 + b, w * 310 + b) == pytest.approx((8.2, 41.8), abs=0.3)
    w, b = drag(0, 8 * hour)
    assert (w * 15 + b, w * 310 + b) == pytest.approx((16.2, 41.8), abs=0.5)
    assert page.evaluate("scrollY") == top
    page.get_by_role("slider", name="Intercept").press("ArrowRight")
    assert printed_line(page) == pytest.approx((w, b + 0.1))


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
