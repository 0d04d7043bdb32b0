"""What a course is once it has been read."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from grader.course.decoding import source_of

KINDS = tuple(sorted(path.stem for path in Path(__file__).with_name("kinds").glob("[a-z]*.py")))
"""The names of the kinds of exercise. Each has its file in that folder."""

MASTER = "master.ipynb"
"""In an exercise's folder, the notebook that its starter, solution and checks are made from."""

EDITIONS = ".grade-editions"
"""In a course, the folder that notes what each release gave out."""

PYTHON_FILE = "{}.py"

Files = Mapping[str, bytes]
"""File contents by relative path, written with forward slashes."""

# How the YAML reader takes a value that is not ordinary text.
PYTHON = {"as": "python"}  # its source, quotes and all
VERBATIM = {"as": "verbatim"}  # text, even where it looks like a list: [1, 2]

NONZERO = "nonzero"

Verbatim = Annotated[str, Meta(extra=VERBATIM)]
PartName = Annotated[str, Meta(description="The part of the exercise that this belongs to, such as `q1`.")]


class Limits(Struct, frozen=True, kw_only=True):
    """What the student's code may use."""

    seconds: Annotated[float, Meta(gt=0, le=86_400, description="CPU seconds for one check.")] = 2
    cell_seconds: Annotated[float, Meta(gt=0, le=86_400, description="CPU seconds for a notebook cell.")] = 10
    megabytes: Annotated[int, Meta(ge=16, le=2**24, description="Memory.")] = 1024
    output_megabytes: Annotated[float, Meta(gt=0, le=1024, description="What one check may print.")] = 8


class DialogueStep(Struct, frozen=True, kw_only=True):
    """One step of a conversation. It has one of these keys."""

    see: Annotated[str, Meta(description="Text shown since the last `type`.", extra=VERBATIM)] | None = None
    matches: Annotated[str, Meta(description="The same, as a pattern.", extra=VERBATIM)] | None = None
    type: Annotated[str, Meta(description="A line to type when it is asked.", extra=VERBATIM)] | None = None
    eof: Annotated[bool, Meta(description="Press Ctrl-D, once a line is asked for.")] | None = None
    asks: Annotated[bool, Meta(description="It waits for input, and the case ends there.")] | None = None


class Case(Struct, frozen=True, kw_only=True):
    """A visible check. Without `call`, the file runs as a program."""

    name: Annotated[str, Meta(description="What to call the case. By default, its call.")] | None = None
    call: Annotated[str, Meta(description="The Python to evaluate.", extra=VERBATIM)] | None = None
    returns: Annotated[str, Meta(description="The value, as a Python literal.", extra=PYTHON)] | None = None
    """Source text; `grader.course.literals.parse` gives its value."""
    raises: Annotated[str, Meta(description="The name of the exception's class.")] | None = None
    stdin: Annotated[str, Meta(description="What the user types.")] = ""
    prints: Annotated[str, Meta(description="The output, without prompts.", extra=VERBATIM)] | None = None
    args: Annotated[tuple[Verbatim, ...], Meta(description="The program's command line.")] = ()
    files: Annotated[dict[str, Verbatim], Meta(description="Files for this case alone, by name.")] = {}
    dialogue: Annotated[tuple[DialogueStep, ...], Meta(description="What the user sees and types.")] = ()
    contains: Annotated[str | tuple[Verbatim, ...], Meta(description="Text that the output has.")] = ()
    matches: Annotated[str | tuple[Verbatim, ...], Meta(description="A pattern that the output has.")] = ()
    writes: Annotated[
        dict[str, Verbatim] | tuple[str, ...],
        Meta(description="What files hold afterwards, by name. A list names files that may hold anything."),
    ] = {}
    exits: Annotated[str, Meta(description="The exit status: a number, or `nonzero`.")] | None = None
    tolerance: Annotated[float, Meta(ge=0, description="How far a float may be off.")] | None = None
    weight: Annotated[float, Meta(ge=0, description="Its share of the points.")] = 1
    part: PartName = ""

    @property
    def texts(self) -> tuple[str, ...]:
        return (self.contains,) if isinstance(self.contains, str) else self.contains

    @property
    def patterns(self) -> tuple[str, ...]:
        return (self.matches,) if isinstance(self.matches, str) else self.matches

    @property
    def written(self) -> dict[str, str]:
        """The files of `writes` whose text is given."""
        return self.writes if isinstance(self.writes, dict) else {}

    @property
    def has_program_keys(self) -> bool:
        """Whether it expects something besides `returns`, `raises` and `prints`."""
        return bool(self.dialogue or self.texts or self.patterns or self.writes or self.exits is not None)

    @property
    def is_plain_call(self) -> bool:
        return self.call is not None and not (self.has_program_keys or self.files)

    @property
    def has_own_folder(self) -> bool:
        return bool(self.files or self.writes)

    def adds_to(self, prompt: str) -> bool:
        """Whether, as an example, it tells the student something that the task does not."""
        is_new = self.stdin or self.args or self.files or (self.prints or "").strip() not in prompt
        return bool(self.has_program_keys or self.call or (self.prints and is_new))


