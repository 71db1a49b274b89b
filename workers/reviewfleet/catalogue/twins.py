"""Records that describe the same dataset. Only those that share a title, a description or their links are compared."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import combinations
from typing import Literal, NamedTuple

from pydantic import BaseModel
from rapidfuzz import fuzz
from rapidfuzz.distance import OSA

from reviewfleet.catalogue.cells import kind
from reviewfleet.records.concepts import Described
from reviewfleet.records.concepts.described import TO_THE_DATA
from reviewfleet.records.concepts.routes import follow
from reviewfleet.records.concepts.values import as_read, texts_at
from reviewfleet.records.digests import digest
from reviewfleet.records.paths import Steps, leaves

Likeness = Literal["duplicate", "near", "perhaps"]

_WORD = re.compile(r"[^\W_]+|[%<>+$€£]")
_COPY = re.compile(r"^copy of | \(?copy\)?(?: \d)?$| \(\d\)$")
_RELATED = "IsVersionOf|HasVersion|IsNewVersionOf|IsPreviousVersionOf|IsIdenticalTo"
_VERSIONS = (
    "isVersionOf|hasVersion|replaces|isReplacedBy",
    f"attributes?.relatedIdentifiers[relationType={_RELATED}]",
    f"relatedIdentifiers.relatedIdentifier[relationType={_RELATED}]",
)
_OF_A_COPY = (
    "identifier",
    "title",
    "description",
    "issued",
    "modified",
    "distributions",
)  # These differ in any copy.
_NAMES_A_COPY = re.compile(r"name|slug|\w*count|(?:.*[_@ ])?(?:uu)?id|.*_rendered", re.I)
_NEIGHBOURS = 12  # In a larger group, each record is compared with only this many.
_ALIKE = 92
_TELLING = 8  # Words. A shorter description fits many datasets.
_NAMED = 3


class Twin(BaseModel):
    likeness: Likeness
    labels: list[str]  # Of a few of the others.
    why: str


class _Facts(NamedTuple):
    identifier: str
    title: tuple[str, ...]
    description: str
    scope: tuple[str, ...]  # Datasets that differ in this are different, however alike their texts.
    publisher: str
    is_version: bool  # It says that it is one of several.
    links: frozenset[str]


def mark(record: Described) -> str:
    return _mark(_facts(record))


def find_twins(records: Sequence[tuple[str, Described]]) -> dict[str, Twin]:
    facts = [_facts(each) for _, each in records]
    groups = defaultdict(list)
    for at, each in enumerate(facts):
        for key in (each.title, each.links, each.description * _is_telling(each)) if each.title else ():
            groups[key].append(at)
    rest = cache(lambda at: dict(_rest(records[at][1])))

    def have_the_same_rest(one: int, other: int) -> bool:
        return rest(one) == rest(other)

    twins: dict[int, Twin] = {}
    for one, other in sorted({pair for key, group in groups.items() if key for pair in _pairs(group, facts)}):
        if found := _compare(facts[one], facts[other], partial(have_the_same_rest, one, other)):
            for own, label in ((one, records[other][0]), (other, records[one][0])):
                twin = twins.get(own)
                if not twin or found[0] < twin.likeness:  # The closest comes first in the alphabet too.
                    twins[own] = Twin(likeness=found[0], labels=[label], why=found[1])
                elif found[0] == twin.likeness and len(twin.labels) < _NAMED:
                    twin.labels.append(label)
    return {_mark(facts[at]): twin for at, twin in twins.items()}


def _pairs(group: list[int], facts: list[_Facts]) -> Sequence[tuple[int, int]]:
    if len(group) <= _NEIGHBOURS:
        return list(combinations(group, 2))
    group = sorted(
        group,
        key=lambda at: (facts[at].title, facts[at].scope, sorted(facts[at].links), facts[at].description),
    )
    return [(one, other) for at, one in enumerate(group) for other in group[at + 1 : at + 3]]


def _compare(
    one: _Facts, other: _Facts, have_the_same_rest: Callable[[], bool]
) -> tuple[Likeness, str] | None:
    if any(ours and theirs and ours != theirs for ours, theirs in zip(one.scope, other.scope, strict=True)):
        return None
    same_links = bool(one.links) and one.links == other.links
    same_text = one.description == other.description
    is_alike = same_text or (
        _numbers(one.description) == _numbers(other.description)
        and fuzz.ratio(one.description[:2000], other.description[:2000], score_cutoff=_ALIKE) > 0
    )
    is_retitled = one.title != other.title
    if is_retitled and not (is_alike and _is_same_title(one.title, other.title)):
        return None
    title = "nearly the same title" if is_retitled else "the same title"
    if same_links and same_text and not is_retitled:
        return "duplicate", "the same title, description and links"
    if one.identifier and one.identifier == other.identifier and is_alike:
        return "duplicate", f"the same identifier and {title}"
    if same_links:
        return "near", f"the same links and {title}"
    if one.publisher != other.publisher or one.is_version or other.is_version:
        return None
    if is_alike and _is_telling(one):
        is_near = bool(one.links & other.links) or ((same_text or not one.links) and have_the_same_rest())
        is_near &= _years(one.links) == _years(other.links)
        text = "the same description" if same_text else "nearly the same description"
        return "near" if is_near else "perhaps", f"{title} and {text}"
    return ("perhaps", "the same title and publisher") if one.publisher and not is_retitled else None


def _is_telling(facts: _Facts) -> bool:
    return facts.description.count(" ") >= _TELLING - 1


def _is_same_title(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """But for the order of its words, their spacing, or a slip in one long word."""
    if sorted(one) == sorted(other) or "".join(one) == "".join(other):
        return _numbers(" ".join(one)) == _numbers(" ".join(other))
    differing = [pair for pair in zip(one, other, strict=False) if pair[0] != pair[1]]
    if len(one) != len(other) or len(differing) != 1:
        return False
    ours, theirs = differing[0]
    is_long = min(len(ours), len(theirs)) > 5  # Acronyms are often one letter apart.
    return (
        is_long and (ours + theirs).isalpha() and ours[:2] == theirs[:2] and OSA.distance(ours, theirs) == 1
    )


def _years(links: frozenset[str]) -> set[str]:
    """Two editions may differ in nothing but these."""
    return set(re.findall(r"(?<!\d)(?:19|20)\d\d(?!\d)", " ".join(links)))


def _numbers(text: str) -> list[str]:
    return re.findall(r"\d+", text)


def _facts(record: Described) -> _Facts:
    title = _COPY.sub("", record.text("title")[:1000].lower())
    links = (each.text for concept in TO_THE_DATA for each in record.values(concept))
    scope = (
        " ".join(each.text for each in record.values(name)[:20])[:500]
        for name in ("period", "place", "language")
    )
    description = next((as_read(each.text[:5000]) for each in record.values("description")), "")
    return _Facts(
        record.text("identifier"),
        tuple(_WORD.findall(title)),
        description.lower().rstrip("."),
        (
            *scope,
            " ".join(
                each.text
                for place in follow(record.record, "attributes?.version")
                for each in texts_at(*place)
            ),
        ),
        record.text("publisher").lower(),
        any(texts_at(*place) for route in _VERSIONS for place in follow(record.record, route)),
        # A relative path means another file beside each record.
        frozenset(link.partition("://")[2].rstrip("/") for link in links if "://" in link),
    )


def _rest(record: Described) -> list[tuple[Steps, object]]:
    """Its other values. In a series, one of them says which member it is."""
    own = {steps for concept in _OF_A_COPY for steps, _ in record.places(concept)}
    return [
        (steps, value)
        for steps, value in leaves(record.record)
        if value
        and not any(
            steps[: depth + 1] in own or _NAMES_A_COPY.fullmatch(str(step))
            for depth, step in enumerate(steps)
        )
        if not (
            isinstance(value, str)
            and (kind(value.strip()) == "link" or (kind(value) == "date" and ":" in value))
        )
    ]


def _mark(facts: _Facts) -> str:
    return digest(*facts[:-1], sorted(facts.links), length=16)
