"""Records from TOML: the file is one record, or a catalogue whose datasets are an array of tables."""

from collections.abc import Sequence
from typing import Any, BinaryIO

from reviewfleet.errors import InputError
from reviewfleet.records.encoding import Encoding
from reviewfleet.records.formats import Change, whole
from reviewfleet.records.formats.envelopes import EMPTY, contents
from reviewfleet.records.formats.splicing import Original, checked
from reviewfleet.records.formats.toml.document import Document
from reviewfleet.records.formats.toml.editor import TomlEditor
from reviewfleet.records.formats.written import Lines, Written
from reviewfleet.records.limits import MAX_RECORD_BYTES
from reviewfleet.records.paths import Steps
from reviewfleet.records.record import Entries, Source, record_at


def read(stream: BinaryIO, name: str, encoding: Encoding) -> Entries:
    document = _document(Original(whole(stream), encoding))
    if not document.value:
        raise InputError(EMPTY)
    found = contents(document.value)
    if fault := found.fault(Source(name)):
        yield fault
    lines = Lines(document.text)
    for steps, value in found.records:
        yield record_at(Source(name, lines.at(document.written(steps).start), steps), value)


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
    if len(file.text) > MAX_RECORD_BYTES:
        raise InputError(f"a TOML file can't be larger than {MAX_RECORD_BYTES // 2**20} MB; split it")
    return Document(file.intact())


class Layout:
    def __init__(self, original: bytes, name: str, encoding: Encoding) -> None:
        self._document = _document(Original(original, encoding))
        self.text = self._document.text

    def find(self, source: Source, record: dict[str, Any], steps: Steps) -> Written:
        return self._document.written((*source.steps, *steps))
