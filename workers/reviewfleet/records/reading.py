"""Files and folders in, records out."""

import io
import logging
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from string import ascii_letters
from typing import Any, cast

from reviewfleet.errors import InputError
from reviewfleet.records import formats
from reviewfleet.records.compression import HEAD, head_of, unpacking
from reviewfleet.records.encoding import ADVICE, LOOK_AHEAD, Encoding, codec_named, encoding_of
from reviewfleet.records.formats import MARKDOWN, MODULES, type_of
from reviewfleet.records.formats.pages import SavedPage, unfinished
from reviewfleet.records.formats.server_errors import web_page
from reviewfleet.records.own_files import corrected_copies, is_settings, own_files
from reviewfleet.records.record import Entries, Source, bad_record

logger = logging.getLogger(__name__)

_FILES_NAMED = 3  # In one warning, or for each encoding.
_TYPES_NAMED = 8
_OWN_NAMED = 10
_WORDS_SHOWN = 3
_NOT_ASCII = re.compile(r"[^\x00-\x7f](?:\w|[^\x00-\x7f]){0,20}")


def read_records(
    paths: Sequence[str], encoding: str | None = None, two_columns: str | None = None
) -> Entries:
    """The records in `paths`, read as they are asked for.

    A path that can't be used raises InputError at once, so a mistyped name costs no reviews.
    """
    if list(paths).count("-") > 1:
        raise InputError("standard input (-) can be named only once")
    files, others = _found(paths)
    _say_skipped(others)
    given, seen = None if encoding is None else codec_named(encoding), Counter[str]()
    return _with_pages_added_up(entry for file in files for entry in _read(file, given, seen, two_columns))


def record_files(paths: Sequence[str], context: Sequence[str] = ()) -> tuple[list[str], list[str]]:
    """The files in each that can hold records. A hook is handed others too, and those are no error."""
    if "-" in (*paths, *context):
        raise InputError("standard input (-) has no lines to point at; name a file")
    found, skipped = [], []
    for names, warn in ((paths, True), (context, False)):
        single = _single_files(names)
        own = _own(single, warn)
        named = {name for name in single if name not in own and type_of(name) not in MODULES}
        files, others = _found([name for name in names if name not in own and name not in named], warn)
        found.append(_without_plain_pages(files, warn))
        skipped += [*sorted(named), *others]
    _say_skipped(skipped)
    return found[0], found[1]


def refuse_own_files(paths: Sequence[str]) -> None:
    """For a command that is given only what its user means to be records."""
    for file, kind in own_files(_single_files(paths)).items():
        raise InputError(
            f"{_shown(file)} is one of reviewfleet's own files ({kind}), and holds no records to review"
        )


def _single_files(names: Sequence[str]) -> list[str]:
    return list(filter(os.path.isfile, names))


def _with_pages_added_up(entries: Entries) -> Entries:
    """Only after the last file is it known whether a list's pages are all there."""
    pages = []
    for entry in entries:
        if isinstance(entry, SavedPage):
            pages.append(entry)
        else:
            yield entry
    yield from unfinished(pages)


def _found(paths: Iterable[str], warn: bool = True) -> tuple[list[str], list[str]]:
    """The files to read, and the files of unknown types in the folders."""
    found = [_files(path, warn) for path in paths]
    once: dict[str, str] = {}  # A file may be named, and be in a folder that is named too.
    for file in (file for files, _ in found for file in files):
        once.setdefault(os.path.realpath(file), file)
    return list(once.values()), [file for _, others in found for file in others]


def _files(name: str, warn: bool) -> tuple[list[str], list[str]]:
    if name == "-":
        return [name], []
    path = Path(name)
    known = ", ".join(MODULES)
    try:
        if not name or not path.exists():
            raise InputError(f"{name or repr(name)}: no such file or folder")
        if path.is_dir():
            walked = _walk(path)
            own, copies = _own(walked, warn), corrected_copies(path, walked)
            _say("Corrected copies are skipped, unless you name them or their folder", copies, warn)
            skipped = {*own, *copies}
            every = [file for file in walked if file not in skipped]
            others = [file for file in every if type_of(file) not in MODULES]
            if files := _without_plain_pages([file for file in every if type_of(file) in MODULES], warn):
                return files, others
            holds = f"; it has {_by_type(others)}" if others else ""
            besides = ", apart from reviewfleet's own" if skipped else ""
            raise InputError(f"{name}: this folder has no file of a known type ({known}){besides}{holds}")
    except OSError as error:
        raise InputError(f"{error.filename or name}: {error.strerror}") from None
    if type_of(path) not in MODULES:
        raise InputError(f"{name}: unknown type of file; known: {known}")
    return [name], []


