"""What a record calls itself: its identifiers, and its title."""

import re
from functools import lru_cache
from typing import Any

from reviewfleet.records.paths import value_or_none

# Best first. Keys are compared without case, separators or a namespace prefix.
_IDS = (
    *("idno", "identifier", "id", "doi", "persistentid", "datasetpersistentid", "fileidentifier", "uuid"),
    *("datasetid", "recordid", "seriesid", "seriescode", "indicatorid", "indicatorcode"),
)
_NAMES = (*_IDS, "title", "name", "datasetname", "datasettitle", "seriesname", "indicatorname", "label")
_RANKS = {name: rank for rank, name in enumerate(_NAMES)}
# Objects that describe something else, so their identifier is not the record's.
_OTHERS = re.compile(
    "publisher|author|creator|contact|organi[sz]ation|owner|licen[cs]e|producer|provider|maintainer|funder"
    "|context|catalog|spatial|coverage|language|^source|^docdesc$|^docdscr$|^metadatainformation$"
)
_UUID = re.compile(r"(urn:uuid:)?[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
_PLACE = re.compile(r"(?:.*/)?([^/]*), line \d+(?:, item .*)?")
_LEVELS = 4
_LONGEST = 120


def own_label(data: dict[str, Any]) -> str | None:
    if persistent := _dataverse_id(data):
        return persistent
    level = [data]
    opaque = None  # A UUID or the name of a blank node tells a reader nothing, so it is the last resort.
    for _ in range(_LEVELS):
        best, label = len(_NAMES), None
        below = []
        for node in level:
            for key, value in node.items():
                rank, own = _meaning(key[:_LONGEST])
                if isinstance(value, dict):
                    if own:
                        below.append(value)
                elif rank < best and type(value) in (str, int) and (text := _one_line(str(value))):
                    if _UUID.fullmatch(text) or text.startswith("_:"):
                        opaque = opaque or text
                    elif not opaque or level[0] is data or rank == _RANKS["title"]:
                        best, label = rank, text
        if label:
            return (label.isdigit() and (_dataverse_title(data) or _project_title(data))) or label
        level = below
    return opaque


def record_name(label: str) -> str:
    """A record with no name of its own goes by its file's, wherever in the file or the folders it now is."""
    return place[1] if (place := _PLACE.fullmatch(label)) else label


def own_ids(data: dict[str, Any]) -> list[str]:
    """Best first. A UUID leads, since nobody corrects one. Below the record's name, ids are other things'."""
    if persistent := _dataverse_id(data):
        return [persistent]
    level = [data]
    for _ in range(_LEVELS):
        fields = [(*_meaning(key[:_LONGEST]), value) for node in level for key, value in node.items()]
        ids = [(rank, text) for rank, _, value in fields if rank < len(_IDS) and (text := _sole_text(value))]
        if ids or any(rank < len(_NAMES) for rank, _, _ in fields):
            return [text for _, text in sorted(ids, key=lambda each: (not _UUID.fullmatch(each[1]), each[0]))]
        level = [value for _, own, value in fields if own and isinstance(value, dict)]
    return []


def _sole_text(value: Any) -> str:
    """XML wraps an identifier in an element of its own, or gives it attributes."""
    while isinstance(value, dict) and ("#text" in value or len(value) == 1):
        value = value.get("#text", next(iter(value.values())))
    return str(value).strip() if type(value) in (str, int) else ""


def _dataverse_id(data: dict[str, Any]) -> str | None:
    """The persistent identifier of a dataset or a search result from Dataverse's API."""
    name, version = data.get("global_id"), data.get("latestVersion")
    if isinstance(version, dict):
        name = version.get("datasetPersistentId") or data.get("persistentUrl")
    if not isinstance(name, str):
        return None
    return _one_line(re.sub(r"^https?://(?:dx\.)?(doi|hdl)\.(?:org|handle\.net)/", r"\1:", name))


def _project_title(data: dict[str, Any]) -> str | None:
    """The Metadata Editor's `id` is a row number, and its `idno` is a UUID unless someone chose one."""
    title, idno = data.get("title"), data.get("idno")
    is_project = isinstance(idno, str) and _UUID.fullmatch(idno)
    return _one_line(title) if is_project and isinstance(title, str) else None


def _dataverse_title(node: Any) -> str | None:
    """Dataverse's `id` is a row number of its database, and its title is one of a list of fields."""
    for key in ("datasetVersion", "latestVersion", "metadataBlocks", "citation", "fields"):
        if isinstance(node, dict):
            node = node.get(key, node)
    for field in node if isinstance(node, list) else ():
        if value_or_none(field, ("typeName",)) == "title" and isinstance(field.get("value"), str):
            return _one_line(field["value"])
    return None


@lru_cache(maxsize=4096)
def _meaning(key: str) -> tuple[int, bool]:
    """The key's rank as a label, and whether an object under it still describes the record."""
    name = re.sub(r"[\W_]", "", key.rpartition(":")[2]).lower()
    return _RANKS.get(name, len(_NAMES)), not _OTHERS.search(name)


def _one_line(text: str) -> str:
    text = " ".join(text[: 4 * _LONGEST].split())
    if not text.isprintable():
        text = "".join(filter(str.isprintable, text))
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 1]}…"
