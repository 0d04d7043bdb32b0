"""Looks for one small edit of the student's program that makes its checks pass, or those of one function."""

import ast
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cached_property, partial
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from grader.analysis import edits, syntax
from grader.analysis.changes.parts import wrong_text
from grader.analysis.changes.source import Change, EditableSource
from grader.analysis.changes.statements import first_value
from grader.analysis.forbid import offence
from grader.course.model import Case, Files
from grader.diagnosis import returns
from grader.diagnosis.attempt import Attempt, literal
from grader.diagnosis.explain import names_a_cause
from grader.diagnosis.reference import Reference
from grader.diagnosis.spectrum import Spectrum
from grader.diagnosis.trials import Trials
from grader.grading.compare import normal_output
from grader.grading.verdict import Finding, Observation, Verdict

BUDGET = 200
"""In runs of a light exercise."""
_CHANGES = 5000  # of one kind, that are weighed for one file
_FUNCTIONS = 3  # that are each given a search
_PROBES = 20  # cases that an edit must survive before the real checks see it
_ENOUGH = 3  # inputs, to believe the first edit that passes
# Faults of one line that no edit elsewhere could mend, except by luck.
_CERTAIN = (
    "misspelt", "undefined", "not_imported", "is_method", "square_call", "arguments", "none_in_place",
    "in_place", "never", "printed",
)  # fmt: skip
# For a kind of edit, the quick diagnoses that already explain it, and better than a hint could.
_SAYS_THE_SAME = {
    "missing_return": ("no_return", "empty_in_loop"),
    "print_for_return": ("printed",),
    "stored_none": ("in_place", "none_in_place"),
    "changed_in_loop": ("resized",),
    "emptiness": ("empty_other_kind", "empty_too_late"),
    "too_late": ("empty_too_late",),
    "depth": ("first_round", "reset", "step_outside", "empty_in_loop"),
    "bracket_kind": ("square_call", "not_callable"),
    "item_or_list": ("join",),
    "variable": ("misspelt", "undefined"),
    "dropped": ("dropped", "compares", "compares_unset"),
    "import": ("not_imported",),
    "text": ("text",),
}


def search(reference: Reference, attempt: Attempt, abandon: Callable[[], bool] | None) -> Finding | None:
    quick, abandon = attempt.verdict.finding, abandon or (lambda: False)
    is_slow = any(seen.status in ("timeout", "limit") for seen in attempt.verdict.failed_cells)
    is_excess = attempt.seen.status == "limit" and not (quick and names_a_cause(quick))
    if is_slow or is_excess or attempt.seen.cause in ("wall", "no_file") or (quick and _beyond_edits(quick)):
        return None
    if not any(_sources(attempt)) or abandon() or not reference.steps:
        return None
    with closing(Trials(reference, attempt, BUDGET)) as trials:
        before = trials.run(attempt.files, notes_lines=True)
        functions = list(dict.fromkeys(_subject(attempt, seen) for seen in before.failures))
        # A cause of the failure that the student is shown is not given up for news of another function.
        is_open = not (quick and names_a_cause(quick)) or quick.kind in ("unwritten", "missing")
        for function in functions[: _FUNCTIONS if is_open else 1]:
            if found := _Goal(reference, attempt, trials, before, function).reach(abandon):
                return _finding(quick if function == functions[0] else None, found)
    if abandon() or not is_open or (quick and quick.kind in ("unwritten", "missing")):
        return None
    for file, source in list(_sources(attempt))[:1]:
        if line := Spectrum(file, source, before, before.failures).lone_line():
            return attempt.finding("symptom", "lone_line", line, file=file, visible=attempt.is_limited)
    return None


def _beyond_edits(quick: Finding) -> bool:
    """No edit writes new code, so the student need not wait for the search."""
    wording = quick.kind == "output" and quick.problem in ("no_print", "braces")
    return wording or quick.kind in ("window", "cell") or quick.problem == "file"


def _finding(quick: Finding | None, found: Finding) -> Finding:
    if quick and quick.kind == "mistake":
        return replace(quick, file=found.file, line=found.line)
    if quick and quick.file in (None, found.file) and names_a_cause(quick):
        said = _SAYS_THE_SAME.get(str(found.facts["edit"]), ())
        same = quick.kind in said or quick.problem in said
        # Nothing else tells why a limit was reached.
        if same or quick.line == found.line or quick.kind == "loop":
            facts = {**quick.facts, **found.facts, "explained": quick.kind, "explained_line": quick.line}
            return replace(quick, kind="edit", line=found.line, facts={**facts, "same": same})
    return found


