"""The class report and the feedback pages of a whole class, in a real browser."""

import base64
import io
import shutil

import pytest
from support import grade, notebook, write

from grader.batch import figures
from grader.report.page_text import PageText

playwright = pytest.importorskip("playwright.sync_api")
pytest.importorskip("matplotlib")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

LONG = "A square is not a double. " + "Look at what the number is multiplied by. " * 9 + "That is all."
FILLERS = [f"zz_exercise_with_a_long_name_{n}" for n in range(8)]
COURSE = {
    "course.yaml": "title: Numbers\n",
    "exercises/double/exercise.yaml": f"""
        title: Double it
        cases: [{{call: double(3), returns: 6}}]
        mistakes: [{{replace: 2 * x, with: x * x, say: "{LONG}"}}]
    """,
    "solutions/double.py": "def double(x):\n    return 2 * x\n",
    "exercises/plot/exercise.yaml": """
        title: Plot it
        cases: [{call: total(), returns: 3}]
        rubric: [{id: labels, text: The plot has labels}]
    """,
    "exercises/essay/exercise.yaml": "title: Explain\nkind: written\nrubric: [{id: why, text: Says why}]",
    "quizzes/quiz.yaml": """
        title: A quiz
        questions:
          - id: square
            kind: fill_in
            prompt: Square the **error**.
            starter: "def loss(error):\\n    return ____\\n"
            cases: [{call: loss(-3), returns: 9}]
          - {id: third, kind: number, prompt: "One third?", answer: 1/3, tolerance: 0.01}
          - {id: list, kind: predict_output, prompt: "What does it print?", starter: "print([1, 2] * 2)"}
          - id: next
            prompt: "What follows {{ n }}?"
            variables: {n: {min: 10, max: 90}}
            choices: ["{{ n + 1 }}", "{{ n - 1 }} comes next"]
            answer: a
    """,
} | {f"exercises/{id}/exercise.yaml": "title: More\nkind: number\nanswer: 1" for id in FILLERS}
PEOPLE = ["Ada Lovelace", "Jörg Müller", "Łukasz O'Brien", "Иван Петров", "Eve Five", "Fay Six", "Gus Seven"]
SQUARES = ["error*2", "2 * error", "error + error", "2*error", "error * 2", "abs(error)", "abs(error)"]
HALVES = ["0.5", "1/2", "0,5", ".50", "5e-1", "3", "3"]
LISTS = ["[2, 4]", "[2,4]", "[ 2, 4 ]", "[2,  4]", "[2 ,4]", "no", "no"]
REMOTE = "http://example.invalid/x"
ACTIVE = f"<script>document.title='run'</script><img src='{REMOTE}' onerror=\"document.title='run'\">"
SVG = f"""<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">
<image href="{REMOTE}"/><script>document.title='run'</script></svg>"""
ESSAY = f"""# Why

The *median* stays, as $a*b*c$ shows.
{ACTIVE}

- one [link](javascript:alert(1))
- two ![picture]({REMOTE})

| mean | median |
|--:|---|
| 127 | 30 |
"""


def png():
    from matplotlib.figure import Figure

    figure, file = Figure(figsize=(3, 2)), io.BytesIO()
    figure.subplots().plot([1, 3, 2])
    figure.savefig(file, format="png")
    return base64.b64encode(file.getvalue()).decode()


