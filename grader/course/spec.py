"""What teachers write. The YAML reader and the JSON Schema both follow these types."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar, cast

from msgspec import Meta, Struct, field, structs

from grader.course.model import KINDS, VERBATIM, Case, Limits, Mistake, RubricItem, Verbatim
from grader.course.problems import Place

T = TypeVar("T")

if TYPE_CHECKING:
    KindName = str
else:
    KindName = Literal[KINDS]

Title = Annotated[str, Meta(min_length=1, description="The name that students see.")]
Released = Annotated[bool, Meta(description="Written by `grade release`: this is the students' copy.")]
WRITTEN_BY_RELEASE = ("released", "table", "behaviour", "new_modules")


class ChoiceSpec(Struct, frozen=True, kw_only=True):
    """One of the choices, and why it is right or wrong."""

    text: Annotated[str, Meta(min_length=1, description="What the student can pick.", extra=VERBATIM)]
    why: Annotated[str, Meta(description="The reason, shown to a student who picked it.")] = ""


class Draw(Struct, frozen=True, kw_only=True):
    """A number between `min` and `max`, or an item of `from`. With `count`, a list of different ones."""

    min: float | None = None
    max: float | None = None
    step: Annotated[float, Meta(gt=0)] = 1
    from_: tuple[Any, ...] = field(default=(), name="from")
    count: Annotated[int, Meta(ge=1, le=1000)] | None = None


Variable = str | tuple[Any, ...] | Draw
"""A formula of earlier variables, a list to pick one item from, or a `Draw`."""


class CommonSpec(Struct, frozen=True, kw_only=True):
    """The keys of an exercise, wherever it is written."""

    kind: Annotated[KindName, Meta(description="What the student does. The default is `code`.")] = "code"
    prompt: Annotated[str, Meta(description="The task, in Markdown.")] = ""
    points: Annotated[float, Meta(ge=0, description="Split over the cases and checks by weight.")] = 1
    variables: Annotated[dict[str, Variable], Meta(description="Values drawn for each student.")] = {}
    versions: Annotated[int, Meta(ge=1, le=10_000, description="How many versions `variables` makes.")] = 200
    starter: Annotated[str, Meta(description="The starter, in place of a file.")] | None = None
    solution: Annotated[str, Meta(description="The solution, in place of a file.")] | None = None
    cases: Annotated[tuple[Case, ...], Meta(description="The checks that students can see.")] = ()
    rubric: Annotated[tuple[RubricItem, ...], Meta(description="Marked by hand, on top of `points`.")] = ()
    forbid: Annotated[tuple[str, ...], Meta(description="Modules, builtins and .methods that score 0.")] = ()
    limits: Limits = Limits()
    hints: Annotated[tuple[str, ...], Meta(description="Given one at a time by `grade hint`.")] = ()
    mistakes: Annotated[tuple[Mistake, ...], Meta(description="Known mistakes, with their messages.")] = ()
    equivalent: Annotated[tuple[Verbatim, ...], Meta(description="Mutated lines that are right too.")] = ()
    module: Annotated[str, Meta(description="For `write_tests`: the module to be tested.")] | None = None
    spare: Annotated[tuple[Verbatim, ...], Meta(description="For `order_lines`: lines not needed.")] = ()
    choices: Annotated[tuple[Verbatim | ChoiceSpec, ...], Meta(description="What can be picked.")] = ()
    answer: (
        Annotated[str | tuple[Verbatim, ...], Meta(description="The number, or right choices.")] | None
    ) = None
    several: Annotated[bool, Meta(description="Ask for every right choice, even if there is one.")] = False
    shuffle: Annotated[bool, Meta(description="Give each student their own order of choices.")] | None = None
    tolerance: Annotated[float, Meta(ge=0, description="How far a number may be off.")] | None = None
    earlier_answers: (
        Annotated[
            Literal["old_key", "new_key"] | dict[str, Verbatim],
            Meta(description="How to mark answers that were given before the question changed."),
        ]
        | None
    ) = None
    why: Annotated[str, Meta(description="The reason, shown once the question is answered.")] = ""
    released: Released = False
    table: Annotated[tuple[tuple[str, ...], ...], Meta(description="Written by `grade release`.")] = ()
    new_modules: Annotated[tuple[str, ...], Meta(description="Written by `grade release`.")] = ()

    @property
    def shuffles(self) -> bool:
        return bool(self.choices) and (bool(self.variables) if self.shuffle is None else self.shuffle)

    @property
    def choice_specs(self) -> list[ChoiceSpec]:
        return [ChoiceSpec(text=item) if isinstance(item, str) else item for item in self.choices]

    @property
    def answers(self) -> tuple[str, ...]:
        return (self.answer,) if isinstance(self.answer, str) else self.answer or ()


class ExerciseSpec(CommonSpec, frozen=True, kw_only=True):
    """An exercise: exercises/ID/exercise.yaml."""

    title: Title
    files: Annotated[tuple[str, ...], Meta(description="Beside master.ipynb: what students get.")] = ()
    hidden_files: Annotated[tuple[str, ...], Meta(description="Beside master.ipynb: for hidden tests.")] = ()


class QuestionSpec(CommonSpec, frozen=True, kw_only=True):
    """A question written inside a quiz. With `choices`, its kind is `choice`."""

    id: Annotated[str, Meta(description="The name its answer is kept under. By default, its number.")] = ""
    title: Annotated[str, Meta(description="By default, `Question` and its number.")] = ""


class QuizSpec(Struct, frozen=True, kw_only=True):
    """A quiz: quizzes/ID.yaml."""

    title: Title
    draw: Annotated[int, Meta(ge=1, description="How many of the questions a student gets.")] | None = None
    questions: Annotated[tuple[str | QuestionSpec, ...], Meta(description="Questions, or exercises' ids.")]


_NO_TEMPLATES = ("starter", "solution", "table", "variables")


def rewrite(value: T, change: Callable[[str, Place], str], place: Place = ()) -> T:
    """A spec, or a part of one, with each text that may be a template changed. Code is left to the caller."""
    if isinstance(value, str):
        return cast(T, change(value, place))
    if isinstance(value, tuple):
        return cast(T, tuple(rewrite(item, change, (*place, n)) for n, item in enumerate(value)))
    if isinstance(value, dict):
        return cast(T, {change(k, (*place, k)): change(text, (*place, k)) for k, text in value.items()})
    if not isinstance(value, Struct):
        return value
    names = [name for name in value.__struct_fields__ if name not in _NO_TEMPLATES]
    changed = {name: rewrite(getattr(value, name), change, (*place, name.rstrip("_"))) for name in names}
    return cast(T, structs.replace(value, **changed))
