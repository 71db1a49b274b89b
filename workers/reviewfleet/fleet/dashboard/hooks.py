"""Flower with our routes and templates in it. It has no way to add a page, so all that leans on its insides is here."""

import hmac
import re
from importlib.resources import files
from types import SimpleNamespace
from typing import Any

from flower import urls, views
from flower.app import Flower
from tornado import template

_LOGIN = re.compile(r"(://[^:/@\s]*:)[^/@\s]+@")
_MASK = "********"
# Flower's templates have few blocks to extend. In each, the text to find, and our file that goes in front of it.
_SPLICES = {
    "base.html": [
        ("</head>", "style.html"),
        ("{% block container %}", "slot.html"),
        ("</body>", "script.html"),
    ],
    "navbar.html": [('<li class="nav-item">', "link-overview.html"), ("</ul>", "link-breakers.html")],
    "worker.html": [("</header>", "shut-down.html")],
}


class ExtendedFlower(Flower):  # type: ignore[misc]
    def __init__(self, routes: list[Any], **settings: Any) -> None:
        # Ours go first: the first match wins, and Flower's last one matches everything.
        replaced = {route.name for route in routes if route.name}
        urls.handlers[:] = routes + [
            each for each in urls.handlers if getattr(each, "name", None) not in replaced
        ]
        # Flower compares logins as text, and so answers 500 to one that is not ASCII.
        views.hmac = SimpleNamespace(compare_digest=lambda a, b: hmac.compare_digest(a.encode(), b.encode()))
        super().__init__(template_loader=_Templates(_sources()), **urls.settings, **settings)
        # Flower shows a worker's transport options as they are, with a Sentinel's password.
        record = self.inspector._on_update
        self.inspector._on_update = lambda worker, method, reply: record(worker, method, redact(reply))


def redact(reply: Any) -> Any:
    if isinstance(reply, dict):
        return {
            key: _MASK if "password" in str(key) and part else redact(part) for key, part in reply.items()
        }
    if isinstance(reply, list):
        return [redact(part) for part in reply]
    return _LOGIN.sub(rf"\1{_MASK}@", reply) if isinstance(reply, str) else reply


class _Templates(template.DictLoader):
    def resolve_path(self, name: str, parent_path: str | None = None) -> str:
        return name  # Not relative to the template that names it.


def _sources() -> dict[str, str]:
    """Flower's templates with our parts spliced in, and our own under `fleet/`."""
    flowers, ours = (
        {file.name: file.read_text("utf-8") for file in (files(package) / "templates").iterdir()}
        for package in ("flower", str(__package__))
    )
    for name, splices in _SPLICES.items():
        for mark, part in splices:
            at = flowers[name].index(mark)
            flowers[name] = flowers[name][:at] + ours[part] + flowers[name][at:]
    return flowers | {f"fleet/{name}": text for name, text in ours.items()}
