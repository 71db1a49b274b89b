"""JSON-LD as statements that know their keys. RDF libraries give no such places, and would fetch contexts."""

import json
import re
from dataclasses import dataclass, field, replace
from typing import Any

from reviewfleet.records.formats.graphs import Links
from reviewfleet.records.paths import Steps
from reviewfleet.records.statements import (
    CATALOGUE,
    PREFIXES,
    RDF,
    SCHEMA_ORG,
    TYPE,
    XSD,
    Surroundings,
    Term,
    Text,
    Triple,
    chain,
)
from reviewfleet.records.values import MAX_DEPTH

_SCHEMA_ORG = re.compile(r"https?://(?:www\.)?schema\.org(?:/(?:docs/jsonldcontext\.json(?:ld)?)?)?")
_ADDRESS = re.compile(r"(?:https?://|mailto:|urn:|ftp://|_:)\S+")
_OF_VALUE = ("@type", "@language")
_NATIVE = {bool: "boolean", int: "integer", float: "double"}


@dataclass(frozen=True)
class _Context:
    terms: dict[str, dict[str, Any]] = field(default_factory=dict)
    vocab: str = ""
    base: str = ""
    language: str = ""
    is_whole: bool = False  # It is all in the file, so a string that it doesn't type is plain text.
    unread: str = ""

    def extended(self, given: Any) -> "_Context":
        context = self
        for each in given if isinstance(given, list) else [given]:
            if isinstance(each, dict):
                context = context._with_terms(each)
            elif isinstance(each, str) and _SCHEMA_ORG.fullmatch(each):
                terms = context.terms | {"id": {"@id": "@id"}, "type": {"@id": "@type"}}
                context = replace(context, terms=terms, vocab=SCHEMA_ORG, is_whole=False)
            else:
                context = (
                    replace(context, is_whole=False, unread=each) if isinstance(each, str) else _Context()
                )
        return context

    def _with_terms(self, given: dict[str, Any]) -> "_Context":
        terms = {
            name: each if isinstance(each, dict) else {"@id": each}
            for name, each in given.items()
            if not name.startswith("@")
        }
        settings: dict[str, Any] = {
            name: str(given[f"@{name}"] or "")
            for name in ("vocab", "base", "language")
            if f"@{name}" in given
        }
        is_whole = self.is_whole or self == _Context()
        context = replace(self, terms=self.terms | terms, is_whole=is_whole, **settings)
        return context.extended(given["@import"]) if isinstance(given.get("@import"), str) else context

    def iri(self, name: str, *, is_term: bool = True, room: int = 8) -> str:
        """Empty for a key that stands for nothing."""
        if name.startswith("@") or not room:
            return name
        if is_term and (defined := self.terms.get(name)):
            meaning = defined.get("@reverse", defined.get("@id", name))
            if meaning != name:
                return self.iri(meaning, room=room - 1) if isinstance(meaning, str) else ""
        prefix, colon, local = name.partition(":")
        if not colon:
            return (self.vocab and self.vocab + name) if is_term else self.base + name
        if prefix in self.terms and not local.startswith("//"):
            return self.iri(prefix, room=room - 1) + local
        return PREFIXES[prefix] + local if prefix in PREFIXES and not self.is_whole else name


def statements_of(document: Any) -> Surroundings:
    reader = _Reader()
    reader.values(document, (), _Context(), {})
    return replace(reader.found, nodes=dict(reversed(reader.mentions)))


def shared_out(document: Any, records: list[tuple[Steps, Links]]) -> list[Surroundings]:
    """The statements of each record of a document. What is in none goes with the first, as its catalogue."""
    reader = _Reader()
    reader.values(document, (), _Context(), {})
    parts = [Surroundings(unread_context=reader.found.unread_context) for _ in records]
    homes = {
        in_file: (part, in_record)
        for part, (steps, links) in zip(parts, records, strict=True)
        for in_record, in_file in (((), steps), *links.items())
    }

    def home(steps: Steps, longest: int) -> tuple[Surroundings, Steps]:
        for size in range(longest, 0, -1):
            if found := homes.get(steps[:size]):
                return found[0], (*found[1], *steps[size:])
        return parts[0], (CATALOGUE, *steps)

    for node, steps in reader.mentions:
        part, at = home(steps, len(steps))
        part.nodes.setdefault(node, at)
    for triple in reader.found.triples:
        part, at = home(triple.steps or (), len(triple.steps or ()) - 1)
        part.triples.append(triple._replace(steps=at))
    return parts


