"""What to call a record: its own identifier or title."""

import re
from functools import lru_cache
from typing import Any

# Best first. Keys are compared without case, separators or a namespace prefix.
_NAMES = (
    *("idno", "identifier", "id", "doi", "persistentid", "datasetpersistentid", "fileidentifier", "uuid"),
    *("datasetid", "recordid", "seriesid", "seriescode", "indicatorid", "indicatorcode"),
    *("title", "name", "datasetname", "datasettitle", "seriesname", "indicatorname", "label"),
)
_RANKS = {name: rank for rank, name in enumerate(_NAMES)}
# Objects that describe something else, so their identifier is not the record's.
_OTHERS = re.compile(
    "publisher|author|creator|contact|organi[sz]ation|owner|licen[cs]e|producer|provider|maintainer|funder"
    "|context|catalog|spatial|coverage|language|^source|^docdesc$|^docdscr$|^metadatainformation$"
)
_LEVELS = 4
_LONGEST = 120


def own_label(data: dict[str, Any]) -> str | None:
    level = [data]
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
                    best, label = rank, text
        if label:
            return label
        level = below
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
