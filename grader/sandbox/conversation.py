"""A user at the keyboard, who types the next line only when the student's code asks for one."""

from grader.sandbox.trouble import Raised
from grader.sandbox.wire.frames import Garbled

END_OF_INPUT = ""


class Conversation:
    def __init__(self, lines: tuple[str, ...]) -> None:
        self.lines = lines
        """The lines to type. Each ends with a newline, or is `END_OF_INPUT`."""
        self.restart()

    def restart(self) -> None:
        self.screens: list[str] = []
        """What was shown before each line that has been typed."""
        self.is_waiting = False
        """Whether the code has asked for more lines than there are."""
        self.place: Raised | None = None
        """The place in the student's code that is waiting for input."""
        self._output, self._errors, self._prompt = bytearray(), bytearray(), ""

    @property
    def screen(self) -> str:
        """What has been shown since the last line. An unfinished line is a prompt, so it comes last."""
        lines, end, unfinished = self._output.rpartition(b"\n")
        return (lines + end + self._errors + unfinished).decode(errors="replace") + self._prompt

    def show(self, output: bytes, errors: bytes) -> None:
        self._output += output
        self._errors += errors

    def answer(self, prompt: str) -> str | None:
        """The next line, or None if there is none."""
        if self.is_waiting:
            raise Garbled
        self._prompt = prompt
        if len(self.screens) == len(self.lines):
            self.is_waiting = True
            return None
        self.screens.append(self.screen)
        self._output, self._errors, self._prompt = bytearray(), bytearray(), ""
        return self.lines[len(self.screens) - 1]
