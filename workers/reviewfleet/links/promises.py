"""What a record says of the file behind a link: its format, media type, size and columns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from reviewfleet.links.places import Link, own_key, plain_key
from reviewfleet.records.paths import Steps, members, value_at
from reviewfleet.records.vocabularies.file_formats import file_formats


class Format(NamedTuple):
    name: str
    media_type: str
    kinds: tuple[str, ...]  # Of content, that a file of this format can be taken for.


_KINDS = {
    **dict.fromkeys(["csv", "tsv"], ("table", "text")),
    **dict.fromkeys(["json", "geojson"], ("json",)),
    **dict.fromkeys(["xml", "kml", "gml", "kmz"], ("xml",)),
    **{name: (name,) for name in ("ods", "pdf", "zip", "png", "jpeg", "tiff", "parquet")},
    "xlsx": ("xlsx", "ole"),
    "xls": ("ole", "xlsx", "xml"),
    "docx": ("docx", "ole"),
    "shp": (),
    "gpkg": ("sqlite",),
    "nc": ("hdf",),
    "html": ("html", "xml", "table"),
}
_TERMS = {name: term for name in _KINDS if (term := file_formats().term(name))}
FORMATS = {name: Format(term.name, term.media_type, _KINDS[name]) for name, term in _TERMS.items()}
_BY_NAME = {
    **{
        text.lower(): FORMATS[name]
        for name, term in _TERMS.items()
        for style in ("name", "media")
        for text in term.forms[style]
    },
    "geotiff": FORMATS["tiff"],
    "excel": FORMATS["xls"],
}
_BY_KIND = {"table": FORMATS["csv"], "ole": FORMATS["xls"], **FORMATS}

_DOWNLOAD = re.compile(r"download\w*|contenturl|(?:file|data|resource|distribution|csv)(?:url|link)")
_MAY_DOWNLOAD = ("url", "href", "path", "link", "linkage")
_FORMAT = re.compile(r"(?:file|data|resource|distribution)?format|filetype")
_MEDIA_TYPE = re.compile(r"(?:media|mime|content)type|encodingformat|type")
_SIZE = re.compile(r"(?:byte|file|content)?size(?:inbytes|bytes)?|bytes")
_COLUMNS = ("fields", "columns", "variables")
_SCHEMAS = ("schema", "tableschema", "datadictionary")
_WRAPPED = ("id", "resource", "value", "text", "label")


class Stated(NamedTuple):
    steps: Steps
    value: Any


@dataclass(frozen=True)
class Promise:
    formats: tuple[tuple[Stated, Format], ...] = ()  # By a name or by a media type.
    size: Stated | None = None
    unit: str = ""  # Of the size, if that has a field of its own.
    columns: tuple[Stated, ...] = ()
    is_plain: bool = True  # The link is surely meant to be the file, and not a page about it.


def promise_of(record: dict[str, Any], link: Link) -> Promise:
    key = own_key(record, link.steps)
    if not link.is_whole or not (_DOWNLOAD.fullmatch(key) or key in _MAY_DOWNLOAD):
        return Promise()
    depth = max(
        (at for at, step in enumerate(link.steps) if isinstance(step, str) and plain_key(step) == key),
        default=None,
    )
    if depth is None or any(
        isinstance(step, int) and len(value_at(record, link.steps[:at])) > 1
        for at, step in enumerate(link.steps)
        if at > depth
    ):
        return Promise()  # Of several files, nothing says which is meant.
    above = link.steps[:depth]
    beside = {
        plain_key(name): Stated((*above, name), value) for name, value in value_at(record, above).items()
    }
    if key in _MAY_DOWNLOAD and any(
        _DOWNLOAD.fullmatch(name) and "://" in str(each.value)[:50] for name, each in beside.items()
    ):
        return Promise()
    texts = {name: _unwrapped(each) for name, each in beside.items()}
    named = [
        each
        for name, each in texts.items()
        if _FORMAT.fullmatch(name)
        or (_MEDIA_TYPE.fullmatch(name) and (name != "type" or "/" in str(each.value)))
    ]
    return Promise(
        tuple((each, known) for each in named if (known := format_named(each.value))),
        next((each for name, each in texts.items() if _SIZE.fullmatch(name) and each.value), None),
        str(next((each.value or "" for name, each in texts.items() if name.endswith("sizeunit")), "")),
        tuple(_columns(beside)),
        is_plain=bool(above or _DOWNLOAD.fullmatch(key) or format_by_ending(link.address)),
    )


def format_named(value: Any) -> Format | None:
    """A name, a file's ending or a media type, or the IRI of one of those."""
    if not isinstance(value, str):
        return None
    parts = value[:300].partition(";")[0].strip().lower().lstrip(".").split("/")
    return _BY_NAME.get("/".join(parts[-2:])) or (_BY_NAME.get(parts[-1]) if len(parts) > 2 else None)


def format_by_ending(address: str) -> Format | None:
    _, dot, ending = urlsplit(address).path.rpartition("/")[2].rpartition(".")
    return format_named(ending) if dot and ending.lower() != "html" else None


def format_of(kind: str) -> Format | None:
    return _BY_KIND.get(kind)


def fits(stated: Format, kind: str) -> bool:
    """Any file may come packed, and plain text may be anything."""
    return kind in (*stated.kinds, "", "text", "zip", "gzip", "empty")


def _unwrapped(stated: Stated) -> Stated:
    steps, value = stated
    if isinstance(value, list) and len(value) == 1:
        steps, value = (*steps, 0), value[0]
    inner = (
        (Stated((*steps, key), each) for key, each in value.items() if plain_key(key) in _WRAPPED)
        if isinstance(value, dict)
        else ()
    )
    return next(iter(inner), Stated(steps, value))


def _columns(beside: dict[str, Stated]) -> Iterator[Stated]:
    if (
        (dialect := beside.get("dialect"))
        and isinstance(dialect.value, dict)
        and dialect.value.get("header") is False
    ):
        return
    schemas = (each for name, each in beside.items() if name in _SCHEMAS and isinstance(each.value, dict))
    inner = {
        plain_key(name): Stated((*steps, name), value)
        for steps, schema in schemas
        for name, value in schema.items()
    }
    lists = (
        each
        for name, each in (beside | inner).items()
        if name in (*_COLUMNS, *_SCHEMAS) and isinstance(each.value, list)
    )
    steps, columns = next(lists, ((), []))
    for at, column in members(columns):
        if isinstance(column, str):
            yield Stated((*steps, at), column)
        elif isinstance(column, dict) and not column.get("virtual"):
            # In CSVW a title is what the header says, and the name is only for programs.
            names = (key for key in ("titles", "name", "id") if isinstance(column.get(key), str))
            if (key := next(names, None)) and not column[key].startswith("_"):
                yield Stated((*steps, at, key), column[key])
