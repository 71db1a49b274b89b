"""New statements in RDF/XML."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from reviewfleet.errors import InputError
from reviewfleet.records.formats.new_statements import Conventions, Said, Text, Thing
from reviewfleet.records.formats.properties import split
from reviewfleet.records.formats.triples import NodeFields
from reviewfleet.records.formats.xml.inserting import UNDECLARED, XML, Inserter, Name, Tag, resolved
from reviewfleet.records.formats.xml.tree import SPACE, Element, local_name
from reviewfleet.records.statements import DCAT, RDF


class StatementAdder:
    """Raises InputError. `records` gives the fields of each record in the document."""

    def __init__(self, inserter: Inserter, records: Callable[[], Iterable[Any]]) -> None:
        self._inserter, self._records = inserter, records

    def add(self, subject: NodeFields, key: str, value: Any) -> None:
        places = [node.place for node in subject.nodes if _takes_properties(node.place)]
        if not places:
            raise InputError(
                "this thing is described in attributes, so no element can go in it; add it by hand"
            )
        self._insert(self._inserter.xml.root, places[-1], self._conventions.said(subject.nodes, key, value))

    def fill(self, subject: NodeFields, key: str, element: Element, value: Any) -> bool:
        """False, and nothing is done, if the value is only text for the element as it stands."""
        tags = _tags(self._conventions.said(subject.nodes, key, value))
        if len(tags) == 1 and tags[0].text and (element.attributes or not tags[0].attributes):
            return False
        self._inserter.replace(self._inserter.xml.root, element, tags)
        return True

    def becomes_link(self, subject: NodeFields, key: str, text: str, value: Any) -> bool:
        return self._conventions.becomes_link(subject.nodes, key, text, value)

    def kind_of(self, element: Element) -> str | None:
        """The class of an element of DCAT, in a document that is not read as a graph."""
        name = resolved(element.name, self._inserter.scope(element))
        return "".join(name) if name.namespace == DCAT and name.local[0].isupper() else None

    def add_to(self, record: Element, element: Element, key: str, value: Any) -> None:
        same = (child for child in element.children if key in (child.name, child.local))
        predicate = next(("".join(resolved(each.name, self._inserter.scope(each))) for each in same), None)
        self._insert(
            record, element, self._conventions.said_of(self.kind_of(element) or "", key, value, predicate)
        )

    def _insert(self, owner: Element, element: Element, said: Said) -> None:
        key = split(said.predicate)[1]
        follows = [at + 1 for at, child in enumerate(element.children) if child.local == key]
        for tag in _tags(said):
            self._inserter.add(owner, element, tag, follows[-1] if follows else len(element.children))

    @cached_property
    def _conventions(self) -> Conventions:
        return Conventions(self._records())


def _takes_properties(element: Element) -> bool:
    is_resource = any(local_name(name) == "parseType" for name in element.attributes)
    return bool(element.children) or is_resource or element.local[0].isupper()


def _tags(said: Said) -> list[Tag]:
    return [_tag(_name(said.predicate), value) for value in said.values]


def _tag(name: Name, value: Text | Thing) -> Tag:
    if isinstance(value, Text):
        attributes = {Name(XML, "lang"): value.language, Name(RDF, "datatype"): value.datatype}
        return Tag(name, {key: text for key, text in attributes.items() if text}, value.text.strip(SPACE))
    if not (value.kind or value.said):
        return Tag(name, {Name(RDF, "resource"): value.address})
    node = Tag(
        _name(value.kind or f"{RDF}Description"), children=[t for each in value.said for t in _tags(each)]
    )
    node.attributes = {Name(RDF, "about"): value.address} if value.address else {}
    return Tag(name, children=[node])


def _name(iri: str) -> Name:
    namespace, local = split(iri)
    is_prefix = namespace.endswith(":") and namespace.count(":") == 1
    return Name(UNDECLARED + namespace[:-1] if is_prefix else namespace, local)
