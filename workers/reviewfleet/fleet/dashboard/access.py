"""Who may look, and who may act."""

from typing import Any

from flower.views import BaseHandler
from tornado import web


def may_act(options: Any) -> bool:
    return bool(options.basic_auth or options.auth) and not options.read_only


def require_operator(options: Any) -> None:
    """Without a login, Flower checks neither who asks nor from which site."""
    if not may_act(options):
        raise web.HTTPError(403, "Actions need a login (FLOWER_BASIC_AUTH), and FLOWER_READ_ONLY unset.")


def harden_handlers() -> None:
    """Every handler of Flower's descends from this class, so it is changed in place."""
    identify, set_headers = BaseHandler.get_current_user, BaseHandler.set_default_headers

    def get_current_user(self: Any) -> Any:
        try:
            return identify(self)
        except TypeError:  # Flower's comparison raises on a password that isn't ASCII, which no login is.
            raise web.HTTPError(401) from None

    def set_default_headers(self: Any) -> None:
        set_headers(self)
        if may_act(
            self.application.options
        ):  # Another site could frame a page, and steer clicks to its buttons.
            self.set_header("Content-Security-Policy", "frame-ancestors 'self'")

    BaseHandler.get_current_user, BaseHandler.set_default_headers = get_current_user, set_default_headers