class _Reader:
    def __init__(self) -> None:
        self.found = Surroundings()
        self.mentions: list[tuple[str, Steps]] = []  # Each place that describes a node.
        self._blanks = 0

    def values(
        self, value: Any, steps: Steps, context: _Context, defined: dict[str, Any]
    ) -> list[tuple[Term, Steps]]:
        """What a key's value stands for. `defined` is what the context says of that key."""
        if value is None or len(steps) > 2 * MAX_DEPTH:
            return []
        if isinstance(value, list):
            return [
                each
                for at, item in enumerate(value)
                for each in self.values(item, (*steps, at), context, defined)
            ]
        if not isinstance(value, dict):
            return [(_scalar(value, context, defined), steps)]
        if "@context" in value:
            context = context.extended(value["@context"])
        keys = {context.iri(key): key for key in value}
        if "@value" in keys:
            text, given = value[keys["@value"]], {name: value.get(keys.get(name)) for name in _OF_VALUE}
            return [] if text is None else [(_literal(text, context, given), steps)]
        if key := keys.get("@set"):
            return self.values(value[key], (*steps, key), context, defined)
        if key := keys.get("@list"):
            return self._list(self.values(value[key], (*steps, key), context, defined), steps)
        name = value.get(keys.get("@id"))
        node = context.iri(name, is_term=False) if isinstance(name, str) else self._blank()
        if keys.keys() - {"@id", "@context", "@graph"} or not isinstance(name, str):
            self.mentions.append((node, steps))
        self._describe(node, value, steps, context)
        return [(node, steps)]

    def _describe(
        self, node: str, fields: dict[str, Any], steps: Steps, context: _Context, *, backwards: bool = False
    ) -> None:
        for key, value in fields.items():
            predicate, defined, at = context.iri(key), context.terms.get(key, {}), (*steps, key)
            if predicate == "@type":
                kinds = self.values(value, at, context, {"@type": "@vocab"})
                self.found.triples += (Triple(node, TYPE, *each) for each in kinds)
            elif predicate in ("@graph", "@included"):
                self.values(value, at, context, {})
            elif predicate in ("@reverse", "@nest") and isinstance(value, dict):
                self._describe(node, value, at, context, backwards=predicate == "@reverse")
            elif not predicate:
                self.found.unread_context = self.found.unread_context or context.unread
            elif not predicate.startswith("@"):
                inner = context.extended(defined["@context"]) if "@context" in defined else context
                for other, place in self._contained(value, at, inner, defined):
                    if (backwards or "@reverse" in defined) and isinstance(other, str):
                        self.found.triples.append(Triple(other, predicate, node, place))
                    else:
                        self.found.triples.append(Triple(node, predicate, other, place))

    def _contained(
        self, value: Any, steps: Steps, context: _Context, defined: dict[str, Any]
    ) -> list[tuple[Term, Steps]]:
        container = str(defined.get("@container"))
        if isinstance(value, dict) and any(each in container for each in ("@language", "@index", "@id")):
            return [
                each
                for key, item in value.items()
                for each in self.values(
                    item, (*steps, key), context, {"@language": key} if "@language" in container else defined
                )
            ]
        found = self.values(value, steps, context, defined)
        return self._list(found, steps) if "@list" in container and isinstance(value, list) else found

    def _list(self, items: list[tuple[Term, Steps]], steps: Steps) -> list[tuple[Term, Steps]]:
        head, triples = chain((item for item, _ in items), self._blank(), steps)
        self.found.triples += triples
        return [(head, steps)]

    def _blank(self) -> str:
        self._blanks += 1
        return f"_:#{self._blanks}"


def _scalar(value: Any, context: _Context, defined: dict[str, Any]) -> Term:
    if isinstance(value, str):
        if defined.get("@type") in ("@id", "@vocab"):
            return context.iri(value, is_term=defined["@type"] == "@vocab") or value
        if not (context.is_whole or defined.keys() & {"@type", "@language"}):
            return value if _ADDRESS.fullmatch(value) else Text(value, "")
    return _literal(value, context, defined)


def _literal(value: Any, context: _Context, defined: dict[str, Any]) -> Text:
    text = value if isinstance(value, str) else json.dumps(value)
    if isinstance(kind := defined.get("@type"), str) and not kind.startswith("@"):
        return Text(text, context.iri(kind))
    if not isinstance(value, str):
        return Text(text, XSD + _NATIVE.get(type(value), "string"))
    language = defined.get("@language", context.language)
    return Text(text, f"{RDF}langString", str(language).lower()) if language else Text(text)
