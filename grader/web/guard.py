"""Keep the site to this computer's own browser tab.

Listening on loopback is not enough. Any web page can make a browser send requests to 127.0.0.1, or point
a name of its own there and read the replies, so each request must name this site and come from it.
Other users of the computer can connect too, so each address starts with a token. It is in the path, and not
in a cookie, which a browser would send to every other server on this computer.
"""

import mimetypes
import secrets
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask, Response, redirect, request
from flask.typing import ResponseReturnValue

LARGEST_REQUEST = 2**21  # bytes; room for the longest answer, in any script
_HOSTS = ("127.0.0.1", "localhost")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
        "media-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def guarded(app: Flask, token: str) -> Flask:
    """The app is served below /TOKEN, which `url_for` adds and its routes never see."""
    unmounted = app.wsgi_app

    def mounted(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if _starts_with(environ["PATH_INFO"], token):
            environ.update(SCRIPT_NAME=f"/{token}", PATH_INFO=environ["PATH_INFO"].removeprefix(f"/{token}"))
        return unmounted(environ, start_response)

    app.wsgi_app = mounted  # type: ignore[method-assign]
    # Windows takes these from its registry, where they can be wrong, and a browser then ignores the file.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app.config.update(MAX_CONTENT_LENGTH=LARGEST_REQUEST, MAX_FORM_MEMORY_SIZE=LARGEST_REQUEST)
    app.before_request(_refuse_strangers)
    app.before_request(lambda: _demand(token))
    app.after_request(_add_headers)
    return app


def _refuse_strangers() -> Response | None:
    # Any port will do: an editor or ssh may forward this one under another number.
    host = request.headers.get("Host", "").lower()
    name, _, port = host.partition(":")
    if name not in _HOSTS or (port and not port.isdecimal()):
        return _refusal("This site answers only to 127.0.0.1 and localhost.")
    reads = request.method in ("GET", "HEAD")
    origin = request.headers.get("Origin")
    own_origin = origin == f"http://{host}" or (reads and origin is None)
    own_site = request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")
    followed_link = reads and request.headers.get("Sec-Fetch-Dest") == "document"
    if not (own_origin and (own_site or followed_link)):
        return _refusal("This site answers only to its own pages.")
    return None


def _demand(token: str) -> ResponseReturnValue | None:
    if request.script_root:
        return None
    # A course's own pages cannot know the token, and link to addresses such as /lessons/school.css.
    if _starts_with((request.referrer or "").removeprefix(request.host_url[:-1]), token):
        return redirect(f"/{token}/{request.url.removeprefix(request.host_url)}", 307)
    return _refusal("Open the whole address that `grade` printed in the terminal, with its long last part.")


def _starts_with(path: str, token: str) -> bool:
    first = path.removeprefix("/").partition("/")[0]
    return secrets.compare_digest(first.encode(), token.encode())


def _refusal(reason: str) -> Response:
    return Response(reason + "\n", 403, mimetype="text/plain")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    # Files are checked for changes at each use. Pages are never kept, since answers and saves change them.
    response.headers.setdefault("Cache-Control", "no-store")
    return response
