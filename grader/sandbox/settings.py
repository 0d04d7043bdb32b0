"""What the fork server and a student's process are told as they start. Both travel as JSON lists."""

from typing import NamedTuple


class Settings(NamedTuple):
    """The settings that all processes of one fork server share."""

    base: str
    """The folder that holds the scratch folders."""
    path: list[str]
    """Where libraries are imported from."""
    readable: list[str]
    secrets: list[str]
    installed: list[str]
    """The courses that come with installed graders. They are hidden wherever that can be done."""
    preload: list[str]
    without: list[str]
    """The means of confinement to do without."""
    seed: int


class Launch(NamedTuple):
    """The settings of one student's process."""

    scratch: str
    folder: str
    shared: list[str]
    """Other folders that it may use."""
    modules: list[str]
    """The student's top-level modules, which come before libraries of the same name."""
    main: str
    is_exported: bool
    """The main file was exported from a notebook, and calls IPython."""
    imports: tuple[str, ...]
    megabytes: int
    steps: int | None
    redefined: tuple[str, ...] | None
    seed: int
