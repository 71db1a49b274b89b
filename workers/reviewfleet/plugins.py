"""Loading users' own rules, profiles, languages, formats and connectors. Importing a module registers what it defines."""

import logging
import sys
from collections import Counter
from contextlib import suppress
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

from reviewfleet.config import config_path, import_named
from reviewfleet.errors import ConfigError
from teamgate.documents import Document, DocumentError

log = logging.getLogger(__name__)

GROUP = "reviewfleet.plugins"
REGISTERED: list[str] = []  # What plug-ins have defined so far, such as "the rule shouting_title".


def load_plugins() -> None:
    """Those of installed packages, and then those that the configuration names."""
    _load_installed()
    if not (path := config_path()):
        with suppress(OSError):  # A folder above may be closed to this user.
            _point_out_unused_config(Path.cwd())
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
def _point_out_unused_config(folder: Path) -> None:
    """It is never used unasked: it can name code to run, and a folder above may be anyone's."""
    for each in (folder, *folder.parents):
        for path in (each / "reviewfleet.yml", each / "reviewfleet.yaml"):
            if path.is_file():
                log.warning(
                    "%s is not used, since only reviewfleet.yml in the working folder is."
                    " For its rules and settings, set REVIEWFLEET_CONFIG to that path.",
                    path,
                )
                return


@cache
def _load_installed() -> None:
    for each in entry_points(group=GROUP):
        import_named(each.value, f"the installed plug-in {each.name}")
