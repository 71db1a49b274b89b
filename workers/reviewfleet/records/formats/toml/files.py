"""Records from TOML: the file is one record, or a catalogue whose datasets are an array of tables."""

import re
from collections.abc import Sequence
from typing import Any, BinaryIO

from reviewfleet.errors import InputError
from reviewfleet.records.encoding import Encoding
from reviewfleet.records.formats import Change, LineError, whole
from reviewfleet.records.formats.envelopes import EMPTY, contents
from reviewfleet.records.formats.faults import Fault, blanked
from reviewfleet.records.formats.splicing import Original, checked, replaced
from reviewfleet.records.formats.toml.document import Document
from reviewfleet.records.formats.toml.editor import TomlEditor
from reviewfleet.records.formats.written import Lines, Written
from reviewfleet.records.limits import MAX_RECORD_BYTES
from reviewfleet.records.paths import Steps
from reviewfleet.records.record import Entries, Source, record_at

_HEADER = re.compile(r"(?<![^\r\n])[ \t]*\[\[([^\[\]\r\n]+)\]\]")


def read(stream: BinaryIO, name: str, encoding: Encoding) -> Entries:
    document, faults = _salvaged(Original(whole(stream), encoding))
    if not document.value:
        raise InputError(EMPTY)
    found = contents(document.value)
    if fault := found.fault(Source(name)):
        yield fault
    lines = Lines(document.text)
    for steps, value in found.records:
        source = Source(name, line := lines.at(document.written(steps).start), steps)
        yield faults[line].of(source) if line in faults else record_at(source, value)


def rewrite(original: bytes, name: str, encoding: Encoding, changes: Sequence[Change]) -> bytes:
    file = Original(original, encoding)
    document, editor = _document(file), TomlEditor(file)
    for change in changes:
        try:
            editor.put(document, (*change.source.steps, *change.steps), checked(change.value))
        except InputError as error:
            raise change.refusal(error) from None
    result = editor.result()
    _document(Original(result, encoding))  # Never hand back a file that can't be read.
    return result


def _document(file: Original) -> Document:
    return _salvaged(file)[0]


def _salvaged(file: Original) -> tuple[Document, dict[int, Fault]]:
    """A catalogue's broken datasets are left empty. Their faults come by the line of their header."""
    text = file.text
    if len(text) > MAX_RECORD_BYTES:
        raise InputError(f"a TOML file can't be larger than {MAX_RECORD_BYTES // 2**20} MB; split it")
    try:
        return Document(text), {}
    except LineError as error:
        first = error
    headers, lines, faults, masks = list(_HEADER.finditer(text)), Lines(text), {}, []
    headers = [each for each in headers if each[1] == headers[0][1]]
    for header, end in zip(headers, [*(each.start() for each in headers[1:]), len(text)], strict=False):
        try:
            Document(text[header.start() : end])
        except LineError as error:
            line = lines.at(header.start())
            faults[line] = Fault(header.start(), line + error.line - 1, str(error))
            masks.append((header.end(), end, blanked(text[header.end() : end])))
    document = Document(replaced(text, masks))
    starts = {
        lines.at(document.written(steps).start) for steps, _ in contents(document.value).records if steps
    }
    if not starts >= faults.keys():  # Those tables are parts of one record.
        raise first
    return document, faults


class Layout:
    def __init__(self, original: bytes, name: str, encoding: Encoding) -> None:
        self._document = _document(Original(original, encoding))
        self.text = self._document.text

    def find(self, source: Source, record: dict[str, Any], steps: Steps) -> Written:
        return self._document.written((*source.steps, *steps))
