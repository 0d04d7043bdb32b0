import re

import pytest
from support import REPOSITORY, grade, write

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]


def prose(page):
    return re.sub(r"(?ms)^(`{3,}).*?^\1$|`[^`\n]*`", "", page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_the_readme_lists_every_page_and_the_test_command_that_ci_runs():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    command = re.search(r"(?m)^pip install .*pytest$", readme)[0]
    assert command in (REPOSITORY / ".ci/run").read_text(encoding="utf-8").splitlines()


def test_the_readmes_feedback_is_from_the_transcript_that_is_replayed():
    feedback = re.search(r"(?s)```text\n(.*?)```", PAGES[0].read_text(encoding="utf-8"))[1]
    assert feedback in (REPOSITORY / "docs/students.md").read_text(encoding="utf-8")


def test_the_example_of_hidden_checks_tells_right_from_wrong(tmp_path):
    checks = re.search(
        r"(?s)```python\n(.*?)```", (REPOSITORY / "docs/checks.md").read_text(encoding="utf-8")
    )[1]
    right = "def mean(xs): return sum(xs) / len(xs)\nprint(mean([int(x) for x in input().split()]))\n"
    write(tmp_path, {"exercises/mean/exercise.yaml": "title: Mean", "exercises/mean/checks.py": checks})
    write(tmp_path, {"solutions/mean.py": right, "wrong.py": right.replace("/", "//")})
    assert grade("mean", "solutions/mean.py", cwd=tmp_path).returncode == 0
    assert "Try a list of one or two numbers." in grade("mean", "wrong.py", cwd=tmp_path).stdout
