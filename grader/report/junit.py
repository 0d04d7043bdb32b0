"""Results as JUnit XML: a suite for each result, a test case for each check."""

from collections import Counter
from collections.abc import Iterable, Iterator
from xml.etree import ElementTree

from grader.report.result import Result
from grader.report.text import safe

_TAGS = {"passed": "", "failed": "failure", "skipped": "skipped"}


def document(results: Iterable[Result]) -> Iterator[str]:
    """The file in pieces, so that a large class is never in memory at once."""
    totals = _counts(Counter(_TAGS.get(c.status, "error") for result in results for c in result.checks))
    attributes = "".join(f' {name}="{count}"' for name, count in totals.items())
    yield f'<?xml version="1.0" encoding="utf-8"?>\n<testsuites name="grade"{attributes}>\n'
    for result in results:
        # XML cannot hold control characters at all, not even escaped.
        yield safe(ElementTree.tostring(_suite(result), encoding="unicode")) + "\n"
    yield "</testsuites>\n"


def _counts(tags: Counter[str]) -> dict[str, str]:
    kinds = {"failures": "failure", "errors": "error", "skipped": "skipped"}
    return {"tests": str(tags.total())} | {name: str(tags[tag]) for name, tag in kinds.items()}


def _suite(result: Result) -> ElementTree.Element:
    name = f"{result.student}.{result.exercise}" if result.student else result.exercise
    tags = [_TAGS.get(check.status, "error") for check in result.checks]
    suite = ElementTree.Element("testsuite", {"name": name, **_counts(Counter(tags))})
    properties = ElementTree.SubElement(suite, "properties")
    scores = (("score", result.score), ("max_score", result.max_score))
    for key, value in () if result.by_hand and not result.max_score else scores:
        ElementTree.SubElement(properties, "property", name=key, value=f"{value:.10g}")
    for check, tag in zip(result.checks, tags, strict=True):
        case = ElementTree.SubElement(suite, "testcase", classname=name, name=check.name)
        if tag:
            headline = check.message.partition("\n")[0] or check.status
            outcome = ElementTree.SubElement(case, tag, message=headline)
            # GitLab shows nothing of a suite but its test cases.
            advice = [result.diagnosis.message] if result.diagnosis and check is result.first_problem else []
            outcome.text = "\n\n".join([check.message, *advice])
            if tag != "skipped":
                outcome.set("type", check.status)
    if result.diagnosis:
        ElementTree.SubElement(suite, "system-out").text = result.diagnosis.message
    return suite
