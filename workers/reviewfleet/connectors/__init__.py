"""Live catalogues. Each kind has one file, which lists, fetches and perhaps updates its records."""

from pkgutil import resolve_name

from reviewfleet.connectors.connector import Connector, Selection
from reviewfleet.connectors.session import checked_url
from reviewfleet.errors import InputError

KINDS = {
    "ckan": "ckan:Ckan",
    "nada": "nada:Nada",
    "editor": "editor:Editor",
    "dataverse": "dataverse:Dataverse",
    "oai": "oai:Oai",
    "csw": "csw:Csw",
}


def connect(address: str, selection: Selection | None = None) -> Connector:
    """The connector for `KIND+URL`. Nothing is sent yet."""
    kind, _, url = address.strip().partition("+")
    if kind.lower() not in KINDS:
        raise InputError(
            f"write the kind before the address, as in ckan+https://data.example.org; the kinds are {', '.join(KINDS)}"
        )
    connector: type[Connector] = resolve_name(f"{__name__}.{KINDS[kind.lower()]}")
    return connector(checked_url(url), selection or Selection())
