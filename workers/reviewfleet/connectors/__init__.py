"""Live catalogues. Each kind has one file, which lists, fetches and perhaps updates its records."""

from pkgutil import resolve_name
from typing import TypeVar

from reviewfleet.connectors.connector import Connector, JsonConnector, Listed, Page, Selection
from reviewfleet.connectors.session import checked_url
from reviewfleet.errors import ConfigError, InputError
from reviewfleet.registered import REGISTERED

__all__ = [
    "KINDS",
    "Connector",
    "JsonConnector",
    "Listed",
    "Page",
    "Selection",
    "connect",
    "register_connector",
]

KINDS: dict[str, str | type[Connector]] = {
    "ckan": "ckan:Ckan",
    "nada": "nada:Nada",
    "editor": "editor:Editor",
    "dataverse": "dataverse:Dataverse",
    "oai": "oai:Oai",
    "csw": "csw:Csw",
}


Own = TypeVar("Own", bound=type[Connector])


def register_connector(connector: Own) -> Own:
    """Makes `KIND+URL` known to `pull` and `push`, where KIND is the class's `kind`."""
    kind = getattr(connector, "kind", "")
    if not (kind.isascii() and kind.isalnum() and kind.islower()) or isinstance(KINDS.get(kind), str):
        raise ConfigError(
            f"{connector.__name__} needs a `kind` in lower-case letters that no other connector has"
        )
    if lacking := sorted(connector.__abstractmethods__):
        raise ConfigError(f"{connector.__name__} lacks the method {', '.join(lacking)}")
    REGISTERED.append(f"the connector {kind}")
    KINDS[kind] = connector
    return connector


def connect(address: str, selection: Selection | None = None) -> Connector:
    """The connector for `KIND+URL`. Nothing is sent yet."""
    kind, _, url = address.strip().partition("+")
    if kind.lower() not in KINDS:
        raise InputError(
            f"write the kind before the address, as in ckan+https://data.example.org; the kinds are {', '.join(KINDS)}"
        )
    known = KINDS[kind.lower()]
    connector: type[Connector] = resolve_name(f"{__name__}.{known}") if isinstance(known, str) else known
    return connector(checked_url(url), selection or Selection())
