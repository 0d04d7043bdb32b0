"""Put the site on a loopback port."""

import errno
import socket

from flask import Flask
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from grader.errors import GradeError

HOST = "127.0.0.1"
USUAL_PORT = 8000
_PORTS_TRIED = 50


class _Quiet(WSGIRequestHandler):
    """An open page asks about saves several times a second, which would flood the terminal."""

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        pass


def listen(app: Flask, port: int | None) -> BaseWSGIServer:
    """With no port named, it takes the first free one from the usual one up."""
    for candidate in [port] if port is not None else [*range(USUAL_PORT, USUAL_PORT + _PORTS_TRIED), 0]:
        try:
            # Werkzeug ends the process where it cannot bind, so it is handed a socket that is already bound.
            with socket.create_server((HOST, candidate)) as bound:
                number, fd = bound.getsockname()[1], bound.fileno()
                return make_server(HOST, number, app, threaded=True, request_handler=_Quiet, fd=fd)
        except OSError as error:
            reason = "another program is using it" if error.errno == errno.EADDRINUSE else str(error.strerror)
    raise GradeError(f"Cannot listen on port {port}: {reason}. Leave out --port to get a free one.")


def address(server: BaseWSGIServer, token: str) -> str:
    return f"http://{HOST}:{server.socket.getsockname()[1]}/{token}/"
