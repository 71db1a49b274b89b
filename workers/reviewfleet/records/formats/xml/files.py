"""XML files: DDI Codebook, DataCite, ISO 19139 and the like, alone or inside OAI-PMH."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from reviewfleet.errors import InputError
from reviewfleet.records.formats.faults import Fault, outside_records
from reviewfleet.records.formats.record_file import Change, RecordFile
from reviewfleet.records.formats.written import Escapes, Written
from reviewfleet.records.formats.xml.editor import XmlText, bounds
from reviewfleet.records.formats.xml.rdf import statements_in
from reviewfleet.records.formats.xml.records import Found, label_of, page_of, record_finder, records_in
from reviewfleet.records.formats.xml.salvage import faults_in
from reviewfleet.records.formats.xml.tree import SPACE, Element, unescaped
from reviewfleet.records.formats.xml.values import Attribute, TextRun, record_shape, shape, to_json
from reviewfleet.records.paths import Steps, nearest
from reviewfleet.records.record import BadRecord, Entries, Record, Source, bad_record, record_at

_MARKUP = re.compile(r"<!--.*?-->|<\?.*?\?>|<!\[CDATA\[(.*?)\]\]>|&[^;]+;", re.DOTALL)


class XmlFile(RecordFile):
    repeats = True

    def parse(self) -> None:
        self._xml = XmlText(self.original, self.raw)
        self._record_at = record_finder(self._xml.root)
        # Shapes are kept, or many changes to one long list would take quadratic time.
        self._shape, self._record_shape = cache(shape), cache(record_shape)
        self._found: dict[tuple[Steps, Steps], Written] = {}

    def entries(self) -> Entries:
        root, unseen, empty = self._xml.root, set(self._xml.faults), True
        for found in records_in(root):
            empty = False
            own = sorted(faults_in(found.element)) if self._xml.faults else []
            unseen.difference_update(own)
            yield _record(found, self.name, own)
        yield from outside_records(unseen, self.name)
        all_deleted = root.find("*", "record") or root.find("record") or root.find("header")
        if page := page_of(root, Source(self.name, root.line)):
            yield page
        elif empty and not all_deleted:
            yield bad_record(Source(self.name, root.line), f"this {root.local} response holds no records")

    def find(self, source: Source, record: dict[str, Any], steps: Steps) -> Written:
        if (element := self._record_at(source.steps)) is None:
            raise LookupError(source.steps)
        if (source.steps, steps) not in self._found:  # A long text may have thousands of findings.
            self._found[source.steps, steps] = self._written(*self._nearest(element, steps)[:2])
        return self._found[source.steps, steps]

    def corrected(self, changes: Sequence[Change]) -> bytes:
        from reviewfleet.records.formats.xml.changing import XmlChanger  # `check` needs none of it.

        changer = XmlChanger(self._xml, self._nearest)
        for change in changes:
            with change.attempt():
                if (record := self._record_at(change.source.steps)) is None:
                    raise InputError("the file has no such record")
                changer.put(record, change.steps, change.plain_value())
        result = self._xml.spliced(changer.splices())
        if len(self.read_back(result)._xml.faults) > len(self._xml.faults):
            raise InputError(f"{self.name}: these changes would break its XML; edit it by hand")
        return result

    def _nearest(self, element: Element, steps: Steps) -> tuple[Element, Any, bool]:
        """The last element on the way through a record, and then what `nearest` gives."""
        node: Any = self._record_shape(element)
        for step in steps:
            node, found = nearest(node, (step,))
            if not found:
                return element, node, False
            if isinstance(node, Element):
                element, node = node, self._shape(node)
        return element, node, True

    def _written(self, element: Element, node: Any) -> Written:
        if not isinstance(node, Attribute | TextRun):
            start = self._xml.offset(element.start)
            return Written(start, start + 1 + len(element.name))
        start, end = map(self._xml.offset, bounds(self._xml, node))
        if isinstance(node, TextRun):  # Without the layout around the text.
            (first, last), raw = node.bounds(), self.text[start:end]
            if last < len(node.element.texts[node.number]):
                end = start + len(raw.rstrip(SPACE))
            if first:
                start = min(end, start + len(raw) - len(raw.lstrip(SPACE)))
        return Written(start, end, Escapes(_MARKUP, unescaped))


def _record(found: Found, name: str, faults: list[Fault]) -> Record | BadRecord:
    source = Source(name, found.element.line, found.steps)
    if faults:
        return faults[0].of(source)
    if found.problem:
        return bad_record(source, found.problem)
    record = record_at(source, to_json(record_shape(found.element)))
    if isinstance(record, Record):
        record = replace(record, portal_id=found.portal_id, graph=found.graph or statements_in(found.element))
    label = label_of(found.element) or found.name
    return replace(record, label=label) if label else record
