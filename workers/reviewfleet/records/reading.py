"""Files and folders in, records out."""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from reviewfleet.errors import InputError
from reviewfleet.records.formats import MODULES, format_of
from reviewfleet.records.record import BadRecord, Record, Source, bad_record


def read_records(paths: Sequence[str]) -> Iterator[Record | BadRecord]:
    """The records in `paths`, read as they are asked for.

    A path that can't be used raises InputError at once, so a mistyped name costs no reviews.
    """
    if list(paths).count("-") > 1:
        raise InputError("standard input (-) can be named only once")
    files = [file for path in paths for file in _files(path)]
    return (entry for file in files for entry in _read(file))


def _files(name: str) -> list[str]:
    if name == "-":
        return [name]
    path = Path(name)
    known = ", ".join(MODULES)
    try:
        if not name or not path.exists():
            raise InputError(f"{name or repr(name)}: no such file or folder")
        if path.is_dir():
            if files := _walk(path):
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


def _read(name: str) -> Iterator[Record | BadRecord]:
    shown = os.fsencode(name).decode(errors="replace")  # A file's name need not be valid text.
    try:
        if name == "-":
            yield from format_of(name).read(sys.stdin.buffer, name)
            return
        with Path(name).open("rb") as stream:
            yield from format_of(name).read(stream, shown)
    except OSError as error:
        yield bad_record(Source(shown), error.strerror or str(error))
    except UnicodeError:
        yield bad_record(Source(shown), "its text is damaged, so the rest can't be read; save it as UTF-8")
