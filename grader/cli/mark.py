"""`grade mark`."""

import getpass
import re
from contextlib import suppress
from pathlib import Path

import click

from grader.cli.common import say
from grader.cli.serve import browser, browser_option, port_option
from grader.report.text import safe


@click.command("mark")
@click.argument("out", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--as", "marker", metavar="NAME", help="Your marks go in OUT/marks/NAME.csv. [your login name]")
@port_option
@browser_option
def command(out: Path, marker: str | None, port: int | None, no_browser: bool) -> None:
    """Mark by rubric, in the browser. OUT is the folder that `grade batch --out` has written."""
    from grader.web import access, server
    from grader.web.mark import app

    marker = _name(marker)
    token = access.token("mark", out / marker)  # a tab that was left open must not mark under another name
    listening = server.listen(app.create(out, marker, token), port)
    address = server.address(listening, token)
    with suppress(KeyboardInterrupt), browser(address, no_browser):
        say(f"Mark at {address}")
        say(safe(f"Each mark is saved at once in {out / 'marks' / marker}.csv. Ctrl+C stops the site."))
        say(safe(f"Afterwards, `grade batch --out {out}` puts them in grades.csv and the feedback pages."))
        listening.serve_forever()


def _name(given: str | None) -> str:
    if given is None:
        with suppress(OSError, KeyError, ImportError):
            given = getpass.getuser()
    if not given or not re.fullmatch(r"\w[\w .'@-]{0,60}", given):
        raise click.UsageError("Give your name in letters and digits, as in `--as ann`. It names your file.")
    return given
