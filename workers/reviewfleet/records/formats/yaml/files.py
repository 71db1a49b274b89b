"""Records from YAML: a document is a record, a list of them, or a catalogue."""

from collections.abc import Iterator, Sequence
from typing import BinaryIO

from reviewfleet.errors import InputError
from reviewfleet.records.formats import Change
from reviewfleet.records.formats.encoding import decoded, mended
from reviewfleet.records.formats.envelopes import NO_DATASETS, datasets
from reviewfleet.records.formats.splicing import Original, checked
from reviewfleet.records.formats.yaml.editor import Editor
from reviewfleet.records.formats.yaml.nodes import Node, YamlError, documents
from reviewfleet.records.limits import MAX_RECORD_BYTES
from reviewfleet.records.paths import Steps, format_path
from reviewfleet.records.record import BadRecord, Record, Source, bad_record, record_at


def read(stream: BinaryIO, name: str) -> Iterator[Record | BadRecord]:
    entries = _entries(stream, name)
    yield next(entries, None) or bad_record(Source(name), "it is empty: there are no records to review")
    yield from entries


def rewrite(original: bytes, name: str, changes: Sequence[Change]) -> bytes:
    if not changes:
        return original
    file = Original(original)
    tops = [top for top in documents(_parsable(file.text)) if isinstance(top, Node)]
    places = {(node.line, steps): top for top in tops for steps, node in _records(top)}
    editor = Editor(file)
    for change in changes:
        try:
            top = places.get((change.source.line or 0, change.source.steps))
            if top is None:
                raise InputError("the record is no longer there")
            editor.put(top, (*change.source.steps, *change.steps), checked(change.value))
        except InputError as error:
            raise InputError(f"{change.source}: can't change {format_path(change.steps)}: {error}") from None
    result = editor.result()
    # YAML's layout has many traps, so trust only what reads back as intended.
    again = [top.value for top in documents(_parsable(Original(result).text)) if isinstance(top, Node)]
    if again != [top.value for top in tops]:
        raise InputError(
            f"{name}: these changes can't be written without changing other values; edit it by hand"
        )
    return result


def _entries(stream: BinaryIO, name: str) -> Iterator[Record | BadRecord]:
    with decoded(stream) as text:
        content = text.read(MAX_RECORD_BYTES + 1)
    if len(content) > MAX_RECORD_BYTES:
        yield bad_record(
            Source(name), f"a YAML file can't be larger than {MAX_RECORD_BYTES // 2**20} MB; split it"
        )
        return
    lines: list[str] = []
    try:
        for line in content.split("\n"):
            lines.append(mended(line))
    except InputError as error:
        yield bad_record(Source(name, len(lines) + 1), str(error))
        return
    for top in documents(_parsable("\n".join(lines))):
        if isinstance(top, YamlError):
            yield bad_record(Source(name, top.line), top.problem)
        elif top.value is not None:
            records = _records(top)
            if not records and isinstance(top.value, dict):
                yield bad_record(Source(name, top.line), NO_DATASETS)
            for steps, node in records:
                yield record_at(Source(name, node.line, steps), node.value)


def _parsable(text: str) -> str:
    """Without the Ctrl-Z that old Windows tools end a file with. Offsets stay as they are."""
    return text.removesuffix("\x1a")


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
