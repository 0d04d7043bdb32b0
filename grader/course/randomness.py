"""Random draws that are the same on every machine.

`random` promises the same numbers across Python versions only for `random()` itself, so each draw
here is a SHA-256 of what it is about. Changing this file changes every student's version.
"""

import json
import unicodedata
from collections.abc import Sequence


def student_key(student: str) -> str:
    """`AB12` and `ab12 ` are one student."""
    return unicodedata.normalize("NFC", student.strip().casefold())


def lot(*about: object) -> int:
    """A large whole number that looks random, and depends only on the arguments."""
    from hashlib import sha256  # most exercises draw nothing, and loading OpenSSL is slow

    return int.from_bytes(sha256(json.dumps(about).encode()).digest())


def digest(*about: object) -> str:
    return f"{lot(*about) % 16**8:08x}"


def shuffled(texts: Sequence[str], *about: object) -> list[int]:
    """The positions of `texts`, in an order that owes nothing to the order in which they came."""
    return sorted(range(len(texts)), key=lambda n: lot(*about, texts[n]))


def sample(size: int, count: int, *about: object) -> list[int]:
    """`count` different numbers below `size`."""
    moved: dict[int, int] = {}  # Fisher and Yates's shuffle, of a list that is never built
    drawn = []
    for n in range(count):
        pick = n + lot(*about, n) % (size - n)
        drawn.append(moved.get(pick, pick))
        moved[pick] = moved.get(n, n)
    return drawn
