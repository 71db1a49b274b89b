"""One record's gaps and sources, and what has been drafted for it so far."""

from functools import cached_property
from typing import Any

from reviewfleet.agents.drafts.draft import Draft, show_task
from reviewfleet.agents.drafts.gaps import Gap, find_gaps
from reviewfleet.agents.drafts.sources import RECORD, Source, record_source, sibling_source
from reviewfleet.agents.unit import Slice
from reviewfleet.catalogue.examples import Examples
from reviewfleet.catalogue.index import Index
from reviewfleet.catalogue.templates import LISTS
from reviewfleet.checks.rule import Context
from reviewfleet.findings.grades import Untrusted
from reviewfleet.records.concepts import Described

MAX_SIBLINGS = 4
_NO_EXAMPLES = Examples()


class Task:
    def __init__(self, of: Slice, index: Index) -> None:
        """The rules must have run on the slice."""
        self.slice = of
        sort = Context(index, concepts=of.spec.concepts).sort(of.record)
        self.examples = index.examples.get(sort.id, _NO_EXAMPLES)
        self.described = Described(of.shown, sort.mapping)
        gaps = find_gaps(of.candidates.unsent(), of.record, of.shown, sort, self.examples)
        withheld = of.spec.manifest.withheld
        self.gaps = [
            each for each in gaps if not (withheld.covers(each.steps) or of.is_rejected(each.finding))
        ]

    @property
    def wanted(self) -> dict[str, Gap]:
        """The gaps that no model has been asked about, by concept."""
        return {each.concept: each for each in self.gaps if each.concept not in self.slice.drafts}

    @cached_property
    def sources(self) -> dict[str, Source]:
        """By their names in the prompt. Pages are added if links are asked."""
        wanted = list(self.wanted)
        siblings = self.examples.like(self.described.text("title"), wanted, MAX_SIBLINGS)
        return {RECORD: record_source(self.described)} | {
            f"s{number}": sibling_source(each, wanted) for number, each in enumerate(siblings, 1)
        }

    def paragraphs(self) -> list[str]:
        wanted = self.wanted
        names = [
            f"{name} (one value only)" if name in LISTS and not gap.template.takes_several else name
            for name, gap in wanted.items()
        ]
        listed = {name: values for name, values in self.examples.listed.items() if name in wanted}
        return show_task(names, self.sources, listed)

    def keep(self, concept: str, draft: Draft | None, model: str) -> None:
        """That there is no draft is an answer too, and is not paid for again."""
        self.slice.drafts[concept] = {"draft": draft and draft.model_dump(mode="json"), "model": model}

    def suggest(self, author: str) -> None:
        """Make each draft the suggestion of its gap's finding."""
        for gap in self.gaps:
            kept: dict[str, Any] = self.slice.drafts.get(gap.concept, {})
            if not kept.get("draft"):
                continue
            draft = Draft.model_validate(kept["draft"])
            try:
                if gap.concept == "themes" and not set(draft.values) <= set(self.examples.listed["themes"]):
                    del self.slice.drafts["themes"]
                    raise Untrusted("the catalogue no longer has its theme")
                self.slice.candidates.replace(gap.finding, gap.mended(draft, self.examples))
            except Untrusted as reason:
                self.slice.trail.drop(author, {"field": gap.concept, "values": draft.values}, str(reason))