def _subject(attempt: Attempt, seen: Observation) -> str | None:
    """The function or method of the student's that a check called last."""
    own = {node.name for node in attempt.program().every(ast.FunctionDef)}
    return seen.missing or next((n for n in re.findall(r"(\w+)\(", seen.call or "")[::-1] if n in own), None)


def _sources(attempt: Attempt) -> Iterator[tuple[str, EditableSource]]:
    exercise = attempt.exercise
    written = [name for name, data in attempt.files.items() if data != exercise.starter.get(name)]
    for file in dict.fromkeys([exercise.main, *sorted(written)]):
        if file.endswith(".py") and file in attempt.files and (source := attempt.source(file)):
            yield file, source


class _Candidate(NamedTuple):
    file: str
    source: EditableSource
    change: Change
    odds: float
    """Against it. The lowest are tried first."""
    is_partial: bool
    """It must leave other checks failing."""
    is_expected: bool
    """It mends code that already looks wrong."""
    is_guess: bool

    @property
    def text(self) -> str:
        return self.source.apply(self.change)

    def rivals(self, best: "_Candidate") -> bool:
        """Whether it is about as likely, and on another line."""
        is_elsewhere = (self.file, self.change.line) != (best.file, best.change.line)
        return is_elsewhere and self.is_guess <= best.is_guess and self.odds <= 2 * best.odds


