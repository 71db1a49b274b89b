"""A unit is what is reviewed at once: a list of slices, each a record or a range of one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from reviewfleet.agents.candidates import CHECKS_AUTHOR, Candidate, Candidates
from reviewfleet.agents.spec import Spec
from reviewfleet.agents.trail import Trail
from reviewfleet.agents.withheld import is_shown
from reviewfleet.catalogue.index import Index
from reviewfleet.findings.completing import completed
from reviewfleet.findings.finding import Finding, OwnJson, ranked
from reviewfleet.findings.subjects import without
from reviewfleet.links.answer import Answer
from reviewfleet.records.digests import digest
from reviewfleet.records.paths import parse_path
from reviewfleet.records.statements import Surroundings

# A large record's parts are read for their text. What needs the whole record is the rest, and is done last.
Extent = Literal["record", "part", "rest"]


@dataclass(eq=False)
class Slice:
    record: dict[str, Any]
    spec: Spec
    extent: Extent = "record"
    label: str = ""
    size: int = 0  # Of its JSON.
    trail: Trail = field(default_factory=Trail)
    key: str = ""  # Equal for the same text under the same team and models.
    answers: dict[str, Any] = field(default_factory=dict)  # What agents have said of it, by question.
    from_parts: list[Finding] = field(default_factory=list)
    own_json: OwnJson | None = None
    error: str = ""  # Why it failed. The unit's other slices go on.
    was_asked: bool = False  # A model was asked about it.
    surroundings: Surroundings | None = None  # What its file says besides, if a profile needs that.
    draft_key: str = ""  # As `key`, but for the filler alone.
    drafts: dict[str, Any] = field(default_factory=dict)  # What the filler has said of it, by concept.
    was_drafted: bool = False  # The filler was asked about it.
    record_keys: list[str] = field(default_factory=list)  # Of the equal records that it stands for.
    rejected: frozenset[str] = frozenset()  # The marks of what curators have rejected.

    @cached_property
    def shown(self) -> dict[str, Any]:
        """Whatever reaches a model comes from this. Only the stages read `record`."""
        return self.spec.manifest.withheld.shown(self.record) if self.spec.models else self.record

    @cached_property
    def shown_mark(self) -> str:
        return "" if self.shown == self.record else digest(self.shown, length=8)

    @cached_property
    def candidates(self) -> Candidates:
        """The findings so far."""
        manifest = self.spec.manifest
        authors = [agent.name for agent in manifest.agents]
        return Candidates(self.record, manifest.exclusions, authors, self.trail, lambda: self.shown)

    def add(self, rule: str, findings: Iterable[Finding]) -> None:
        """For a stage. Its findings are written as a user's rule writes them, and the filters then judge them."""
        found = (replace(completed(each, self.record), rule=rule) for each in findings)
        self.candidates.add_checked([self.candidate(each, is_wanted=True) for each in found])

    def candidate(
        self, finding: Finding, *, is_wanted: bool, is_private: bool = False, is_fact: bool = False
    ) -> Candidate:
        """A finding that no agent made. No model is sent one that quotes a field which is withheld from them."""
        quoted = [finding.steps, *(parse_path(each.path) for each in finding.evidence if each.path)]
        is_withheld = bool(self.spec.models) and (
            self.spec.manifest.withheld.covers(finding.steps)
            or not all(is_shown(steps, self.record, self.shown) for steps in quoted)
        )
        return Candidate(
            finding, CHECKS_AUTHOR, is_wanted, is_private or is_withheld, is_shared=True, is_fact=is_fact
        )

    def is_rejected(self, finding: Finding) -> bool:
        """Whether it will be left out of the result of each of its records."""
        keys = self.record_keys if self.rejected else ()
        return bool(keys) and not any(without(key, [finding], self.rejected) for key in keys)

    def findings(self) -> list[Finding]:
        """Its result, the most severe first."""
        self.candidates.remove_excluded()
        return ranked([*self.from_parts, *self.candidates.result()])


@dataclass
class Unit:
    slices: Sequence[Slice]
    spec: Spec
    index: Index
    trail: Trail = field(default_factory=Trail)  # With one slice, it is that slice's.
    answers: Mapping[str, Answer] = field(default_factory=dict)  # Of its links, by address.
    # Held by a stage that computes for long. In a worker, units take turns at it.
    processor: Callable[[], AbstractAsyncContextManager[None]] = nullcontext

    @property
    def is_shared(self) -> bool:
        """Whether other units run on the same event loop, as in a worker."""
        return self.processor is not nullcontext

    @property
    def open(self) -> list[Slice]:
        return [each for each in self.slices if not each.error]

    @property
    def records(self) -> list[Slice]:
        """The open slices that are whole records. A stage that reads these meets each record once."""
        return [each for each in self.open if each.extent != "part"]
