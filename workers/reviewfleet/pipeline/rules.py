"""The stage that runs the model-free rules."""

import asyncio
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from types import MappingProxyType
from typing import Any

from reviewfleet.agents.candidates import CHECKS_AUTHOR, Candidate
from reviewfleet.agents.drafts import GAP_RULES
from reviewfleet.agents.spec import Spec
from reviewfleet.agents.unit import Slice, Unit
from reviewfleet.agents.withheld import Withheld
from reviewfleet.catalogue.index import Index
from reviewfleet.checks import FACTS, FILL, LINKS, OWN, PROFILE, rules_of
from reviewfleet.checks.common.texts import every_passage
from reviewfleet.checks.house_rules import HouseRules
from reviewfleet.checks.languages.sentences import languages_to_try
from reviewfleet.checks.rule import Context, Rule
from reviewfleet.errors import ReviewError
from reviewfleet.findings.finding import Finding
from reviewfleet.links.answer import Answer
from reviewfleet.links.places import links_in
from reviewfleet.records.paths import Steps, is_under

LARGE = 20_000  # Characters above which a slice's rules would hold up the other reviews on the loop.
_INSTRUCTIONS = "instructions"  # The check that runs with every manifest.
_LINK_RULES = rules_of(LINKS)


async def run(unit: Unit) -> None:
    async with unit.processor():
        for each in unit.open:
            await asyncio.sleep(0)  # So that the loop goes on sending and receiving calls.
            try:
                is_slow = each.size > LARGE or _loads_a_language(each, unit)
                given = (each, unit.index, unit.answers)
                found = await asyncio.to_thread(check, *given) if is_slow else check(*given)
            except ReviewError as error:  # A user's rule has raised.
                each.error = str(error)
                continue
            if found or unit.spec.manifest.checks:
                each.trail.add(
                    "checks", CHECKS_AUTHOR, names=list(unit.spec.manifest.checks), findings=len(found)
                )
            each.candidates.add_checked(found)


def _loads_a_language(of: Slice, unit: Unit) -> bool:
    """The first use of its lists on a machine takes seconds, which a worker's other reviews must not wait for."""
    if not (unit.is_shared and "spelling" in of.spec.manifest.checks):
        return False
    return bool(languages_to_try(every_passage(of.record), unit.index.translations.languages))


def check(
    of: Slice,
    index: Index,
    answers: Mapping[str, Answer] = MappingProxyType({}),
    *,
    only: Collection[str] = (),
) -> list[Candidate]:
    record, spec, extent = of.record, of.spec, of.extent
    house = spec.house_rules or HouseRules()
    context = Context(
        index,
        spec.known_words,
        house.json_schema,
        spec.has_untyped_files,
        answers,
        house.concepts,
        profile=house.profile,
        surroundings=of.surroundings,
    )
    every = [
        (rule, finding)
        for rule in _chosen(spec, house)
        if not only or rule.name in only
        if extent == "record" or rule.reads_text == (extent == "part")
        for finding in rule.find(record, context)
        if house.allows(rule, finding.steps)
    ]
    found = [(rule.check, finding) for rule, finding in _best_said(every)]
    listed = set(spec.manifest.checks) - {"catalogue", _INSTRUCTIONS, *FACTS}

    def is_private(check: str, finding: Finding) -> bool:
        if check in ("catalogue", *FACTS) and spec.models:
            return _may_quote_others(finding, spec.manifest.withheld, index)
        # No model knows better than a host what it answered, or than a standard what it wants.
        return check in (_INSTRUCTIONS, OWN, LINKS, PROFILE)

    return [
        of.candidate(
            finding,
            is_wanted=check not in listed,
            is_private=is_private(check, finding),
            is_fact=check in FACTS,
        )
        for check, finding in found
    ]


def _chosen(spec: Spec, house: HouseRules) -> list[Rule]:
    """A filler needs the rules that find its gaps, whichever checks the manifest lists."""
    rules = house.choose([*spec.manifest.checks, _INSTRUCTIONS, *[LINKS] * spec.links])
    for_drafts = house.choose([*FACTS, FILL]) if spec.filler else []
    return rules + [rule for rule in for_drafts if rule.name in GAP_RULES and rule not in rules]


def _best_said(found: list[tuple[Rule, Finding]]) -> Iterator[tuple[Rule, Finding]]:
    """A value is not called unusual or missing where the curator's rule, or an earlier one, says what is wrong."""
    explained = {finding.steps for rule, finding in found if rule.check == OWN and finding.sure}
    gaps = set[Steps]()  # Two concepts may lack the same parent, such as `extras`, and each is its own gap.
    for rule, finding in found:
        above = (finding.steps[: depth + 1] for depth in range(len(finding.steps)))
        if (
            not rule.gives_way
            or explained.isdisjoint(above)
            or (rule.name == "gap" and finding.steps in gaps)
        ):
            yield rule, finding
            if finding.sure and (rule.check in FACTS or rule.gives_way) and not finding.span:
                explained.add(finding.steps)
                gaps.update([finding.steps] * (rule.name == "gap"))


def wanted_links(records: Iterable[dict[str, Any]], spec: Spec) -> set[str]:
    """The addresses in the fields that a rule about links may report."""
    house, excluded = spec.house_rules or HouseRules(), spec.manifest.exclusions.fields

    @cache
    def is_wanted(keys: Steps) -> bool:
        return any(house.allows(rule, keys) for rule in _LINK_RULES) and not any(
            is_under(keys, each) for each in excluded
        )

    links = (link for record in records for link in links_in(record))
    return {
        link.address
        for link in links
        if is_wanted(tuple(step for step in link.steps if isinstance(step, str)))
    }


def orders_in(record: dict[str, Any], spec: Spec) -> list[Finding]:
    """Where the record addresses the reviewer, unless the house rules say that it may."""
    house = spec.house_rules or HouseRules()
    return [
        finding
        for rule in rules_of(_INSTRUCTIONS)
        for finding in rule.find(record, Context())
        if house.allows(rule, finding.steps)
    ]


def _may_quote_others(finding: Finding, withheld: Withheld, index: Index) -> bool:
    """Such a finding quotes its field's usual values, and calls other records by their titles."""
    names_records = any(each.records for each in finding.evidence)
    return withheld.may_cover(finding.steps) or (names_records and withheld.covers((index.fields.title,)))
