"""Takes a student's name out of their own work, where they have written it there."""

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

from grader.report.work import Code
from grader.submissions.download import Student

T = TypeVar("T")

_HIDDEN = "[name]"
_FILE = re.compile(r"(?<![\w./\\-])[\w./\\-]{1,300}\.[A-Za-z]\w{1,4}\b")
_PROSE = re.compile(r'''#.*|"""(?s:.*?)"""|\'{3}(?s:.*?)\'{3}''')


class NameHider:
    """Hides one student's name. In code it hides only the whole name, as a single word may be a variable."""

    def __init__(self, student: Student | None) -> None:
        """With no student, it hides nothing."""
        student = student or Student(id="")
        words = re.findall(r"[^\W\d_]+", student.name) or re.findall(r"[^\W\d_]{2,}", student.id)
        orders = [words, words[1:] + words[:1], words[-1:] + words[:-1], words[:1] + words[-1:]]
        if len(words) == 1 and len(joined := words[0]) > 7:  # Canvas's files say `lovelaceada`
            cuts = [[joined[:n], joined[n:]] for n in range(2, len(joined) - 1)] if student.name else []
            orders = [*cuts, *(cut[::-1] for cut in cuts)]
        whole = [r"(?:[^\w\n]|_){0,3}".join(order) for order in orders if order[1:]]
        whole += [re.escape(student.email)] * bool(student.email)
        ids = [re.escape(id) for id in (student.id, *student.also) if id[2:]]
        # Only its capital tells the name Max from the word.
        alone = [f"(?-i:{word.capitalize()}|{word[0].upper()}{word[1:]})" for word in words if word[2:]]
        self._whole, self._prose = _hider(whole), _hider(whole + ids + alone)
        self._words = _hider(whole + ids + [word for word in words if word[2:]])

    def value(self, value: T) -> T:
        """A value, such as a result, with the name hidden in each of its texts."""
        return _each_text(value, self._message)  # type: ignore[no-any-return]

    def note(self, text: str) -> str:
        """A note about the hand-in's files. It holds no code, so each word of the name is hidden."""
        return self._words(text)

    def _message(self, text: str) -> str:
        return self._whole(_FILE.sub(lambda found: self._words(found[0]), text))

    def pieces(self, pieces: Sequence[Code]) -> list[Code]:
        """The pieces with the name hidden. Every line keeps its number."""
        return [self._piece(piece, is_first=not n) for n, piece in enumerate(pieces)]

    def _piece(self, piece: Code, is_first: bool) -> Code:
        if piece.form == "code":
            text = self._whole(_PROSE.sub(lambda found: self._prose(found[0]), piece.text))
        else:
            text = self._prose(piece.text)
        outputs = tuple(replace(each, text=self._message(each.text)) for each in piece.outputs)
        is_theirs = "." in piece.name and not is_first  # the graded file has the exercise's name
        return replace(
            piece, name=self._words(piece.name) if is_theirs else piece.name, text=text, outputs=outputs
        )


def _hider(patterns: list[str]) -> Callable[[str], str]:
    if not patterns:
        return str
    pattern = re.compile(rf"(?i)(?<![^\W_])(?:{'|'.join(sorted(patterns, key=len)[::-1])})(?![^\W_])")
    return lambda text: pattern.sub(_HIDDEN, text)


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, Struct):
        return replace(value, **{name: _each_text(each, change) for name, each in asdict(value).items()})
    if isinstance(value, tuple):
        return tuple(_each_text(each, change) for each in value)
    return change(value) if isinstance(value, str) else value