def lab():
    data = [{"image/png": png()}, {"image/svg+xml": SVG}, {"application/javascript": "document.title='run'"}]
    data.append(
        {"text/html": f"<table><tr><td>7<td>8</table>{ACTIVE}", "text/plain": "<pandas.Styler at 0x7f>"}
    )
    outputs = [{"output_type": "display_data", "data": each} for each in data]
    outputs.append({"output_type": "stream", "name": "stdout", "text": ["10%\r", "\x1b[1m100%\n"]})
    return notebook(
        {"cell_type": "markdown", "source": "## My plot\nIt goes **up**."},
        {"source": "import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.show()", "outputs": outputs},
        "",
        "def total():\n    return 1 + tow",
    )


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    from grader.course.course import Course

    root = tmp_path_factory.mktemp("class")
    course = Course(write(root / "course", COURSE))
    worksheet = ["Identifier,Full name,Email address,Status,Grade,Maximum grade"]
    for n, name in enumerate(PEOPLE):
        id = str(1801 + n)
        wrong = next(c.text for c in course.exercise("quiz.next", id).choices if not c.right)
        given = {"square": SQUARES[n], "third": HALVES[n], "list": LISTS[n], "next": wrong}
        answers = "".join(f'  quiz.{key}: ["{text}"]\n' for key, text in given.items())
        files = {"answers.yaml": f'student: "{id}"\nanswers:\n{answers}', "essay.md": ESSAY}
        files["double.py"] = "# A comment.\n" * 60 + "def double(x):\n    return x * x\n"
        files |= {"plot.ipynb": lab()} if n < 2 else {}
        write(root / "in" / f"{name}_{id}_assignsubmission_file_", files)
        worksheet.append(f"Participant {id},{name},person{n}@uni.example,Submitted for grading,,100")
    write(root, {"sheet.csv": "\n".join(worksheet)})
    marks = [
        "essay,why,0.5,Half a reason.,",
        "essay,,,Which list?,essay.md line 6",
        "plot,,,Label it.,Cell 1 line 2",
    ]
    rows = "".join(f"1801,{row}\n" for row in marks)
    write(root / "out", {"marks/me.csv": f"student,exercise,item,points,comment,line\n{rows}"})
    ids = ["double", "plot", "essay", "quiz", *FILLERS]
    done = grade(
        "batch", root / "in", *ids, "--out", root / "out", "--gradebook", root / "sheet.csv", cwd=course.root
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return root / "out"


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, out):
    """The report. No page may raise an error, or ask for anything but itself."""
    page = browser.new_context(offline=True).new_page()
    page.set_default_timeout(10_000)
    troubles = []
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("console", lambda message: troubles.append(message.text))
    page.on("request", lambda request: request.url.startswith("file:") or troubles.append(request.url))
    page.goto((out / "report.html").as_uri())
    yield page
    assert (troubles, page.title() == "run") == ([], False)
    page.context.close()


def listed(page):
    return page.locator("#students tbody tr:visible a").all_inner_texts()


def test_answers_that_mean_the_same_are_one_group(page):
    assert page.locator("#topic-quiz .group .size").all_text_contents() == [
        f"{count} students" for count in (7, 5, 5, 5, 2, 2, 2)
    ]
    group = page.locator("#topic-quiz .group", has_text="Square the error")
    assert group.first.locator(".answered pre").all_text_contents() == SQUARES[:5]


def test_a_student_is_found_by_any_form_of_their_name_id_or_address(page):
    forms = {
        "1801": ["Ada Lovelace", " lovelace,  ADA", "1801 ", "001801", "Ada Lovelace (1801)", "lovelaceada"],
        "1802": ["muller", "Mueller", "Mu\u0308ller", "jorg m", "PERSON1@uni.example"],
        "1803": ["lukasz", "obrien", "O\u2019Brien"],
        "1804": ["петров иван"],
    }
    for id, searches in forms.items():
        for search in searches:
            page.get_by_label("Find a student").fill(search)
            assert listed(page) == [id], search
    page.get_by_label("Find a student").fill("Ada Müller")
    assert listed(page) == []


def test_back_and_reload_keep_the_view(page):
    page.get_by_label("Find a student").fill("e")
    for _ in range(2):
        page.locator("#students th").nth(1).click()
    page.locator("#topic-double .group > summary").click()
    before, dialog = listed(page), page.locator("dialog")
    assert before[0] == "1804"

    def is_as_before():
        playwright.expect(dialog).to_be_hidden()
        assert (listed(page), page.get_by_label("Find a student").input_value()) == (before, "e")
        assert page.locator("#topic-double .group").get_attribute("open") is None

    for leave in (page.go_back, lambda: page.keyboard.press("Escape"), page.get_by_text("Close").click):
        page.locator("#students tbody a").first.click()
        page.get_by_role("button", name="Next").click()
        leave()
        page.wait_for_url(lambda url: "#student" not in url)
        is_as_before()
    page.locator("#students tbody a").first.click()
    page.get_by_text("Their feedback page").click()
    page.wait_for_url("**/feedback/*")
    page.go_back()
    playwright.expect(dialog).to_contain_text("Иван")
    page.go_back()
    is_as_before()
    page.reload()
    is_as_before()


