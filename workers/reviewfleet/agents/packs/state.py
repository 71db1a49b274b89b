"""What the agents of a pack's review share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from reviewfleet.agents.candidates import Candidates
from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.services import Availability, Services
from reviewfleet.agents.spec import Spec
from reviewfleet.agents.state import Review
from reviewfleet.agents.tools.builtin import BuiltinTools
from reviewfleet.agents.tools.registry import ToolRegistry
from reviewfleet.agents.trail import Event, Trail
from reviewfleet.catalogue.index import Index
from reviewfleet.catalogue.packs import in_order
from reviewfleet.findings.finding import Finding
from reviewfleet.records.labels import own_label

_NAMED_PATH = re.compile(r"(?:\$\.)?(r\d+)(?:[.:/] ?|(?=\[)|$)(.*)", re.S)


@dataclass(eq=False)
class Member:
    """One record of a pack."""

    label: str
    record: dict[str, Any]
    key: str  # Equal for the same record under the same team and models.
    trail: Trail
    answers: dict[str, Any]  # What agents have said of it, by what they were asked. A later review reuses it.
    name: str = ""  # In prompts.
    was_asked: bool = False
    has_finding: bool = False  # A detector that read all its text found something that stood.
    shown: dict[str, Any] = field(init=False)  # The record as models see it.
    shared_slips: list[Finding] = field(default_factory=list)  # Its findings in text that siblings have too.
    candidates: Candidates = field(init=False)


class PackReview(Review):
    def __init__(
        self,
        members: Sequence[Member],
        index: Index,
        spec: Spec,
        services: Services,
        availability: Availability,
        registry: ToolRegistry,
        trail: Trail,
    ) -> None:
        siblings = sorted(members, key=lambda member: in_order(own_label(member.record) or member.label))
        self.members = {f"r{number}": member for number, member in enumerate(siblings, 1)}
        authors = [agent.name for agent in spec.manifest.agents]
        for name, member in self.members.items():
            member.name = name
            member.shown = spec.manifest.withheld.shown(member.record)
            member.candidates = Candidates(
                member.record, spec.manifest.exclusions, authors, member.trail, member.shown
            )
        records = {name: member.shown for name, member in self.members.items()}
        super().__init__(records, index, spec, services, availability, registry, trail)
        self.asked: dict[str, list[Member]] = {}  # The records in each agent's turn.
        self.noted: set[str] = set()  # The agents whose turn did not go as asked.
        trail.listen(self._pass_on)

    def locate(self, path: object) -> tuple[Member | None, str]:
        """The record that a path starts with, and the rest of the path."""
        named = _NAMED_PATH.fullmatch(path.strip()) if isinstance(path, str) else None
        return (self.members.get(named[1]), named[2]) if named else (None, str(path))

    def builtin_tools(self) -> BuiltinTools:
        return _PackTools(self)

    def tools_of(self, agent: Agent) -> list[str]:
        """A pack is its records' siblings."""
        return [name for name in super().tools_of(agent) if name != "catalogue_siblings"]

    def _pass_on(self, event: Event) -> None:
        """A turn is in the trail of each record that it was about. The reply is not, since it is about others too."""
        if event["event"] == "dropped":
            return
        if event.get("in_result"):
            self.noted.add(event["agent"])
        own = (
            event | {"reply": "", "records": len(self.asked[event["agent"]])}
            if event["event"] == "call"
            else event
        )
        for member in (
            self.members.values() if event["event"] == "mark" else self.asked.get(event["agent"], ())
        ):
            member.trail.pass_on(own)


class _PackTools(BuiltinTools):
    def __init__(self, review: PackReview) -> None:
        super().__init__(review.shown, review.spec.known_words, review.index, review.manifest.withheld)
        self._locate = review.locate

    def catalogue_values(self, path: str) -> dict[str, Any]:
        """How often the catalogue's records fill a field, and its usual values."""
        member, inner = self._locate(path)
        tools = BuiltinTools(member.shown if member else {}, index=self._index, withheld=self._withheld)
        return tools.catalogue_values(inner)
