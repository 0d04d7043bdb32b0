"""The text of a file, from its bytes."""

from importlib.util import decode_source

from grader import cells


def text_of(content: bytes) -> str:
    """UTF-8 text, with its lines counted as Python counts them."""
    return content.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")


def python_text(code: bytes) -> str | None:
    """Code as Python reads it, by its coding line. None if Python cannot. A notebook has no coding line."""
    try:
        return text_of(code) if cells.split(code) else decode_source(code)
    except (SyntaxError, UnicodeError, LookupError):
        return None


def source_of(code: bytes) -> str:
    """Code to show or to search. Where Python cannot read it, its readable lines still help."""
    return python_text(code) or text_of(code)
