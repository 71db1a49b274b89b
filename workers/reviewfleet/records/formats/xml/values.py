"""An element as compact JSON. Reading and rewriting share `shape`, so their paths can't differ."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from reviewfleet.records.formats.xml.tree import SPACE, Element, local_name
from reviewfleet.records.marks import JOINED

_SIDES = {(True, False): "before", (False, True): "after", (True, True): "both"}
_PLUMBING = ("xmlns", "xsi:schemaLocation", "xsi:noNamespaceSchemaLocation")


class Attribute(NamedTuple):
    element: Element
    name: str


class Pinned(Attribute):
    """An attribute that other values depend on, so it is not edited."""


@dataclass(slots=True, eq=False, kw_only=True)
class Assembled(Element):
    """A record whose fields are gathered from several places of the document."""

    fields: dict[str, Any]


class TextRun(NamedTuple):
    """The text before an element's child of this number, or after the last."""

    element: Element
    number: int

    def bounds(self) -> tuple[int, int]:
        """The value's place in the text. Outer white space with a line break in it is only layout."""
        text = self.element.texts[self.number]
        start, end = 0, len(text)
        if "\n" in text:
            first, last = end - len(text.lstrip(SPACE)), len(text.rstrip(SPACE))
            if "\n" in text[:first]:
                start = first
            if "\n" in text[last:]:
                end = max(start, last)
        return start, end

    def value(self) -> str:
        start, end = self.bounds()
        return self.element.texts[self.number][start:end]

    def joins(self, value: str | None = None) -> tuple[bool, bool]:
        """Whether a word runs on into the element before, and into the one after; or would, with that value."""
        children, text = self.element.children, self.element.texts[self.number]
        if value is not None:
            start, end = self.bounds()
            text = text[:start] + value + text[end:]
        return (
            self.number > 0 and text[:1].isalpha() and children[self.number - 1].text()[-1:].isalpha(),
            self.number < len(children)
            and text[-1:].isalpha()
            and children[self.number].text()[:1].isalpha(),
        )


def shape(element: Element) -> TextRun | dict[str, Any]:
    """One level of the element's JSON, with an Attribute, a TextRun or an Element for each value."""
    fields: dict[str, Any] = {}
    if element.attributes:
        names = [name for name in element.attributes if name not in _PLUMBING and name[:6] != "xmlns:"]
        fields = {f"@{key}": Attribute(element, name) for name, key in _keys(names).items()}
    if not element.children:
        run = TextRun(element, 0)
        if not fields:
            return run
        if run.value():
            fields["#text"] = run
        return fields
    keys = _keys({child.name for child in element.children})
    if any(text.strip(SPACE) for text in element.texts):
        return fields | {"#content": list(_content(element, keys))}
    groups: dict[str, list[Element]] = {}
    for child in element.children:
        groups.setdefault(keys[child.name], []).append(child)
    return fields | {key: group if len(group) > 1 else group[0] for key, group in groups.items()}


def _content(element: Element, keys: dict[str, str]) -> Iterator[TextRun | dict[str, Any]]:
    runs = [TextRun(element, number) for number in range(len(element.texts))]
    joins = [run.joins() for run in runs]
    for at, run in enumerate(runs):
        if run.value():
            yield run
        for child in element.children[at : at + 1]:
            sides = _SIDES.get((joins[at][1], joins[at + 1][0]))
            yield {keys[child.name]: child} | ({JOINED: sides} if sides else {})


def record_shape(element: Element) -> dict[str, Any]:
    fields = element.fields if isinstance(element, Assembled) else shape(element)
    if isinstance(fields, TextRun):
        return {"#text": fields} if fields.value() else {}
    return fields


def to_json(node: Any) -> Any:
    if type(node) is Element:
        node = shape(node)
    if type(node) is TextRun:
        return node.value()
    if isinstance(node, Attribute):
        return node.element.attributes[node.name]
    if type(node) is list:
        return [to_json(item) for item in node]
    if type(node) is str:
        return node
    return {key: to_json(item) for key, item in node.items()}


def _keys(names: Collection[str]) -> dict[str, str]:
    keys = {name: local_name(name) for name in names}
    if len(set(keys.values())) == len(keys):
        return keys
    uses = Counter(keys.values())
    return {name: key if uses[key] == 1 else name for name, key in keys.items()}
