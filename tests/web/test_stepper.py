"""The stepper through a student's run, in Chromium: on a feedback page and on the site."""

from support import grade, write

COURSE = {
    "exercises/total/exercise.yaml": "title: T\ncases: [{call: 'total([4, 5, 6])', returns: 15}]",
    "solutions/total.py": "total = sum",
}
WRONG = "def total(xs):\n    s = '<img src=x>'\n    for x in xs:\n        s = x\n    return s\n"


def walk(page):
    stepper = page.locator(".stepper")

    def shown():
        bar, lines = stepper.locator(".lit:visible mark").bounding_box(), stepper.locator(".lines span").all()
        [lit] = [each for each in lines if 0 <= each.bounding_box()["y"] - bar["y"] < bar["height"] / 2]
        return lit.inner_text(), stepper.locator(".state:visible :is(.changed, .event)").all_inner_texts()

    assert "total([4, 5])" in page.locator(".evidence").inner_text()
    assert shown() == ("1", ["xs = [4, 5]"])
    back, forward = ({"position": {"x": x, "y": 18}} for x in (40, 140))
    stepper.click(**forward)
    assert shown() == ("2", ["s = '<img src=x>'"])
    stepper.click(**forward)
    stepper.click(**forward)
    stepper.click(**back)
    assert shown() == ("3", ["x = 4"])
    for _ in range(5):
        page.keyboard.press("ArrowRight")
    assert shown() == ("5", ["returns 5"])
    stepper.click(**forward)
    assert shown() == ("5", ["returns 5"])
    assert not stepper.locator("img").count()


def test_a_feedback_page_steps_forward_and_back(tmp_path, chromium):
    write(tmp_path, {**COURSE, "in/ada/total.py": WRONG})
    assert grade("batch", "in", "total", "--out", "out", cwd=tmp_path).returncode == 0
    with chromium.new_page() as page:
        page.goto((tmp_path / "out/feedback/ada.html").as_uri())
        walk(page)


def test_the_site_steps_forward_and_back(serve, visit):
    served = serve(COURSE)
    write(served.folder, {"total.py": WRONG})
    page = visit(served, "/exercises/total")
    page.locator(".stepper").wait_for()
    walk(page)
