"""Who may look, and who may act."""

from typing import Any

from tornado import web
from tornado.httputil import HTTPHeaders, HTTPServerRequest

from reviewfleet.config import is_loopback


def may_act(options: Any) -> bool:
    return bool(options.basic_auth or options.auth) and not options.read_only


def require_operator(options: Any) -> None:
    """Without a login, Flower checks neither who asks nor from which site."""
    if not may_act(options):
        raise web.HTTPError(403, "Actions need a login (FLOWER_BASIC_AUTH), and FLOWER_READ_ONLY unset.")


def is_misdirected(options: Any, request: HTTPServerRequest) -> bool:
    """A web page can point its own name at this machine, and would then read pages that have no login."""
    is_open = not (options.basic_auth or options.auth or options.unix_socket)
    return is_open and not is_loopback(request.host_name.strip("[]"))


class Misdirected(web.RequestHandler):
    def prepare(self) -> None:
        self.set_status(403)
        self.finish("Without a login (FLOWER_BASIC_AUTH), Flower answers only as localhost.")


class NoFraming(web.OutputTransform):
    """Another site could frame a page, and steer clicks to its buttons."""

    def transform_first_chunk(
        self, status_code: int, headers: HTTPHeaders, chunk: bytes, finishing: bool
    ) -> tuple[int, HTTPHeaders, bytes]:
        headers["Content-Security-Policy"] = "frame-ancestors 'self'"
        return status_code, headers, chunk
