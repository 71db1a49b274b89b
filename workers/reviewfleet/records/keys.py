"""Which record is which. No two records of a run have one key, and a key has the first of these forms that fits.

    id:ID                  Its portal's id or its own, which no other record has.
    file:PATH#id:ID        An id that tells it apart only within its file, as a row number does.
    file:PATH              The only record of that file.
    file:PATH#DIGEST       Its content. `~2/3` is added for the second of three that are identical.

An edit or a move can give a record another key, and a row number or a file's name can pass to another record. So a
record also has features, which are digests of what it says. Its traits are a few features that no other record of the
run has, and then `@PATH` if its key names no file. Traits are stored with what is decided, to know the record again.
"""

import heapq
import os
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from reviewfleet.records.digests import digest
from reviewfleet.records.labels import own_ids
from reviewfleet.records.paths import leaves
from reviewfleet.records.record import NO_FILE, BadRecord, Record

ID, FILE, TWIN, IN_FILE = "id:", "file:", "~", "@"
# Numbers, blank nodes, relative addresses and placeholders come again in other files.
_LOCAL_ID = re.compile(r"[\W\d_]*|(_:|[#.]).*|n/?a|nan|none|null|tb[acd]|todo|unknown", re.IGNORECASE)
_LONGEST_ID = 200
_TRAITS, _TEXTS, _END_WORDS = 6, 10, 3


def with_keys(entries: Sequence[Record | BadRecord], project: Path) -> list[Record | BadRecord]:
    """The same entries, each record with its key and traits. Paths in keys start from `project`."""
    folder_of = cache(lambda folder: key_path(os.path.join(folder, "_"), project)[:-1])  # noqa: PTH118
    split = ((entry.file, *os.path.split(entry.file)) for entry in entries)
    files = [file if file == NO_FILE else folder_of(folder) + _escaped(name) for file, folder, name in split]
    sizes = Counter(files)
    records = {at: entry for at, entry in enumerate(entries) if isinstance(entry, Record)}
    choices = {at: _choices(record, files[at], sizes[files[at]]) for at, record in records.items()}
    claims = Counter(key for each in choices.values() for key in each)
    keys = {at: next((key for key in each if claims[key] == 1), "") for at, each in choices.items()}
    contents = {at: digest(record.data, length=12) for at, record in records.items()}
    keys |= _numbered({at: f"{FILE}{files[at]}#{contents[at]}" for at, key in keys.items() if not key})
    features = {content: features_of(records[at]) for at, content in contents.items()}
    counts, keyed = Counter(each for some in features.values() for each in some.split()), list(entries)
    for at, key in keys.items():
        own = features[contents[at]]
        traits = " ".join([each for each in own.split() if counts[each] == 1][:_TRAITS])
        place = IN_FILE + files[at] if key.startswith(ID) else ""
        keyed[at] = replace(records[at], key=key, traits=traits + place, features=own)
    return keyed


def key_path(file: str, project: Path) -> str:
    """The same however the file was named, and in every clone of the project."""
    if file == NO_FILE:
        return file
    path = Path(os.path.relpath(Path(file).parent.resolve() / Path(file).name, project.resolve())).as_posix()
    return _escaped(path)


def _escaped(path: str) -> str:
    return path.replace("%", "%25").replace("#", "%23")


def split_key(key: str) -> tuple[str, str]:
    """The file that a key names, if it names one, and what tells the record apart there."""
    if not key.startswith(FILE):
        return "", key
    path, _, rest = key.removeprefix(FILE).partition("#")
    return path, rest


def is_by_content(key: str) -> bool:
    rest = split_key(key)[1]
    return bool(rest) and not rest.startswith(ID)


def file_at(path: str, project: Path) -> Path:
    return project / unquote(path)


def id_keys(record: Record) -> list[str]:
    ids = dict.fromkeys(filter(None, [record.portal_id, *own_ids(record.data)]))
    return [ID + (each if len(each) <= _LONGEST_ID else digest(each)) for each in ids]


def features_of(record: Record) -> str:
    """Of its longest texts and their two ends, since a correction seldom changes both. Its ids don't count."""
    ids, found = set(own_ids(record.data)), set[int]()
    texts = (text for _, value in leaves(record.data) if (text := str(value)) and text not in ids)
    for text in heapq.nlargest(_TEXTS, texts, key=len):
        ends = text.split(maxsplit=_END_WORDS)[:_END_WORDS], text.rsplit(maxsplit=_END_WORDS)[-_END_WORDS:]
        found.update(zlib.crc32(part.encode(errors="replace")) for part in (text, *map(" ".join, ends)))
    return " ".join(f"{each:08x}" for each in sorted(found))


def _choices(record: Record, file: str, records_in_file: int) -> list[str]:
    ids = id_keys(record)
    return [
        *(key for key in ids if not _LOCAL_ID.fullmatch(key.removeprefix(ID))),
        *(f"{FILE}{file}#{key}" for key in ids),
        *([FILE + file] if records_in_file == 1 and file != NO_FILE else []),
    ]


def _numbered(keys: dict[int, str]) -> dict[int, str]:
    """The count is part of the key. Otherwise the third would take the key of the second once that is corrected."""
    counts, seen, numbered = Counter(keys.values()), Counter[str](), {}
    for at, key in keys.items():
        seen[key] += 1
        numbered[at] = f"{key}{TWIN}{seen[key]}/{counts[key]}" if counts[key] > 1 else key
    return numbered
