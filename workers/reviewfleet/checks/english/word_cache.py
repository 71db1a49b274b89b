"""The compiled word lists, kept in the user's cache folder, since compiling them takes a second.

The file is a line of JSON that gives each table's size and checksum, and then the tables' bytes.
"""

import json
import logging
import time
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import platformdirs

from reviewfleet.errors import InputError
from reviewfleet.records.digests import digest
from reviewfleet.records.writing import write_atomically

logger = logging.getLogger(__name__)

compiling = logging.getLogger(f"{__name__}.compiling")  # A terminal shows what it is told.

Tables = dict[str, bytes]

FORMAT = 1
_KEPT_SECONDS = 30 * 86_400  # Another installation may still be using its own file.


def cached(
    sources: Iterable[Path], build: Callable[[], Tables], *settings: object, name: str = "English"
) -> Tables:
    """What `build` makes of `sources` and `settings`. A file that is missing or damaged is built again."""
    key = digest(FORMAT, [zlib.crc32(source.read_bytes()) for source in sources], *settings, length=16)
    path = platformdirs.user_cache_path("reviewfleet") / f"words-{key}.bin"
    with suppress(OSError, ValueError, TypeError, RecursionError):
        return _read(path, key)
    compiling.info("Compiling the %s word lists, to keep for later runs.", name)
    tables = build()
    try:
        _write(path, key, tables)
    except (InputError, OSError) as error:  # A read-only home costs time, and changes no result.
        logger.info("The word lists are not cached: %s", error)
    return tables


def _read(path: Path, key: str) -> Tables:
    with path.open("rb") as file:
        header = file.readline(1 << 16)
        _, entries = json.loads(header)
        room = path.stat().st_size
        tables = {name: file.read(min(size, room)) for name, size, _ in entries}
    if not tables or header != _header(key, tables):
        raise ValueError("the file is damaged")
    return tables


def _write(path: Path, key: str, tables: Tables) -> None:
    write_atomically(path, b"".join([_header(key, tables), *tables.values()]))
    for other in path.parent.glob("*words-*.bin*"):
        if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
            other.unlink(missing_ok=True)


def _header(key: str, tables: Tables) -> bytes:
    entries = [
        [name, len(table), zlib.crc32(name.encode(), zlib.crc32(table))] for name, table in tables.items()
    ]
    return json.dumps([key, entries]).encode() + b"\n"
