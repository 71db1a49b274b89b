"""The findings of a record that a draft can mend, and the draft's way into one as its suggestion."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from reviewfleet.agents.drafts.draft import Draft
from reviewfleet.agents.withheld import is_shown
from reviewfleet.catalogue.concepts import Sort, Usage
from reviewfleet.catalogue.examples import DRAFTED, Examples
from reviewfleet.catalogue.periods import INTERVAL, Period
from reviewfleet.catalogue.templates import LISTS, SLOT, Template, plain_template, wrapped_like
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.grades import Untrusted
from reviewfleet.records.concepts import CONCEPTS, Described
from reviewfleet.records.concepts.routes import dead_end, follow, plain
from reviewfleet.records.paths import Steps, nearest, value_at, value_or_none

# Dataverse demands a description, and a lone record has no sibling to show how one is written.
_FIELD = {"typeName": "dsDescriptionValue", "multiple": False, "typeClass": "primitive", "value": SLOT}
_DATAVERSE = {"typeName": "dsDescription", "multiple": True, "typeClass": "compound"} | {
    "value": [{"dsDescriptionValue": _FIELD}]
}


@dataclass(frozen=True)
class Gap:
    concept: str
    finding: Finding
    steps: Steps  # Where the draft goes. It is the finding's own path, or just around or inside that.
    template: Template
    described: Described

    @property
    def title(self) -> str:
        return self.described.text("title")

    def mended(self, draft: Draft, examples: Examples) -> list[Finding]:
        """One, or two for a period with a key for each end. Raises Untrusted if the catalogue can't write the draft."""
        if self.concept == "period":
            whole = self.template.cast_period(Period(draft.values[0], (*draft.values, None)[1]))
        else:
            whole = self.template.cast(draft.values, draft.language, examples.beside)
        if (value := _part(whole, self.steps)) is None:
            raise Untrusted(f"the catalogue has no way to write this {CONCEPTS[self.concept]}")
        others = self._other_end(whole, value) if whole and self.concept == "period" else ()
        return [self._suggesting(steps, each, draft) for steps, each in ((self.steps, value), *others)]

    def _other_end(self, whole: dict[str, Any], suggested: Any) -> Iterator[tuple[Steps, Any]]:
        """With its start alone, a period that is over would read as one that goes on."""
        record = self.described.record
        for route in self.described.mapping["period"]:
            for at, _ in follow(whole, route)[:1]:
                own = follow(record, route)
                spellings = {plain(each): each for each in at if isinstance(each, str)}
                steps = own[0][0] if own else dead_end(record, route, spellings)
                if len(steps) < len(self.steps) and _overlap(steps, self.steps):  # See `_inside`.
                    steps = self.steps if isinstance(self.steps[-1], int) else at[: len(self.steps)]
                value = value_at(whole, at[: len(steps)])
                is_new_item = isinstance(steps[-1], int) and not own and value != suggested
                if is_new_item or not _overlap(steps, self.steps):
                    yield steps, value

    def _suggesting(self, steps: Steps, value: Any, draft: Draft) -> Finding:
        current, is_there = nearest(self.described.record, steps)
        return replace(
            self.finding,
            where=steps,
            sure=True,
            current=current if is_there else None,
            missing=not is_there,
            suggestion=value,
            guess=True,
            evidence=(*self.finding.evidence, *draft.evidence),
        )


def find_gaps(
    findings: list[Finding], record: dict[str, Any], shown: dict[str, Any], sort: Sort, examples: Examples
) -> Iterator[Gap]:
    """One for each concept at most. There is none in a withheld field, or where no text would do."""
    described = Described(record, sort.mapping)
    open_ones = [each for each in findings if each.concept or _is_a_stand_in(each)]
    sharing = Counter(each.steps for each in open_ones)
    for concept in DRAFTED:
        finding = next((each for each in open_ones if _is_about(each, concept, described)), None)
        if not finding or not is_shown(finding.steps, record, shown):
            continue
        steps = _around(finding.steps, concept, described)
        template = examples.templates.get(concept)
        if not (template and _part(template.skeleton, steps) is not None):
            is_text = template or not sort.usage.get(concept, Usage()).filled or concept == "description"
            template = _own_template(concept, steps, described, sort) if is_text else None
        if template and (concept != "themes" or examples.listed.get(concept)):
            steps = _inside(steps, template) if sharing[finding.steps] > 1 else steps
            yield Gap(concept, finding, steps, template, described)


def _is_a_stand_in(finding: Finding) -> bool:
    return finding.rule == "placeholder" and finding.sure and not finding.span


def _overlap(one: Steps, other: Steps) -> bool:
    return one[: len(other)] == other[: len(one)]


def _is_about(finding: Finding, concept: str, described: Described) -> bool:
    if finding.concept:
        return finding.concept == concept
    return not described.has(concept) and any(
        each.steps == finding.steps for each in described.texts(concept)
    )


def _around(steps: Steps, concept: str, described: Described) -> Steps:
    """Several keywords take the place of a list that only says "unknown", and not of its one item."""
    places = (place for place, _ in described.places(concept) if steps[: len(place)] == place)
    return next(places, steps) if concept in (*LISTS, "period") else steps


def _inside(steps: Steps, template: Template) -> Steps:
    """Two concepts may lack the same parent, such as `extras`. Each then adds its own key or item to that."""
    part = _part(template.skeleton, steps)
    if isinstance(steps[-1], int) or not isinstance(part, list | dict):
        return steps
    return (*steps, 0) if isinstance(part, list) else (*steps, *part) if len(part) == 1 else steps


def _part(whole: Any, steps: Steps) -> Any:
    """What a skeleton, or a cast of it, has at a record's path. In XML one item is no list, so lists may differ."""
    for step in steps:
        if isinstance(whole, list):
            whole = whole[0]
        if isinstance(step, str):
            own = [key for key in whole if plain(key) == plain(step)] if isinstance(whole, dict) else []
            if not own:
                return None
            whole = whole[own[0]]
    return whole


def _own_template(concept: str, steps: Steps, described: Described, sort: Sort) -> Template | None:
    """Where siblings show nothing about this place, the record's own empty value or its title does."""
    template, current = plain_template(steps), value_or_none(described.record, steps)
    if isinstance(current, str) or any(each.steps == steps for each in described.texts(concept)):
        mark = INTERVAL if concept == "period" else SLOT
        return plain_template(steps, separator=", " * (concept == "keywords"), mark=mark)
    if sort.id == "dataverse" and concept == "description" and isinstance(steps[-1], int):
        return plain_template(steps, mark=_DATAVERSE)
    if not Described(template.skeleton, described.mapping).has(concept):  # Its parent is missing too.
        return None
    title = next((node for _, node in described.places("title")), "")
    mark = INTERVAL if concept == "period" else wrapped_like(title)
    return plain_template(steps, is_list=concept == "keywords" or isinstance(current, list), mark=mark)
