"""Who may look, and who may act."""

import hmac
from types import SimpleNamespace
from typing import Any

from flower import views
from flower.views import BaseHandler
from tornado import web

from reviewfleet.config import is_loopback


def may_act(options: Any) -> bool:
    return bool(options.basic_auth or options.auth) and not options.read_only


def require_operator(options: Any) -> None:
    """Without a login, Flower checks neither who asks nor from which site."""
    if not may_act(options):
        raise web.HTTPError(403, "Actions need a login (FLOWER_BASIC_AUTH), and FLOWER_READ_ONLY unset.")


def harden_handlers() -> None:
    """Every handler of Flower's descends from this class, so it is changed in place."""
    set_headers = BaseHandler.set_default_headers
    # Flower compares logins as text, which raises on anything but ASCII.
    views.hmac = SimpleNamespace(compare_digest=lambda a, b: hmac.compare_digest(a.encode(), b.encode()))

    def set_default_headers(self: Any) -> None:
        set_headers(self)
        if may_act(
            self.application.options
        ):  # Another site could frame a page, and steer clicks to its buttons.
            self.set_header("Content-Security-Policy", "frame-ancestors 'self'")

    def prepare(self: Any) -> None:
        """A web page can point its own name at this machine, and would then read pages that have no login."""
        options = self.application.options
        is_open = not (options.basic_auth or options.auth or options.unix_socket)
        if is_open and not is_loopback(self.request.host_name.strip("[]")):
            self.set_status(403)
            self.finish("Without a login (FLOWER_BASIC_AUTH), Flower answers only as localhost.")

    BaseHandler.set_default_headers = set_default_headers
    BaseHandler.prepare = prepare
