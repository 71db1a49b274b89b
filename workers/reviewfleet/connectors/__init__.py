"""Live catalogues. Each kind has one file, which lists, fetches and perhaps updates its records."""

from typing import TypeVar

from reviewfleet.connectors.ckan import Ckan
from reviewfleet.connectors.connector import Connector, JsonConnector, Listed, Page, Selection, blaming
from reviewfleet.connectors.csw import Csw
from reviewfleet.connectors.dataverse import Dataverse
from reviewfleet.connectors.editor import Editor
from reviewfleet.connectors.nada import Nada
from reviewfleet.connectors.oai import Oai
from reviewfleet.connectors.session import checked_url
from reviewfleet.errors import ConfigError, InputError
from reviewfleet.plugins import REGISTERED

__all__ = [
    "KINDS",
    "Connector",
    "JsonConnector",
    "Listed",
    "Page",
    "Selection",
    "connect",
    "register_connector",
    "writable_kinds",
]

_BUNDLED = (Ckan, Nada, Editor, Dataverse, Oai, Csw)
KINDS: dict[str, type[Connector]] = {connector.kind: connector for connector in _BUNDLED}

Own = TypeVar("Own", bound=type[Connector])


def register_connector(connector: Own) -> Own:
    """Makes `KIND+URL` known to `pull` and `push`, where KIND is the class's `kind`."""
    kind = getattr(connector, "kind", "")
    if not (kind.isascii() and kind.isalnum() and kind.islower()) or KINDS.get(kind) in _BUNDLED:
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
    connector = KINDS[kind.lower()]
    with blaming(connector):
        return connector(checked_url(url), selection or Selection())


def writable_kinds() -> list[str]:
    return [
        kind
        for kind, connector in KINDS.items()
        if issubclass(connector, JsonConnector) and connector.update is not JsonConnector.update
    ]
