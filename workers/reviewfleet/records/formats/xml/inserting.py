"""New elements and attributes in XML text, with the document's own prefixes, quotes and indentation."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import count
from typing import NamedTuple

from reviewfleet.errors import InputError
from reviewfleet.records.formats.properties import NAMESPACES
from reviewfleet.records.formats.splicing import indent_at
from reviewfleet.records.formats.xml.editor import XmlText, after, new_text, tag_end
from reviewfleet.records.formats.xml.tree import Element
from reviewfleet.records.formats.xml.values import Attribute
from reviewfleet.records.text import Splice

XML, XLINK = "http://www.w3.org/XML/1998/namespace", "http://www.w3.org/1999/xlink"
ISO, GML = "http://www.isotc211.org/2005/", "http://www.opengis.net/gml"
UNDECLARED = "?"  # Before a prefix, it stands for a namespace that a fragment does not declare.

_USUAL = NAMESPACES | {each: ISO + each for each in ("gmd", "gco", "gmx")} | {"xlink": XLINK}
_PREFIXES = {namespace: prefix for prefix, namespace in _USUAL.items()} | {GML: "gml", f"{GML}/3.2": "gml"}
_NAME = re.compile(r"[^\W\d][\w.-]*")
_COMMENT = re.compile(rb"[ \t]*<!--(?:(?!-->)[^\r\n])*-->(?=[ \t]*[\r\n])|")
_QUOTE = re.compile(rb"""=\s*(["'])""")

Scope = dict[str, str]  # Namespaces by prefix. The default one has none.


class Name(NamedTuple):
    namespace: str
    local: str


@dataclass
class Tag:
    name: Name
    attributes: dict[Name, str] = field(default_factory=dict)
    text: str = ""
    children: list["Tag"] = field(default_factory=list)


def within(scope: Scope, element: Element) -> Scope:
    own = {name[6:]: iri for name, iri in element.attributes.items() if name.partition(":")[0] == "xmlns"}
    return scope | own if own else scope


def resolved(written: str, scope: Scope, *, is_attribute: bool = False) -> Name:
    prefix, _, local = written.rpartition(":")
    if not prefix:
        return Name("" if is_attribute else scope.get("", ""), local)
    return Name(
        XML if prefix == "xml" else scope.get(prefix) or _USUAL.get(prefix, UNDECLARED + prefix), local
    )


class Inserter:
    """A prefix that is not in scope is declared on the `owner` that each addition names."""

    def __init__(self, xml: XmlText) -> None:
        self.xml = xml
        self.prefixes = dict(_PREFIXES)  # By namespace, for new declarations.
        self._built = cache(Element.built)
        self._declared: dict[Element, Scope] = {}
        self._children: dict[tuple[Element, int], list[tuple[int, str]]] = {}
        self._splices: dict[tuple[int, str], Splice] = {}  # By an element's start, and an attribute's name.

    def line_to(self, element: Element) -> list[Element]:
        """The elements from the root down to this one."""
        line = [self.xml.root]
        while line[-1].start != element.start:
            children = self._built(line[-1]).children
            line.append(children[bisect_right(children, element.start, key=lambda child: child.start) - 1])
        return [*line[:-1], element]

    def scope(self, element: Element) -> Scope:
        scope: Scope = {}
        for each in self.line_to(element):
            scope = within(scope, each)
        return scope

    def add(self, owner: Element, parent: Element, tag: Tag, place: int, rank: int = 0) -> None:
        """Before the child of the number `place`. Those that go to one place are sorted by `rank`."""
        written = self._written(
            tag, owner, self.scope(parent), self._inner(parent, place), self._unit(parent)
        )
        self._children.setdefault((parent, place), []).append((rank, written))

    def replace(self, owner: Element, element: Element, tags: list[Tag]) -> None:
        parent, indent = self.line_to(element)[-2], self._indent(element)
        written = (self._written(tag, owner, self.scope(parent), indent, self._unit(parent)) for tag in tags)
        splice = element.start, after(self.xml, element), self._gap(indent).join(written)
        self._splices[element.start, ""] = splice

    def add_attribute(self, owner: Element, element: Element, name: Name, value: str) -> None:
        written = self._name(name, owner, self.scope(element), is_attribute=True)
        at = self._attributes_end(element)
        self._splices[element.start, written] = at, at, self._attribute(written, value)

    def remove_attribute(self, place: Attribute) -> None:
        self._splices[place.element.start, place.name] = (*self.xml.attribute(place).span(), "")

    def splices(self) -> list[Splice]:
        splices = list(self._splices.values())
        for owner, declared in self._declared.items():
            at = self._attributes_end(owner)
            splices += ((at, at, self._attribute(f"xmlns:{prefix}", iri)) for prefix, iri in declared.items())
        for (parent, place), tags in self._children.items():
            splices.append(
                self._insertion(parent, place, [tag for _, tag in sorted(tags, key=lambda t: t[0])])
            )
        return splices

    def _insertion(self, parent: Element, place: int, tags: list[str]) -> Splice:
        gap = self._gap(self._inner(parent, place))
        if place:
            comment = _COMMENT.match(self.xml.utf8, at := after(self.xml, parent.children[place - 1]))
            at = comment.end() if comment else at
            return at, at, "".join(gap + tag for tag in tags)
        inside, at = "".join(gap + tag for tag in tags), tag_end(self.xml, parent.start)
        if self.xml.utf8[at - 2 : at] == b"/>":
            return at - 2, at, f">{inside}{self._gap(self._indent(parent))}</{parent.name}>"
        is_laid_out = parent.children or "\n" in parent.texts[0]
        return at, at, inside + ("" if is_laid_out else self._gap(self._indent(parent)))

    def _written(self, tag: Tag, owner: Element, scope: Scope, indent: str | None, unit: str) -> str:
        name = self._name(tag.name, owner, scope)
        attributes = "".join(
            self._attribute(self._name(key, owner, scope, is_attribute=True), value)
            for key, value in tag.attributes.items()
        )
        if not tag.children:
            closing = f">{new_text(self.xml, tag.text)}</{name}>" if tag.text else "/>"
            return f"<{name}{attributes}{closing}"
        inner = None if indent is None else indent + unit
        inside = "".join(
            self._gap(inner) + self._written(each, owner, scope, inner, unit) for each in tag.children
        )
        return f"<{name}{attributes}>{inside}{self._gap(indent)}</{name}>"

    def _name(self, name: Name, owner: Element, scope: Scope, *, is_attribute: bool = False) -> str:
        namespace, local = name
        if not _NAME.fullmatch(local) or local == "xmlns" or new_text(self.xml, local) != local:
            raise InputError(f"{local!r} can't be a name in this XML file")
        if namespace == ("" if is_attribute else scope.get("", "")):
            return local
        if not namespace:
            raise InputError(f"{local} would be put in the namespace of its parent; add it by hand")
        if namespace == XML or namespace.startswith(UNDECLARED):
            return f"{'xml' if namespace == XML else namespace[1:]}:{local}"
        known = self._declared.get(owner, {}) | scope
        prefix = next((prefix for prefix, iri in known.items() if prefix and iri == namespace), None)
        if prefix is None:
            usual = self.prefixes.get(namespace, "ns")
            prefix = next(each for n in count(1) if (each := usual + str(n) * (n > 1)) not in known)
            self._declared.setdefault(owner, {})[prefix] = namespace
        return f"{prefix}:{local}"

    def _attribute(self, name: str, value: str) -> str:
        return f" {name}={self._quote}{new_text(self.xml, value, self._quote)}{self._quote}"

    def _attributes_end(self, element: Element) -> int:
        tag = self.xml.utf8[element.start : tag_end(self.xml, element.start)]
        return element.start + len(tag[:-1].removesuffix(b"/").rstrip())

    def _gap(self, indent: str | None) -> str:
        return "" if indent is None else self.xml.file.newline + indent

    def _indent(self, element: Element) -> str | None:
        return indent_at(self.xml.file.text, self.xml.offset(element.start))

    def _inner(self, parent: Element, place: int) -> str | None:
        if parent.children:
            return self._indent(parent.children[max(place - 1, 0)])
        return None if (indent := self._indent(parent)) is None else indent + self._unit(parent)

    def _unit(self, parent: Element) -> str:
        """One level of indentation, as it is nearest to this element."""
        for each in reversed(self.line_to(parent)):
            if each.children and (inner := self._indent(each.children[0])) is not None:
                return inner.removeprefix(self._indent(each) or "")
        return "  "

    @cached_property
    def _quote(self) -> str:
        found = _QUOTE.search(self.xml.utf8, self.xml.root.start)
        return found[1].decode() if found else '"'
