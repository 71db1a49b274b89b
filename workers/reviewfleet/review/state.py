"""What the agents of one review share."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from reviewfleet.calls import Completion
from reviewfleet.review.manifest import Agent
from reviewfleet.review.services import Services
from reviewfleet.review.spec import Spec
from reviewfleet.review.tasks import compact
from reviewfleet.review.trail import Trail
from reviewfleet.review.worksheet import Worksheet


@dataclass(frozen=True)
class Remark:
    """What an agent said in one turn."""

    agent: Agent
    turn: str
    reply: Completion


class Review:
    def __init__(self, record: dict[str, Any], spec: Spec, services: Services, trail: Trail) -> None:
        self.record = record
        self.record_json = compact(record)
        self.spec = spec
        self.manifest = spec.manifest
        self.services = services
        self.trail = trail
        names = [agent.name for agent in self.manifest.agents]
        self.worksheet = Worksheet(record, self.manifest.exclusions, names, trail)
        self.conversation: list[Remark] = []
        self.was_searched = False  # Some agent has answered with findings, or said that there are none.
        self._turns: Counter[str] = Counter()

    def next_turn(self, name: str) -> str:
        """Counted per agent, so that agents running side by side get the same names in a replay."""
        self._turns[name] += 1
        return f"{name}/{self._turns[name]}/"

    def has_spoken(self, agent: Agent) -> bool:
        return any(remark.agent.name == agent.name for remark in self.conversation)