def _own(files: list[str], warn: bool) -> dict[str, str]:
    own = own_files(files)
    named = [f"{file} ({kind})" for file, kind in own.items()]
    _say("reviewfleet's own files are no records, and are skipped", named, warn, _OWN_NAMED)
    return own


def _say(message: str, files: list[str], warn: bool = True, most: int = _FILES_NAMED) -> None:
    if files and warn:
        more = f" and {len(files) - most} more" if len(files) > most else ""
        logger.warning("%s: %s%s.", message, ", ".join(map(_shown, files[:most])), more)


def _say_skipped(files: list[str]) -> None:
    if files := list({Path(file).absolute(): file for file in files}.values()):
        count = "1 file" if len(files) == 1 else f"{len(files):,} files"
        _say(f"Skipped {count} of unknown type ({_by_type(files)})", files)


def _by_type(files: list[str]) -> str:
    counts = Counter(_shown(type_of(file)) or "with no extension" for file in files).most_common()
    rest = sum(count for _, count in counts[_TYPES_NAMED:])
    named = ", ".join(f"{count:,} {name}" for name, count in counts[:_TYPES_NAMED])
    return f"{named}, {rest:,} of other types" if rest else named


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
    return [str(file) for file in sorted(files)]


def _without_plain_pages(files: list[str], warn: bool) -> list[str]:
    """A README among the records is no fault, but the user must hear that it was not reviewed."""
    plain = [file for file in files if type_of(file) in MARKDOWN and _is_plain_page(file)]
    _say("Markdown with no front matter is no record, and is skipped", plain, warn)
    settings = [file for file in files if is_settings(file)]
    _say("A tool's settings are no record, and are skipped", settings, warn)
    skipped = {*plain, *settings}
    return [file for file in files if file not in skipped]


def _is_plain_page(file: str) -> bool:
    from reviewfleet.records.formats.markdown import has_front_matter  # Formats are loaded on demand.

    try:
        return not has_front_matter(head_of(Path(file)))
    except (OSError, InputError):
        return False  # Reading it will fail that one record, and name the cause.


def _shown(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")  # A file's name need not be valid text.


def _read(name: str, given: str | None, seen: Counter[str], two_columns: str | None) -> Entries:
    shown = _shown(name)
    try:
        file: Any = sys.stdin.buffer if name == "-" else Path(name).open("rb")  # noqa: SIM115
        with file, io.BufferedReader(cast(io.RawIOBase, unpacking(file)), LOOK_AHEAD) as stream:
            encoding = encoding_of(head := stream.peek(), given, two_columns)
            problem = web_page(head[:HEAD].decode(encoding.name, "replace"))
            if problem and type_of(name) not in MARKDOWN:
                raise InputError(problem)
            if not encoding.is_unicode:
                seen[encoding.name] += 1
                _warn(Source(shown), encoding, head, seen[encoding.name])
            for entry in formats.read(stream, shown, encoding):
                if (given or two_columns) and entry.source:
                    entry = replace(
                        entry, source=replace(entry.source, encoding=given, two_columns=two_columns)
                    )
                yield entry
    except (OSError, InputError) as error:
        yield bad_record(Source(shown), getattr(error, "strerror", None) or str(error))


def _warn(source: Source, encoding: Encoding, head: bytes, count: int) -> None:
    if count > _FILES_NAMED + 1:
        return
    if count > _FILES_NAMED:
        doubt = ", and their encoding is in doubt too" if encoding.is_guess else ""
        logger.warning("More files are read as %s%s.", encoding.name, doubt)
    elif encoding.is_guess:
        logger.warning(
            "%s is not Unicode, and is read as %s. That is a guess, so words such as %s are in doubt. "
            "If they look wrong, %s.",
            *(source, encoding.name, _words_in_doubt(head.decode(encoding.name, "replace")), ADVICE),
        )
    else:
        logger.warning("%s is not Unicode, and is read as %s.", source, encoding.name)


def _words_in_doubt(text: str) -> str:
    words: dict[str, None] = {}
    for found in islice(_NOT_ASCII.finditer(text), 100):
        before = text[max(found.start() - 20, 0) : found.start()]
        if before[-1:].isascii():
            words[before[len(before.rstrip(ascii_letters)) :] + found[0]] = None
    return ", ".join(map(repr, islice(words, _WORDS_SHOWN)))
