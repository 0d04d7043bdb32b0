"""Mutants that give a wrong answer of the kind that checks tend to let through: None, or always yes."""

import ast
from collections.abc import Collection, Iterator

from msgspec import Struct

from grader.analysis.changes.source import Change, EditableSource, last_line

_ORDERINGS = {"__lt__": "<", "__le__": "<=", "__gt__": ">", "__ge__": ">="}
_MISSING_CHECKS = {
    "__eq__": "two different {} objects are not equal, such as `assert not a == b`",
    "__ne__": "`a != b` is true for two different {} objects, and false for two equal ones",
    "__contains__": "something is `not in` a {} object",
    "__bool__": "some {} object is false",
    **{name: f"`a {sign} b` is false for some two {{}} objects" for name, sign in _ORDERINGS.items()},
}
_FURTHER_ANSWERS = {"__eq__": ["isinstance(other, type(self))"], "__ne__": ["False"]}


class WrongAnswer(Struct, frozen=True):
    change: Change
    tripwire: Change
    """Raises wherever `change` would matter. If it passes too, the checks never ask this question."""
    advice: str


def wrong_answers(source: EditableSource, checked: Collection[str]) -> Iterator[WrongAnswer]:
    """`checked` has the names that the checks use. To other callers, None is as good as False."""
    for owner in source.every(ast.ClassDef):
        yield from _operators(source, owner)
    for name, result in _results(source):
        shown = f"`{name}`" if name else "this function"
        if name in checked:
            yield WrongAnswer(
                source.swap("none", result, f"{source.operand(result)} or None"),
                _tripwire(source, result, "value is not None and not value"),
                f"{shown} may return None for False, 0 or an empty value, as it does where a `return` is "
                "forgotten. Check the value itself, with `is False`, assertIs or `==`.",
            )
        if not isinstance(result, ast.Constant):
            yield WrongAnswer(
                source.swap("yes", result, "True"),
                _tripwire(source, result, "type(value).__name__ in ('bool', 'bool_')"),
                f"{shown} may always say yes here. Add a check in which it must return False.",
            )


def _results(source: EditableSource) -> Iterator[tuple[str, ast.expr]]:
    """Each expression that is returned, with its function's name. Special methods are left out."""
    for node in source.nodes:
        match node, source.program.parent.get(node):
            case ast.Lambda(body=result), ast.Assign(targets=[ast.Name(id=name)]):
                yield name, result
            case ast.Lambda(body=result), _:
                yield "", result
            case ast.Return(value=ast.expr() as result), _:
                if (function := source.program.function(node)) and not function.name.endswith("__"):
                    yield function.name, result


def _tripwire(source: EditableSource, result: ast.expr, condition: str) -> Change:
    text = f"(lambda value: 1 / 0 if {condition} else value)({source.operand(result)})"
    return source.swap("tripwire", result, text)


def _operators(source: EditableSource, owner: ast.ClassDef) -> Iterator[WrongAnswer]:
    """A method is replaced below its class, which also works for one that a dataclass generates."""
    end, indent = last_line(owner), source.indent(owner) or ""
    implicit = ("__eq__", *_ORDERINGS) if owner.decorator_list or owner.bases else ()

    def replaced(method: str, answer: str) -> Change:
        parameters = "self" if method == "__bool__" else "self, other"
        text = f"{indent}{owner.name}.{method} = lambda {parameters}: {answer}\n"
        return source.insert("yes", end, text, owner.lineno)

    for method, missing in _MISSING_CHECKS.items():
        if method in source.program.bindings.get(owner, ()) or method in implicit:
            advice = f"Add a check that {missing.format(owner.name)}."
            for answer in ("True", *_FURTHER_ANSWERS.get(method, ())):
                yield WrongAnswer(replaced(method, answer), replaced(method, "1 / 0"), advice)
