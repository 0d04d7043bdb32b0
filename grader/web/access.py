"""The secret in a site's address, which keeps out the other users of this computer."""

import hmac
import os
import secrets
import tempfile
import webbrowser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Thread, Timer

import click


def token(command: str, folder: Path) -> str:
    """The token for a site. It is the same at each start in that folder, so open tabs keep working."""
    site = os.fsencode(f"{command} {folder.resolve()}")
    return hmac.new(_secret(), site, "sha256").hexdigest()[:32]


def _secret() -> bytes:
    """This user's secret. Where it cannot be kept from other users, it lasts for one run."""
    path = Path(click.get_app_dir("grade"), "secret")
    with suppress(OSError):
        if _is_private(path) and (kept := path.read_bytes()):
            return kept
    secret = secrets.token_bytes(32)
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _private_file(path.parent, "", secret) as draft:
            draft.replace(path)
    return secret


def _is_private(path: Path) -> bool:
    """Whether only this user can read the file. On Windows, a user's own folders always are private."""
    found = path.stat()
    return not hasattr(os, "getuid") or (found.st_uid == os.getuid() and not found.st_mode & 0o077)


@contextmanager
def _private_file(folder: Path, suffix: str, content: bytes) -> Iterator[Path]:
    descriptor, name = tempfile.mkstemp(suffix, "grade-", folder)
    path = Path(name)
    try:
        with open(descriptor, "wb") as file:
            if not _is_private(path):
                raise PermissionError(f"Others can read what is in {folder}.")
            file.write(content)
        yield path
    finally:
        path.unlink(missing_ok=True)


@contextmanager
def opened(address: str) -> Iterator[None]:
    """Open a browser through a private page that redirects, since every user can read a command line.

    The page lies in the home folder for a minute. A browser from a snap package can read no other.
    """
    page = f'<!doctype html><meta http-equiv="refresh" content="0; url={address}">'
    with ExitStack() as stack:
        with suppress(OSError, RuntimeError):  # the address is printed too
            path = stack.enter_context(_private_file(Path.home(), ".html", page.encode()))
            Thread(target=webbrowser.open, args=(path.as_uri(),), daemon=True).start()
            (timer := Timer(60, path.unlink, kwargs={"missing_ok": True})).start()
            stack.callback(timer.cancel)
        yield
