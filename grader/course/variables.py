"""A student's own values, and the templates that they are set into."""

import json
import math
from collections.abc import Mapping
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, meta, nodes
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from grader.course import randomness
from grader.course.problems import did_you_mean, quoted
from grader.course.spec import Draw, Variable

MOST_CHARACTERS = 32_000_000
_FUNCTIONS = {f.__name__: f for f in (abs, len, max, min, round, sorted, sum, math.sqrt)}


class TemplateFault(Exception):
    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.line = line


def draw(name: str, variable: Variable, values: Mapping[str, Any], *about: object) -> Any:
    """One variable's value, given those of the variables above it."""
    if not name.isidentifier():
        raise TemplateFault(f"{quoted(name)} is not a name. Use letters, digits and `_`.")
    if isinstance(variable, str):
        return _formula(variable, values)
    rule = variable if isinstance(variable, Draw) else Draw(from_=variable)
    if rule.from_ and rule.min is None and rule.max is None:
        size, item = len(rule.from_), rule.from_.__getitem__
    elif not rule.from_ and rule.min is not None and rule.max is not None and rule.min <= rule.max:
        low, high, step = (Fraction(str(number)) for number in (rule.min, rule.max, rule.step))
        kind = int if low.denominator == step.denominator == 1 else float
        size, item = (high - low) // step + 1, lambda n: kind(low + n * step)  # type: ignore[assignment]
    else:
        raise TemplateFault(
            "A variable needs a list to pick from, or a `min` and a `max` that is no smaller."
        )
    if (rule.count or 1) > size:
        raise TemplateFault(f"`count` asks for {rule.count} different values, but there are only {size}.")
    drawn = [item(n) for n in randomness.sample(size, rule.count or 1, *about, name)]
    return drawn if rule.count else drawn[0]


def render(text: str, values: Mapping[str, Any]) -> str:
    if not is_template(text):
        return text
    parts, size = [], 0
    try:
        for part in _template(text).generate(values):
            parts.append(part)
            size += len(part)
            if size > MOST_CHARACTERS:
                raise OverflowError("the text grows too long")
    except Exception as error:
        raise _fault(error, text, values) from None
    return "".join(parts)


def is_template(text: str) -> bool:
    return "{{" in text or "{%" in text


@lru_cache(maxsize=256)
def pieces(text: str) -> tuple[str, ...]:
    """A template, cut into fixed texts and the smallest templates that can be rendered alone."""
    if "{%" in text or "{{" not in text:
        return (text,)
    cut = [""]
    for _, kind, token in _environment().lex(text):
        cut += [token] if kind == "variable_begin" else [cut.pop() + token]
        cut += [""] if kind == "variable_end" else []
    return tuple(cut)


def _formula(text: str, values: Mapping[str, Any]) -> Any:
    """A template that is one `{{ expression }}` keeps the expression's type."""
    text = text.strip()
    if not is_template(text):
        raise TemplateFault('A variable is a list, a range such as `{min: 1, max: 9}`, or a "{{ formula }}".')
    if not (text.startswith("{{") and text.endswith("}}") and text.count("{{") == 1):
        return render(text, values)
    as_json = render("{{ (" + text[2:-2] + ") | _as_json }}", values)
    return _tidy(json.loads(as_json))


def _fault(error: Exception, text: str, values: Mapping[str, Any]) -> TemplateFault:
    if isinstance(error, TemplateSyntaxError):
        remedy = "Where `{{` or `{%` is meant as it stands, put `{% raw %}` and `{% endraw %}` around it."
        return TemplateFault(
            f"The template is faulty: {str(error.message).rstrip('.')}. {remedy}", error.lineno
        )
    try:
        tree = _environment().parse(text)
        unknown = meta.find_undeclared_variables(tree) - set(values) - set(_environment().globals)
    except (RecursionError, ValueError):
        return TemplateFault("The template is nested too deeply, or has too long a number.")
    for name in tree.find_all(nodes.Name):
        if name.name in unknown:
            remedy = (
                did_you_mean(name.name, values) or " Add it to `variables`, above any formula that uses it."
            )
            return TemplateFault(f"There is no variable {quoted(name.name)}.{remedy}", name.lineno)
    return TemplateFault(f"The template fails with {quoted(json.dumps(values))}: {error}.")


def _tidy(value: Any) -> Any:
    """Twelve digits, so that 3 * 0.1 reads 0.3, and the last bit of a root is the same everywhere."""
    if isinstance(value, float):
        return float(f"{value:.12g}")
    if type(value) in (list, tuple):
        return type(value)(_tidy(item) for item in value)
    return value


def _as_json(value: Any) -> str:
    # `default` is given what `map` and `select` return, and makes an undefined name raise.
    return json.dumps(value, default=list, allow_nan=False)


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "**":
            huge = isinstance(left, int) and isinstance(right, int) and left.bit_length() * right > 10_000
        else:
            items, times = (right, left) if isinstance(left, int) else (left, right)
            huge = isinstance(items, str | list | tuple) and len(items) * times > 1_000_000
        if huge:
            raise OverflowError("the result is too large")
        return super().call_binop(context, operator, left, right)


@cache
def _environment() -> _Sandbox:
    environment = _Sandbox(
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        finalize=_tidy,
        comment_start_string="{#\0",  # `{#` is ordinary text in code and in Markdown
    )
    # These two would give a student another version each time.
    del environment.filters["random"], environment.globals["lipsum"]
    environment.filters |= {"_as_json": _as_json, "repr": repr}
    environment.globals |= _FUNCTIONS
    return environment


@lru_cache(maxsize=4096)
def _template(text: str) -> Template:
    return _environment().from_string(text)
