"""Finding manifests: the bundled ones, or those in a caller's folder."""

import os
from functools import lru_cache
from pathlib import Path

from reviewfleet.agents.manifest import Manifest, parse_manifest
from reviewfleet.errors import InputError
from teamgate.documents import DocumentError, read_text, unknown

DEFAULT_MANIFEST = "default_agents_manifest.yml"
CATALOGUE_MANIFEST = "catalogue.yml"
CHECKS_MANIFEST = "checks.yml"
FILL_MANIFEST = "fill.yml"

_parse_once = lru_cache(maxsize=32)(parse_manifest)


def bundled_folder() -> Path:
    package = Path(__file__).parents[1]
    installed = package / "manifests"
    # An editable install has no copy inside the package.
    return installed if installed.is_dir() else package.parents[1] / "manifests"


class Assets:
    """The manifests in one folder. A bundled manifest that the folder lacks is found too."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self._folder = (Path(folder).expanduser() if folder else bundled_folder()).resolve()
        if not self._folder.is_dir():
            raise InputError(f"assets_dir: {folder} is not a folder")

    def names(self) -> list[str]:
        return _manifest_names(self._folder)

    def load(self, name: str) -> Manifest:
        try:
            path = (self._folder / name).resolve()
            found = path.is_file()
        except (OSError, ValueError):
            raise InputError(f"manifest_file: {name[:80]!r} is not a file name") from None
        if not path.is_relative_to(self._folder):
            raise InputError(
                f"manifest_file: {name!r} is outside the manifests folder; set assets_dir to its folder"
            )
        if found:
            return load_manifest(path, name)
        if name in _manifest_names(bundled_folder()):
            return load_manifest(bundled_folder() / name, name)
        raise InputError(unknown("manifest", name, self.names()))


def load_manifest(path: Path, name: str) -> Manifest:
    try:
        return _parse_once(read_text(path), name)
    except DocumentError as error:
        raise InputError(str(error)) from None


def read_words(path: Path) -> list[str]:
    """A curator's word list: words separated by white space, with # for a comment."""
    try:
        return [word for line in read_text(path).splitlines() for word in line.partition("#")[0].split()]
    except DocumentError as error:
        raise InputError(str(error)) from None


def _manifest_names(folder: Path) -> list[str]:
    return sorted(
        path.name for path in folder.iterdir() if path.suffix in (".yml", ".yaml") and path.is_file()
    )
