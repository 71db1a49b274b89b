"""The course of a review under any preset: its bound, its instructions, and its fallback."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile

from reviewfleet.agents.doubts.inquiry import Inquiry
from reviewfleet.agents.guards import describe
from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.roles import ROLES
from reviewfleet.agents.services import LEARNED
from reviewfleet.agents.state import Instructions, Review
from reviewfleet.agents.turn import Turn, TurnEnd
from reviewfleet.models.calls import Completion, Prompt

MAX_INSTRUCTIONS = 2_000


class Route:
    def __init__(self, review: Review, inquiry: Inquiry) -> None:
        self.review = review
        self.inquiry = inquiry
        self.agents = review.manifest.agents
        self.turns_left = review.manifest.max_turns or len(self.agents)
        self.error: BaseException | None = None
        self.unavailable: dict[str, str] = {}  # Their marked descriptions, by name.
        self.passed_over: set[str] = set()  # Wanted for a turn while unavailable.
        self.were_unavailable: set[str] = set()
        self._ended = False
        self._instructions: dict[str, Instructions] = {}

    @property
    def is_over(self) -> bool:
        return self._ended or self.error is not None or self.turns_left <= 0

    @property
    def has_begun(self) -> bool:
        return any(map(self.review.has_had_turn, self.agents))

    @property
    def has_work(self) -> bool:
        """False when it is plain, without asking a model, that no further turn would do anything."""
        if self.review.manifest.max_turns:
            return True
        return any(
            agent.role is None
            or (
                not self.review.has_had_turn(agent)
                if agent.phase == "detect"
                else self.review.has_unseen_findings(agent)
            )
            for agent in self.agents
        )

    def end(self) -> None:
        self._ended = True

    async def read_guards(self) -> None:
        """Before a choice of speaker. The reading is journalled, so that a replay takes the same route."""
        review = self.review
        step = f"{review.next_turn('(guards)')}1"
        if (reading := review.services.recall(step)) is None:
            reading = await review.guards.marked()
            review.services.remember_with_next_call(step, reading)
        self.unavailable = reading
        self.were_unavailable.update(self.unavailable)

    def descriptions(self, agents: Sequence[Agent]) -> dict[str, str]:
        """As their guards had them when last read."""
        return {agent.name: self.unavailable.get(agent.name) or describe(agent) for agent in agents}

    def describe_team(self) -> str:
        return "\n".join(f"{name}: {text}" for name, text in self.descriptions(self.agents).items())

    async def take(self, agent: Agent, targets: Sequence[Agent] = ()) -> TurnEnd:
        self.turns_left -= 1
        instructions = self._instructions.pop(agent.name, None)
        role = ROLES[agent.role](self.review, agent)
        async with self.inquiry.joining(role):
            end = await Turn(role, instructions, self.descriptions(targets)).take()
        # An answer with a note, such as a fallback's, is not the one that was asked for.
        if role.learned and agent.name not in self.review.noted:
            await self.review.services.keep(f"{agent.name}/{LEARNED}", role.learned)
            for each in self.review.slices.values():
                each.answers |= role.learned.get(each.key, {})
        if end.terminate:
            self.review.trail.note(agent.name, "said TERMINATE")
            self.end()
        return end

    def pass_control(self, source: str, target: Agent, instructions: object) -> Agent:
        text = instructions.strip()[:MAX_INSTRUCTIONS] if isinstance(instructions, str) else ""
        if text:
            self._instructions[target.name] = Instructions(source, text.encode(errors="replace").decode())
        self.review.trail.add("handoff", source, to=target.name, instructions=text or None)
        return target

    def pick(self, source: str, name: object, instructions: object) -> Agent | None:
        """Pass control to the agent that a model named, or fall back."""
        agent = next(
            (agent for agent in self.agents if agent.name.lower() == str(name).strip().lower()), None
        )
        if agent is None:
            return self.fall_back(source, "its answer picks no agent", self.waiting(self.agents))
        if agent.name in self.unavailable:  # The mark is only a hint, and this is the rule.
            self.passed_over.add(agent.name)
            return self.fall_back(source, f"{agent.name} is unavailable", self.waiting(self.agents))
        if agent.phase in ("filter", "annotate") and not self.review.has_unseen_findings(agent):
            return self.fall_back(source, f"{agent.name} has nothing to judge", self.waiting(self.agents))
        return self.pass_control(source, agent, instructions)

    def waiting(self, agents: Sequence[Agent]) -> list[Agent]:
        return [agent for agent in agents if not self.review.has_had_turn(agent)]

    def fall_back(self, source: str, problem: str | None, candidates: Sequence[Agent]) -> Agent | None:
        """The first of the candidates, which are in manifest order. With none, the route ends."""
        agent = next((agent for agent in candidates if agent.name not in self.unavailable), None)
        self.passed_over.update(each.name for each in takewhile(lambda each: each is not agent, candidates))
        if problem:
            then = (
                f"falling back to manifest order: {agent.name}"
                if agent
                else "no agent is left to fall back on"
            )
            self.review.trail.note(source, f"{problem}; {then}")
        if agent is None:
            self.end()
        return agent

    async def ask(self, chooser: str, prompt: Prompt) -> Completion:
        """A call by whoever picks speakers, on the team's main model."""
        review = self.review
        agent = Agent.model_construct(name=chooser, system_message="", model=review.spec.main_model)
        return await review.ask(f"{review.next_turn(chooser)}1", agent, prompt)

    @contextmanager
    def keeping_errors(self) -> Iterator[None]:
        """An AutoGen team would flatten an error to text, or hang on it. This ends the route instead."""
        try:
            yield
        except (Exception, asyncio.CancelledError) as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            self.error = self.error or error