class RubricItem(Struct, frozen=True, kw_only=True):
    """Something that is marked by hand. Its points come on top of the exercise's `points`."""

    id: Annotated[str, Meta(pattern=r"^\w[\w.-]*$", description="The name that its marks are kept under.")]
    text: Annotated[str, Meta(min_length=1, description="What is marked, as students read it.")]
    points: Annotated[float, Meta(gt=0, description="The most that it earns.")] = 1
    part: PartName = ""


class Mistake(Struct, frozen=True, kw_only=True):
    """An edit of the solution or a wrong answer, and what to say to a student whose work is like it."""

    say: Annotated[str, Meta(min_length=1, description="The message for the student.")]
    answer: Annotated[str, Meta(description="A wrong number, output or line.", extra=VERBATIM)] | None = None
    replace: Annotated[str, Meta(description="A piece of the solution.", extra=VERBATIM)] = ""
    with_: Annotated[str, Meta(description="What the student wrote for it.", extra=VERBATIM)] = field(
        default="", name="with"
    )
    part: PartName = ""
    visible: Annotated[bool, Meta(description="For `write_tests`: students get it, to practise on.")] = False
    behaviour: Annotated[tuple[str, ...], Meta(description="Written by `grade release`.")] = ()
    """In a released copy, which has no solution to edit: `Observation.behaviour` of each case."""


class Choice(Struct, frozen=True, kw_only=True):
    text: str
    why: str = ""
    right: bool = False
    position: int = 0
    """The choice's position in the teacher's order, which is the same in every version."""


class Exercise(Struct, frozen=True, kw_only=True):
    id: str
    title: str
    folder: Path
    kind: str = "code"
    work_file: str = PYTHON_FILE
    """The pattern of the graded file's name, from `Kind.work_file`."""
    prompt: str = ""
    points: float = 1
    cases: tuple[Case, ...] = ()
    forbid: tuple[str, ...] = ()
    limits: Limits = Limits()
    hints: tuple[str, ...] = ()
    mistakes: tuple[Mistake, ...] = ()
    starter: Files = {}
    """Python files have no BOM, and Unix line ends. For `order_lines`, `main` holds the shuffled lines."""
    notebook: bytes | None = None
    """The starter's notebook as students get it. `starter[main]` is then its script of cells."""
    released_starters: frozenset[tuple[str, str]] = frozenset()
    """The digests of the starter's files in every release so far, each with its file's name."""
    solution: Files = {}
    new_modules: tuple[str, ...] = ()
    """In a released copy: the Python files that the checks ask for, and that the starter lacks."""
    checks: Path | None = None
    visible_checks: Path | None = None
    derived: Files = {}
    """The files of checks that a master notebook makes, by name. They are not on the disk."""
    students_files: tuple[str, ...] = ()
    """Files that are the student's to change, although they lie beside a master and so beside the checks."""
    prelude: str = ""
    """Code that runs before each cell of a notebook, to seed it."""
    rubric: tuple[RubricItem, ...] = ()
    only_part: str = ""
    """If it is set, the cases and checks of other parts are not run."""
    module: str = ""
    """The name of the module that the student writes tests for, if that is the task."""
    choices: tuple[Choice, ...] = ()
    """The choices, in the order in which this student sees them."""
    several: bool = False
    """The student is asked for every right choice, not for one."""
    answer: str | None = None
    """The key of a `number` question, as text."""
    tolerance: float | None = None
    why: str = ""
    """The reason, shown once a question has been answered."""
    values: Mapping[str, Any] = {}
    """What was drawn for this student's version, as plain JSON data."""
    released: bool = False
    """This is the students' copy, which holds no solution, hidden check or key."""

    @property
    def main(self) -> str:
        """The name of the file that is graded."""
        return main_file(self.id, self.work_file)

    @property
    def file(self) -> str:
        """The name of the file that the student works in."""
        return self.main if self.notebook is None else notebook_file(self.id)

    def content_of(self, checks: Path | None) -> bytes:
        """The bytes of the file `checks` or `visible_checks`."""
        return b"" if checks is None else self.derived.get(checks.name) or checks.read_bytes()

    def code_of(self, checks: Path | None) -> str:
        return source_of(self.content_of(checks))

    @property
    def is_checked_openly(self) -> bool:
        """Whether it has a case or a check that students get."""
        return bool(self.cases or self.visible_checks or any(each.visible for each in self.mistakes))

    @property
    def is_checked(self) -> bool:
        return self.is_checked_openly or self.checks is not None


class Quiz(Struct, frozen=True):
    id: str
    title: str
    questions: tuple[Exercise, ...]


class Entry(Struct, frozen=True):
    """One step of the course."""

    kind: Literal["lesson", "exercise", "quiz"]
    id: str


def main_file(id: str, pattern: str = PYTHON_FILE) -> str:
    # A question written inside a quiz has the id QUIZ.KEY, and a module's name cannot hold a dot.
    return pattern.format(id.replace(".", "_"))


def notebook_file(id: str) -> str:
    return main_file(id).removesuffix(".py") + ".ipynb"


def handed_out(id: str, starter: Files, notebook: bytes | None) -> Files:
    """The starter's files as students get them: a notebook in place of its code."""
    if notebook is None:
        return starter
    return {name: starter[name] for name in starter if name != main_file(id)} | {notebook_file(id): notebook}
