"""What the agents of one review share."""

from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from opentelemetry.trace import NoOpTracerProvider

from reviewfleet.agents.guards import Guards
from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.replies.reading import without_thinking
from reviewfleet.agents.services import Host
from reviewfleet.agents.shown import Shown, show
from reviewfleet.agents.tools.builtin import CATALOGUE_TOOLS, BuiltinTools
from reviewfleet.agents.tools.fetch import FETCH, OwnPages
from reviewfleet.agents.trail import Event, Step
from reviewfleet.agents.unit import Slice, Unit
from reviewfleet.catalogue.packs import in_order
from reviewfleet.models.calls import Completion, Prompt
from reviewfleet.records.labels import own_label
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
    def __init__(self, unit: Unit, host: Host, agents: Sequence[Agent]) -> None:
        siblings = sorted(unit.open, key=lambda each: in_order(own_label(each.record) or each.label))
        self.slices = {
            f"r{number}": each for number, each in enumerate(siblings, 1)
        }  # By their names in prompts.
        self.index = unit.index
        self.spec = unit.spec
        self.manifest = unit.spec.manifest
        self.trail = unit.trail
        self.services = host.services
        self.registry = host.tools
        self.guards = Guards(agents, host.availability, self.trail)
        # An operator's own tool of that name stays theirs.
        may_fetch = self.spec.links and FETCH not in (*host.tools.tools, *host.tools.servers)
        self.pages = OwnPages((each.shown for each in siblings if may_fetch), host.read_page)
        policy = (
            self.pages.guarded(host.tools.policy, is_bundled=not host.tools.has_own_policy)
            if may_fetch
            else host.tools.policy
        )
        # One runtime for each review: teams that share one leak, and slow each other down.
        gate = ToolGate(policy, on_verdict=self.trail.verdict)
        self.runtime = GatedRuntime(
            gate, tracer_provider=NoOpTracerProvider()
        )  # Its spans would quote records.
        self.conversation: list[Utterance] = []
        self.was_searched = False  # Some agent has answered with findings, or said that there are none.
        self.skipped: set[str] = set()
        self.asked: dict[str, list[Slice]] = {}  # What each agent's latest turn is about.
        self.noted: set[str] = set()  # The agents whose turn did not go as asked.
        self._turns: Counter[str] = Counter()
        self.trail.listen(self._pass_on)

    @cached_property
    def shown(self) -> Shown:
        return show(self.slices)

    def builtin_tools(self) -> BuiltinTools:
        records = {name: each.shown for name, each in self.slices.items()}
        record = records if self.spec.is_packed else records["r1"]
        withheld = self.manifest.withheld
        return BuiltinTools(record, self.spec.known_words, self.index, withheld, is_pack=self.spec.is_packed)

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
        """A lone record has no catalogue to look things up in, and a pack is its records' siblings."""
        useless = CATALOGUE_TOOLS if not self.index.records else ["catalogue_siblings"] * self.spec.is_packed
        fetch = [FETCH] if self.pages and agent.phase == "filter" else []
        return [name for name in dict.fromkeys(agent.tools) if name not in useless] + fetch

    def next_turn(self, name: str) -> str:
        """Counted per agent, so that agents running side by side get the same names in a replay."""
        self._turns[name] += 1
        return f"{name}/{self._turns[name]}/"

    def has_had_turn(self, agent: Agent) -> bool:
        return self._turns[agent.name] > 0

    def has_unseen_findings(self, agent: Agent) -> bool:
        entries = (entry for each in self.slices.values() for entry in each.candidates.entries())
        return agent.name not in self.skipped and any(agent.name not in entry.seen_by for entry in entries)

    def can_do_without(self, agent: Agent) -> bool:
        """Never without the last agent that could find anything: that would be no review at all."""
        searchers = {each.name for each in self.manifest.agents if each.phase in ("detect", None)}
        return agent.name not in searchers or bool(searchers - self.skipped - {agent.name})

    def said(self) -> list[tuple[str, str]]:
        """Who said what so far, without their thinking."""
        return [(utterance.agent.name, utterance.text) for utterance in self.conversation]

    def _pass_on(self, event: Event) -> None:
        """A turn is in the trail of each slice that it was about. The reply is not, since it is about others too."""
        kind, everyone = event["event"], list(self.slices.values())
        about = everyone if kind == "mark" else self.asked.get(event["agent"], everyone)
        if event.get("in_result"):
            self.noted.add(event["agent"])
        for each in about:
            each.was_asked |= kind == "call" and not event["replayed"]
            if each.trail is not self.trail and kind != "dropped":
                each.trail.pass_on(event | {"reply": "", "records": len(about)} if kind == "call" else event)
