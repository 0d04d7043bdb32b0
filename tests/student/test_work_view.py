"""The one view of a student's work, whatever that holds."""

import json
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import REPOSITORY, notebook

from grader.course import notebook as notebooks
from grader.course.course import Course
from grader.report import work
from grader.report.page_text import PageText

COURSE = Course(REPOSITORY)
TAGS = {"section", "div", "p", "h4", "h5", "h6", "ul", "ol", "li", "pre", "code", "em", "strong", "s", "hr"}
TAGS |= {"blockquote", "table", "thead", "tbody", "tr", "th", "td", "br", "b", "span", "img"}
BITS = ["\n", "\n\n", "\r", "- ", "1. ", "> ", "# ", "    ", "```", "|", "|-|", "*", "$", "\\", "word", "\0"]
BITS += [
    "<script>",
    "<a href=x>",
    "[a](b)",
    "![a](b)",
    "<http://a.b>",
    "[a]: b",
    "&lt;",
    '" onclick="',
    "\x0c",
]
JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(BITS),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["data", "text", "text/html", "image/png", "image/svg+xml"]), inner)
    ),
    max_leaves=8,
)


class Inert(HTMLParser):
    def handle_starttag(self, tag, attrs):
        assert tag in TAGS
        for name, value in attrs:
            assert re.fullmatch(r"class|start|alt|tabindex|aria-\w+|data-\w+", name) or (
                name == "src" and value.startswith("data:image/")
            )


def essay(text):
    return work.listings({"a.md": text.encode()}, "a.md", None, whole=True)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(BITS), max_size=25).map("".join))
def test_markdown_stays_inert_and_a_comment_on_any_line_is_shown_once(text):
    comments = [work.LineComment("a.md", n, f"<remark {n}>") for n in range(text.count("\n") + 3)]
    page = str(work.view(COURSE, essay(text), comments))
    Inert().feed(page)
    assert [PageText(page).text.count(each.text) for each in comments] == [1] * len(comments)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(JSON, JSON)
def test_outputs_of_any_shape_stay_inert(outputs, attachments):
    text = {"cell_type": "markdown", "source": "Words", "attachments": attachments}
    saved = notebook({"source": "x = 1", "outputs": [outputs]}, text, {"source": "y", "outputs": outputs})
    pieces = work.listings({"a.py": notebooks.script(saved)}, "a.py", None, saved)
    assert [piece.name for piece in pieces] == ["Cell 1", "Text 1", "Cell 2"]
    Inert().feed(str(work.view(COURSE, pieces)))


@pytest.mark.parametrize(
    "text",
    [">" * 40 + " last", "[x]: last", "| a |\n|---|\n| 1 | last |", "<!-- last -->", "a " * 200_000 + "last"],
    ids=["deep", "reference", "extra cell", "comment", "long"],
)
def test_a_marker_sees_all_of_the_text(text):
    assert "last" in work.view(COURSE, essay(text))


def test_an_endless_output_is_cut_and_says_so():
    outputs = [{"output_type": "stream", "text": "line\n" * 5000}] * 2000
    saved = json.dumps({"cells": [{"cell_type": "code", "source": "x", "outputs": outputs}]}).encode()
    [piece] = work.listings({"a.py": notebooks.script(saved)}, "a.py", None, saved)
    assert "characters are left out" in piece.outputs[0].text
    assert "too large to show" in piece.outputs[-1].text
