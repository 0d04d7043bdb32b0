"""A check may name a data file that lies beside it. The student's code then gets a copy."""

import os
from pathlib import PosixPath, PurePosixPath, PureWindowsPath, WindowsPath
from typing import Any

PATHS = frozenset({str, PosixPath, PurePosixPath, WindowsPath, PureWindowsPath})
_USUAL = ("exercise.yaml", "__pycache__")
_NEVER = ("*.py", "*.pyc", "exercise.yaml", "__pycache__")


class DataFiles:
    def __init__(self, folder: str, scratch: str) -> None:
        self._folder = folder
        self._copies = os.path.join(scratch, "lent")
        # Where there is nothing to lend, what the student's process says need not be searched.
        self._is_open = any(not name.endswith(".py") and name not in _USUAL for name in os.listdir(folder))
        self._quoted = repr(folder)[1:-1]

    def heard(self, message: Any, blob: bytes) -> None:
        """Stop copying once the student's code names this folder, or it could choose a file to get."""
        if self._is_open and (self._quoted in repr(message) or os.fsencode(self._folder) in blob):
            self._is_open = False

    def lend(self, value: Any) -> Any:
        if not (self._is_open and str(value).startswith(self._folder)):
            return value
        import shutil

        path = os.path.realpath(str(value).replace("\0", ""))
        if not (path + os.sep).startswith(self._folder + os.sep):
            return value
        copy, hidden = self._copies + path.removeprefix(self._folder), shutil.ignore_patterns(*_NEVER)
        os.makedirs(os.path.dirname(copy), exist_ok=True)
        if os.path.isdir(path):
            shutil.copytree(path, copy, ignore=hidden, dirs_exist_ok=True, copy_function=shutil.copyfile)
        elif os.path.isfile(path) and not os.path.exists(copy) and not hidden("", [os.path.basename(path)]):
            shutil.copyfile(path, copy)
        return type(value)(copy)
