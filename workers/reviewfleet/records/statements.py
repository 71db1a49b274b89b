"""What a record's file says that its data does not show: the RDF behind it, and the catalogue around it.

A record's data has no namespaces or datatypes, and its digest is stored in decisions. So these travel beside it.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from reviewfleet.records.paths import Steps

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
XSD = "http://www.w3.org/2001/XMLSchema#"
DCAT = "http://www.w3.org/ns/dcat#"
SCHEMA_ORG = "http://schema.org/"
TYPE = f"{RDF}type"
PREFIXES = {
    "adms": "http://www.w3.org/ns/adms#",
    "dcat": DCAT,
    "dcatap": "http://data.europa.eu/r5r/",
    "dct": "http://purl.org/dc/terms/",
    "dcterms": "http://purl.org/dc/terms/",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "locn": "http://www.w3.org/ns/locn#",
    "odrl": "http://www.w3.org/ns/odrl/2/",
    "owl": "http://www.w3.org/2002/07/owl#",
    "prov": "http://www.w3.org/ns/prov#",
    "rdf": RDF,
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "schema": SCHEMA_ORG,
    "sh": "http://www.w3.org/ns/shacl#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "spdx": "http://spdx.org/rdf/terms#",
    "time": "http://www.w3.org/2006/time#",
    "vcard": "http://www.w3.org/2006/vcard/ns#",
    "xsd": XSD,
}
CATALOGUE = "@catalog"  # A key path that starts so leads to the catalogue around the record.

_BORROWED = 100  # Statements that a record takes from the others. The limit keeps a file's cost linear.
_MAIN = ("Dataset", "Catalog")


class Text(NamedTuple):
    """A literal. It has no datatype if the file leaves that to a context which could not be read."""

    text: str
    datatype: str = f"{XSD}string"
    language: str = ""


Term = str | Text  # A string is an IRI, or a blank node if it starts with `_:`.


class Triple(NamedTuple):
    subject: str
    predicate: str
    value: Term
    steps: Steps | None = None  # To the value in the record. None if another record holds it.


@dataclass
class Surroundings:
    triples: list[Triple] = field(default_factory=list)
    nodes: dict[str, Steps] = field(default_factory=dict)  # Those that the record describes, and where.
    partial: list[str] = field(default_factory=list)  # More is said about these than is here.
    crowded: list[str] = field(default_factory=list)  # More links lead to these than are here.
    is_companion: bool = False  # It is only something that the file's datasets refer to.
    unread_context: str = ""  # The address of a JSON-LD context that its keys depend on.
    catalogue: dict[str, Any] | None = None  # A JSON catalogue's own fields. Its first record has them.

    def to_json(self) -> str:
        return json.dumps({name: value for name, value in vars(self).items() if value or value == {}})

    @classmethod
    def from_json(cls, text: str) -> "Surroundings":
        fields = json.loads(text)
        triples = [
            Triple(subject, predicate, term(value), None if steps is None else tuple(steps))
            for subject, predicate, value, steps in fields.pop("triples", ())
        ]
        return cls(triples, {node: tuple(at) for node, at in fields.pop("nodes", {}).items()}, **fields)


def term(value: str | Sequence[str]) -> Term:
    return value if isinstance(value, str) else Text(*value)


def chain(items: Iterable[Term], name: str, steps: Steps) -> tuple[str, list[Triple]]:
    """The head of an RDF list, and its statements. `name` is a blank node that nothing else uses."""
    head, triples = f"{RDF}nil", list[Triple]()
    for at, item in enumerate(reversed(list(items))):
        cell = f"{name}/{at}"
        triples += (Triple(cell, f"{RDF}first", item, steps), Triple(cell, f"{RDF}rest", head, steps))
        head = cell
    return head, triples


class FileGraph:
    """The statements of one file. Nothing is indexed until a profile asks for a record's share."""

    def __init__(self, parts: Callable[[], list[Surroundings]]) -> None:
        """`parts` gives each record's own statements."""
        self._read = parts

    def around(self, number: int) -> Surroundings:
        """A record's own statements, with what the others say of its nodes and of those that it refers to."""
        own = self._parts[number]
        if len(self._parts) == 1:
            return own
        said, links, homes = self._index
        held = {each[:3] for each in own.triples}
        counts = Counter(subject for subject, _, _ in held)
        found = Surroundings([*own.triples], own.nodes, unread_context=own.unread_context)
        found.is_companion = self._has_main and not _has_main(own)

        def borrow(triples: Iterable[Triple]) -> None:
            found.triples += [each for each in triples if each[:3] not in held]
            held.update(each[:3] for each in triples)

        queue = [*own.nodes, *(each.value for each in own.triples if isinstance(each.value, str))]
        for node in own.nodes:
            if homes[node] == number or len(links[node]) <= _BORROWED // 10:
                borrow(links[node])
                queue += (each.subject for each in links[node])
            else:
                found.crowded.append(node)
        room, seen = _BORROWED, set()
        for node in queue:
            if node in seen or not (elsewhere := len(said.get(node, ())) - counts[node]):
                continue
            seen.add(node)
            if elsewhere <= room:
                room -= elsewhere
                borrow(said[node])
                queue += (each.value for each in said[node] if isinstance(each.value, str))
            else:
                found.partial.append(node)
                borrow(self._types[node][:_BORROWED])
        return found

    @cached_property
    def _parts(self) -> list[Surroundings]:
        return self._read()

    @cached_property
    def _has_main(self) -> bool:
        return any(map(_has_main, self._parts))

    @cached_property
    def _index(self) -> tuple[dict[str, list[Triple]], dict[str, list[Triple]], dict[str, int]]:
        """The statements about each node, those that lead to it, and the first record that describes it."""
        said, links = defaultdict(list), defaultdict(list)
        for triple in dict.fromkeys(Triple(*each[:3]) for part in self._parts for each in part.triples):
            said[triple.subject].append(triple)
            if isinstance(triple.value, str):
                links[triple.value].append(triple)
        homes = {node: at for at, part in reversed(list(enumerate(self._parts))) for node in part.nodes}
        return said, links, homes

    @cached_property
    def _types(self) -> dict[str, list[Triple]]:
        return {
            node: [each for each in said if each.predicate == TYPE] for node, said in self._index[0].items()
        }


def _has_main(part: Surroundings) -> bool:
    return any(each.predicate == TYPE and str(each.value).endswith(_MAIN) for each in part.triples)
