"""Give TOML values new text, in the quotes that they have."""

import json
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from reviewfleet.errors import InputError
from reviewfleet.records.formats.splicing import Original, assignments, respelled
from reviewfleet.records.formats.strings import escaped, quotes_of
from reviewfleet.records.formats.toml.document import TomlDocument, value_of
from reviewfleet.records.paths import Steps, nearest, value_at
from reviewfleet.records.text import Splice

_NEW_STRUCTURE = "only single values can be changed in TOML, not keys or items added or removed"


class TomlEditor:
    def __init__(self, file: Original) -> None:
        self._file = file
        self._splices: set[Splice] = set()

    def put(self, document: TomlDocument, steps: Steps, value: Any) -> None:
        old, found = nearest(document.value, steps)
        if not found:
            raise InputError(f"the record has no such field; {_NEW_STRUCTURE}")
        for below, new in assignments(steps, old, value):
            span = document.span(below)
            if span is None or not isinstance(new, str | int | float):
                raise InputError(_NEW_STRUCTURE)
            for raw in self._spellings(document, below, span, new):
                if value_of(raw) == new and self._file.holds(raw):
                    self._splices.add((*span, raw))
                    break
            else:
                raise InputError("TOML can't hold the new value")
            value_at(document.value, below[:-1])[below[-1]] = new  # To compare with what is read back.

    def result(self, others: Iterable[Splice] = ()) -> bytes:
        return self._file.spliced([*self._splices, *others])

    def _spellings(
        self, document: TomlDocument, steps: Steps, span: tuple[int, int], value: Any
    ) -> Iterator[str]:
        """Ways that may write the value, from the one that changes least."""
        if not isinstance(value, str):
            yield json.dumps(value)
            return
        file, (start, end), inner = self._file, span, document.written(steps)
        if inner.escapes is None:
            if "#" not in value and value == value.strip():
                yield value  # A date stays a date.
            yield '"' + "".join(escaped(file, '"', char) for char in value) + '"'
            return
        quotes, raw = quotes_of(file.text[start:end]), file.text[inner.start : inner.end]
        basic, first_break = '"' * len(quotes), file.text[start + len(quotes) : inner.start]
        spell = partial(escaped, file, basic)
        edited = respelled(raw, inner.escapes, value, spell if quotes == basic else self._literal)
        yield quotes + first_break + edited + quotes
        # Literal strings have no escapes, and quotes or a line break can end up where they mean more.
        whole = "".join(map(spell, value))
        yield basic + first_break + whole + basic
        yield basic + file.newline + whole + basic

    def _literal(self, char: str) -> str:
        return self._file.newline if char == "\n" else char
