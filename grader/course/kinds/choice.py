"""Pick one choice, or several."""

import re
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from string import ascii_lowercase
from typing import Any

from msgspec.structs import replace

from grader.course import model, randomness
from grader.course.kind import Answer, Fault, Kind, Mark, Option, Question, Unreadable
from grader.course.picking import pick
from grader.course.problems import did_you_mean, quoted
from grader.course.similarity import ALIKE, closest
from grader.course.spec import CommonSpec


class Choice(Kind):
    keys = ("choices", "several", "shuffle", "answer")
    needs_module = False

    def faults(self, task: CommonSpec) -> Iterable[Fault]:
        texts = _texts(task)
        if not 2 <= len(texts) <= 26:
            yield Fault(("choices",), "A `choice` question needs from 2 to 26 `choices`.")
        if not task.answers and not task.released:
            message = "No choice is right. Add `answer`, with the text or the letter of the right one."
            yield Fault(("answer",), message)
        for answer in task.answers:
            if answer is not None and _position(answer, texts) is None:
                remedy = did_you_mean(answer, texts) or " Write a choice's text, or its letter: a, b, c..."
                yield Fault(("answer",), f"The answer {quoted(answer)} is not one of the choices.{remedy}")

    def with_key(self, task: CommonSpec) -> model.Exercise:
        texts = _texts(task)
        right = {_position(answer, texts) for answer in task.answers}
        written = enumerate(task.choice_specs)
        choices = tuple(
            model.Choice(text=texts[n], why=each.why, right=n in right, position=n) for n, each in written
        )
        return replace(self.exercise, choices=choices, several=task.several or len(right) > 1)

    @property
    def _by_label(self) -> dict[str, model.Choice]:
        return dict(zip(ascii_lowercase, self.exercise.choices, strict=False))

    def present(self) -> Question:
        options = tuple(Option(label, choice.text) for label, choice in self._by_label.items())
        return Question(code=self.code, options=options, several=self.exercise.several)

    def _parse(self, typed: Sequence[str]) -> Answer:
        picked = set(pick(self.present().options, typed, "choices"))
        if len(picked) > 1 and not self.exercise.several:
            raise Unreadable("Pick just one choice.")
        return tuple(sorted(picked))

    def mark(self, answer: Answer, printed: str) -> Mark:
        right = {label for label, choice in self._by_label.items() if choice.right}
        if not self.exercise.several:  # one was asked for, even if the key has been widened since
            return Mark(not right.isdisjoint(answer))
        hits, misses = len(right.intersection(answer)), len(set(answer) - right)
        wrong = len(self.exercise.choices) - len(right)
        # The wrong choices together cost what the right ones earn, so picking them all earns nothing.
        credit = Fraction(hits, len(right) or 1) - Fraction(misses, wrong or 1)
        note = "" if not hits else "mixed" if misses else "some"
        return Mark(set(answer) == right, note, max(credit, Fraction(0)))

    def likeliest(self, earlier: Kind, answer: Answer) -> Answer:
        labels = {option.text: option.label for option in self.present().options}
        counterparts = self._counterparts(earlier)
        picked = [option.text for option in earlier.present().options if option.label in answer]
        if set(picked) - counterparts.keys() and set(self._needed()) - set(counterparts.values()):
            raise Unreadable("A choice that is gone may have become a right one.")
        return tuple(labels[counterparts[text]] for text in picked if text in counterparts)

    def has_key_of(self, earlier: Kind) -> bool:
        return set(self._needed()) == set(map(self._counterparts(earlier).get, earlier._needed()))

    def _counterparts(self, earlier: Kind) -> dict[str, str]:
        """Pair the options. Texts that are not much alike pair only if they have the same position."""
        then, now = ({c.text: c.position for c in kind.exercise.choices} for kind in (earlier, self))
        pairs = super()._counterparts(earlier).items()
        return {old: new for old, new in pairs if then[old] == now[new] or closest(old, [new], ALIKE)}

    def _needed(self) -> Iterable[str]:
        return (choice.text for choice in self.exercise.choices if choice.right)

    def meaning(self, answer: Answer) -> object:
        """The picked choices: by position if the question has variables, and otherwise by text."""
        picked = [self._by_label[label] for label in answer]
        return sorted(str(choice.position) if self.exercise.values else choice.text for choice in picked)

    def reasons(self, answer: Answer) -> list[str]:
        whys = ((label, self._by_label[label].why) for label in answer)
        return [f"{label}) " * (len(answer) > 1) + why for label, why in whys if why]

    def lint(self) -> Iterable[Fault]:
        choices = self.exercise.choices
        texts = [" ".join(choice.text.split()) for choice in choices]
        folded = [text.casefold() for text in texts]
        for n, text in enumerate(texts):
            place, is_code = ("choices", n), any(mark in text for mark in "`'\"")
            if text in texts[:n]:
                yield Fault(place, f"The choice {quoted(text)} is there twice. Change one.")
            elif folded[n] in folded[:n] and not is_code:
                yield Fault(
                    place, f"{quoted(text)} has a twin in another letter case. Put code in backticks."
                )
            if not choices[n].why.strip() and not self.exercise.why.strip():
                yield Fault(place, f"The choice {quoted(text)} gives no reason. Add `why`.", warning=True)
        if all(choice.right for choice in choices):
            yield Fault(("answer",), "Every choice is right, so guessing wins. Add a wrong one.")

    def release(self, task: CommonSpec, hide: Callable[[str], str]) -> dict[str, Any]:
        texts = _texts(task)
        if task.shuffles:  # the teacher's own order, with the right one first, must not show through
            texts = [texts[n] for n in randomness.shuffled(texts, self.exercise.id)]
        several = {"several": True} if self.exercise.several else {}
        return {"choices": list(map(hide, texts)), **several, "shuffle": task.shuffles}


def _texts(task: CommonSpec) -> list[str]:
    return [(choice.text or "").strip() if choice else "" for choice in task.choice_specs]


def _position(answer: str, texts: list[str]) -> int | None:
    """The position of the choice that `answer` names: by its text, or else by its letter."""
    answer = answer.strip()
    if answer in texts:
        return texts.index(answer)
    position = ord(answer.lower()) - ord("a") if re.fullmatch("[A-Za-z]", answer) else len(texts)
    return position if position < len(texts) else None
