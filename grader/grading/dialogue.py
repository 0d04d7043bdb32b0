"""Judges a conversation by a case's `dialogue`. The steps between two typed lines share one screen."""

from collections.abc import Sequence

from msgspec.structs import replace

from grader.course.model import DialogueStep
from grader.grading import showing, text_search
from grader.grading.verdict import Observation, Turn
from grader.sandbox.conversation import END_OF_INPUT, Conversation

MOST_TURNS = 100
"""How many of a conversation's last turns are kept for showing."""
_LONGEST_SCREEN = 2000


def lines(steps: Sequence[DialogueStep]) -> tuple[str, ...]:
    return tuple(line for step in steps for line in _typed(step))


def _typed(step: DialogueStep) -> list[str]:
    if step.type is None:
        return [END_OF_INPUT] if step.eof else []
    return [line + "\n" for line in step.type.removesuffix("\n").split("\n")]


def failure(
    steps: Sequence[DialogueStep], conversation: Conversation, has_crashed: bool
) -> Observation | None:
    """The first step that went wrong. If the code has crashed, that explains its last screen better."""
    screens, typed = (*conversation.screens, conversation.screen), 0
    last = len(screens) - 1
    for step in steps:
        if typed == last and has_crashed:
            return None
        if step.see is not None:
            seen = text_search.lacks(screens[typed], step.see)
        elif step.matches is not None:
            seen = text_search.unmatched(screens[typed], step.matches)
        else:
            typed += len(_typed(step))
            has_ended = typed > last or (step.asks and not conversation.is_waiting)
            seen = (
                Observation(cause="ended", behaviour=showing.behaviour("ended", last)) if has_ended else None
            )
        if seen is not None:
            return replace(seen, conversation=turns(conversation, typed))
    if conversation.is_waiting and not steps[-1].asks:
        return Observation(cause="input", raised=conversation.place)
    return None


def turns(conversation: Conversation, typed: int | None = None) -> tuple[Turn, ...]:
    """The conversation as the user saw it, up to the screen after `typed` lines."""
    screens = (*conversation.screens, conversation.screen)[: None if typed is None else typed + 1]
    answers = (*conversation.lines[: len(screens) - 1], None)
    pairs = list(zip(screens, answers, strict=True))[-MOST_TURNS:]
    return tuple(Turn(shown[-_LONGEST_SCREEN:], line) for shown, line in pairs)
