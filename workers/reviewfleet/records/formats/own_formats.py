"""A user's own kind of text file, given as a function that reads it and perhaps one that corrects it."""

import copy
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from reviewfleet.errors import ConfigError, InputError
from reviewfleet.plugins import REGISTERED
from reviewfleet.records.additions import put
from reviewfleet.records.formats import MODULES, type_of
from reviewfleet.records.formats.record_file import EMPTY, Change, RecordFile
from reviewfleet.records.formats.written import Written
from reviewfleet.records.paths import Steps, leaves
from reviewfleet.records.record import Entries, Source, record_at

Read = Callable[[str], Iterable[dict[str, Any]]]
Write = Callable[[str, int, Steps, Any], str]

_FARTHEST = 10_000  # Characters between two values. It keeps the search for those that are escaped short.


def register_format(suffix: str, read: Read, write: Write | None = None) -> None:
    """`read` gives a text's records. `write` gives the text with one field of its nth record changed."""
    if not (suffix.startswith(".") and suffix[1:].isalnum()):
        raise ConfigError(f"a format's suffix is written like .ini, and not {suffix!r}")
    if isinstance(MODULES.get(suffix := suffix.lower()), str):
        raise ConfigError(f"reviewfleet reads {suffix} files itself")
    REGISTERED.append(f"the format {suffix}")

    class OwnFile(_OwnFile):
        functions = read, write

    MODULES[suffix] = OwnFile


class _OwnFile(RecordFile):
    functions: tuple[Read, Write | None]

    def parse(self) -> None:
        self._read, self._write = self.functions
        self._plugin = f"the plug-in for {type_of(self.name)} files"
        self._records = self._records_in(self.original.intact())

    def entries(self) -> Entries:
        if not self._records:
            raise InputError(EMPTY)
        return (record_at(Source(self.name, None, (at,)), each) for at, each in enumerate(self._records))

    def find(self, source: Source, record: dict[str, Any], steps: Steps) -> Written:
        return self._places.get((*source.steps, *steps)) or self._places.get(source.steps, Written(0, 0))

    def corrected(self, changes: Sequence[Change]) -> bytes:
        if not self._write:
            raise InputError(f"{self._plugin} only reads them; use --patch")
        text, wanted = self.text, copy.deepcopy(self._records)
        for change in changes:
            at = int(change.source.steps[0])
            try:
                put(wanted[at], change.steps, change.value)
                text = self._write(text, at, change.steps, change.value)
                if not isinstance(text, str):
                    raise TypeError("its `write` must return the whole text")
            except Exception as error:
                raise change.refusal(self._failure(error)) from None
        if self._records_in(text) != wanted:
            raise changes[0].refusal(f"{self._plugin} would write something else")
        return self.original.spliced([(0, len(self.text), text)])

    def _records_in(self, text: str) -> list[dict[str, Any]]:
        try:
            return list(self._read(text))
        except Exception as error:
            raise InputError(self._failure(error)) from None

    def _failure(self, error: Exception) -> str:
        return f"{self._plugin} failed: {type(error).__name__}: {error}"

    @cached_property
    def _places(self) -> dict[Steps, Written]:
        """A plug-in gives no places, so each text is looked for after the one before."""
        places: dict[Steps, Written] = {}
        at = 0
        for steps, value in leaves(self._records):
            places.setdefault(steps[:1], Written(at, at))
            with suppress(ValueError):
                if isinstance(value, str) and value:
                    start = self.text.index(value, at, at + len(value) + _FARTHEST)
                    places[steps] = Written(start, at := start + len(value))
        return places
