"""What the pages show of one graded submission: its pieces, and what it shares with others that are wrong."""

import re
from hashlib import blake2b

from grader.api import Graded
from grader.course import kinds
from grader.course.model import Exercise
from grader.gradebook.task_record import WrongWork
from grader.grading.verdict import Observation
from grader.report import work
from grader.report.text import excerpt, safe, shorten
from grader.report.work import Code

_MOST_FAILING = 50


def pieces(graded: Graded, in_quiz: bool) -> tuple[Code, ...]:
    """The pieces to show: the question, if there is one, and then the student's work."""
    exercise, submission = graded.exercise, graded.submission
    kind = kinds.of(exercise)
    asked = []
    if in_quiz or kind.typed:
        code = kind.present().code if kind.typed else ""
        text = f"{exercise.prompt}\n\n~~~~~~\n{code}\n~~~~~~" if code else exercise.prompt
        # Where the student's version is not known, this one may not be what they were asked.
        is_known = not (submission.fault or submission.problem)
        asked = [Code(safe(exercise.title), safe(text) if is_known else "", form="question")]
    if submission.fault and not submission.origin:
        return tuple(asked)
    if not submission.answer:
        diagnosis, whole = graded.result.diagnosis, bool(exercise.rubric)
        return *asked, *work.listings(
            graded.files, exercise.main, diagnosis, submission.notebook, whole=whole
        )
    answer, origin = submission.answer, submission.origin
    if origin and (submission.fault or origin.is_vague):
        answer = origin.typed
    elif graded.answer:
        answer = kind.spelt_out(answer)
    return *asked, Code(
        safe(f"Answer: {exercise.title}"), excerpt("\n".join(answer), lines=60), form="answer"
    )


def wrong_work(graded: Graded, listed: tuple[Code, ...], start: int, in_quiz: bool) -> WrongWork | None:
    """How the work went wrong, if it did. `start` is the index of `listed[0]` in `Record.code`."""
    exercise, verdict, result = graded.exercise, graded.verdict, graded.result
    own = [n for n, piece in enumerate(listed) if piece.form in ("code", "answer")]
    if not own or not verdict.failures or verdict.broken:
        return None
    failing = result.problems
    place = max(own, key=lambda n: _relevance(listed[n], exercise, failing[0].message))
    diagnosis = result.diagnosis.message if result.diagnosis else ""
    found = verdict.finding.kind if verdict.finding else ""
    gist = diagnosis if found in ("mistake", "forbidden") else failing[0].message
    gist = shorten(" ".join(gist.split()), 1000)
    traits: object = [_trait(seen, bool(exercise.values)) for seen in verdict.observations]
    if found == "mistake":
        traits = gist
    if graded.submission.answer:
        # Labels differ between students whose choices were shuffled, and the texts do not.
        lines = listed[place].text.split("\n")
        lines = sorted(line.partition(") ")[2] or line for line in lines) if exercise.choices else lines
        gist = "Answered `" + shorten(" / ".join(line.strip() for line in lines), 1000) + "`"
        if not graded.program:  # code that an answer makes is known by what it does, like any other
            traits = kinds.of(exercise).meaning(graded.answer) if graded.answer else gist
            if graded.answer and (known := kinds.of(exercise).mistake(graded.answer)):
                traits = ("mistake", exercise.mistakes.index(known) if exercise.values else known.say)
                gist = diagnosis = shorten(" ".join(safe(known.say).split()), 1000)
    return WrongWork(
        behaviour=blake2b(ascii((exercise.id, traits)).encode(), digest_size=8).hexdigest(),
        gist=f"{result.title}: {gist}" if in_quiz else gist,
        diagnosis=diagnosis,
        failing=failing[:_MOST_FAILING],
        code=start + place,
    )


def _relevance(piece: Code, exercise: Exercise, message: str) -> tuple[bool, bool, bool]:
    """The best sample has the faulty line. The next best is edited, and defines what the failure names."""
    written = piece.text.strip().encode()
    is_edited = not any(written in given for given in exercise.starter.values())
    defined = re.findall(r"(?m)^(?:def |class |(?=\w+ *=))(\w+)", piece.text)
    return bool(piece.marked), is_edited, not set(defined).isdisjoint(re.findall(r"`(\w+)", message))


def _trait(seen: Observation, versions: bool) -> tuple[str, ...]:
    """What programs must share to be one group. An error's message is left out, as it names variables."""
    if seen.status != "failed":
        return seen.status, seen.cause, seen.raised.type if seen.raised else ""
    return seen.status, seen.cause, "" if versions else seen.behaviour
