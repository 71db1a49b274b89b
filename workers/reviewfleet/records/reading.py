"""Files and folders in, records out."""

import io
import logging
import os
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from reviewfleet.errors import InputError
from reviewfleet.records import formats
from reviewfleet.records.encoding import LOOK_AHEAD, codec_named, encoding_of
from reviewfleet.records.formats import MARKDOWN, MODULES
from reviewfleet.records.formats.toml.settings import is_settings
from reviewfleet.records.record import Entries, Source, bad_record

logger = logging.getLogger(__name__)

_FILES_NAMED = 3  # In one warning, or for each encoding.
_HEAD = 4096  # Enough to see whether a page opens with front matter.


def read_records(paths: Sequence[str], encoding: str | None = None) -> Entries:
    """The records in `paths`, read as they are asked for.

    A path that can't be used raises InputError at once, so a mistyped name costs no reviews.
    """
    if list(paths).count("-") > 1:
        raise InputError("standard input (-) can be named only once")
    files = [file for path in paths for file in _files(path)]
    given, seen = None if encoding is None else codec_named(encoding), Counter[str]()
    return (entry for file in files for entry in _read(file, given, seen))


def record_files(paths: Sequence[str], *, warn: bool = True) -> list[str]:
    """The files in `paths` that can hold records. A hook is handed others too, and those are no error."""
    if "-" in paths:
        raise InputError("standard input (-) has no lines to point at; name a file")
    others = [path for path in paths if Path(path).suffix.lower() not in MODULES and os.path.isfile(path)]  # noqa: PTH113
    if others:
        logger.warning("A file of unknown type holds no records, and is skipped: %s.", _some(others))
    skipped = set(others)
    return _without_plain_pages(
        [file for path in paths if path not in skipped for file in _files(path, warn)], warn
    )


def _files(name: str, warn: bool = True) -> list[str]:
    if name == "-":
        return [name]
    path = Path(name)
    known = ", ".join(MODULES)
    try:
        if not name or not path.exists():
            raise InputError(f"{name or repr(name)}: no such file or folder")
        if path.is_dir():
            if files := _without_plain_pages(_walk(path), warn):
                return files
            raise InputError(f"{name}: this folder has no file of a known type ({known})")
    except OSError as error:
        raise InputError(f"{error.filename or name}: {error.strerror}") from None
    if path.suffix.lower() not in MODULES:
        raise InputError(f"{name}: unknown type of file; known: {known}")
    return [name]


def _walk(root: Path) -> list[str]:
    def fail(error: OSError) -> None:
        raise error

    files: list[Path] = []
    visited = set()
    for folder, folders, names in os.walk(root, onerror=fail, followlinks=True):
        real = Path(folder).resolve()
        if real in visited:  # A link back to a folder already read.
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files.extend(Path(folder, name) for name in names if not name.startswith("."))
    return [str(file) for file in sorted(files) if file.suffix.lower() in MODULES]


def _without_plain_pages(files: list[str], warn: bool) -> list[str]:
    """A README among the records is no fault, but the user must hear that it was not reviewed."""
    plain = [file for file in files if Path(file).suffix.lower() in MARKDOWN and _is_plain_page(file)]
    if plain and warn:
        logger.warning("Markdown with no front matter is no record, and is skipped: %s.", _some(plain))
    settings = [file for file in files if is_settings(file)]
    if settings and warn:
        logger.warning("A tool's settings are no record, and are skipped: %s.", _some(settings))
    skipped = {*plain, *settings}
    return [file for file in files if file not in skipped]


def _some(files: list[str]) -> str:
    more = f" and {len(files) - _FILES_NAMED} more" if len(files) > _FILES_NAMED else ""
    return ", ".join(map(_shown, files[:_FILES_NAMED])) + more


def _is_plain_page(file: str) -> bool:
    from reviewfleet.records.formats.markdown import has_front_matter  # Formats are loaded on demand.

    try:
        with Path(file).open("rb") as stream:
            head = stream.read(_HEAD)
        return not has_front_matter(head, encoding_of(head))
    except (OSError, InputError):
        return False  # Reading it will fail that one record, and name the cause.


def _shown(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")  # A file's name need not be valid text.


def _read(name: str, given: str | None, seen: Counter[str]) -> Entries:
    shown = _shown(name)
    try:
        file: Any = sys.stdin.buffer if name == "-" else Path(name).open("rb")  # noqa: SIM115
        with io.BufferedReader(file, LOOK_AHEAD) as stream:
            encoding = encoding_of(stream.peek(), given)
            if not encoding.is_unicode:
                seen[encoding.name] += 1
                _warn(Source(shown), encoding.name, seen[encoding.name])
            for entry in formats.read(stream, shown, encoding):
                yield (
                    replace(entry, source=replace(entry.source, encoding=given))
                    if given and entry.source
                    else entry
                )
    except (OSError, InputError) as error:
        yield bad_record(Source(shown), getattr(error, "strerror", None) or str(error))


def _warn(source: Source, encoding: str, count: int) -> None:
    if count <= _FILES_NAMED:
        logger.warning("%s is not Unicode, and is read as %s (--encoding sets another).", source, encoding)
    elif count == _FILES_NAMED + 1:
        logger.warning("More files are read as %s.", encoding)
