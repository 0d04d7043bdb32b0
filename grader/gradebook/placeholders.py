"""Puts HTML that is already drawn into a page, without passing it through the template again."""

from collections.abc import Iterable, Iterator

PLACEHOLDER = "<!-- drawn before -->"
"""No student's text can hold this, since templates escape the `<`."""


def filled(page: str, *gaps: Iterable[bytes]) -> Iterator[bytes]:
    """The page, with each `PLACEHOLDER` in turn replaced by the pieces of one of `gaps`."""
    first, *rest = page.encode(errors="replace").split(PLACEHOLDER.encode())
    yield first
    for pieces, text in zip(gaps, rest, strict=False):
        yield from pieces
        yield text
