"""What the engine and the pytest host tell each other."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from grader.grading.verdict import Observation
from grader.sandbox.fork_server import Sandbox
from grader.sandbox.object_guard import Precedent
from grader.sandbox.session import Plan
from grader.sandbox.trouble import Cuts, Lines


class Setup(NamedTuple):
    """The first message for an exercise. After its jobs, None tells the host to expect another."""

    checks: str
    derived: bytes | None
    """The text of the checks, if a master notebook makes them. Their file then does not exist."""
    is_visible: bool
    main: str
    files: list[str]
    """The names of the starter's and the solution's files."""
    never_teachers: list[str]
    """The files that are the student's even if a file of the same name lies beside the checks."""
    draws: bool
    redefined: tuple[str, ...]
    """The built-in names that the task is to define."""
    engine: int
    """The id of the engine's process."""
    sandbox: Sandbox


class Job(NamedTuple):
    """Asks for one submission's checks. The answers are `Collected`, an `Outcome` each, and `Finished`."""

    plan: Plan
    reference: Plan | None
    variables: Mapping[str, Any]
    load_failure: Observation | None = None
    stop_early: bool = False
    draws: bool = True
    """Whether pictures of the figures are wanted."""
    part: str = ""
    """If it is set, the checks of other parts are not run."""
    precedent: Precedent | None = None
    is_solution: bool = False
    """Whether this is the solution, from which the precedent is learnt."""
    start: int = 0
    """How many checks an earlier fork has dealt with."""


class Title(NamedTuple):
    key: str
    """Names the same check for every submission."""
    text: str
    weight: Fraction
    part: str = ""


class Outcome(NamedTuple):
    seen: Observation | None
    """The failure, or None for a pass. If blame is in doubt, this applies when there is no solution."""
    if_shared: Observation | None = None
    """Replaces `seen` if the solution fails in the same way."""
    if_own: Observation | None = None
    """Replaces `seen` if the solution does not fail in the same way."""
    lines: Lines = frozenset()


class Collected(NamedTuple):
    titles: list[Title]
    is_personal: bool
    """Whether the checks were collected with this submission loaded, so that the list may vary."""
    fault: Outcome | None
    """Why none of the checks can run."""


class Finished(NamedTuple):
    figures: list[bytes]
    load_failure: Observation | None
    precedent: Precedent | None
    """What has been learnt, if this was the solution."""
    needs_second_run: bool
    cells: tuple[Observation, ...] = ()
    cuts: Cuts | None = None
