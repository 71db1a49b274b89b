"""The Breakers page, and its link in Flower's navbar."""

from datetime import UTC, datetime
from importlib.resources import files

from flower.views import BaseHandler
from tornado import template, web

from reviewfleet.errors import StoreError

RECENT = 5  # Transitions shown for each breaker.
_COLOURS = {"closed": "success", "open": "danger", "half-open": "warning"}
_OURS = ("breakers.html", "board.html")


class BreakersPage(BaseHandler):  # type: ignore[misc]
    def initialize(self, template_name: str) -> None:
        self._template_name = template_name

    @web.authenticated
    async def get(self) -> None:
        try:
            fleet, problem = await self.settings["reader"].read(), None
        except StoreError as error:
            fleet, problem = None, str(error)
        self.set_header("Cache-Control", "no-store")
        self.render(
            self._template_name, fleet=fleet, problem=problem, recent=RECENT, colours=_COLOURS, moment=_moment
        )


class Templates(template.Loader):
    """Flower's templates and ours. Its navbar has no block to extend, so the link is spliced in."""

    def _create_template(self, name: str) -> template.Template:
        if name in _OURS:
            return template.Template(_source(name), name=name, loader=self)
        if name == "navbar.html":
            navbar = (files("flower") / "templates" / name).read_text("utf-8")
            linked = navbar.replace("</ul>", _source("link.html") + "</ul>", 1)
            return template.Template(linked, name=name, loader=self)
        return super()._create_template(name)


def _source(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text("utf-8")


def _moment(at: float) -> str:
    when = datetime.fromtimestamp(at, UTC)
    return f"{when:%H:%M:%S}" if when.date() == datetime.now(UTC).date() else f"{when:%Y-%m-%d %H:%M:%S}"
