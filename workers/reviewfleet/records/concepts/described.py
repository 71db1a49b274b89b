"""A record, read through a mapping from concepts to its own keys."""

from functools import cached_property
from typing import Any

from reviewfleet.records.concepts.routes import Place, follow, items
from reviewfleet.records.concepts.values import Value, as_read, says_nothing, texts_at
from reviewfleet.records.paths import Steps

Mapping = dict[str, list[str]]  # Each concept's routes, the best first. A concept with none is not known.

# Each with what people call it. The last five are a distribution's.
CONCEPTS = {
    "identifier": "identifier",
    "title": "title",
    "description": "description",
    "licence": "licence",
    "publisher": "publisher",
    "contact": "contact",
    "keywords": "keywords",
    "themes": "theme",
    "place": "place",
    "box": "bounding box",
    "period": "period",
    "issued": "date of issue",
    "modified": "date of change",
    "frequency": "frequency",
    "language": "language",
    "landing_page": "landing page",
    "access_rights": "access rights",
    "rights": "rights",
    "distributions": "distribution",
    "access_url": "link",
    "download_url": "download link",
    "format": "format",
    "media_type": "media type",
    "size": "size",
}
TO_THE_DATA = ("access_url", "download_url")
OF_A_DISTRIBUTION = (*TO_THE_DATA, "format", "media_type", "size")


class Described:
    def __init__(self, record: dict[str, Any], mapping: Mapping) -> None:
        self.record = record
        self.mapping = mapping
        self._places: dict[str, list[Place]] = {}
        self._texts: dict[str, list[Value]] = {}
        self._values: dict[str, list[Value]] = {}
        self._by_holder: dict[str, dict[Steps | None, list[Value]]] = {}

    def knows(self, concept: str) -> bool:
        """If not, the concept is "not known", which is not the same as missing."""
        return bool(self.mapping.get(concept))

    def places(self, concept: str) -> list[Place]:
        """The record's keys for the concept, filled or not."""
        if concept not in self._places:
            routes = self.mapping.get(concept, ())
            self._places[concept] = [
                *dict(each for route in routes for each in follow(self.record, route)).items()
            ]
        return self._places[concept]

    def texts(self, concept: str) -> list[Value]:
        """What those keys hold, "unknown" and "{{title}}" too."""
        if concept not in self._texts:
            self._texts[concept] = [each for place in self.places(concept) for each in texts_at(*place)]
        return self._texts[concept]

    def values(self, concept: str) -> list[Value]:
        """The texts that say something."""
        if concept not in self._values:
            self._values[concept] = [each for each in self.texts(concept) if not says_nothing(each.text)]
        return self._values[concept]

    def text(self, concept: str) -> str:
        """The best value as a reader sees it, or ""."""
        return next((as_read(each.text) for each in self.values(concept)), "")

    def has(self, concept: str) -> bool:
        if concept == "distributions":
            return bool(self.distributions)
        if concept in self._texts:
            return bool(self.values(concept))
        return any(not says_nothing(each.text) for place in self.places(concept) for each in texts_at(*place))

    @cached_property
    def distributions(self) -> list[Steps]:
        """A row of a table that has a link to its data is its own one distribution."""
        if not self.knows("distributions"):
            return [()] * (self.has("access_url") or self.has("download_url"))
        return [
            steps
            for steps, node in items(self.places("distributions"))
            if any(not says_nothing(each.text) for each in texts_at(steps, node))
        ]

    def of_distribution(self, steps: Steps, concept: str) -> list[Value]:
        """Its own values, or else those that the record gives for all its distributions, such as a licence."""
        if concept not in self._by_holder:
            held = self._by_holder[concept] = {}
            for each in self.values(concept):
                above = (each.steps[:depth] for depth in range(1, len(each.steps) + 1))
                held.setdefault(next(filter(self._holders.__contains__, above), None), []).append(each)
        return self._by_holder[concept].get(steps) or self._by_holder[concept].get(None, [])

    @cached_property
    def _holders(self) -> set[Steps]:
        return set(self.distributions)
