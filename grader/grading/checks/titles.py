"""What each check is called, and what it weighs."""

import re
from collections import Counter
from fractions import Fraction

import pytest

from grader.grading.checks.messages import Title


def titles(items: list[pytest.Item]) -> list[Title]:
    """Title the checks. A parametrized one splits its weight, and is numbered, since ids show values."""
    families = [item.nodeid.partition("::")[2].partition("[")[0] for item in items]
    sizes, seen = Counter(families), Counter[str]()
    found = []
    for item, family in zip(items, families, strict=True):
        seen[family] += 1
        marker = item.get_closest_marker("weight")
        weight = Fraction(str(marker.args[0])) if marker else Fraction(1)
        if weight < 0:
            raise ValueError(f"the weight of {family} is negative")
        docstring = getattr(getattr(item, "obj", None), "__doc__", None) or ""
        text = " ".join(docstring.strip().split("\n\n")[0].split()) or _in_words(family.rpartition(":")[2])
        if sizes[family] > 1:
            text += f" ({seen[family]} of {sizes[family]})"
        part = item.get_closest_marker("part")
        key = f"{family} {seen[family]}"
        found.append(Title(key, text, weight / sizes[family], str(part.args[0]) if part else ""))
    return found


def _in_words(name: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).removeprefix("test").replace("_", " ").split()
    return " ".join(word if word.isupper() else word.lower() for word in words) or name
