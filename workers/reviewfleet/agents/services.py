"""What a review needs from whoever hosts it."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from reviewfleet.agents.manifest import Agent
from reviewfleet.errors import CannotStart, ReviewError, Unavailable
from reviewfleet.models.calls import Completion, Prompt

if TYPE_CHECKING:
    from reviewfleet.agents.tools.fetch import ReadPage
    from reviewfleet.agents.tools.registry import ToolRegistry

LEARNED = "answers"  # Ends the name of each step that holds what an agent said, by slice.
QUESTIONS = "(questions)"  # Begins the name of each call that is only about possible findings.
Mark = Callable[[str, Unavailable | None], None]  # An agent's name, and why it can't take a turn.


class Services(Protocol):
    """A `step` names one call the same way in every run of a job, so that a later run can replay it."""

    def replay(self, step: str, prompt: Prompt) -> Completion | None:
        """An earlier run's answer to this very prompt."""

    async def complete(self, step: str, agent: Agent, prompt: Prompt) -> Completion: ...

    def recall(self, step: str) -> Any:
        """What was remembered for this step, or None."""

    async def remember(self, step: str, make: Callable[[], Awaitable[Any]], about: object = None) -> Any:
        """What `make` gave for this step in an earlier run, or else gives now. It must be JSON."""

    async def keep(self, step: str, value: Any) -> None:
        """Write down what a paid call came to, even if the job has been asked to stop."""

    def remember_with_next_call(self, step: str, value: Any) -> None:
        """For a value that goes stale. It is worth replaying only if a call was paid for on its strength."""


class Availability(Protocol):
    async def refresh(self, mark: Mark) -> None:
        """Read the breakers. From the first call on, `mark` hears of every transition."""

    def turn(self, agent: Agent) -> AbstractAsyncContextManager[None]:
        """Wraps a turn that calls a model. Raises Unavailable if the agent may not take it."""


class Standing(NamedTuple):
    """Of some of a batch's questions about possible findings, by their keys."""

    verdicts: dict[str, str]
    own: list[str]  # The unit is to ask these.
    awaited: str  # Another unit, which is asking some of the rest.


# Takes the cause of each open question, the verdicts that the unit has got, and whether later batches may use them.
Docket = Callable[[Mapping[str, str], Mapping[str, str], bool], Awaitable[Standing]]


@dataclass(frozen=True)
class Host:
    services: Services
    availability: Availability
    tools: "ToolRegistry"
    read_page: "ReadPage"
    docket: Docket


async def together(steps: Iterable[Awaitable[object]]) -> None:
    """Each runs to its end even if another fails, since a call in flight is paid for."""
    ended = await asyncio.gather(*steps, return_exceptions=True)
    if errors := [each for each in ended if isinstance(each, BaseException)]:
        raise min(errors, key=lambda error: isinstance(error, CannotStart))


class UnusableReply(ReviewError):
    """An agent's reply could not be read, twice."""

    def __init__(self, agent: Agent, turns: list[str], problem: str) -> None:
        super().__init__(f"{agent.name} gave no usable reply in two tries: {problem}")
        self.agent = agent
        self.turns = turns  # Prefixes of the steps that a retry must take again.
