"""Records from RDF statements, whatever their syntax. Each text of the file is in exactly one record."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from reviewfleet.records.formats.pages import SavedPage, count_in, page_at, paging_of
from reviewfleet.records.labels import own_label
from reviewfleet.records.paths import Steps
from reviewfleet.records.record import Source
from reviewfleet.records.statements import CATALOGUE, DCAT, TYPE

SHARED = "other statements depend on it, so it can't be changed in one place; edit it by hand"

_DATASETS = {"Dataset", "DatasetSeries"}
_CATALOGUES = {"Catalog", "DataCatalog"}
_MEMBERS = {f"{DCAT}dataset", f"{DCAT}service"}
_HYDRA = "http://www.w3.org/ns/hydra/core#"
_LINK_DEPTH = 10  # A thesaurus can chain its terms further than a record may be nested.
_SEPARATOR = re.compile("[#/:]")


class Literal(NamedTuple):
    """Here and in a node's `name`, a value is the syntax's own object, which knows where it is written."""

    text: Any
    language: Any = None
    datatype: str = ""


class Statement(NamedTuple):
    predicate: str
    written: str  # The predicate with its prefix.
    value: "Literal | Node | list[Any]"


@dataclass(slots=True, eq=False)
class Node:
    """One mention of a thing, with what is said about it there. A blank node has no name."""

    place: Any
    id: Any
    name: Any = None
    statements: list[Statement] = field(default_factory=list)


class NodeFields(dict[str, Any]):
    """A node's fields, with the mentions and the statements that they came from, and the steps to each statement."""

    __slots__ = ("nodes", "statements", "subject")
    nodes: list[Node]
    subject: Any
    statements: list[tuple[Statement, Steps]]


class Description(NamedTuple):
    place: Any
    fields: dict[str, Any]


