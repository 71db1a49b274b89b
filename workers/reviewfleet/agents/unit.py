"""A unit is what is reviewed at once: a list of slices, each a record or a range of one."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from reviewfleet.agents.candidates import Candidates
from reviewfleet.agents.spec import Spec
from reviewfleet.agents.trail import Trail
from reviewfleet.catalogue.index import Index
from reviewfleet.findings.finding import Finding, OwnJson, ranked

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

    @cached_property
    def shown(self) -> dict[str, Any]:
        """Whatever reaches a model comes from this. Only the rules read `record`."""
        return self.spec.manifest.withheld.shown(self.record) if self.spec.models else self.record

    @cached_property
    def candidates(self) -> Candidates:
        """The findings so far."""
        manifest = self.spec.manifest
        authors = [agent.name for agent in manifest.agents]
        return Candidates(self.record, manifest.exclusions, authors, self.trail, lambda: self.shown)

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
    # Held by a stage that computes for long. In a worker, units take turns at it.
    processor: Callable[[], AbstractAsyncContextManager[None]] = nullcontext

    @property
    def open(self) -> list[Slice]:
        return [each for each in self.slices if not each.error]
