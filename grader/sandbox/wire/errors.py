"""What crosses with an exception, besides its class."""

from typing import Any


def arguments(error: BaseException) -> tuple[Any, ...]:
    """What its built-in class needs to make it again."""
    if isinstance(error, BaseExceptionGroup):
        return error.message, error.exceptions
    if isinstance(error, OSError):  # it leaves the file's name out of its `args`
        return tuple(error.__reduce__()[1])
    return error.args


def details(error: BaseException, is_copied: bool) -> tuple[Any, ...]:
    own = vars(error)
    attributes = tuple(own.items()) if is_copied else ()
    return (
        error.__cause__,
        error.__context__,
        error.__suppress_context__,
        tuple(own.get("__notes__", ())),
        attributes,
    )


def with_details(error: Any, cause: Any, context: Any, suppress: Any, notes: Any, attributes: Any) -> Any:
    BaseException.__cause__.__set__(error, cause)  # type: ignore[union-attr]
    error.__context__, error.__suppress_context__ = context, suppress
    for note in notes:
        error.add_note(note)
    for name, value in attributes:
        if not name.startswith("_") and not hasattr(type(error), name):
            setattr(error, name, value)
    return error
