"""XML files: DDI Codebook, DataCite, ISO 19139 and the like, alone or inside OAI-PMH."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate
from typing import Any, BinaryIO

from reviewfleet.errors import InputError
from reviewfleet.records.encoding import Encoding
from reviewfleet.records.formats import Change, whole
from reviewfleet.records.formats.faults import Fault, outside_records
from reviewfleet.records.formats.splicing import Splice
from reviewfleet.records.formats.written import Escapes, Written
from reviewfleet.records.formats.xml.editor import Text, bounds, splice
from reviewfleet.records.formats.xml.records import Found, label_of, page_of, record_finder, records_in
from reviewfleet.records.formats.xml.salvage import faults_in
from reviewfleet.records.formats.xml.tree import SPACE, Element
from reviewfleet.records.formats.xml.values import Attribute, Run, record_shape, shape, to_json
from reviewfleet.records.paths import Steps
from reviewfleet.records.record import BadRecord, Entries, Record, Source, bad_record, record_at

_BLOCK = 1024
_CONTINUATIONS = bytes(range(0x80, 0xC0))  # In UTF-8, every other byte starts a character.
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_MARKUP = re.compile(r"<!--.*?-->|<\?.*?\?>|<!\[CDATA\[(.*?)\]\]>|&[^;]+;", re.DOTALL)
_NEW_STRUCTURE = "only text and attribute values can be changed in XML, not elements added or removed"


def read(stream: BinaryIO, name: str, encoding: Encoding) -> Entries:
    text = Text(whole(stream), encoding)
    root, unseen, empty = text.root, set(text.faults), True
    for found in records_in(root):
        empty = False
        own = sorted(faults_in(found.element)) if text.faults else []
        unseen.difference_update(own)
        yield _record(found, name, own)
    yield from outside_records(unseen, name)
    all_deleted = root.find("*", "record") or root.find("record") or root.find("header")
    if page := page_of(root, Source(name, root.line)):
        yield page
    elif empty and not all_deleted:
        yield bad_record(Source(name, root.line), f"this {root.local} response holds no records")


def rewrite(original: bytes, name: str, encoding: Encoding, changes: Sequence[Change]) -> bytes:
    text = Text(original, encoding)
    find = record_finder(text.root)
    places = _Places()
    splices: dict[Attribute | Run, Splice] = {}
    for change in changes:
        try:
            if (record := find(change.source.steps)) is None:
                raise InputError("the file has no such record")
            for place, value in places.changed(record, change):
                edit = splice(text, place, value)
                if splices.setdefault(place, edit) != edit:
                    raise InputError("it is given two different values")
        except InputError as error:
            raise change.refusal(error) from None
    result = text.spliced(splices.values())
    if len(Text(result, encoding).faults) > len(text.faults):
        raise InputError(f"{name}: these changes would break its XML; edit it by hand")
    return result


def _record(found: Found, name: str, faults: list[Fault]) -> Record | BadRecord:
    source = Source(name, found.element.line, found.steps)
    if faults:
        return faults[0].of(source)
    if found.problem:
        return bad_record(source, found.problem)
    record = record_at(source, to_json(record_shape(found.element)))
    if isinstance(record, Record):
        record = replace(record, portal_id=found.portal_id)
    label = label_of(found.element) or found.name
    return replace(record, label=label) if label else record


class _Places:
    """Finds where changes go. Shapes are kept, or many changes to one long list would take quadratic time."""

    def __init__(self) -> None:
        self._shape = cache(shape)
        self._record_shape = cache(record_shape)

    def changed(self, record: Element, change: Change) -> Iterator[tuple[Attribute | Run, str]]:
        node: Any = self._record_shape(record)
        for step in change.steps:
            keyed = isinstance(node, dict) and step in node
            if not keyed and not (isinstance(node, list) and step in range(len(node))):
                raise InputError(f"the record has no such field; {_NEW_STRUCTURE}")
            node = self._opened(node[step])
        return self._differences(node, change.value)

    def _opened(self, node: Any) -> Any:
        return self._shape(node) if isinstance(node, Element) else node

    def _differences(self, node: Any, value: Any) -> Iterator[tuple[Attribute | Run, str]]:
        if isinstance(node, Attribute | Run) and isinstance(value, str | int | float):
            text = value if isinstance(value, str) else json.dumps(value)
            if text == to_json(node):
                return
            inner = text.strip(SPACE)
            if isinstance(node, Run) and text.count("\n") > inner.count("\n"):
                raise InputError("a line break at either end of XML text would be read as layout; remove it")
            yield node, text
        elif isinstance(node, dict) and isinstance(value, dict) and node.keys() == value.keys():
            for key, item in node.items():
                yield from self._differences(self._opened(item), value[key])
        elif isinstance(node, list) and isinstance(value, list) and len(node) == len(value):
            for item, new in zip(node, value, strict=True):
                yield from self._differences(self._opened(item), new)
        elif node != value:
            raise InputError(_NEW_STRUCTURE)


class Layout:
    def __init__(self, original: bytes, name: str, encoding: Encoding) -> None:
        self._xml = Text(original, encoding)
        self.text, utf8 = self._xml.file.text, self._xml.utf8
        self._record = record_finder(self._xml.root)
        self._shape, self._record_shape, self._written = cache(shape), cache(record_shape), cache(self._find)
        self._before = [0, *accumulate(self._count(at, at + _BLOCK) for at in range(0, len(utf8), _BLOCK))]

    def find(self, source: Source, record: dict[str, Any], steps: Steps) -> Written:
        if (element := self._record(source.steps)) is None:
            raise LookupError(source.steps)
        return self._written(element, steps)

    def _find(self, element: Element, steps: Steps) -> Written:
        node: Any = self._record_shape(element)
        for step in steps:
            if step not in (node if isinstance(node, dict) else range(len(node) * isinstance(node, list))):
                break
            node = node[step]
            if isinstance(node, Element):
                element, node = node, self._shape(node)
        if not isinstance(node, Attribute | Run):
            start = self._offset(element.start)
            return Written(start, start + 1 + len(element.name))
        start, end = map(self._offset, bounds(self._xml, node))
        if isinstance(node, Run):  # Without the layout around the text.
            (first, last), raw = node.bounds(), self.text[start:end]
            if last < len(node.element.texts[node.number]):
                end = start + len(raw.rstrip(SPACE))
            if first:
                start = min(end, start + len(raw) - len(raw.lstrip(SPACE)))
        return Written(start, end, Escapes(_MARKUP, _unescaped))

    def _offset(self, byte: int) -> int:
        return self._before[byte // _BLOCK] + self._count(byte - byte % _BLOCK, byte)

    def _count(self, start: int, end: int) -> int:
        return len(self._xml.utf8[start:end].translate(None, _CONTINUATIONS))


def _unescaped(markup: str) -> str:
    name = markup[1:-1]
    if markup.startswith("&#"):
        return chr(int(name[2:], 16) if name[1] == "x" else int(name[1:]))
    return _ENTITIES.get(name, "")
