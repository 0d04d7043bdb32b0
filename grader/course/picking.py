"""Reads what a student typed to pick among options, or as a single answer."""

import re
from collections.abc import Sequence

from grader.course.kind import Answer, Option, Unreadable, labels_with_text
from grader.course.problems import quoted


def only(typed: Sequence[str], what: str) -> str:
    if len(typed) != 1:
        raise Unreadable(f"This question takes one answer: {what}.")
    return typed[0].strip()


def pick(options: Sequence[Option], typed: Sequence[str], what: str) -> Answer:
    """The labels meant by `b`, `B)`, `a, c`, `ac`, an option's own text, or the stored form `b) its text`."""
    labels = {option.label for option in options}
    picked: list[str] = []
    for text in typed:
        words = re.findall(r"[^\s,;().]+", text.lower())
        label, stored, rest = text.partition(") ")
        named = labels_with_text(options, text, picked)
        if stored and (found := labels_with_text(options, rest, picked)):
            # The text wins over the label, so an answer outlives a change of the options' order.
            picked.append(label if label in found else found[0])
        elif len(words) == 1 and words[0] in labels:
            if text.isupper() and any(o.text == text and o.label != words[0] for o in options):
                raise Unreadable(f"{text} could mean {words[0]}) or {named[0]}). Type the small letter.")
            picked += words
        elif named:
            picked.append(named[0])
        elif words and labels.issuperset(words):
            picked += words
        elif stored and label in labels:
            picked.append(label)
        elif len(words) == 1 and words[0].isalpha() and list(words[0]) == sorted(labels & set(words[0])):
            picked += words[0]
        else:
            span = f"{options[0].label} to {options[-1].label}"
            raise Unreadable(f"{quoted(text)} is not one of the {what}, which go from {span}.")
    return tuple(picked)
