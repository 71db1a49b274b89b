"""Which edit each change to an XML record takes: new text, new elements, or new statements of RDF."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from reviewfleet.errors import InputError
from reviewfleet.records.additions import is_empty
from reviewfleet.records.formats.splicing import growth
from reviewfleet.records.formats.triples import NodeFields
from reviewfleet.records.formats.xml.adding import ElementAdder
from reviewfleet.records.formats.xml.editor import XmlText, splice
from reviewfleet.records.formats.xml.inserting import Inserter
from reviewfleet.records.formats.xml.rdf_adding import StatementAdder
from reviewfleet.records.formats.xml.records import records_in
from reviewfleet.records.formats.xml.tree import SPACE, Element
from reviewfleet.records.formats.xml.values import Assembled, Attribute, TextRun, to_json
from reviewfleet.records.paths import Steps
from reviewfleet.records.text import Splice

_REMOVAL = "an element can't be removed from XML, or given another kind of value; edit it by hand"

# For a record and some steps: the last element on the way, the last value, and whether that is the one.
Nearest = Callable[[Element, Steps], tuple[Element, Any, bool]]


class XmlChanger:
    def __init__(self, xml: XmlText, nearest: Nearest) -> None:
        self._xml, self._nearest = xml, nearest
        self._texts: dict[Attribute | TextRun, Splice] = {}
        self._inserter = Inserter(xml)
        self._elements = ElementAdder(self._inserter, self._write)
        self._statements = StatementAdder(self._inserter, self._described)

    def put(self, record: Element, steps: Steps, value: Any) -> None:
        _, node, found = self._nearest(record, steps)
        for below, new in growth(steps, to_json(node), value) if found else [(steps, value)]:
            element, place, is_there = self._nearest(record, below)
            if not is_there:
                self._add(record, below, new)
            elif self._filled(record, below, element, place, new):
                continue
            elif isinstance(place, Attribute | TextRun) and isinstance(new, str | int | float):
                self._write(place, new if isinstance(new, str) else json.dumps(new))
            else:
                raise InputError(_REMOVAL)

    def splices(self) -> list[Splice]:
        return [*self._texts.values(), *self._inserter.splices()]

    def _write(self, place: Attribute | TextRun, text: str) -> None:
        if text != to_json(place):
            edit = splice(self._xml, place, text)
            if self._texts.setdefault(place, edit) != edit:
                raise InputError("it is given two different values")

    def _holder(self, record: Element, steps: Steps) -> tuple[Element, Any, str]:
        """What holds a field, or the list that it is in, with its key there."""
        *above, key = steps[:-1] if isinstance(steps[-1], int) else steps
        element, fields, _ = self._nearest(record, tuple(above))
        return element, fields, str(key)

    def _add(self, record: Element, steps: Steps, value: Any) -> None:
        element, fields, key = self._holder(record, steps)
        is_property = not key.startswith(("@", "#"))
        if "#content" in steps:
            raise InputError("nothing can be added among text that is mixed with elements")
        if isinstance(record, Assembled):
            if not (isinstance(fields, NodeFields) and is_property):
                raise InputError("only a property can be added in RDF, to a thing that the file describes")
            self._statements.add(fields, key, value)
        elif is_property and self._statements.kind_of(element):
            self._statements.add_to(record, element, key, value)
        else:
            self._elements.add(record, element, key, value)

    def _filled(self, record: Element, steps: Steps, element: Element, place: Any, value: Any) -> bool:
        """Whether the value went to an empty element, made a link of a text, or gave a text its first attributes."""
        if is_empty(value) or isinstance(place, Attribute | list) or "#content" in steps:
            return False
        if isinstance(record, Assembled):
            run = place.get("#text") if isinstance(place, dict) else place
            _, fields, key = self._holder(record, steps)
            if not (isinstance(run, TextRun) and isinstance(fields, NodeFields)):
                return False
            if not (is_empty(run.value()) or self._statements.becomes_link(fields, key, run.value(), value)):
                return False
            if not self._statements.fill(fields, key, run.element, value):
                text = value[0] if isinstance(value, list) else value
                self._write(run, str(text["#text"] if isinstance(text, dict) else text).strip(SPACE))
            return True
        takes_attributes = isinstance(place, TextRun) and isinstance(value, dict) and "#text" in value
        if element is record or not (takes_attributes or is_empty(element.text())):
            return False
        if isinstance(place, dict) and isinstance(value, dict) and not is_empty(to_json(place)):
            return False  # It has attributes, which the new value leaves out.
        self._elements.fill(record, element, value)
        return True

    def _described(self) -> Iterator[dict[str, Any]]:
        found = (each.element for each in records_in(self._xml.root))
        return (each.fields for each in found if isinstance(each, Assembled))
