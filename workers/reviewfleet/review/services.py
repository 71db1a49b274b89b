"""What a review needs from whoever hosts it."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol

from reviewfleet.calls import Completion, Prompt
from reviewfleet.errors import ReviewError
from reviewfleet.review.manifest import Agent


class Services(Protocol):
    """A `step` names one call the same way in every run of a job, so that a later run can replay it."""

    async def complete(self, step: str, agent: Agent, prompt: Prompt) -> Completion: ...

    async def remember(self, step: str, make: Callable[[], Awaitable[Any]]) -> Any:
        """What `make` gave for this step in an earlier run, or else gives now. It must be JSON."""

    def remembers(self, step: str) -> bool: ...

    async def unavailable(self, agents: Sequence[Agent]) -> list[str]:
        """The names of those that can't take a turn now."""

    def turn(self, agent: Agent) -> AbstractAsyncContextManager[None]:
        """Wraps a turn that calls a model. Raises Unavailable if the agent may not take it."""


class UnusableReply(ReviewError):
    """An agent's reply could not be read, twice."""

    def __init__(self, agent: Agent, turns: list[str], problem: str) -> None:
        super().__init__(f"{agent.name} gave no usable reply in two tries: {problem}")
        self.agent = agent
        self.turns = turns  # Prefixes of the steps that a retry must take again.
