"""`grade serve`."""

import os
import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from threading import Thread

import click

from grader.cli.common import course_option, say, student_option
from grader.invocation import open_course

port_option = click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="By default, the first free one from 8000 up."
)
browser_option = click.option("--no-browser", is_flag=True, help="Only print the address.")


@click.command()
@port_option
@browser_option
@student_option
@course_option
def command(port: int | None, no_browser: bool, student: str | None, named: Path | None) -> None:
    """Open the lessons and exercises in the browser. Your work is kept in the current folder."""
    from grader.api import Grader
    from grader.report.templating import render
    from grader.web import access, app, server
    from grader.web.job_queue import JobQueue
    from grader.workspace.workspace import Workspace

    course, folder, queue = open_course(named), Path.cwd(), JobQueue()
    if student is not None:
        Workspace(course, folder).set_student(student)
    token = access.token("serve", folder)
    listening = server.listen(app.create(course.root, folder, queue, token), port)
    address = server.address(listening, token)
    with suppress(KeyboardInterrupt), Grader(course.root) as grader, browser(address, no_browser):
        Thread(target=listening.serve_forever, daemon=True).start()
        say(render(course, "web/serving.txt", title=course.title, address=address, folder=str(folder)))
        queue.work(grader)


def browser(address: str, declined: bool) -> AbstractContextManager[None]:
    """Open a browser, but only at a desktop. Elsewhere a text browser would take over this terminal."""
    from grader.web import access

    display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    is_desktop = sys.stdout.isatty() and (sys.platform in ("win32", "darwin") or display)
    return access.opened(address) if is_desktop and not declined else nullcontext()
