"""The RDF statements that give a thing a new field, whatever the syntax."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from reviewfleet.errors import InputError
from reviewfleet.records.additions import as_list, is_empty
from reviewfleet.records.formats.properties import (
    BY_KEY,
    PROPERTIES,
    SCHEMA_ORG,
    Property,
    expanded,
    schema_property,
    split,
)
from reviewfleet.records.formats.triples import Literal, Node, NodeFields
from reviewfleet.records.paths import members
from reviewfleet.records.statements import TYPE

LANGUAGE = re.compile(r"[A-Za-z]+(?:-[A-Za-z0-9]+)*")
_ADDRESS = re.compile(r'[A-Za-z][\w+.-]*:[^\x00-\x20<>"{}|^`\\]+')
_WEB_ADDRESS = re.compile(rf"(?=https?://){_ADDRESS.pattern}")
_EMAIL = re.compile(r"[\w.+'-]+@[\w.-]+")
_DATES = {
    "gYear": re.compile(r"\d{4}", re.ASCII),
    "gYearMonth": re.compile(r"\d{4}-(?:0[1-9]|1[0-2])", re.ASCII),
    "date": re.compile(r"\d{4}-\d\d-\d\d", re.ASCII),
    "dateTime": re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?", re.ASCII),
}
_NUMBERS = {"nonNegativeInteger": re.compile("[0-9]+"), "decimal": re.compile(r"-?[0-9]+(?:\.[0-9]+)?")}
_DATATYPES = {bool: "boolean", int: "integer", float: "double"}


class Text(NamedTuple):
    text: str
    language: str = ""
    datatype: str = ""


class Thing(NamedTuple):
    """With no address it is a blank node, and with nothing but an address it is a link."""

    address: str = ""
    kind: str = ""
    said: tuple["Said", ...] = ()


class Said(NamedTuple):
    predicate: str
    values: list[Text | Thing]


class Conventions:
    """How a file's own statements are made. Where they don't tell, DCAT and Dublin Core do."""

    def __init__(self, records: Iterable[Any]) -> None:
        # By the subject's class, or by None for any, and then by key.
        self._predicates: dict[tuple[str | None, str], Counter[str]] = defaultdict(Counter)
        self._takes_text: dict[str, Counter[bool]] = defaultdict(Counter)
        self._kinds: dict[str, Counter[str]] = defaultdict(Counter)
        for fields in _described(list(records)):
            kind = kind_of(fields.nodes)
            for predicate, written, value in (each for node in fields.nodes for each in node.statements):
                for key in {split(predicate)[1], written} if predicate != TYPE else ():
                    self._predicates[kind, key][predicate] += 1
                    self._predicates[None, key][predicate] += 1
                self._takes_text[predicate][isinstance(value, Literal)] += 1
                if isinstance(value, Node) and (inner := kind_of([value])):
                    self._kinds[predicate][inner] += 1

    def said(self, subject: list[Node], key: str, value: Any) -> Said:
        """Raises InputError if the right way to say it can't be known."""
        return self.said_of(kind_of(subject), key, value, _predicate_of(subject, key))

    def becomes_link(self, subject: list[Node], key: str, old: str, new: Any) -> bool:
        """Whether words give way to an address, which in quotes would still be only words to a program."""
        if not (isinstance(new, str) and _WEB_ADDRESS.fullmatch(new)) or "://" in old:
            return False
        predicate = _predicate_of(subject, key)
        if not predicate or self._takes_text[predicate][True] > max(1, self._takes_text[predicate][False]):
            return False  # The file gives this property as text.
        return self._known(predicate).takes == "address"

    def said_of(self, kind: str, key: str, value: Any, predicate: str | None = None) -> Said:
        term = self._known(predicate) if predicate else self._property(kind, key)
        if is_empty(value):
            raise InputError("RDF has no statement for an empty value")
        return Said(term.iri, [self._value(term, each) for each in as_list(value)])

    def _property(self, kind: str, key: str) -> Property:
        namespace = split(kind)[0]
        if used := _usual(self._predicates[kind, key]):
            return self._known(used)
        if namespace in SCHEMA_ORG and (term := schema_property(namespace, key)):
            return term
        if used := _usual(self._predicates[None, key]):
            return self._known(used)
        if key in BY_KEY and namespace not in SCHEMA_ORG:
            return BY_KEY[key]
        if expanded(key) != key or key.startswith(("http://", "https://")):
            return self._known(expanded(key))
        raise InputError(
            f"no statement in the file has the property {key!r}, and it is no term that is known for this "
            "kind of thing; add it by hand"
        )

    def _known(self, predicate: str) -> Property:
        namespace, local = split(predicate)
        term = schema_property(namespace, local) if namespace in SCHEMA_ORG else PROPERTIES.get(predicate)
        return term or Property(
            predicate, "address" if _usual(self._takes_text[predicate]) is False else "text"
        )

    def _value(self, term: Property, value: Any) -> Text | Thing:
        name = split(term.iri)[1]
        if isinstance(value, list) or is_empty(value):
            raise InputError(f"{name} can't hold an empty value or a list in a list")
        if isinstance(value, dict):
            return self._tagged(term, value) if "#text" in value else self._thing(term, value)
        text = value if isinstance(value, str) else json.dumps(value)
        if term.takes == "date":
            return Text(text, datatype=_date_type(name, text))
        if term.takes == "number":
            if not _NUMBERS[split(term.kind)[1]].fullmatch(text):
                raise InputError(f"{name} takes a number")
            return Text(text, datatype=term.kind)
        if term.takes == "text":
            return Text(text, datatype="" if text is value else expanded(f"xsd:{_DATATYPES[type(value)]}"))
        if name in ("hasEmail", "mbox") and _EMAIL.fullmatch(text):
            return Thing(f"mailto:{text}")
        if _ADDRESS.fullmatch(text):
            return Thing(text)
        if name == "contactPoint" and _EMAIL.fullmatch(text):
            return self._thing(term, {"hasEmail": text})
        return self._named(term, Text(text), text)

    def _tagged(self, term: Property, value: dict[str, Any]) -> Text | Thing:
        text, language = value["#text"], value.get("@lang")
        if value.keys() - {"#text", "@lang"} or not isinstance(text, str):
            raise InputError("text in RDF can have nothing beside it but @lang")
        if not language:
            return self._value(term, text)
        if not LANGUAGE.fullmatch(str(language)):
            raise InputError("a language tag looks like en or pt-BR")
        return (
            Text(text, language) if term.takes == "text" else self._named(term, Text(text, language), value)
        )

    def _named(self, term: Property, text: Text, value: Any) -> Text | Thing:
        """Text, for a property that takes a thing."""
        if _usual(self._takes_text[term.iri]):
            return text
        if not term.naming:
            raise InputError(f"{split(term.iri)[1]} takes an address, such as https://…, and not text")
        return self._thing(term, {term.naming: value})

    def _thing(self, term: Property, value: dict[str, Any]) -> Thing:
        if term.takes != "address":
            raise InputError(f"{split(term.iri)[1]} takes a single value, and not an object")
        address, given = value.get("@id", ""), value.get("@type", "")
        if not (isinstance(address, str) and isinstance(given, str)):
            raise InputError("@id and @type must each be one address")
        fields = {key: item for key, item in value.items() if key not in ("@id", "@type")}
        kind = expanded(given) or (_usual(self._kinds[term.iri]) or term.kind if fields else "")
        if bad := next((each for each in (address, kind) if each and not _ADDRESS.fullmatch(each)), None):
            raise InputError(f"{bad!r} is not a whole address")
        said = (self.said_of(kind, key, item) for key, item in fields.items() if not is_empty(item))
        return Thing(address, kind, tuple(said))


def kind_of(nodes: list[Node]) -> str:
    kinds = (each.value for node in nodes for each in node.statements if each.predicate == TYPE)
    return next((str(kind.id) for kind in kinds if isinstance(kind, Node)), "")


def _predicate_of(subject: list[Node], key: str) -> str | None:
    own = (
        each.predicate
        for node in subject
        for each in node.statements
        if key in (split(each.predicate)[1], each.written) and each.predicate != TYPE
    )
    return next(own, None)


def _usual(counts: Counter[Any]) -> Any:
    return counts.most_common(1)[0][0] if counts else None


def _date_type(name: str, text: str) -> str:
    kind = next((kind for kind, form in _DATES.items() if form.fullmatch(text)), "")
    try:
        if not kind.startswith("g"):
            datetime.fromisoformat(text if kind else "")
    except ValueError:
        raise InputError(f"{name} takes a date, such as 2024-05-31") from None
    return expanded(f"xsd:{kind}")


def _described(value: Any) -> Iterator[NodeFields]:
    if isinstance(value, NodeFields):
        yield value
    for _, item in members(value):
        yield from _described(item)
