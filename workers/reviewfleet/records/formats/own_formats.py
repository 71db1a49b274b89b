"""A user's own kind of text file, given as a function that reads it and perhaps one that corrects it."""

import copy
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, BinaryIO

from reviewfleet.errors import ConfigError, InputError
from reviewfleet.records.encoding import Encoding
from reviewfleet.records.formats import MODULES, OWN_FORMATS, Change, whole
from reviewfleet.records.formats.splicing import Original
from reviewfleet.records.formats.written import Written
from reviewfleet.records.paths import Steps, leaves, value_at
from reviewfleet.records.record import Entries, Source, record_at
from reviewfleet.registered import REGISTERED

Read = Callable[[str], Iterable[dict[str, Any]]]
Write = Callable[[str, int, Steps, Any], str]

_FARTHEST = 10_000  # Characters between two values. It keeps the search for those that are escaped short.


def register_format(suffix: str, read: Read, write: Write | None = None) -> None:
    """`read` gives a text's records. `write` gives the text with one field of its nth record changed."""
    if not (suffix.startswith(".") and suffix[1:].isalnum()):
        raise ConfigError(f"a format's suffix is written like .ini, and not {suffix!r}")
    if (suffix := suffix.lower()) in MODULES and suffix not in OWN_FORMATS:
        raise ConfigError(f"reviewfleet reads {suffix} files itself")
    REGISTERED.append(f"the format {suffix}")
    MODULES[suffix], OWN_FORMATS[suffix] = "own_formats", _Format(suffix, read, write)


@dataclass(frozen=True)
class _Format:
    suffix: str
    reader: Read
    writer: Write | None

    def read(self, stream: BinaryIO, name: str, encoding: Encoding) -> Entries:
        if not (records := self._records(Original(whole(stream), encoding).intact())):
            raise InputError("it is empty: there are no records to review")
        return (record_at(Source(name, None, (at,)), each) for at, each in enumerate(records))

    def rewrite(self, original: bytes, name: str, encoding: Encoding, changes: Sequence[Change]) -> bytes:
        if not self.writer:
            raise InputError(f"the plug-in for {self.suffix} files only reads them; use --patch")
        file = Original(original, encoding)
        text, wanted = file.text, copy.deepcopy(self._records(file.text))
        for change in changes:
            at = int(change.source.steps[0])
            try:
                value_at(wanted[at], change.steps[:-1])[change.steps[-1]] = change.value
                text = self.writer(text, at, change.steps, change.value)
                if not isinstance(text, str):
                    raise TypeError("its `write` must return the whole text")
            except Exception as error:
                raise change.refusal(self._failure(error)) from None
        if self._records(text) != wanted:
            raise changes[0].refusal(f"the plug-in for {self.suffix} files would write something else")
        return file.spliced([(0, len(file.text), text)])

    def Layout(self, original: bytes, name: str, encoding: Encoding) -> "_Layout":
        text = Original(original, encoding).text
        return _Layout(text, self._records(text))

    def _records(self, text: str) -> list[dict[str, Any]]:
        try:
            return list(self.reader(text))
        except Exception as error:
            raise InputError(self._failure(error)) from None

    def _failure(self, error: Exception) -> str:
        return f"the plug-in for {self.suffix} files failed: {type(error).__name__}: {error}"


class _Layout:
    """A plug-in gives no places, so each text is looked for after the one before."""

    def __init__(self, text: str, records: list[dict[str, Any]]) -> None:
        self.text, at = text, 0
        self._places: dict[Steps, Written] = {}
        for steps, value in leaves(records):
            self._places.setdefault(steps[:1], Written(at, at))
            with suppress(ValueError):
                if isinstance(value, str) and value:
                    start = text.index(value, at, at + len(value) + _FARTHEST)
                    self._places[steps] = Written(start, at := start + len(value))

    def find(self, source: Source, record: dict[str, Any], steps: Steps) -> Written:
        return self._places.get((*source.steps, *steps)) or self._places.get(source.steps, Written(0, 0))
