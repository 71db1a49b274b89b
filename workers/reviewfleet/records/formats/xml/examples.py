"""What a document's own elements show of its schema: the names, order and content of their children."""

from collections import defaultdict
from itertools import groupby

from reviewfleet.records.formats.xml.inserting import Name, Scope, resolved, within
from reviewfleet.records.formats.xml.tree import SPACE, Element


class Examples:
    def __init__(self, root: Element) -> None:
        self.prefixes: dict[str, str] = {}  # By namespace.
        self.attributes: dict[tuple[Name, str], Name] = {}
        self._orders: dict[Name, dict[tuple[Name, ...], None]] = defaultdict(dict)
        self._children: dict[Name, dict[str, Name]] = defaultdict(dict)
        self.with_text: set[Name] = set()
        self._learn(root, {})

    def child(self, parent: Name, key: str) -> Name | None:
        return self._children[parent].get(key)

    def around(self, parent: Name, key: str) -> tuple[set[str], set[str]]:
        """The local names that come before this child, and those that come after it."""
        earlier, later = set[str](), set[str]()
        for order in self._orders[parent]:
            names = [name.local for name in order]
            if key in names:
                earlier.update(names[: names.index(key)])
                later.update(names[names.index(key) + 1 :])
        return earlier, later - earlier

    def inner(self, name: Name) -> list[str]:
        """The children of an element that never holds text itself."""
        return [] if name in self.with_text else list(self._children[name])

    def _learn(self, element: Element, above: Scope) -> Name:
        element = element.built()
        scope = within(above, element)
        name = resolved(element.name, scope)
        if scope is not above:
            self.prefixes.update((iri, prefix) for prefix, iri in scope.items() if prefix)
        for written in element.attributes:
            attribute = resolved(written, scope, is_attribute=True)
            self.attributes.setdefault((name, attribute.local), attribute)
        if any(text.strip(SPACE) for text in element.texts):
            self.with_text.add(name)
        order = tuple(each for each, _ in groupby(self._learn(child, scope) for child in element.children))
        if order not in self._orders[name]:
            self._orders[name][order] = None
            for child in order:
                self._children[name].setdefault(child.local, child)
        return name