@pytest.mark.parametrize("width", [1280, 390])
def test_nothing_is_cut_off_and_names_stay_in_view(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    assert LONG in page.locator("#topic-double .gist").inner_text()
    cut = "all => all.filter(each => each.scrollWidth > each.clientWidth + 1).length"
    assert page.locator("html, .gist, .what, .remark").evaluate_all(cut) == 0
    page.locator("#students .scroll").evaluate("box => { box.scrollIntoView(); box.scrollLeft = 900 }")
    on_top = """name => {
        const box = name.getBoundingClientRect();
        return document.elementFromPoint(box.x + 5, box.y + 5) === name;
    }"""
    assert page.locator("#students").get_by_text("Ada Lovelace").evaluate(on_top)


def test_a_name_in_a_group_opens_that_exercise_with_its_figures_and_line(page):
    page.locator("#topic-plot .members a").first.click()
    topic = page.locator("dialog .topic[data-id=plot]")
    playwright.expect(topic.locator("h3")).to_be_in_viewport()
    playwright.expect(topic.get_by_alt_text("Figure 1")).to_be_in_viewport()
    playwright.expect(topic.locator(".marked")).to_be_in_viewport()
    assert "tow" in topic.locator(".marked").inner_text()
    assert topic.locator("img").evaluate_all("all => all.map(each => each.naturalWidth > 0)") == [True] * 3
    page.go_back()
    page.locator("#topic-double .members a").first.click()
    playwright.expect(page.locator("dialog .topic[data-id=double] .marked")).to_be_in_viewport()


def test_a_feedback_page_has_each_question_with_its_answer_and_comments_at_their_lines(page, out):
    path = next(out.glob("feedback/*1801*"))
    page.goto(path.as_uri())
    asked = " ".join(page.locator(".asked").nth(1).inner_text().split())
    assert asked.startswith("Question 2 One third? Your answer 0.5 ✗ That is not the right answer.")
    assert "Which list?" in page.locator("[data-piece='essay.md'] [data-line='6'] + .comment").inner_text()
    assert "Label it." in page.locator("[data-piece='Cell 1'] [data-line='2'] + .comments").inner_text()
    assert page.locator("script, .piece a").count() == 0
    assert "$a*b*c$" in page.locator("[data-piece='essay.md']").inner_text()
    saved = page.locator(".saved").all_inner_texts()
    assert saved == ["[This output needs a script, so it is not shown.]", "| 7 | 8\n\n[a picture]", "100%"]

    text = PageText(path.read_text("utf-8")).text
    assert "   2  plt.plot([1, 2])\n      ^ Comment on line 2: Label it.\n   3  plt.show()" in text
    assert "  - one [link](javascript:alert(1))\n      ^ Comment on line 6: Which list?\n  - two" in text
    assert "Says why\nHalf a reason.\n0.5 of 1" in text


def test_pictures_that_do_not_fit_the_report_lie_beside_it(tmp_path, monkeypatch):
    monkeypatch.setattr(figures, "ROOM", 10)
    shared = {f"{n:016}.png": b'"data:image/png;base64,QUJD"' for n in range(2)} | {
        "f" * 16 + ".svg": b'"svg"'
    }
    found = figures.placed(tmp_path, shared, shared.get)
    assert found == shared | {f"{1:016}.png": b'"report-figures/0000000000000001.png"'}
    assert [path.read_bytes() for path in tmp_path.glob("*/*")] == [b"ABC"]
    figures.placed(tmp_path, [], shared.get)
    assert not list(tmp_path.glob("*/*"))
