"""RDF/XML as statements whose values are the document's own texts and attributes."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from urllib.parse import urljoin

from reviewfleet.records.formats.faults import LineError
from reviewfleet.records.formats.placing import graphs_of, placed
from reviewfleet.records.formats.triples import Graph, Literal, Node, Statement, label
from reviewfleet.records.formats.xml.tree import SPACE, Element
from reviewfleet.records.formats.xml.values import Assembled, Attribute, Pinned, TextRun, shape, to_json
from reviewfleet.records.paths import Steps, members
from reviewfleet.records.statements import DCAT, RDF, TYPE, Surroundings
from reviewfleet.records.values import LONG_NAMESPACE, MAX_NAMESPACE

_NAMING = {"about", "ID", "nodeID", "resource"}
_SYNTAX = {*_NAMING, "parseType", "datatype"}
_USUAL = {"rdf": RDF, "dcat": DCAT}  # For a fragment that was cut from a larger file.


class _Scope(NamedTuple):
    """What an element inherits, with its own declarations."""

    prefixes: dict[str, str]
    base: str = ""
    language: Attribute | None = None

    def within(self, element: Element) -> "_Scope":
        prefixes, base, language = self
        given = element.attributes
        if declared := {name[6:]: iri for name, iri in given.items() if name.partition(":")[0] == "xmlns"}:
            prefixes = prefixes | declared
        if "xml:base" in given:
            base = self.resolved(given["xml:base"])
        if max(map(len, (base, *declared.values()))) > MAX_NAMESPACE:
            raise LineError(element.line, LONG_NAMESPACE)
        if "xml:lang" in given:
            kind = Pinned if element.children else Attribute
            language = kind(element, "xml:lang") if given["xml:lang"] else None
        return _Scope(prefixes, base, language)

    def iri(self, name: str) -> str:
        prefix, _, local = name.rpartition(":")
        return self.prefixes[prefix] + local if prefix in self.prefixes else name

    def resolved(self, reference: str) -> str:
        try:
            return urljoin(self.base, reference)
        except ValueError:  # The checks will say that it is malformed.
            return reference

    def attributes(self, element: Element) -> tuple[dict[str, str], list[str]]:
        """The names of RDF's own attributes by their meaning, and the names of those that are properties."""
        syntax, properties = {}, []
        for name in element.attributes:
            meaning = self.iri(name).removeprefix(RDF) if ":" in name else name
            if meaning in _SYNTAX:
                syntax[meaning] = name
            elif not name.startswith("xml") and name != "xsi:schemaLocation":
                properties.append(name)
        return syntax, properties


def graph_of(root: Element) -> Graph | None:
    """None unless the document is RDF."""
    scope = _Scope(_USUAL).within(root)
    if scope.iri(root.name) == f"{RDF}RDF":
        tops = [_node(child, scope.within(child)) for child in root.children if not child.is_masked]
        tops.append(Node(root, root, statements=_stray_text(root, scope)))
    elif scope.iri(root.name).startswith((DCAT, RDF)):
        tops = [_node(root, scope)]
    else:
        return None
    return Graph(tops, lambda name: Pinned(*name) if isinstance(name, Attribute) else name)


def records_of(graph: Graph) -> Iterator[tuple[Element, Steps, str | None, Callable[[], Surroundings]]]:
    """Each dataset, with its steps, its label and its statements."""
    records = graph.records()
    graphs = graphs_of((each.fields for each in records), to_json)
    for index, (place, fields) in enumerate(records):
        record = Assembled(place.name, {}, place.line, place.start, place.end, [], [""], fields=fields)
        yield record, (index,), label(fields, to_json), graphs[index]


def statements_in(element: Element) -> Callable[[], Surroundings] | None:
    """For RDF that is read as any other XML is: it has no dataset, or is inside a server's answer."""
    if not (graph := graph_of(element)):
        return None
    places: dict[Any, Steps] = {}
    stack: list[tuple[Any, Steps]] = [(element, ())]
    while stack:
        value, steps = stack.pop()
        if isinstance(value, Element | Attribute | TextRun):
            places[value] = steps
        if isinstance(value, Element):
            stack.append((shape(value), steps))
        stack += ((item, (*steps, step)) for step, item in members(value))
    found = placed(graph.tops, to_json, places)
    return lambda: found


def _node(element: Element, scope: _Scope) -> Node:
    node = _named(element, scope, ("about", "ID", "nodeID"))
    if (kind := scope.iri(element.name)) != f"{RDF}Description":
        node.statements.insert(0, Statement(TYPE, "rdf:type", Node(element, kind, kind)))
    node.statements += _properties(element, scope)
    return node


def _named(element: Element, scope: _Scope, meanings: tuple[str, ...]) -> Node:
    """The node that an element's attributes name and describe."""
    syntax, properties = scope.attributes(element)
    node = Node(element, element)
    for meaning in meanings:
        if name := syntax.get(meaning):
            given = element.attributes[name]
            if meaning == "nodeID":
                node.id = f"_:{given}"
            else:
                node.id = scope.resolved(f"#{given}" if meaning == "ID" else given)
                node.name = Attribute(element, name)
    for name in properties:
        place, predicate = Attribute(element, name), scope.iri(name)
        kind = Node(element, element.attributes[name], place)
        node.statements.append(
            Statement(predicate, name, kind if predicate == TYPE else Literal(place, scope.language))
        )
    return node


def _properties(element: Element, scope: _Scope) -> list[Statement]:
    statements = _stray_text(element, scope)
    for child in element.children:
        inner = scope.within(child)
        statements += [Statement(inner.iri(child.name), child.name, value) for value in _values(child, inner)]
    return statements


def _values(element: Element, scope: _Scope) -> list[Literal | Node | list[Node]]:
    syntax, properties = scope.attributes(element)
    kind = element.attributes.get(syntax.get("parseType", ""))
    has_text = any(text.strip(SPACE) for text in element.texts)
    describes = bool(properties or syntax.keys() & _NAMING - {"ID"})
    if kind == "Literal" or (has_text and (element.children or describes)):  # Read as any other XML is.
        return [Literal(element, None if "xml:lang" in element.attributes else scope.language)]
    if kind == "Resource" or describes:
        node = _named(element, scope, ("about", "resource", "nodeID"))
        node.statements += _properties(element, scope)
        return [node]
    nodes = [_node(child, scope.within(child)) for child in element.children if not child.is_masked]
    if kind == "Collection":
        return [nodes]
    datatype = scope.resolved(element.attributes[syntax["datatype"]]) if "datatype" in syntax else ""
    return [*nodes] or [
        Literal(TextRun(element, 0), None if "datatype" in syntax else scope.language, datatype)
    ]


def _stray_text(element: Element, scope: _Scope) -> list[Statement]:
    """RDF allows no text between properties, but what is there is still reviewed."""
    runs = [TextRun(element, number) for number, text in enumerate(element.texts) if text.strip(SPACE)]
    return [Statement("#text", "#text", Literal(run, scope.language)) for run in runs]
