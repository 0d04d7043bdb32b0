"""What the student's code prints, logs and warns of is repeated here, where a check can capture it."""

import io
import logging
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, NamedTuple

import pytest

from grader.grading.checks import process_state, pytest_internals


def echo(output: str, errors: str) -> None:
    if output:
        sys.stdout.write(output)
    if errors:
        sys.stderr.write(errors)


def repeat(notice: Any) -> None:
    match notice:
        case ("warning", type() as category, str(text)) if issubclass(category, Warning):
            builtin = next(kind for kind in category.__mro__ if type(kind) is type)
            try:
                warnings.warn_explicit(category(text), category, "<student>", 0)
            except Exception:  # the student's own class takes other arguments
                warnings.warn_explicit(text, builtin, "<student>", 0)
        case ("drew", "random" | "numpy.random" as module):
            process_state.move_generator(module)
        case ("log", *fields):
            with suppress(Exception):  # they are whatever the student's process sent
                record = logging.makeLogRecord({k: v for k, v in fields if not hasattr(logging.LogRecord, k)})
                logger = logging.getLogger(record.name[:200])
                if logger.hasHandlers():  # else it would be printed a second time
                    logger.handle(record)


class Captured(NamedTuple):
    out: Any
    err: Any


class Capture:
    """Replaces pytest's `capsys` and `capfd`. It leaves file descriptors alone, which is faster."""

    def __init__(self, binary: bool) -> None:
        self.streams = (io.StringIO(), io.StringIO())
        self._binary = binary

    def readouterr(self) -> Captured:
        texts = [stream.getvalue() for stream in self.streams]
        for stream in self.streams:
            stream.truncate(stream.seek(0))
        return Captured(*(text.encode() if self._binary else text for text in texts))

    @contextmanager
    def disabled(self) -> Iterator[None]:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            yield


def _capturing(name: str) -> Any:
    def fixture() -> Iterator[Capture]:
        capture = Capture(binary=name.endswith("binary"))
        with redirect_stdout(capture.streams[0]), redirect_stderr(capture.streams[1]):
            yield capture

    return pytest.fixture(fixture, name=name)


capsys, capfd = _capturing("capsys"), _capturing("capfd")
capsysbinary, capfdbinary = _capturing("capsysbinary"), _capturing("capfdbinary")


@pytest.fixture
def caplog(request: pytest.FixtureRequest) -> Iterator[pytest.LogCaptureFixture]:
    with pytest_internals.captured_logs(request.node) as fixture:
        yield fixture
