"""Loading users' own rules, formats and connectors. Importing a plug-in's module registers what it defines."""

from functools import cache
from importlib.metadata import entry_points

from reviewfleet.config import config_path, import_named
from reviewfleet.errors import ConfigError
from teamgate.documents import Document, DocumentError

GROUP = "reviewfleet.plugins"


def load_plugins() -> None:
    """Those of installed packages, and then those that the configuration names."""
    _load_installed()
    try:
        settings = Document.read(path).data if (path := config_path()) else None
    except DocumentError as error:
        raise ConfigError(str(error)) from None
    names = settings.get("plugins") or [] if isinstance(settings, dict) else []
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise ConfigError(f"{path}: plugins must be a list of modules' names, such as [house]")
    for name in names:
        import_named(name, "plugins")


@cache
def _load_installed() -> None:
    for each in entry_points(group=GROUP):
        import_named(each.value, f"the installed plug-in {each.name}")
