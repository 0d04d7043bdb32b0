"""What a worker is told once, before its tasks."""

from pathlib import Path

from msgspec import Struct


class Job(Struct, frozen=True, kw_only=True):
    """What is the same for a whole run."""

    course: Path
    secrets: tuple[Path, ...] = ()
    diagnose: bool = False
    unconfined: bool = False
