"""What is wrong with a course's files, and where."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct, structs

from grader.errors import GradeError

MOST_SHOWN = 50

Place = tuple[str | int, ...]
"""The keys and positions that lead to a value in a YAML file."""


class Problem(Struct, frozen=True, order=True):
    file: str
    line: int
    message: str
    """The cause and the remedy."""
    warning: bool = False
    """It may be harmless, so `verify` fails for it only under --strict."""
    detail: tuple[str, ...] = ()
    """Lines for `verify` to show under it, such as a diff."""

    def with_detail(self, *lines: str) -> "Problem":
        return structs.replace(self, detail=(*self.detail, *lines))

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


class SpecError(GradeError):
    """Everything that is wrong with one exercise, quiz or other YAML file."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(sorted(set(problems)))
        super().__init__(self.problems)

    def __str__(self) -> str:
        lines = [str(problem) for problem in self.problems[:MOST_SHOWN]]
        if len(self.problems) > MOST_SHOWN:
            lines.append(f"... and {len(self.problems) - MOST_SHOWN} more.")
        return "\n".join(lines)


def shown(path: Path) -> str:
    """A path as the user would type it, so that editors and terminals can follow it."""
    try:
        return path.relative_to(Path.cwd()).as_posix()
    except ValueError:
        return str(path)


def quoted(text: str) -> str:
    """A piece of a user's file, short and harmless enough to stand in a message."""
    short = text if len(text) <= 60 else text[:57] + "..."
    mark = '"' if "`" in short else "`"
    return mark + "".join(c if c.isprintable() else repr(c)[1:-1] for c in short) + mark


def did_you_mean(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence, with a space before it, that names the nearest known word. Empty if none is near."""
    from difflib import get_close_matches  # slow to import, and only needed after a mistake

    by_lower = {name.lower(): name for name in known}
    near = get_close_matches(word[:200].lower(), by_lower, n=1, cutoff=cutoff)
    return f" Did you mean {quoted(by_lower[near[0]])}?" if near else ""
