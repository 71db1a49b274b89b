"""Records from TOML: the file is one record, or a catalogue whose datasets are an array of tables."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from reviewfleet.errors import InputError
from reviewfleet.records.additions import is_empty, put, rooted
from reviewfleet.records.formats.envelopes import contents
from reviewfleet.records.formats.faults import Fault, LineError, blanked
from reviewfleet.records.formats.record_file import EMPTY, SIDE_EFFECTS, Change, RecordFile
from reviewfleet.records.formats.splicing import Original, assignments, escaped, quotes_of, respelled
from reviewfleet.records.formats.toml.adding import TomlAdder
from reviewfleet.records.formats.toml.document import TomlDocument, value_of
from reviewfleet.records.formats.written import Lines, Written
from reviewfleet.records.paths import Steps, nearest
from reviewfleet.records.record import Entries, Source, record_at
from reviewfleet.records.text import Splice, replaced

_HEADER = re.compile(r"(?<![^\r\n])[ \t]*\[\[([^\[\]\r\n]+)\]\]")
_REMOVAL = "a key or an item can't be removed from TOML, or given another kind of value; edit it by hand"


class TomlFile(RecordFile):
    def parse(self) -> None:
        self.refuse_large("TOML")
        self._document, self._faults = _salvaged(self.text)

    def entries(self) -> Entries:
        if not self._document.value:
            raise InputError(EMPTY)
        found, lines = contents(self._document.value), Lines(self.text)
        if fault := found.fault(Source(self.name)):
            yield fault
        for steps, value in found.records:
            source = Source(self.name, line := lines.at(self._document.written(steps).start), steps)
            yield self._faults[line].of(source) if line in self._faults else record_at(source, value)

    def find(self, source: Source, record: dict[str, Any], steps: Steps) -> Written:
        return self._document.written((*source.steps, *steps))

    def corrected(self, changes: Sequence[Change]) -> bytes:
        editor = TomlEditor(self.original)
        for change in changes:
            with change.attempt():
                editor.put(self._document, (*change.source.steps, *change.steps), change.plain_value())
        result = editor.result()
        if json.dumps(self.read_back(result)._document.value, sort_keys=True) != json.dumps(
            self._document.value, sort_keys=True
        ):
            raise InputError(f"{self.name}: {SIDE_EFFECTS}")
        return result


def _salvaged(text: str) -> tuple[TomlDocument, dict[int, Fault]]:
    """A catalogue's broken datasets are left empty. Their faults come by the line of their header."""
    try:
        return TomlDocument(text), {}
    except LineError as error:
        first = error
    headers, lines, faults, masks = list(_HEADER.finditer(text)), Lines(text), {}, []
    headers = [each for each in headers if each[1] == headers[0][1]]
    for header, end in zip(headers, [*(each.start() for each in headers[1:]), len(text)], strict=False):
        try:
            TomlDocument(text[header.start() : end])
        except LineError as error:
            line = lines.at(header.start())
            faults[line] = Fault(header.start(), line + error.line - 1, str(error))
            masks.append((header.end(), end, blanked(text[header.end() : end])))
    document = TomlDocument(replaced(text, masks))
    starts = {
        lines.at(document.written(steps).start) for steps, _ in contents(document.value).records if steps
    }
    if not starts >= faults.keys():  # Those tables are parts of one record.
        raise first
    return document, faults


class TomlEditor:
    def __init__(self, file: Original) -> None:
        self._file = file
        self._splices: set[Splice] = set()
        self._adder: TomlAdder | None = None

    def put(self, document: TomlDocument, steps: Steps, value: Any) -> None:
        old, found = nearest(document.value, steps)
        for below, new in list(assignments(steps, old, value)) if found else [(steps, value)]:
            there, is_there = nearest(document.value, below)
            if not is_there:
                if rooted(document.value, below, new)[0] != below:
                    raise InputError("the record has no such field")
                self._adder_of(document).add(below, new)
            elif (span := document.span(below)) is None or new is None:
                raise InputError(_REMOVAL)
            elif isinstance(new, list | dict):
                if not is_empty(there):
                    raise InputError(_REMOVAL)
                self._splices.add((*span, self._adder_of(document).written(new)))
            else:
                spellings = self._spellings(document, below, span, new)
                raw = next((raw for raw in spellings if value_of(raw) == new and self._file.holds(raw)), None)
                if raw is None:
                    raise InputError("TOML can't hold the new value")
                self._splices.add((*span, raw))
            put(document.value, below, new)  # To compare with what is read back.

    def result(self, others: Iterable[Splice] = ()) -> bytes:
        return self._file.spliced([*self._splices, *(self._adder.splices() if self._adder else ()), *others])

    def _adder_of(self, document: TomlDocument) -> TomlAdder:
        self._adder = self._adder or TomlAdder(self._file, document.text)
        return self._adder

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
