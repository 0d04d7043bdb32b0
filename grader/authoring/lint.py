"""Specs that load and grade, but show students something other than what their teacher meant."""

import re
from collections.abc import Iterator

from grader.course.files import templates
from grader.course.problems import Place, Problem, quoted
from grader.course.source import Source
from grader.course.spec import rewrite

_SHOWN = ("title", "prompt", "hints", "why", "say", "text", "choices", "see", "type", "contains")
_TEMPLATE = re.compile(r"\{\{ [^{}\n]+ \}\}")
_FILLED = re.compile(r"\{\{(.*?)\}\}|\{%(.*?)%\}", re.DOTALL)


def problems(source: Source) -> Iterator[Problem]:
    yield from source.master.draft.doubts if source.master else ()
    texts: dict[Place, str] = {}
    rewrite(source.task, lambda text, place: texts.setdefault(place, text))
    for place, text in texts.items():
        if next(step for step in reversed(place) if isinstance(step, str)) not in _SHOWN:
            continue
        _, node = source.document.find((*source.place, *place))
        if node and source.document.cut_at_hash(node):
            message = (
                "YAML ends this text at the `#`. Put the whole text in quotes, "
                "or two spaces before the `#` if it starts a comment."
            )
            yield source.problem(place, message, warning=True)
        if not source.task.variables and (found := _TEMPLATE.search(text)):
            message = f"Students will see {quoted(found[0])} as it stands, unless you add `variables`."
            yield source.problem(place, message, warning=True)
    if source.task.variables and not source.checks:  # hidden checks can ask for any variable
        yield from _unused(source, [*texts.values()])


def _unused(source: Source, texts: list[str]) -> Iterator[Problem]:
    texts += [formula for formula in source.task.variables.values() if isinstance(formula, str)]
    for files in (source.starter, source.solution):
        texts += [files[name].decode() for name in templates(files, source.main)]
    used = {
        name for text in texts for found in _FILLED.finditer(text) for name in re.findall(r"\w+", found[0])
    }
    for name in source.task.variables:
        if name not in used:
            message = (
                f"Nothing uses the variable {quoted(name)}. Write `{{{{ {name} }}}}` where its value belongs."
            )
            yield source.problem(("variables", name), message, warning=True)
        elif any(f"{{{name}}}" in _FILLED.sub("", text) for text in (source.title, source.task.prompt)):
            message = f"Students will see `{{{name}}}` as it stands. For its value, write `{{{{ {name} }}}}`."
            yield source.problem(("prompt",), message, warning=True)
