"""Finds a concept that the catalogue uses and the record lacks, however many others lack it too.

Example: no description, or "Not specified" as the licence.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from reviewfleet.catalogue.concepts import Sort, Usage
from reviewfleet.checks.common.counts import quoted
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.grades import MISSING
from reviewfleet.records.concepts import CONCEPTS, Described
from reviewfleet.records.concepts.described import TO_THE_DATA
from reviewfleet.records.concepts.routes import dead_end, follow, plain
from reviewfleet.records.concepts.values import is_placeholder, is_unknown, texts_at
from reviewfleet.records.paths import Steps, nearest

# Each concept's severity, and the share of the records that must fill it before its absence is a gap.
# Nobody can find, judge or use a dataset without the first five. The others are optional extras in many catalogues.
_ESSENTIAL, _HALF, _USUAL, _MOST = 0.1, 0.5, 0.75, 0.8
GAPS = {
    "title": (4, _ESSENTIAL),
    "description": (4, _ESSENTIAL),
    "licence": (4, _ESSENTIAL),
    "distributions": (4, _ESSENTIAL),
    "publisher": (3, _ESSENTIAL),
    "contact": (2, _HALF),
    "keywords": (2, _HALF),
    "themes": (2, _HALF),
    "identifier": (3, _MOST),
    **dict.fromkeys(
        ["place", "period", "issued", "modified", "frequency", "language", "access_rights"], (2, _MOST)
    ),
}
_CLOSED = re.compile(
    r"non[ _-]?public|restricted(?: public)?$|confidential|^(?:closed|private)", re.I
)  # Nothing is offered.
_OF_DISTRIBUTIONS = {TO_THE_DATA: 4, ("format", "media_type"): 2}


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    sort, described = context.sort(record), context.described(record)
    if not sort.id and not sort.has_the_keys(record):  # It may describe something else, such as a publisher.
        return
    titles = sort.usage.get("title", Usage()).filled
    if not sort.id and 0 < 2 * titles < sort.records and not described.has("title"):
        return  # It goes on from the row above, as with a row for each file.
    for concept in GAPS:
        if (
            described.knows(concept)
            and not described.has(concept)
            and (found := _gap(concept, described, sort))
        ):
            yield found
    if not described.knows("distributions") and not described.distributions:
        yield from _without_a_link(described, sort)
    for concepts, severity in _OF_DISTRIBUTIONS.items():
        yield from _in_distributions(concepts, severity, described, sort)


def place_for(concept: str, described: Described, sort: Sort) -> Steps:
    """The key that holds nothing, or the one that the record would have."""
    usage = sort.usage.get(concept, Usage())
    return dead_end(described.record, usage.route or described.mapping[concept][0], _spellings(usage))


def _gap(concept: str, described: Described, sort: Sort) -> Finding | None:
    (severity, share), texts, name = GAPS[concept], described.texts(concept), CONCEPTS[concept]
    if any(is_placeholder(each.text) for each in texts):  # That has a rule of its own.
        return None
    stated = next((each for each in texts if share < _MOST or is_unknown(each.text)), None)
    is_admitted = stated and share < _MOST and is_unknown(stated.text)
    if (texts and not stated) or not (
        is_admitted or _is_used(concept, sort)
    ):  # "None" is an answer about a frequency.
        return None
    if (
        concept in ("distributions", "licence")
        and not texts
        and _CLOSED.search(described.text("access_rights"))
    ):
        return None
    steps = stated.steps if stated else place_for(concept, described, sort)
    if concept != "distributions" and not described.distributions and _is_of_distributions(concept, sort):
        return None
    said = [Evidence(f"It only says {quoted(stated.text)}.")] if stated else []
    usage = sort.usage.get(concept, Usage())
    others = [Evidence(f"{usage.filled:,} of {sort.records:,} records have one.")] if usage.filled else []
    found = _finding(described, steps, f"The record has no {name}.", severity, (*said, *others))
    # What a quarter of the records do without may be optional here.
    is_usual = share != _HALF or concept in sort.dialect.needs or usage.filled >= _USUAL * sort.records
    # In ISO's list of constraints, "none" says that use is free.
    is_free = stated and sort.dialect.id == "iso-19139" and not is_unknown(stated.text)
    is_in_rights = concept in ("licence", "access_rights") and not stated and described.has("rights")
    return replace(found, concept=concept, sure=bool(is_usual or stated) and not (is_free or is_in_rights))


def _without_a_link(described: Described, sort: Sort) -> Iterator[Finding]:
    """A row of a table is its own distribution."""
    concept = max(TO_THE_DATA, key=lambda each: sort.usage.get(each, Usage()).filled)
    filled = sort.usage.get(concept, Usage()).filled
    is_left_in = any(is_placeholder(each.text) for name in TO_THE_DATA for each in described.texts(name))
    if described.knows(concept) and filled >= max(2, _MOST * sort.records) and not is_left_in:
        others = Evidence(f"{filled:,} of {sort.records:,} records have one.")
        steps = place_for(concept, described, sort)
        yield _finding(described, steps, "The record has no link to its data.", 4, (others,))


def _is_used(concept: str, sort: Sort) -> bool:
    usage, share = sort.usage.get(concept, Usage()), GAPS[concept][1]
    if concept in sort.dialect.needs:
        return True
    if share > _ESSENTIAL or concept in sort.dialect.extras:
        return usage.filled >= max(2, (_MOST if concept in sort.dialect.extras else share) * sort.records)
    return usage.filled >= share * sort.records or 2 * usage.keyed > sort.records


def _is_of_distributions(concept: str, sort: Sort) -> bool:
    """Whether the catalogue says it of each distribution, so that a record with none has no place for it."""
    route = sort.usage.get(concept, Usage()).route
    return any(route.startswith(f"{each}.") for each in sort.mapping["distributions"])


def _in_distributions(
    concepts: tuple[str, str], severity: int, described: Described, sort: Sort
) -> Iterator[Finding]:
    usages = {each: sort.usage[each] for each in concepts if each in sort.usage}
    main = max(usages, key=lambda each: usages[each].filled, default=None)
    if (
        not main
        or not described.knows("distributions")
        or usages[main].filled < max(2, _MOST * sort.distributions)
    ):
        return
    usage, name = usages[main], CONCEPTS[concepts[0]]
    above = next((each for each in sort.mapping["distributions"] if usage.route.startswith(f"{each}.")), None)
    for steps in described.distributions if above else ():
        node, route = nearest(described.record, steps)[0], usage.route[len(above or "") + 1 :]
        if not isinstance(node, dict) or any(described.of_distribution(steps, each) for each in concepts):
            continue
        if not any(is_placeholder(each.text) for place in follow(node, route) for each in texts_at(*place)):
            others = Evidence(f"{usage.filled:,} of {sort.distributions:,} distributions have one.")
            at = (*steps, *dead_end(node, route, _spellings(usage)))
            yield _finding(described, at, f"A distribution has no {name}.", severity, (others,))


def _spellings(usage: Usage) -> dict[str, str]:
    return {plain(step): step for step in usage.example if isinstance(step, str)}


def _finding(
    described: Described, steps: Steps, issue: str, severity: int, evidence: tuple[Evidence, ...]
) -> Finding:
    value, is_there = nearest(described.record, steps)
    return Finding(
        steps,
        issue,
        current=value if is_there else None,
        category=MISSING,
        severity=severity,
        missing=not is_there,
        evidence=evidence,
        cause=issue,
    )
