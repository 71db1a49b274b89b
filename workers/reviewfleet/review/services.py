"""What a review needs from whoever hosts it."""

from typing import Protocol

from reviewfleet.calls import Completion, Prompt
from reviewfleet.errors import ReviewError
from reviewfleet.review.manifest import Agent


class Services(Protocol):
    """A `step` names one call the same way in every run of a job, so that a later run can replay it."""

    async def complete(self, step: str, agent: Agent, prompt: Prompt) -> Completion: ...


class UnusableReply(ReviewError):
    """An agent's reply could not be read, twice."""

    def __init__(self, agent: Agent, turns: list[str], problem: str) -> None:
        super().__init__(f"{agent.name} gave no usable reply in two tries: {problem}")
        self.agent = agent
        self.turns = turns  # Prefixes of the steps that a retry must take again.