class _Goal:
    """To make the failing checks of one function pass, and to fail no others. Without a function, all."""

    def __init__(
        self, reference: Reference, attempt: Attempt, trials: Trials, before: Verdict, function: str | None
    ) -> None:
        self._reference, self._attempt, self._trials = reference, attempt, trials
        self._before, self._function = before, function
        self._wanted = [seen for seen in before.failures if function in (None, _subject(attempt, seen))]
        self._probes: list[Case] = []

    def reach(self, abandon: Callable[[], bool]) -> Finding | None:
        attempt, trials = self._attempt, self._trials
        first = attempt.about(self._wanted[0])
        if first.seen.cause == "missing" or returns.unwritten(first):
            return None
        passed = [seen for seen in self._before.observations if seen.status == "passed"]
        for seen in (*self._wanted[:_PROBES], *passed):
            if len(self._probes) < _PROBES:
                self._learn(self._before, seen)
        best: _Candidate | None = None
        rank = (1.0, True)
        for candidate in self._candidates():
            if abandon() or trials.budget <= 0 or (rank[0] == 0 and candidate.is_partial):
                break
            if best and self._is_thin and not candidate.rivals(best):
                continue
            files = {**attempt.files, candidate.file: candidate.text.encode()}
            if self._is_refuted(files):
                continue
            if (doubt := self._doubt(files)) >= 1 or doubt > (
                rank[0] if candidate.is_expected and not candidate.is_guess else 0
            ):
                continue
            if (is_partial := self._verify(files)) is None:
                continue
            if self._is_thin and (doubt, is_partial) == rank:
                return None  # the checks cannot tell which of two lines is the faulty one
            if (doubt, is_partial) < rank:
                best, rank = candidate, (doubt, is_partial)
                if rank == (0, False) and (candidate.is_expected or not self._is_thin):
                    break
        return self._finding(best, rank[1]) if best and not abandon() else None

    @cached_property
    def _is_thin(self) -> bool:
        """Whether so few inputs vouch for an edit that one on a sound line may well pass too."""
        checks = len(self._before.observations)
        return checks < _ENOUGH and checks + len(self._fresh) < _ENOUGH

    def _finding(self, candidate: _Candidate, is_partial: bool) -> Finding:
        change = candidate.change
        facts = {
            "edit": change.kind,
            "mended": is_partial and self._function,
            "meant": change.kind == "variable" and change.text,
            "visible": self._attempt.is_limited,
            "unsure": self._is_thin and not candidate.is_expected,
        }
        facts = {name: fact for name, fact in facts.items() if fact}
        return Finding(kind="edit", file=candidate.file, line=change.line, facts=facts)

    def _learn(self, verdict: Verdict, seen: Observation) -> None:
        """Let a case stand for this check, so that most edits need no run of the real checks."""
        exercise = self._attempt.exercise
        own = [case for case in exercise.cases if exercise.only_part in ("", case.part)]
        position = next(n for n, other in enumerate(verdict.observations) if other is seen)
        if not self._trials.can_screen:
            return
        case = own[position] if position < len(own) else self._reference.case_for(seen)
        if case and case not in self._probes:
            self._probes.append(case)

    def _is_refuted(self, files: Files) -> bool:
        for position, case in enumerate(self._probes):
            if self._trials.screen(files, case):
                self._probes.insert(0, self._probes.pop(position))  # it often refutes the next edit too
                return True
        return False

    def _doubt(self, files: Files) -> float:
        """How far the edit looks like luck, by how it does on inputs that no check has. 1 rules it out."""
        fresh = self._fresh
        wrong = [case for case in fresh if self._trials.screen(files, case)]
        spoilt = [case for case in wrong if not self._trials.screen(self._attempt.files, case)]
        return (len(wrong) + 2 * len(spoilt)) / len(fresh) / 0.4 if wrong else 0

    @cached_property
    def _fresh(self) -> list[Case]:
        """Held to the tolerance that the cases allow."""
        fresh = self._reference.fresh_cases(self._function, self._probes) if self._function else []
        tolerance = max((case.tolerance or 0 for case in self._probes), default=0)
        return [replace(case, tolerance=tolerance or None) for case in fresh]

    def _verify(self, files: Files) -> bool | None:
        """Whether other checks still fail. None if the real checks do not bear the edit out."""
        exercise, before = self._attempt.exercise, self._before
        if syntax.faults(files[exercise.main].decode()) > syntax.faults(self._attempt.text()):
            return None
        after = self._trials.run(files, stop_early=len(self._wanted) == len(before.failures))
        for was, now in zip(before.observations, after.observations, strict=False):
            if now.status != "passed" and (was.status == "passed" or was in self._wanted):
                self._learn(after, now)
                return None
        if len(after.observations) != len(before.observations) and not after.passed:
            return None
        return None if offence(exercise, files) else not after.passed

    def _candidates(self) -> Iterator[_Candidate]:
        """The likeliest first, with no program twice."""
        sources = list(_sources(self._attempt))
        weighed = [each for file, source in sources for each in self._weighed(file, source)]
        tried = {hash((file, source.data.decode())) for file, source in sources}
        for candidate in sorted(weighed, key=attrgetter("is_partial", "odds")):
            if (key := hash((candidate.file, candidate.text))) not in tried:
                tried.add(key)
                yield candidate

    def _weighed(self, file: str, source: EditableSource) -> Iterator[_Candidate]:
        quick = self._attempt.verdict.finding if self._wanted[0] is self._before.failures[0] else None
        suspect = quick.line if quick and quick.file == file else None
        is_certain = suspect and quick and quick.problem in _CERTAIN
        got, wanted = _texts(self._wanted[0])
        changers = [*edits.SEARCHED]
        changers.insert(len(edits.TELLTALES) + 2, retyping := partial(wrong_text, got=got, wanted=wanted))
        if quick and quick.kind == "output" and quick.problem == "text":
            changers = [retyping]
        if (raised := self._wanted[0].raised) and raised.type == "UnboundLocalError" and raised.frames:
            changers.insert(0, partial(first_value, name=raised.name or "", line=raised.frames[-1].line))
        spectrum = Spectrum(file, source, self._before, self._wanted)
        for weight, changer in enumerate(changers, 1):
            for change in islice(changer(source), _CHANGES):
                is_suspect = change.line == suspect or (is_certain and change.kind == "missing_return")
                is_expected = bool(is_suspect or changer in edits.TELLTALES or changer is retyping)
                if (is_expected or not is_certain) and (found := spectrum.odds(change)):
                    odds = weight * found[1] ** 0.75 / (3 if is_suspect else 1)
                    is_guess = changer in edits.GUESSES
                    yield _Candidate(file, source, change, odds, found[0], is_expected, is_guess)


def _texts(seen: Observation) -> tuple[str, str]:
    """What came and what was wanted, as text."""
    if seen.cause == "output":
        return normal_output(seen.printed), normal_output(seen.expected_output or "")
    if not (seen.actual and seen.expected):
        return "", ""
    got, wanted = literal(seen.actual), literal(seen.expected)
    return (got, wanted) if type(got) is type(wanted) is str else (seen.actual.text, seen.expected.text)
