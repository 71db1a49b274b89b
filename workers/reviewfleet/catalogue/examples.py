"""What a draft may learn from the rest of a catalogue: how concepts are written, their usual values, and siblings."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from pydantic import BaseModel
from rapidfuzz import fuzz, process, utils

from reviewfleet.catalogue.concepts import ConceptIndex
from reviewfleet.catalogue.siblings import MAX_RECORDS
from reviewfleet.catalogue.templates import LISTS, Template, learn
from reviewfleet.records.concepts import Described
from reviewfleet.records.concepts.routes import plain
from reviewfleet.records.concepts.values import as_read
from reviewfleet.records.paths import value_at

DRAFTED = ("description", "keywords", "themes", "place", "period")
MAX_LISTED = {"keywords": 60, "themes": 300}
_LONGEST_TEXT, _LONGEST_VALUE, _MOST_VALUES = 300, 150, 10
_NAMES_A_THEME = re.compile(r"name|title|displayname|(?:pref)?label|text|uri|url|href|codelistvalue")


class Examples(BaseModel):
    """Of the records of one dialect."""

    templates: dict[str, Template] = {}
    listed: dict[str, list[str]] = {}  # The keywords and the themes, the commonest first.
    beside: dict[str, dict[str, str]] = {}  # What else names each theme.
    siblings: list[dict[str, list[str]]] = []  # Each one's title, and its texts for the drafted concepts.

    @cached_property
    def _titles(self) -> list[str]:
        return [utils.default_process(each["title"][0]) for each in self.siblings]

    def like(self, title: str, concepts: Sequence[str], count: int) -> list[dict[str, list[str]]]:
        """Those with the nearest titles that have one of the concepts."""
        titles = {at: self._titles[at] for at, each in enumerate(self.siblings) if each.keys() & concepts}
        nearest = process.extract(
            utils.default_process(title), titles, scorer=fuzz.token_sort_ratio, limit=count
        )
        return [self.siblings[at] for _, _, at in nearest]


def index_examples(records: Sequence[dict[str, Any]], concepts: ConceptIndex) -> dict[str, Examples]:
    """By dialect. Models read it, so the `records` must be as models may see them."""
    sorts = defaultdict[str, list[Described]](list)
    for record in records:
        sort = concepts.sort_of(record)
        sorts[sort.id].append(Described(record, sort.mapping))
    return {name: _examples(own) for name, own in sorts.items()}


def _examples(records: list[Described]) -> Examples:
    templates = {concept: found for concept in DRAFTED if (found := learn(concept, records))}

    def texts(record: Described, concept: str) -> list[str]:
        sign = templates[concept].separator.strip() if concept in templates else ""
        own = (each.text for each in record.values(concept))
        return [
            piece.strip() for each in own for piece in (each.split(sign) if sign else [each]) if piece.strip()
        ]

    def opening(record: Described, concept: str) -> list[str]:
        if concept in ("title", "description"):
            text, bare = record.text(concept), utils.default_process
            if concept == "description" and bare(text).split() == bare(record.text("title")).split():
                return []  # It is no example, least of all for its own record.
            return [text[:_LONGEST_TEXT] + "…" * (len(text) > _LONGEST_TEXT)] if text else []
        return [as_read(each)[:_LONGEST_VALUE] for each in texts(record, concept)[:_MOST_VALUES]]

    listed = {}
    for concept in LISTS:
        counts = Counter(
            each for record in records for each in texts(record, concept) if len(each) <= _LONGEST_VALUE
        )
        listed[concept] = [each for each, _ in counts.most_common(MAX_LISTED[concept])]
    siblings = [
        {concept: own for concept in ("title", *templates) if (own := opening(record, concept))}
        for record in records[:: len(records) // MAX_RECORDS + 1]
    ]
    return Examples(
        templates=templates,
        listed=listed,
        beside=_beside(records, set(listed["themes"])),
        siblings=[each for each in siblings if "title" in each],
    )


def _beside(records: list[Described], themes: set[str]) -> dict[str, dict[str, str]]:
    """CKAN knows a group by its `name`, and people by its `title`. An id is copied only if it is an address."""
    found: dict[str, dict[str, str]] = {}
    for record in records:
        places = {steps for steps, _ in record.places("themes")}
        for each in record.values("themes"):
            if each.text in themes and each.text not in found and each.steps not in places:
                holder = value_at(record.record, each.steps[:-1])
                found[each.text] = {
                    key: value
                    for key, value in (holder.items() if isinstance(holder, dict) else ())
                    if isinstance(value, str)
                    and (_NAMES_A_THEME.fullmatch(plain(key)) or (key == "@id" and "://" in value))
                }
    return {theme: names for theme, names in found.items() if len(names) > 1}
