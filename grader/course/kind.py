"""What a kind of exercise decides for itself. Each kind is a subclass, in a file of `kinds/`.

A kind runs nothing. It says what is to be run, and the layers above run it.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple

from msgspec import Struct, to_builtins

from grader.course import randomness
from grader.course.decoding import source_of, text_of
from grader.course.model import PYTHON_FILE, Exercise, Files, Mistake
from grader.course.problems import Place, quoted
from grader.course.similarity import ALIKE, closest, nearest_pairs, own_title, statements
from grader.course.spec import CommonSpec
from grader.errors import GradeError

LONGEST = 100_000
MOST_PARTS = 500
CHECKED = ("solution", "cases", "forbid", "equivalent", "tolerance")
"""The keys of a kind that has a solution, and cases or checks to prove it."""

Answer = tuple[str, ...]

_STORED = re.compile(r"(\w|\d+)\) (?!(?:\w+\)[ ,]*)+$)(.*)", re.DOTALL)  # `b) its text`, but not `a) c)`


class Unreadable(GradeError):
    """What was typed is no answer at all, right or wrong. The message says what to type."""


class Option(Struct, frozen=True):
    """A choice or a line to pick. Its label is what the student types."""

    label: str
    text: str


class Question(Struct, frozen=True, kw_only=True):
    """What the terminal and the browser show. It holds nothing of the key."""

    code: str = ""
    pieces: tuple[str, ...] = ()
    """The code around the blanks: one piece more than there are blanks."""
    options: tuple[Option, ...] = ()
    several: bool = False
    """More than one option may be picked."""
    multiline: bool = False
    """The answer may have more than one line."""


class Stamp(NamedTuple):
    """Digests of what a question asks. Its id and the order of its options do not count."""

    words: str
    code: str
    options: str
    several: bool
    comments: str
    """A digest that covers comments too. Most change nothing, but one may state the task."""

    def __str__(self) -> str:
        return f"{self.comments}-{self.words}{self.code}{self.options}{'n' if self.several else '1'}"

    def matches(self, written: str, *, comments: bool = True) -> bool:
        if comments:
            return written == str(self)
        return written.partition("-")[2] == str(self).partition("-")[2]

    @staticmethod
    def is_for_one(written: str) -> bool:
        return written.endswith("1")


class Fault(NamedTuple):
    """Something for the teacher to mend."""

    place: Place
    message: str
    line: int = 0
    """If it is set, the fault is on that line of the code that `place` names."""
    warning: bool = False


class Mark(Struct, frozen=True):
    """The outcome for work that need not be run. It holds nothing of the key."""

    right: bool
    note: str = ""
    """Names a near miss, for `templates/cause/answer.txt`."""
    credit: Fraction | None = None


class Runnable(Struct, frozen=True):
    """Code that the exercise's cases and checks are to decide on."""

    exercise: Exercise
    files: Files
    secret: bool = False
    """The cases were made from the key, so they count as hidden checks."""


class NoKey(GradeError):
    """No answer can be marked, through a fault of the exercise. The message is for the teacher."""


