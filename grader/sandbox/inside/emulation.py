"""Restores file operations that confinement would break for honest code in its own folder."""

import errno
import os
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any


def allow_renames() -> None:
    os.rename, os.replace = _across_folders(os.rename), _across_folders(os.replace)


def report_missing_files() -> None:
    """seccomp says that any change of a mode or a time succeeds, so `Path.touch` would make no file."""
    os.chmod, os.utime = _if_present(os.chmod), _if_present(os.utime)


def _if_present(change: Callable[..., None]) -> Any:
    @wraps(change)
    def checked(path: Any, *args: Any, **options: Any) -> None:
        os.stat(path, **{key: options[key] for key in ("dir_fd", "follow_symlinks") if key in options})
        change(path, *args, **options)

    return checked


def _across_folders(rename: Callable[..., None]) -> Any:
    """The first Landlock refuses every rename from one folder to another, so there a file is copied."""

    @wraps(rename)
    def move(src: Any, dst: Any, **options: Any) -> None:
        try:
            rename(src, dst, **options)
        except OSError as error:
            if error.errno != errno.EXDEV or options:
                raise
            import shutil

            if os.path.isdir(src):
                with suppress(FileNotFoundError):
                    os.rmdir(dst)  # an empty folder makes way, and anything else is an error
                shutil.copytree(src, dst)
                shutil.rmtree(src)
            else:
                shutil.copyfile(src, dst)
                os.unlink(src)

    return move
