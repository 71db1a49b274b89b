"""Our templates beside Flower's. Its own have few blocks to extend, so our parts are spliced in."""

from importlib.resources import files

from tornado import template

OURS = "fleet/"
# In each of Flower's templates, the text to find, and our file that goes in front of it.
_SPLICES = {
    "base.html": [
        ("</head>", "style.html"),
        ("{% block container %}", "slot.html"),
        ("</body>", "script.html"),
    ],
    "navbar.html": [('<li class="nav-item">', "link-overview.html"), ("</ul>", "link-breakers.html")],
    "worker.html": [("</header>", "shut-down.html")],
}


class Templates(template.Loader):
    def resolve_path(self, name: str, parent_path: str | None = None) -> str:
        return name  # Not relative to the template that names it.

    def _create_template(self, name: str) -> template.Template:
        if name.startswith(OURS):
            return template.Template(_source(name.removeprefix(OURS)), name=name, loader=self)
        if name not in _SPLICES:
            return super()._create_template(name)
        text = (files("flower") / "templates" / name).read_text("utf-8")
        for mark, ours in _SPLICES[name]:
            at = text.index(mark)
            text = text[:at] + _source(ours) + text[at:]
        return template.Template(text, name=name, loader=self)


def _source(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text("utf-8")
