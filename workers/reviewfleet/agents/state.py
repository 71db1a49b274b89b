"""What the agents of one review share."""

from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from opentelemetry.trace import NoOpTracerProvider

from reviewfleet.agents.candidates import Candidates
from reviewfleet.agents.guards import Guards
from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.prompts import compact
from reviewfleet.agents.replies.reading import without_thinking
from reviewfleet.agents.services import Availability, Services
from reviewfleet.agents.spec import Spec
from reviewfleet.agents.tools.builtin import CATALOGUE_TOOLS, BuiltinTools
from reviewfleet.agents.tools.registry import ToolRegistry
from reviewfleet.agents.trail import Step, Trail
from reviewfleet.catalogue.index import Index
from reviewfleet.models.calls import Completion, Prompt
from teamgate import GatedRuntime, ToolGate


@dataclass(frozen=True)
class Utterance:
    """What an agent said in one turn."""

    agent: Agent
    turn: str
    reply: Completion

    @cached_property
    def text(self) -> str:
        """Without its thinking. Every later turn asks for it."""
        return without_thinking(self.reply.text)


@dataclass(frozen=True)
class Instructions:
    """What whoever passed control wants the next agent to put first. It holds for that one turn."""

    source: str
    text: str


class Review:
    def __init__(
        self,
        record: dict[str, Any],
        index: Index,
        spec: Spec,
        services: Services,
        availability: Availability,
        registry: ToolRegistry,
        trail: Trail,
    ) -> None:
        self.record = record  # For the checks. Whatever reaches a model comes from `shown`.
        self.shown = spec.manifest.withheld.shown(record)
        self.index = index
        self.spec = spec
        self.manifest = spec.manifest
        self.services = services
        self.registry = registry
        self.trail = trail
        self.guards = Guards(self.manifest.agents, availability, trail)
        # One runtime for each review: teams that share one leak, and slow each other down.
        gate = ToolGate(registry.policy, on_verdict=trail.verdict)
        # AutoGen's spans would quote records.
        self.runtime = GatedRuntime(gate, tracer_provider=NoOpTracerProvider())
        names = [agent.name for agent in self.manifest.agents]
        self.candidates = Candidates(record, self.manifest.exclusions, names, trail, self.shown)
        self.conversation: list[Utterance] = []
        self.was_searched = False  # Some agent has answered with findings, or said that there are none.
        self.skipped: set[str] = set()
        self._turns: Counter[str] = Counter()

    @cached_property
    def record_json(self) -> str:
        return compact(self.shown)

    def builtin_tools(self) -> BuiltinTools:
        return BuiltinTools(self.shown, self.spec.known_words, self.index, self.manifest.withheld)

    async def ask(
        self, step: str, agent: Agent, prompt: Prompt, admit: Callable[[], Awaitable[None]] | None = None
    ) -> Completion:
        """A replay needs no leave, so `admit` is awaited only before a real call."""
        replayed = self.services.replay(step, prompt)
        if admit and not replayed:
            await admit()
        reply = replayed or await self._call(step, agent, prompt)
        self.trail.call(agent.name, step, reply, replayed=bool(replayed))
        return reply

    async def _call(self, step: str, agent: Agent, prompt: Prompt) -> Completion:
        call = Step("call", agent.name, self.spec.model_of(agent), prompt)
        with self.trail.during(call):
            reply = call.result = await self.services.complete(step, agent, prompt)
        return reply

    def tools_of(self, agent: Agent) -> list[str]:
        """A lone record has no catalogue to look things up in."""
        return [
            name for name in dict.fromkeys(agent.tools) if self.index.records or name not in CATALOGUE_TOOLS
        ]

    def next_turn(self, name: str) -> str:
        """Counted per agent, so that agents running side by side get the same names in a replay."""
        self._turns[name] += 1
        return f"{name}/{self._turns[name]}/"

    def has_had_turn(self, agent: Agent) -> bool:
        return self._turns[agent.name] > 0

    def has_unseen_findings(self, agent: Agent) -> bool:
        entries = self.candidates.entries()
        return agent.name not in self.skipped and any(agent.name not in entry.seen_by for entry in entries)

    def can_do_without(self, agent: Agent) -> bool:
        """Never without the last agent that could find anything: that would be no review at all."""
        searchers = {each.name for each in self.manifest.agents if each.role in ("detect", None)}
        return agent.name not in searchers or bool(searchers - self.skipped - {agent.name})

    def said(self) -> list[tuple[str, str]]:
        """Who said what so far, without their thinking."""
        return [(utterance.agent.name, utterance.text) for utterance in self.conversation]
