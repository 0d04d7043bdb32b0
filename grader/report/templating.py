"""Jinja templates: ours, unless the course has `templates/NAME`."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from traceback import walk_tb
from typing import Any

import jinja2

from grader.course import kinds
from grader.course.course import Course
from grader.course.model import KINDS
from grader.errors import GradeError
from grader.report import text

OURS = Path(__file__).with_name("templates")


def render(course: Course, name: str, /, **facts: Any) -> str:
    """Fill in a template. Those named `*.html` escape what they are given."""
    try:
        return environment(course.root).get_template(name).render(facts)
    except GradeError:
        raise
    except Exception as error:
        place = _place_in(course.root / "templates", error)
        if place is None:
            raise
        raise GradeError(
            f"{place}: {error}. Mend this template, or delete it to use the built-in one."
        ) from error


@lru_cache(maxsize=16)
def environment(root: Path) -> jinja2.Environment:
    jinja = jinja2.Environment(
        loader=_Loader([root / "templates", OURS], encoding="utf-8-sig"),
        autoescape=jinja2.select_autoescape(["html"]),
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=_compiled_templates(),
    )
    jinja.filters.update(number=text.number, plural=text.plural, score=text.score)
    jinja.filters.update(safe_text=text.safe, excerpt=text.excerpt, command_line=text.command_line)
    jinja.tests.update(done_in_a_file=lambda kind: kind in KINDS and not kinds.named(kind).typed)
    return jinja


class _Loader(jinja2.FileSystemLoader):
    def get_source(self, environment: jinja2.Environment, template: str) -> Any:
        try:
            return super().get_source(environment, template)
        except UnicodeDecodeError as error:
            raise GradeError(f"The course's templates/{template} is not UTF-8. Save it as UTF-8.") from error


class _Cache(jinja2.FileSystemBytecodeCache):
    def get_cache_key(self, name: str, filename: str | None = None) -> str:
        """Jinja's own fails on a path with bytes that the locale cannot decode."""
        return super().get_cache_key(name, ascii(filename))

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError):  # a full disk costs speed, and nothing else
            super().dump_bytecode(bucket)


def _compiled_templates() -> jinja2.BytecodeCache | None:
    """Compiling costs more than grading does. Jinja keeps the result in a folder private to the user."""
    try:
        # The options above shape the compiled code, so a change to them needs a new number here.
        return _Cache(pattern="grader-1-%s.cache")
    except (OSError, RuntimeError):
        return None


def _place_in(folder: Path, error: Exception) -> str | None:
    """The file and line at fault, if that is one of the course's own templates."""
    places = [(frame.f_code.co_filename, line) for frame, line in walk_tb(error.__traceback__)]
    own = [f"{file}:{line}" for file, line in places if Path(file).is_relative_to(folder)]
    return own[-1] if own else None