class Graph:
    def __init__(self, tops: list[Node], pinned: Callable[[Any], Any]) -> None:
        """`pinned` makes a name into one that can't be edited."""
        self.tops = tops
        self._pinned = pinned
        self._mentions = Counter[Any]()
        self._described: dict[Any, list[Node]] = defaultdict(list)
        self._types: dict[Any, set[str]] = defaultdict(set)
        self._referred: set[Any] = set()
        self._paging: dict[str, Any] = {}
        members = set()
        for node in mentions(tops):
            self._mentions[node.id] += 1
            if node.statements:
                self._described[node.id].append(node)
            for predicate, _, value in node.statements:
                self._referred.update(other.id for other in _objects(value))
                if isinstance(value, Node) and predicate == TYPE:
                    self._types[node.id].add(_local(str(value.id)))
                elif isinstance(value, Node) and predicate in _MEMBERS:
                    members.add(value.id)
                elif predicate.startswith(_HYDRA) and not isinstance(value, list):
                    name = _local(predicate).removesuffix("Page")
                    self._paging[name] = value.text if isinstance(value, Literal) else value.name
                    if name in ("first", "next", "previous"):
                        self._paging["self"] = node.name
        self._catalogues = {key: None for key in self._described if self._types[key] & _CATALOGUES}
        self.datasets = {
            key: None
            for key, nodes in self._described.items()
            if (key in members or self._types[key] & _DATASETS)
            and key not in self._catalogues
            and any(each.predicate != TYPE for node in nodes for each in node.statements)
        }
        self._unplaced: dict[Any, list[Node]] = {}  # What is described at the top, and in no record yet.
        for node in tops:
            if node.statements and not self._stands_alone(node.id):
                self._unplaced.setdefault(node.id, []).append(node)

    def records(self) -> list[Description]:
        """One for each dataset, or one for the whole file if it has none. To be called once."""
        records = {key: self._description(self._described[key]) for key in self.datasets}
        rest = [(CATALOGUE, key) for key in self._catalogues]
        # What nothing refers to comes first, so that it takes in its own parts.
        rest += [("@related", key) for key in sorted(self._unplaced, key=self._referred.__contains__)]
        # A catalogue's entry about one dataset goes with that dataset, before the catalogue can take it in.
        owners = {key: self._owner(nodes) for key, nodes in self._unplaced.items()}
        for heading, key in sorted(rest, key=lambda item: owners.get(item[1]) is None):
            nodes = self._described[key] if key in self._catalogues else self._unplaced.pop(key, [])
            if nodes and records:
                owner = records.get(owners.get(key)) or next(iter(records.values()))
                owner.fields.setdefault(heading, []).append(self._fields(nodes, 0))
            elif nodes:
                records[key] = self._description(nodes)
        return list(records.values())

    def page(self, source: Source, to_json: Callable[[Any], Any]) -> SavedPage | None:
        """The page of a catalogue that the file is, as CKAN's exports are, unless it holds every dataset."""
        said = {name: str(to_json(value)) for name, value in self._paging.items() if value}
        total = count_in(said.get("totalItems"))
        paging = paging_of(total, said.get("self"), said.get("previous"), said.get("next"))
        if not paging.has_more_than(len(self.datasets)):
            return None
        # A blank node's id holds only within its file.
        members = (
            key if self._described[key][0].name else (source.file, at) for at, key in enumerate(self.datasets)
        )
        return page_at(source, paging, members)

    def _stands_alone(self, key: Any) -> bool:
        return key in self.datasets or key in self._catalogues

    def _owner(self, nodes: list[Node]) -> Any:
        values = [each.value for node in nodes for each in node.statements]
        about = {other.id for other in _objects(values) if other.id in self.datasets}
        return about.pop() if len(about) == 1 else None

    def _description(self, nodes: list[Node]) -> Description:
        return Description(nodes[0].place, self._fields(nodes, 0))

    def _fields(self, nodes: list[Node], depth: int) -> dict[str, Any]:
        groups: dict[str, list[Any]] = {}
        written: dict[str, str] = {}
        is_catalogue = nodes[0].id in self._catalogues
        numbered: list[tuple[Statement, int | None]] = []
        for statement in (each for node in nodes for each in node.statements):
            predicate, name, value = statement
            item = self._value(value, depth)
            # A catalogue's table of contents has no text, and would change with every dataset.
            listed = is_catalogue and isinstance(value, Node) and value.id in self._described
            if item is not None and (isinstance(item, dict) or not listed):
                groups.setdefault(predicate, []).append(item)
                written.setdefault(predicate, name)
                numbered.append((statement, len(groups[predicate]) - 1))
            else:
                numbered.append((statement, None))
        keys = {predicate: "@type" if predicate == TYPE else _local(predicate) for predicate in groups}
        for longer in (written, {predicate: predicate for predicate in groups}):
            uses = Counter(keys.values())
            keys = {
                predicate: key if uses[key] == 1 else longer[predicate] for predicate, key in keys.items()
            }
        fields = NodeFields({} if nodes[0].name is None else {"@id": self._name(nodes[0])})
        fields.update({keys[key]: items if len(items) > 1 else items[0] for key, items in groups.items()})
        fields.nodes, fields.subject, fields.statements = nodes, nodes[0].id, []
        for statement, at in numbered:
            key = keys.get(statement.predicate) or _local(statement.predicate)
            is_one_of_several = at is not None and len(groups[statement.predicate]) > 1
            fields.statements.append((statement, (key, at or 0) if is_one_of_several else (key,)))
        return fields

    def _value(self, value: Literal | Node | list[Any], depth: int) -> Any:
        if isinstance(value, Literal):
            return value.text if value.language is None else {"@lang": value.language, "#text": value.text}
        if isinstance(value, list):
            return [item for each in value if (item := self._value(each, depth)) is not None]
        nodes = [value] if value.statements and not self._stands_alone(value.id) else []
        linked = self._unplaced.pop(value.id, []) if depth < _LINK_DEPTH else []
        return self._fields(nodes + linked, depth + 1) if nodes or linked else self._name(value)

    def _name(self, node: Node) -> Any:
        ties = node.name is not None and node.id in self._described and self._mentions[node.id] > 1
        return self._pinned(node.name) if ties else node.name


def label(fields: dict[str, Any], to_json: Callable[[Any], Any]) -> str | None:
    """The identifier or title, or else the address."""
    texts = {}
    for key, value in fields.items():
        if key != "@id" and own_label({key: "text"}):
            first = value[0] if isinstance(value, list) and value else value
            texts[key] = to_json(first.get("#text", "") if isinstance(first, dict) else first)
    return own_label(texts) or own_label({"id": to_json(fields.get("@id", ""))})


def _local(iri: str) -> str:
    return iri if iri == "#text" else _SEPARATOR.split(iri)[-1] or iri


def _objects(value: Literal | Node | list[Any]) -> Iterator[Node]:
    if isinstance(value, Node):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _objects(item)


def mentions(value: Literal | Node | list[Any]) -> Iterator[Node]:
    for node in _objects(value):
        yield node
        for statement in node.statements:
            if not isinstance(statement.value, Literal):
                yield from mentions(statement.value)