class Kind:
    """The base of all kinds. An instance answers questions about one version of one exercise."""

    keys: ClassVar[tuple[str, ...]] = ()
    """The YAML keys that this kind takes, among those that only some kinds take."""
    typed: ClassVar[bool] = True
    """The student types or picks an answer. Otherwise they hand in files."""
    work_file: ClassVar[str] = PYTHON_FILE
    """The name of the file that is graded, and of the starter and the solution. `{}` stands for the id."""
    by_hand: ClassVar[bool] = False
    """The work is prose. Nothing checks it, and all of its points are the rubric's."""
    runs_work: ClassVar[bool] = False
    """Marking runs code that the student wrote or put together."""
    needs_module: ClassVar[bool] = True
    """Its code is run as a module, which is named by the id."""
    shows_cases: ClassVar[bool] = True
    may_be_empty: ClassVar[bool] = False
    """Typing nothing is an answer."""
    mistakes_are_answers: ClassVar[bool] = False
    """A known mistake is a wrong `answer`, and not an edit of the solution."""

    def __init__(self, exercise: Exercise) -> None:
        self.exercise = exercise

    @property
    def code(self) -> str:
        return text_of(self.exercise.starter.get(self.exercise.main, b"")).rstrip()

    # Reading the course

    @staticmethod
    def files(id: str, task: CommonSpec, starter: Files, solution: Files) -> tuple[Files, Files]:
        """The starter that is handed out and the solution, from those that the teacher wrote."""
        return starter, solution

    def faults(self, task: CommonSpec) -> Iterable[Fault]:
        """What keeps the exercise from being used at all. A value that could not be read is None."""
        return ()

    def with_key(self, task: CommonSpec) -> Exercise:
        """The exercise, with what only this kind reads from a task that has no faults."""
        return self.exercise

    # Asking

    def present(self) -> Question:
        return Question(code=self.code)

    @property
    def shown(self) -> str:
        """A digest of the question as it is shown, with its options in order, and nothing of the key."""
        exercise = self.exercise
        asked = to_builtins((self.present(), exercise.forbid, () if self.typed else exercise.cases))
        return randomness.digest(
            exercise.id, exercise.kind, own_title(exercise.title), exercise.prompt, asked
        )

    def read(self, typed: Sequence[str]) -> Answer:
        """What was typed or stored, in its plainest form: options become their labels. Raises Unreadable."""
        if sum(map(len, typed)) > LONGEST or len(typed) > MOST_PARTS:
            raise Unreadable(f"An answer can have at most {LONGEST:,} characters and {MOST_PARTS} parts.")
        # A console that is set to the wrong encoding yields lone surrogates, which no file can hold.
        texts = [text.encode(errors="replace").decode() for text in typed]
        if not any(text.strip() for text in texts) and not self.may_be_empty:
            raise Unreadable("The answer is empty.")
        return self._parse(texts)

    def _parse(self, typed: Sequence[str]) -> Answer:
        return tuple(typed)

    def from_file(self, content: bytes) -> Sequence[str]:
        """The answer that a file stands for: the finished program, or else the text as it would be typed."""
        text = source_of(content)
        if text.rstrip() == self.code:
            raise Unreadable("The file is the starter, unchanged.")
        return self._from_text(text)

    def _from_text(self, text: str) -> Sequence[str]:
        return [text.strip("\n")]

    def stored(self, typed: Sequence[str]) -> Answer:
        """The answer as it is stored. An option keeps its text, which `read` prefers to its label."""
        answer = self.read(typed)
        texts = {option.label: option.text for option in self.present().options}
        return tuple(f"{label}) {texts[label]}" for label in answer) if texts else answer

    def spelt_out(self, typed: Sequence[str]) -> Answer:
        """The answer as it is shown beside the question."""
        return self.stored(typed)

    # Reading an earlier answer

    @cached_property
    def stamp(self) -> Stamp:
        exercise, asked, digest = self.exercise, self.present(), randomness.digest
        prompt = [line.rstrip() for line in exercise.prompt.strip().splitlines()]
        beside = {n: text_of(file).splitlines() for n, file in exercise.starter.items() if n != exercise.main}
        return Stamp(
            digest(exercise.kind, own_title(exercise.title), prompt),
            digest(*statements(asked.code).values(), sorted(beside.items())),
            digest(*sorted(option.text for option in asked.options)),
            asked.several,
            digest(*asked.code.split()),
        )

    def anchor(self, answer: Answer) -> str:
        """A word to store with the answer, where `recall` needs more than the stamp to find its meaning."""
        return ""

    def recall(self, typed: Sequence[str], anchor: str = "") -> Answer:
        """Like `read`, but an option that was stored with its text must still be there with that text."""
        answer, texts = self.read(typed), {option.label: option.text for option in self.present().options}
        for text in typed if texts else ():
            if (stored := _STORED.fullmatch(text)) and text not in texts.values():
                is_there = stored[2].rstrip() in map(str.rstrip, texts.values())
                if not is_there and stored[1] not in labels_with_text(self.present().options, stored[2], ()):
                    raise Unreadable(f"{quoted(stored[2])} is no longer offered.")
        return answer

    def may_have_offered(self, typed: Sequence[str]) -> bool:
        """Whether an answer that cannot be read may be an option of an earlier edition."""
        texts = [option.text for option in self.present().options]
        return bool(texts) and any(
            _STORED.fullmatch(text) or closest(text, texts, ALIKE) for text in typed[:MOST_PARTS]
        )

    def follow(self, earlier: "Kind", stored: Answer) -> Answer:
        """The same answer in this edition, with its meaning unchanged. Raises Unreadable if there is none."""
        return self.recall(stored)

    def likeliest(self, earlier: "Kind", answer: Answer) -> Answer:
        """Guess the answer in this edition that is most like the earlier one. Raises Unreadable."""
        return self.read(answer)

    def has_key_of(self, earlier: "Kind") -> bool:
        """Whether the key is the same as in the earlier edition."""

        def key(exercise: Exercise) -> object:
            return exercise.cases, exercise.forbid, exercise.code_of(exercise.checks).splitlines()

        return key(self.exercise) == key(earlier.exercise)

    def is_fair_to(self, earlier: "Kind", answer: Answer) -> bool:
        """Whether the earlier form asked the same, and offered all that the right answer needs."""
        offered = {option.text for option in earlier.present().options}
        return self.asks_as(earlier) and offered.issuperset(self._needed())

    def asks_as(self, earlier: "Kind") -> bool:
        """Whether the two differ in nothing that is shown, except in their options."""
        then, now = earlier.stamp, self.stamp
        return (then.words, then.code, then.comments) == (now.words, now.code, now.comments)

    def _counterparts(self, earlier: "Kind") -> dict[str, str]:
        """Map each earlier option to today's text. A removed and a new one pair if each is the nearest."""
        then, now = ([option.text for option in kind.present().options] for kind in (earlier, self))
        gone, new = tuple(text for text in then if text not in now), tuple(t for t in now if t not in then)
        return {text: text for text in then if text in now} | dict(nearest_pairs(gone, new))

    def _needed(self) -> Iterable[str]:
        """The texts of the options that make the right answer."""
        return ()

    def credit(self, answer: Answer) -> Fraction | None:
        """The answer's share of the points, if that is known without running anything."""
        mark = None if self.key_program else self.mark(answer, "")
        return Fraction(mark.right or mark.credit or 0) if isinstance(mark, Mark) else None

    # Marking

    @property
    def key_program(self) -> Literal["starter", "solution"] | None:
        """The teacher's program whose output is the key, if there is one."""
        return None

    def program(self, answer: Answer) -> Files:
        """The code that an answer makes. Most kinds make none."""
        return {}

    def mark(self, answer: Answer, printed: str) -> Mark | Runnable:
        """Mark an answer, or say what to run. `printed` is the output of `key_program`. Raises NoKey."""
        return Runnable(self.exercise, self.program(answer))

    def mark_files(self, files: Files) -> Mark | Runnable:
        """Mark the files of a kind that is not typed, or say what to run."""
        return Runnable(self.exercise, files)

    def mistake(self, answer: Answer) -> Mistake | None:
        """The known wrong answer that this is, if it is one."""
        return None

    def wrong_answer(self, mistake: Mistake) -> Answer:
        """What a student who makes that mistake types. Raises Unreadable."""
        return self.read([mistake.answer or ""])

    def meaning(self, answer: Answer) -> object:
        """A value that is equal for wrong answers that are one mistake. With variables, all are equal."""
        return None if self.exercise.values else answer

    def reasons(self, answer: Answer) -> list[str]:
        """What the teacher says about this very answer."""
        return []

    # Proving

    def lint(self) -> Iterable[Fault]:
        """Faults in the key that show without running anything."""
        return ()

    def prove(self, passes: Callable[[Answer], bool]) -> Iterable[Fault]:
        """Faults that show by comparing with the solution, or by trying answers."""
        return ()

    def can_write(self, code: str) -> bool:
        """Whether a student could hand in this edit of the solution, which makes it a fair mutant."""
        return False

    def mutants(self, code: str) -> Iterable[tuple[int, str]]:
        """Wrong versions of the solution that are this kind's own, each with the line that it changes."""
        return ()

    # Releasing

    def release(self, task: CommonSpec, hide: Callable[[str], str]) -> dict[str, Any]:
        """The kind's own keys in the students' copy. `hide` takes the variables out of a template."""
        return {}

    # Faults that several kinds look for

    def _unchecked(self) -> Iterable[Fault]:
        is_marked = self.exercise.notebook and self.exercise.rubric and not self.exercise.points
        if not (self.exercise.is_checked or self.exercise.released or is_marked):
            message = "Nothing checks this exercise. Add `cases`, or a checks.py beside exercise.yaml."
            yield Fault(("cases",), message)

    def _codeless(self) -> Iterable[Fault]:
        if not self.code:
            message = f"The question has no code. Write starter/{self.exercise.main}, or add `starter`."
            yield Fault(("starter",), message)


def labels_with_text(options: Sequence[Option], text: str, picked: Sequence[str]) -> list[str]:
    """The labels of the options that best match a text. Among equal ones, those not yet picked."""
    for plain in (str.rstrip, str.strip, lambda words: " ".join(words.replace("`", "").casefold().split())):
        wanted = plain(text)
        if found := [option.label for option in options if plain(option.text) == wanted]:
            return [label for label in found if label not in picked] or found
    return []
