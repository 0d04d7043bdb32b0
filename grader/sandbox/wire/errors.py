"""What crosses with an exception, besides its class."""

from typing import Any


def arguments(error: BaseException) -> tuple[Any, ...]:
    """What its built-in class needs to make it again."""
    if isinstance(error, BaseExceptionGroup):
        return error.message, error.exceptions
    if isinstance(error, OSError):  # it leaves the file's name out of its `args`
        return tuple(error.__reduce__()[1])
    return error.args


def details(error: BaseException, is_copied: bool, with_chain: bool) -> tuple[Any, ...]:
    own = vars(error)
    chain = (error.__cause__, error.__context__, error.__suppress_context__) if with_chain else ()
    return chain, tuple(own.get("__notes__", ())), (*own.items(), ("args", error.args)) if is_copied else ()


def with_details(error: Any, chain: Any, notes: Any, attributes: Any) -> Any:
    if chain:
        BaseException.__cause__.__set__(error, chain[0])  # type: ignore[union-attr]
        error.__context__, error.__suppress_context__ = chain[1:]
    for note in notes[len(getattr(error, "__notes__", ())) :]:
        error.add_note(note)
    for name, value in attributes:
        if name == "args" or not (name.startswith("_") or hasattr(type(error), name)):
            setattr(error, name, value)
    return error
