"""Loading users' own rules, formats and connectors. Importing a plug-in's module registers what it defines."""

import sys
from collections import Counter
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

from reviewfleet.config import config_path, import_named
from reviewfleet.errors import ConfigError
from reviewfleet.registered import REGISTERED
from teamgate.documents import Document, DocumentError

GROUP = "reviewfleet.plugins"


def load_plugins() -> None:
    """Those of installed packages, and then those that the configuration names."""
    _load_installed()
    if not (path := config_path()):
        return
    try:
        settings = Document.read(path).data
    except DocumentError as error:
        raise ConfigError(str(error)) from None
    names = settings.get("plugins") or [] if isinstance(settings, dict) else []
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise ConfigError(f"{path}: plugins must be a list of modules' names, such as [house]")
    for name in names:
        _load_named(name, path)


def _load_named(name: str, config: Path) -> None:
    """A plug-in that does nothing would let every record pass."""
    if name.endswith(".py"):
        raise ConfigError(f"{config}: name the plug-in {name} without .py")
    is_new = name not in sys.modules
    before = len(REGISTERED) if is_new else 0
    module = import_named(name, "plugins")
    beside = config.parent / f"{name}.py"
    if beside.exists() and not beside.samefile(getattr(module, "__file__", None) or config):
        raise ConfigError(f"plugins: Python has another module named {name}, so rename {beside}")
    if not (defined := REGISTERED[before:]):
        raise ConfigError(f"plugins: {name} registers no rule, format or connector; is @rule missing?")
    if is_new and (twice := [each for each, times in Counter(defined).items() if times > 1]):
        raise ConfigError(f"plugins: {name} defines {twice[0]} twice")


@cache
def _load_installed() -> None:
    for each in entry_points(group=GROUP):
        import_named(each.value, f"the installed plug-in {each.name}")
