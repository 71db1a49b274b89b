"""Placing concepts that no dialect declares, by what their keys are called and what they hold."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from reviewfleet.records.concepts.dates import read_date
from reviewfleet.records.concepts.described import CONCEPTS, OF_A_DISTRIBUTION, Described, Mapping
from reviewfleet.records.concepts.routes import follow, items, plain, route_to, shapes_of
from reviewfleet.records.concepts.values import says_nothing, texts_at
from reviewfleet.records.concepts.wording import filler, headings
from reviewfleet.records.languages import from_languages

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
# Objects that hold more of the record's own fields, and don't describe something else.
_WRAPPERS = re.compile(
    "properties|attributes|meta(?:s|data)?|default|dataset|resource|fields|extras|info|summary|dc|dcat|coverage"
)
_ENDS = {"start": "end", "begin": "end", "from": "to", "von": "bis"}
_DEPTH, _SAMPLE, _LONGEST_HEADING = 3, 40, 60
_FITTING = 0.6  # The share of a key's values that must look like the concept.
_USED = 0.4  # The share of the records that must fill a lesser heading.
_BEST, _LESSER = 0, 1


def infer(records: Sequence[dict[str, Any]], declared: Mapping) -> Mapping:
    """The routes to add to the `declared` ones. A concept that is declared with none stays not known."""
    own = _candidates([(record, "") for record in records])
    inferred = _choose(own, records, declared, of_distributions=False)
    if "period" in inferred:
        inferred["period"] = _with_ends(inferred["period"], records)
    routes = (declared | inferred).get("distributions", [])
    parts = (
        (node, route)
        for route in routes
        for record in records
        for _, node in items(follow(record, route))
        if isinstance(node, dict)
    )
    of_parts = _choose(_candidates(list(parts)) if routes else own, records, declared, of_distributions=True)
    if not routes and of_parts.get("access_url") == inferred.get("landing_page"):
        of_parts.pop("access_url", None)
    return inferred | of_parts


def _with_ends(routes: list[str], records: Sequence[dict[str, Any]]) -> list[str]:
    """A period that starts under `Start date` ends under `End date`, if some record has that key."""

    def closing(word: re.Match[str]) -> str:
        end = _ENDS.get(word[0].lower())
        if not end:
            return word[0]
        return end.upper() if word[0].isupper() else end.title() if word[0].istitle() else end

    both = dict.fromkeys(each for route in routes for each in (route, _WORD.sub(closing, route)))
    return [each for each in both if each in routes or any(follow(record, each) for record in records)]


@dataclass
class _Candidate:
    key: str
    sample: list[Any] = field(default_factory=list)
    share: float = 0  # Of the objects that fill it.


def _candidates(nodes: list[tuple[dict[str, Any], str]]) -> dict[str, _Candidate]:
    """The routes whose last key is a known heading."""
    found: dict[str, _Candidate] = {}
    for node, above in nodes:
        for route, key, value in _fields(node, above, _DEPTH):
            candidate = found.get(route) or found.setdefault(route, _Candidate(key))
            candidate.share += (
                bool(value) and not (isinstance(value, str) and says_nothing(value.strip()))
            ) / len(nodes)
            if len(candidate.sample) < _SAMPLE and value not in (None, "", []):
                candidate.sample.append(value)
    return found


def _fields(node: dict[str, Any], above: str, depth: int) -> Iterator[tuple[str, str, Any]]:
    for key, value in node.items():
        if (
            depth
            and isinstance(value, dict)
            and ((len(node) == 1 and not _meanings(key)) or _WRAPPERS.fullmatch(plain(key)))
        ):
            yield from _fields(value, route_to(key, above), depth - 1)
        elif isinstance(value, list) and plain(key) == "extras":
            for item in value:
                name = item.get("key") if isinstance(item, dict) else None
                if isinstance(name, str) and _meanings(name) and not re.search(r"[\[\]|]", name):
                    yield f"{route_to(key, above)}[key={name}].value", name, item.get("value")
        elif _meanings(key):
            yield route_to(key, above), key, value


def _choose(
    candidates: dict[str, _Candidate],
    records: Sequence[dict[str, Any]],
    declared: Mapping,
    *,
    of_distributions: bool,
) -> Mapping:
    ranked = defaultdict(list)
    taken = {
        shape
        for routes in declared.values()
        for route in routes
        if "=" not in route
        for shape in shapes_of(route)
    }
    for route, each in candidates.items():
        for concept, tier, rank in _meanings(each.key):
            is_wanted = (concept in OF_A_DISTRIBUTION) == of_distributions and declared.get(concept) != []
            is_free = taken.isdisjoint(shapes_of(route)) or concept in (
                "place",
                "publisher",
            )  # As a box or a contact may be.
            is_used = tier == _BEST or each.share >= _USED
            if is_wanted and is_free and is_used and _fits(concept, each.sample, is_plain=tier == _BEST):
                ranked[concept].append((tier, rank, route))
    chosen: Mapping = {}
    for concept in filter(ranked.__contains__, CONCEPTS):
        routes = [route for tier, _, route in sorted(ranked[concept]) if tier == _BEST]
        if concept in declared:
            routes = [route for route in routes if _adds(route, concept, declared, records)]
        mapping = {concept: [*declared.get(concept, ()), *routes]}
        lesser = [route for tier, _, route in sorted(ranked[concept]) if tier == _LESSER][:1]
        routes += lesser if lesser and _stands_in(lesser[0], concept, mapping, records) else []
        if concept == "identifier":  # The others are those of its sources.
            routes = [route for route in routes if "extras" not in route][:1]
        chosen |= {concept: routes} if routes else {}
    return chosen


def _stands_in(route: str, concept: str, plainer: Mapping, records: Sequence[dict[str, Any]]) -> bool:
    """Whether few records fill the plainer headings, or this one is filled where they are not, and seldom beside them."""
    pairs = Counter((Described(each, plainer).has(concept), bool(follow(each, route))) for each in records)
    return (
        pairs[True, True] + pairs[True, False] < _USED * len(records)
        or pairs[False, True] > pairs[True, True]
    )


def _adds(route: str, concept: str, declared: Mapping, records: Sequence[dict[str, Any]]) -> bool:
    """Whether some record has the concept there and nowhere else."""
    mine = {concept: [route]}
    return any(
        Described(each, mine).has(concept) and not Described(each, declared).has(concept) for each in records
    )


def _fits(concept: str, sample: list[Any], *, is_plain: bool) -> bool:
    if concept == "distributions":
        lists = [value for value in sample if isinstance(value, list)]
        return bool(lists) and all(
            isinstance(item, dict) or "/" in str(item) for each in lists for item in each
        )
    texts = [each.text for value in sample for each in texts_at((), value)[:1] if not says_nothing(each.text)]
    if not texts:  # Only its name shows what it is, unless it is a switch.
        return is_plain and not any(isinstance(value, bool) for value in sample)
    return sum(_looks_like(concept, text, is_plain) for text in texts) >= _FITTING * len(texts)


def _looks_like(concept: str, text: str, is_plain: bool) -> bool:
    if concept in ("issued", "modified"):
        return read_date(text) is not None
    if concept in ("landing_page", "access_url", "download_url"):
        return "/" in text or text.startswith("www.")
    if concept in ("title", "description"):
        return is_plain or " " in text or (concept == "title" and not text.islower())
    if concept in ("identifier", "size", "period", "box"):
        return True
    return any(map(str.isalpha, text)) and text.lower() not in ("true", "false", "yes", "no")


@lru_cache(maxsize=8192)
def _meanings(key: str) -> list[tuple[str, int, int]]:
    """The concepts that a key may stand for, each with how good a heading it is for that."""
    return _headings().get(_heading(key), []) if len(key) <= _LONGEST_HEADING else []


def _heading(key: str) -> str:
    """`Titre du jeu de données` is `titre`, and `dct:title_fr` is `title`."""
    if key == "#text":
        return key
    words = [word.lower() for word in _WORD.findall(_unaccented(key.partition(":")[2] or key))]
    return "".join([word for word in words if word not in _filler()] or words)


def _unaccented(text: str) -> str:
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


@from_languages
def _filler() -> frozenset[str]:
    return frozenset(map(_unaccented, filler()))


@from_languages
def _headings() -> dict[str, list[tuple[str, int, int]]]:
    found = defaultdict(list)
    for tier in (_BEST, _LESSER):
        for concept, names in headings(lesser=tier == _LESSER).items():
            for rank, name in enumerate(dict.fromkeys(map(_heading, names))):
                found[name].append((concept, tier, rank))
    return dict(found)
