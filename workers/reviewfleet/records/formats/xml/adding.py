"""A value as new XML elements, named and placed as the schema or the document's other records have them."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from itertools import count
from typing import Any, NamedTuple

from reviewfleet.errors import InputError
from reviewfleet.records.additions import NIL, as_list, is_empty
from reviewfleet.records.formats.xml.examples import Examples
from reviewfleet.records.formats.xml.inserting import Inserter, Name, Tag, resolved, within
from reviewfleet.records.formats.xml.schemas import Part, Schema, schema_of
from reviewfleet.records.formats.xml.tree import SPACE, Element, local_name
from reviewfleet.records.formats.xml.values import Attribute, TextRun

_ANY = Schema("its schema", {})
_ENVELOPES = ("OAI-PMH", "GetRecordsResponse", "GetRecordByIdResponse")  # Their schemas bind no record.
_LAST = 10**6  # The rank of an element of which no order is known.


class _Parent(NamedTuple):
    """An element that is to hold new ones. It may be new itself."""

    name: Name
    above: str  # The local name of its own parent.
    schema: Schema | None
    usual: str | None  # The namespace for a child of which nothing is known. None if it would be a guess.

    @property
    def parts(self) -> dict[str, Part] | None:
        return self.schema.parts(self.above, self.name.local) if self.schema else None

    def inside(self, child: Name) -> "_Parent":
        return _Parent(child, self.name.local, self.schema, None if self.usual is None else child.namespace)


class ElementAdder:
    """Raises InputError. `write` gives a text or an attribute that exists its new value."""

    def __init__(self, inserter: Inserter, write: Callable[[Attribute | TextRun, str], None]) -> None:
        self._inserter, self._write = inserter, write
        self._parent, self._around = cache(self._parent_of), cache(self._neighbours)
        self._ids = self._new_ids()
        self._single: set[tuple[Element, str]] = set()

    def add(self, record: Element, element: Element, key: str, value: Any) -> None:
        parent = self._parent(element)
        if key.startswith(("@", "#")):
            self._merge(record, element, self._tag(parent, {key: value}))
            return
        same = [child for child in element.children if key in (child.name, child.local)]
        scope = self._inserter.scope(same[-1] if same else element)
        name = (
            resolved(same[-1].name if same else key, scope)
            if same or key.partition(":")[0] in scope
            else None
        )
        for tag in self._tags(parent, key, value, name):
            self._insert(record, element, tag)

    def fill(self, record: Element, element: Element, value: Any) -> None:
        """Whatever the element holds stays, unless the value gives it anew."""
        above = self._inserter.line_to(element)[-2]
        first, *rest = self._tags(self._parent(above), element.local, value, self._parent(element).name)
        self._merge(record, element, first)
        for tag in rest:
            self._insert(record, above, tag)

    def _merge(self, record: Element, element: Element, tag: Tag) -> None:
        parent = self._parent(element)
        own = {local_name(name): name for name in element.attributes if not name.startswith("xmlns")}
        given = {key for key, name in own.items() if element.attributes[name]}
        defaults = {
            name: text for name, text in self._defaults(parent, tag).items() if name.local not in given
        }
        attributes = (defaults if tag.text else {}) | tag.attributes
        (parent.schema or _ANY).check(tag, {*own, *(name.local for name in attributes)})
        for name, text in attributes.items():
            if name.local in own:
                self._write(Attribute(element, own[name.local]), text)
            else:
                self._inserter.add_attribute(record, element, name, text)
        if tag.text:
            if element.children:
                raise InputError(f"{element.local} holds elements, and not text")
            self._write(TextRun(element, 0), tag.text)
            self._drop_nil(element)
        unused = list(element.children)
        for child in tag.children:
            if there := next((each for each in unused if each.local == child.name.local), None):
                unused.remove(there)
                self._merge(record, there, child)
            else:
                self._insert(record, element, child)

    def _insert(self, record: Element, element: Element, tag: Tag) -> None:
        parent, key = self._parent(element), tag.name.local
        if any(text.strip(SPACE) for text in element.texts):
            raise InputError(f"{element.local} holds text, so an element has no sure place in it")
        names = [child.local for child in element.children]
        if (part := (parent.parts or {}).get(key)) and not part.repeats:
            if key in names or (element, key) in self._single or (part.is_choice and names):
                raise InputError(f"{element.local} can hold only one {'element' if part.is_choice else key}")
            self._single.add((element, key))
        self._complete(parent.inside(tag.name), tag)
        earlier, later = self._around(parent, key)
        follows = [at + 1 for at, name in enumerate(names) if name == key]
        follows = follows or [at + 1 for at, name in enumerate(names) if name in earlier]
        place = follows[-1] if follows else 0 if part or later else len(names)
        self._inserter.add(record, element, tag, place, self._rank(parent, key))
        self._drop_nil(element)

    def _drop_nil(self, element: Element) -> None:
        """An element that has a value must no longer say that it has none."""
        for each in self._inserter.line_to(element):
            for name in each.attributes:
                if f"@{local_name(name)}" in NIL and each.attributes[name] != "false":
                    self._inserter.remove_attribute(Attribute(each, name))

    def _complete(self, own: _Parent, tag: Tag) -> None:
        """Gives a new element what its schema demands, or refuses it."""
        schema, parts = own.schema or _ANY, own.parts or {}
        tag.attributes = self._defaults(own, tag) | tag.attributes
        schema.check(tag, {name.local for name in tag.attributes})
        for key, value in schema.implied(own.above, own.name.local).items():
            if all(child.name.local != key for child in tag.children):
                tag.children += self._tags(own, key, value)
        names = [child.name.local for child in tag.children]
        for part in parts.values():
            if part.is_required and part.name not in names:
                raise InputError(f"in {schema.title}, a new {own.name.local} needs {part.name} too")
            if len(names) > 1 if part.is_choice else names.count(part.name) > 1 and not part.repeats:
                raise InputError(
                    f"{own.name.local} can hold only one {'element' if part.is_choice else part.name}"
                )
        tag.children.sort(key=lambda child: self._rank(own, child.name.local))
        for child in tag.children:
            self._complete(own.inside(child.name), child)

    def _tags(self, parent: _Parent, key: str, value: Any, name: Name | None = None) -> list[Tag]:
        own, items = parent.inside(name or self._name(parent, key)), as_list(value)
        if not items or any(item is None or isinstance(item, list) for item in items):
            raise InputError("XML has no element for null, an empty list or a list in a list")
        is_wrapper = all(map(_is_text, items)) and self._takes_several(own)
        return [self._tag(own, each) for each in ([{self._main(own): items}] if is_wrapper else items)]

    def _tag(self, own: _Parent, value: Any) -> Tag:
        fields = value if isinstance(value, dict) else {"#text": value}
        if _is_text(fields) and not is_empty(fields.get("#text")) and (main := self._main(own)):
            fields = {"DateTime" if main == "Date" and "T" in str(fields["#text"]) else main: fields}
        tag = Tag(own.name)
        for key, item in fields.items():
            if key == "#text":
                text = _text(item)
                tag.text = text if text.strip(" \t") == text.strip(SPACE) else text.strip(SPACE)
            elif key.startswith("@"):
                seen = self._examples.attributes.get((own.name, key[1:]))
                tag.attributes[seen or (own.schema or _ANY).attribute(own.name, key[1:])] = _text(item)
            elif item is not None and item != []:
                tag.children += self._tags(own, key, item)
        if tag.text and (tag.children or (own.parts and own.name not in self._examples.with_text)):
            inner = ", ".join(list(own.parts or fields.keys() - {"#text"})[:4])
            raise InputError(f"{own.name.local} holds elements such as {inner}, and not text")
        return tag

    def _main(self, own: _Parent) -> str | None:
        """The child that holds this element's text, as CharacterString does in ISO."""
        if (parts := own.parts) is not None:
            return next((part.name for part in parts.values() if part.is_main), None)
        inner = self._examples.inner(own.name)
        return inner[0] if len(inner) == 1 and inner[0] not in (own.name.local, own.above) else None

    def _takes_several(self, own: _Parent) -> bool:
        if (main := self._main(own)) is None:
            return False
        if own.parts is None:  # Such as keywords around keyword.
            return own.name.local.startswith(main)
        return own.parts[main].repeats or self._takes_several(own.inside(self._name(own, main)))

    def _name(self, parent: _Parent, key: str) -> Name:
        parts = parent.parts
        if parent.schema and key in (parts or ()):
            return parent.schema.name_of(parent.name, key)
        if name := self._examples.child(parent.name, key):
            return name
        if parent.schema and parts is not None:
            raise InputError(f"{parent.schema.title} has no element {key!r} in {parent.name.local}")
        if parent.usual is None:
            raise InputError(
                f"no other {parent.name.local} in the file has {key!r}, so its namespace and its place in the "
                "schema can't be known; add it to one record by hand"
            )
        return Name(parent.usual, key)

    def _neighbours(self, parent: _Parent, key: str) -> tuple[set[str], set[str]]:
        if key not in (order := list(parent.parts or ())):
            return self._examples.around(parent.name, key)
        return set(order[: order.index(key)]), set(order[order.index(key) + 1 :])

    def _rank(self, parent: _Parent, key: str) -> int:
        earlier, later = self._around(parent, key)
        return len(earlier) if earlier or later else _LAST

    def _defaults(self, own: _Parent, tag: Tag) -> dict[Name, str]:
        return own.schema.defaults(tag, self._ids) if own.schema else {}

    def _new_ids(self) -> Iterator[str]:
        taken = set(re.findall(rb"period-\d+", self._inserter.xml.utf8))
        yield from (name for number in count(1) if (name := f"period-{number}").encode() not in taken)

    def _parent_of(self, element: Element) -> _Parent:
        line, scope, names = self._inserter.line_to(element), dict[str, str](), []
        for each in line:
            scope = within(scope, each)
            names.append(resolved(each.name, scope))
        used = {resolved(child.name, within(scope, child)).namespace for child in element.children}
        schema = schema_of(names, used, [*scope.values(), *self._examples.prefixes])
        # A schema that is named but not known here may demand any order.
        own = line[max((at + 1 for at, each in enumerate(line) if each.local in _ENVELOPES), default=0) :]
        is_bound = any("schemalocation" in name.lower() for each in own for name in each.attributes)
        is_bound |= self._inserter.xml.utf8.find(b"<!DOCTYPE", 0, line[0].start) >= 0
        used = {names[-1].namespace} if not used or names[-1].namespace in used else used
        usual = None if schema or is_bound or len(used) > 1 else used.pop()
        return _Parent(names[-1], names[-2].local if names[1:] else "", schema, usual)

    @cached_property
    def _examples(self) -> Examples:
        examples = Examples(self._inserter.xml.root)
        self._inserter.prefixes |= examples.prefixes
        return examples


def _is_text(value: Any) -> bool:
    """Perhaps with attributes."""
    return not isinstance(value, dict) or all(key.startswith(("@", "#")) for key in value)


def _text(value: Any) -> str:
    if not isinstance(value, str | int | float):
        raise InputError("an attribute or a text in XML takes a single value")
    return value if isinstance(value, str) else json.dumps(value)
