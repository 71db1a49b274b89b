"""The statements of Turtle or RDF/XML as plain triples, each with its key path in the record that shows it."""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from reviewfleet.records.formats.triples import Literal, Node, NodeFields, Statement, mentions
from reviewfleet.records.paths import Steps, members
from reviewfleet.records.statements import RDF, XSD, FileGraph, Surroundings, Term, Text, Triple, chain

ToJson = Callable[[Any], Any]


def graphs_of(records: Iterable[dict[str, Any]], to_json: ToJson) -> list[Callable[[], Surroundings]]:
    """For each record that a `Graph` gave. They are made plain at once, so that the syntax tree can be freed."""
    placer, parts = _Placer(to_json), []
    for fields in records:
        parts.append(part := Surroundings())
        placer.walk(fields, (), part)
    graph = FileGraph(lambda: parts)
    return [partial(graph.around, number) for number in range(len(parts))]


def placed(tops: list[Node], to_json: ToJson, places: Mapping[Any, Steps]) -> Surroundings:
    """For a file whose record no `Graph` gave. `places` has the steps to the syntax's own objects."""
    placer, found = _Placer(to_json), Surroundings()
    for node in mentions(tops):
        at = places.get(node.place, ())
        if node.statements:
            found.nodes.setdefault(placer.name(node.id), at)
        for statement in node.statements:
            value = statement.value
            place = (
                None if isinstance(value, list) else value.text if isinstance(value, Literal) else value.place
            )
            placer.add(node.id, statement, places.get(place, at), found)
    return found


class _Placer:
    def __init__(self, to_json: ToJson) -> None:
        self._to_json = to_json
        self._blanks: dict[Any, str] = {}

    def walk(self, value: dict[str, Any] | list[Any], steps: Steps, found: Surroundings) -> None:
        if isinstance(value, NodeFields):
            found.nodes.setdefault(self.name(value.subject), steps)
            for statement, below in value.statements:
                self.add(value.subject, statement, steps + below, found)
        for step, item in members(value):
            if isinstance(item, NodeFields | list):
                self.walk(item, (*steps, step), found)

    def add(self, subject: Any, statement: Statement, steps: Steps, found: Surroundings) -> None:
        if statement.predicate != "#text":
            value = self._term(statement.value, steps, found)
            found.triples.append(Triple(self.name(subject), statement.predicate, value, steps))

    def name(self, key: Any) -> str:
        return key if isinstance(key, str) else self._blanks.setdefault(key, f"_:#{len(self._blanks)}")

    def _term(self, value: Literal | Node | list[Any], steps: Steps, found: Surroundings) -> Term:
        if isinstance(value, Node):
            return self.name(value.id)
        if isinstance(value, list):
            head, triples = chain(
                [self._term(each, steps, found) for each in value], self.name(object()), steps
            )
            found.triples += triples
            return head
        text = self._to_json(value.text)
        text = text if isinstance(text, str) else json.dumps(text)
        if value.language is not None:
            return Text(text, f"{RDF}langString", self._to_json(value.language).lower())
        return Text(text, value.datatype or f"{XSD}string")
