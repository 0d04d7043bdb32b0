"""Keep the site to this computer's own browser tab.

Listening on loopback is not enough. Any web page can make a browser send requests to 127.0.0.1, or point
a name of its own there and read the replies, so each request must name this site and come from it.
"""

import mimetypes

from flask import Flask, Response, request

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


def guarded(app: Flask) -> Flask:
    # Windows takes these from its registry, where they can be wrong, and a browser then ignores the file.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app.config.update(MAX_CONTENT_LENGTH=LARGEST_REQUEST, MAX_FORM_MEMORY_SIZE=LARGEST_REQUEST)
    app.before_request(_refuse_strangers)
    app.after_request(_add_headers)
    return app


def _refuse_strangers() -> Response | None:
    # Any port will do: an editor or ssh may forward this one under another number.
    host = request.headers.get("Host", "").lower()
    name, _, port = host.partition(":")
    if name not in _HOSTS or (port and not port.isdecimal()):
        return refusal("This site answers only to 127.0.0.1 and localhost.")
    reads = request.method in ("GET", "HEAD")
    origin = request.headers.get("Origin")
    own_origin = origin == f"http://{host}" or (reads and origin is None)
    own_site = request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")
    followed_link = reads and request.headers.get("Sec-Fetch-Dest") == "document"
    if not (own_origin and (own_site or followed_link)):
        return refusal("This site answers only to its own pages.")
    return None


def refusal(reason: str) -> Response:
    return Response(reason + "\n", 403, mimetype="text/plain")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    # Files are checked for changes at each use. Pages are never kept, since answers and saves change them.
    response.headers.setdefault("Cache-Control", "no-store")
    return response
