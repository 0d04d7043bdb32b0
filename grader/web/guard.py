"""Keep the site to this computer's own browser tab.

Listening on loopback is not enough. Any web page can make a browser send requests to 127.0.0.1, or point
a name of its own there and read the replies, so each request must name this site and come from it.
"""

from flask import Response, request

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


def refuse_strangers() -> Response | None:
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


def _refusal(reason: str) -> Response:
    return Response(reason + "\n", 403, mimetype="text/plain")


def add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    # Files are checked for changes at each use. Pages are never kept, since answers and saves change them.
    response.headers.setdefault("Cache-Control", "no-store")
    return response
