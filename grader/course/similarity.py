"""Compares the texts of two forms of a question, to tell what an edit has changed."""

import re
from collections.abc import Sequence
from functools import lru_cache

ALIKE = 0.6
"""The likeness from which one text may be an edit of another. It is difflib's own default."""
_STRING_OR_COMMENT = re.compile(
    r"""(("{3}|'{3})(?:\\.|[^\\])*?\2|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|#[^\n]*""", re.DOTALL
)


def own_title(title: str) -> str:
    """The title that the teacher wrote. It is empty for a default such as `Question 3`."""
    return "" if re.fullmatch(r"Question \d+", title) else title


def statements(code: str) -> dict[int, str]:
    """Each line that holds code, by its number, without its comment."""
    lines = _STRING_OR_COMMENT.sub(r"\1", code).split("\n")
    return {number: line.rstrip() for number, line in enumerate(lines, 1) if line.strip()}


def closest(text: str, texts: Sequence[str], cutoff: float = 0) -> str:
    """The most similar of the texts, or nothing."""
    from difflib import get_close_matches

    return "".join(get_close_matches(text[:1000], texts, 1, cutoff))


@lru_cache(maxsize=256)  # a class shares few edits
def nearest_pairs(
    old: tuple[str, ...], new: tuple[str, ...], cutoff: float = 0
) -> tuple[tuple[str, str], ...]:
    """Each old text with a new one, where each of the two is the most similar to the other."""
    nearest = ((text, closest(text, new, cutoff)) for text in old)
    return tuple((text, found) for text, found in nearest if found and closest(found, old) == text)
