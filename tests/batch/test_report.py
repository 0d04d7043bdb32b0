"""report.html, in a real browser."""

import re
import shutil

import pytest

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_the_report_groups_sorts_and_leads_to_each_students_code(room):
    markup = "# </script><img src=x onerror=\"document.title='x'\">\ndef double(x):\n    return 0\n"
    room.hand_in({"s1.py": room.RIGHT, "s2.py": room.HALF, "s3.py": markup})
    room.hand_in({"s10.py": "def double(number):\n    return number**2\n"})
    room.batch("hw")
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=CHROMIUM).new_page()
        troubles, requests = [], []
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("console", lambda message: troubles.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto((room.out / "report.html").as_uri())

        assert page.locator(".group .size").all_inner_texts() == ["2 students", "1 student"]
        assert "x * x" in page.locator(".group .listing").first.inner_text()
        assert page.locator(".rate .amount").all_inner_texts() == ["75% (3)", "25% (1)"]
        page.get_by_role("button", name="hw").click()
        assert page.locator("tbody a").all_inner_texts() == ["s3", "s2", "s10", "s1"]
        page.locator("tbody a").first.click()
        assert "</script><img" in page.locator("dialog .listing").inner_text()
        page.get_by_role("button", name="Next").click()
        assert "double(3)" in page.locator("dialog .checks").inner_text()
        page.keyboard.press("Escape")
        playwright.expect(page).not_to_have_url(re.compile("#student-"))  # closing goes back in the history
        page.get_by_label("Find a student").fill("s10")
        assert page.locator("tbody tr:visible").count() == 1
        assert (troubles, len(requests)) == ([], 1)
