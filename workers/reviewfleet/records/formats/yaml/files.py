"""Records from YAML: a document is a record, a list of them, or a catalogue."""

from collections.abc import Sequence
from typing import Any, BinaryIO

from reviewfleet.errors import InputError
from reviewfleet.records.encoding import Encoding
from reviewfleet.records.formats import Change, whole
from reviewfleet.records.formats.envelopes import EMPTY, contents, datasets
from reviewfleet.records.formats.faults import outside_records, within
from reviewfleet.records.formats.splicing import Original, checked
from reviewfleet.records.formats.written import Written
from reviewfleet.records.formats.yaml.editor import YamlEditor
from reviewfleet.records.formats.yaml.nodes import Node
from reviewfleet.records.formats.yaml.salvage import salvaged
from reviewfleet.records.formats.yaml.scalars import written
from reviewfleet.records.limits import MAX_RECORD_BYTES
from reviewfleet.records.paths import Steps
from reviewfleet.records.record import Entries, Source, bad_record, record_at


def read(stream: BinaryIO, name: str, encoding: Encoding) -> Entries:
    file = Original(whole(stream), encoding)
    if len(file.text) > MAX_RECORD_BYTES:
        raise InputError(f"a YAML file can't be larger than {MAX_RECORD_BYTES // 2**20} MB; split it")
    entries = _entries(file, name)
    yield next(entries, None) or bad_record(Source(name), EMPTY)
    yield from entries


def rewrite(original: bytes, name: str, encoding: Encoding, changes: Sequence[Change]) -> bytes:
    file = Original(original, encoding)
    tops = _tops(file)
    places = {(node.line, steps): top for top in tops for steps, node in _records(top)}
    editor = YamlEditor(file, {node for top in tops for _, node in _records(top)})
    for change in changes:
        try:
            top = places.get((change.source.line or 0, change.source.steps))
            if top is None:
                raise InputError("the record is no longer there")
            editor.put(top, (*change.source.steps, *change.steps), checked(change.value), change)
        except InputError as error:
            raise change.refusal(error) from None
    result = editor.result()
    # YAML's layout has many traps, so trust only what reads back as intended.
    if [top.value for top in _tops(Original(result, encoding))] != [top.value for top in tops]:
        raise InputError(
            f"{name}: these changes can't be written without changing other values; edit it by hand"
        )
    return result


def _entries(file: Original, name: str) -> Entries:
    tops, faults = salvaged(file)
    unseen = set(faults)
    for top in tops:
        if top.value is None:
            continue
        if page := contents(top.value).fault(Source(name, top.line)):
            yield page
        for steps, node in _records(top):
            source = Source(name, node.line, steps)
            own = within(faults, node.start, node.end + (node.value is None))
            unseen.difference_update(own)
            yield own[0].of(source) if own else record_at(source, node.value)
    yield from outside_records(unseen, name)


def _tops(file: Original) -> list[Node]:
    return salvaged(file)[0]


def _records(top: Node) -> list[tuple[Steps, Node]]:
    if isinstance(top.value, list):
        return [((step,), node) for step, node in top.children.items()]
    found = []
    for steps, _ in datasets(top.value):
        node = top
        for step in steps:
            node = node.children[step]
        found.append((steps, node))
    return found


class Layout:
    def __init__(self, original: bytes, name: str, encoding: Encoding) -> None:
        file = Original(original, encoding)
        self.text = file.text
        self._records = {(node.line, steps): node for top in _tops(file) for steps, node in _records(top)}

    def find(self, source: Source, record: dict[str, Any], steps: Steps) -> Written:
        return written(self.text, self._records[source.line or 0, source.steps], steps)
