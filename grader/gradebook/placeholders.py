"""Sets pieces that are already drawn into a page, without passing them through its template again."""

from collections.abc import Iterable, Iterator

PLACEHOLDER = "<!-- drawn before -->"
"""No student's text can hold it, since templates escape the `<`."""


def filled(page: str, *gaps: Iterable[bytes]) -> Iterator[bytes]:
    """The page, with the pieces of each gap in place of each `PLACEHOLDER` in turn."""
    first, *rest = page.encode(errors="replace").split(PLACEHOLDER.encode())
    yield first
    for pieces, text in zip(gaps, rest, strict=False):
        yield from pieces
        yield text
