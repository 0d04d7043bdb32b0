"""Compares the grader's verdict on each check with plain pytest's."""

from dataclasses import dataclass, field

from . import graded, plain
from .suite import Suite

MOST_BROKEN = 0.02
"""The share of checks that may be `broken`. Without a bound, a grader that judged nothing would agree."""
GRADERS_ALLOWANCE = 10
"""The grader's time limit is this many times pytest's, so that no program is near both."""


@dataclass(frozen=True)
class Finding:
    suite: str
    program: str
    check: str
    position: int | None
    pytest_passes: bool
    status: str
    message: str

    def __str__(self):
        theirs = "passes" if self.pytest_passes else "does not pass"
        ours = f"{self.status}: {' '.join(self.message.split())[:300]}".removesuffix(": ")
        return f"{self.suite}, {self.program}, {self.check}: pytest {theirs}, the grader says {ours}"


@dataclass
class Comparison:
    checks: int = 0
    differences: list[Finding] = field(default_factory=list)
    broken: list[Finding] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """The programs on which pytest ran out of time or memory. It would give them no verdict."""
    pytest_passes: dict[str, bool] = field(default_factory=dict)
    grader_passes: dict[str, bool] = field(default_factory=dict)

    @property
    def has_too_many_broken(self) -> bool:
        return len(self.broken) > MOST_BROKEN * self.checks


def compare(
    suite: Suite,
    programs: dict[str, str],
    *,
    seconds: float,
    jobs: int,
    known: dict[str, plain.Outcome] | None = None,
) -> Comparison:
    """Runs the programs both ways. `known` holds the outcomes of those that pytest has run already."""
    known = known or {}
    rest = {name: text for name, text in programs.items() if name not in known}
    outcomes = known | plain.run(suite, rest, seconds=seconds, jobs=jobs)
    found = Comparison(left_out=[name for name in programs if name not in outcomes])
    ending = {name: programs[name] for name in outcomes}
    for name, result in graded.batch(suite, ending, seconds=GRADERS_ALLOWANCE * seconds, jobs=jobs).items():
        outcome = outcomes[name]
        found.pytest_passes[name] = outcome.is_success
        found.grader_passes[name] = result["passed"]
        for finding in _side_by_side(suite.name, name, outcome, result["checks"]):
            found.checks += 1
            if finding.status == "broken":
                found.broken.append(finding)
            elif finding.pytest_passes != (finding.status == "passed"):
                found.differences.append(finding)
    return found


def _side_by_side(suite, program, outcome, checks):
    """A result shows titles and not pytest's ids, so checks are paired by their order."""
    if not outcome.names:  # pytest collected nothing, so nothing passes.
        theirs = [(check["name"], False) for check in checks]
    else:
        theirs = list(zip(outcome.names, outcome.passed, strict=True))
    if len(theirs) == len(checks):
        for position, ((name, passes), check) in enumerate(zip(theirs, checks, strict=True)):
            yield Finding(suite, program, name, position, passes, check["status"], check["message"])
    elif broken := next((check for check in checks if check["status"] == "broken"), None):
        for name, passes in theirs:
            yield Finding(suite, program, name, None, passes, "broken", broken["message"])
    else:
        message = f"it has {len(checks)} checks, and pytest has {len(theirs)}"
        yield Finding(suite, program, "collection", None, True, "otherwise", message)
