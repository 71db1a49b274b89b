"""Records from TOML: the file is one record, or a catalogue whose datasets are an array of tables."""

import re
from collections.abc import Sequence
from typing import Any

from reviewfleet.errors import InputError
from reviewfleet.records.formats.envelopes import contents
from reviewfleet.records.formats.faults import Fault, LineError, blanked
from reviewfleet.records.formats.record_file import EMPTY, Change, RecordFile
from reviewfleet.records.formats.toml.document import TomlDocument
from reviewfleet.records.formats.toml.editor import TomlEditor
from reviewfleet.records.formats.written import Lines, Written
from reviewfleet.records.paths import Steps
from reviewfleet.records.record import Entries, Source, record_at
from reviewfleet.records.text import replaced

_HEADER = re.compile(r"(?<![^\r\n])[ \t]*\[\[([^\[\]\r\n]+)\]\]")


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
        self.read_back(result := editor.result())  # Never hand back a file that can't be read.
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
