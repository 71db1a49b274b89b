"""One run of a claimed job on the event loop: the review, with a journal, a deadline and a way to stop it."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from reviewfleet.calls import Completion, Prompt
from reviewfleet.config import Config
from reviewfleet.digests import digest
from reviewfleet.errors import CannotStart, Fault, ModelError, ReviewError, StoreError
from reviewfleet.fleet.runner.availability import AgentAvailability
from reviewfleet.fleet.runner.deadline import Deadline
from reviewfleet.fleet.runner.loop import review_loop
from reviewfleet.models.caller import Caller
from reviewfleet.models.journal import Journal
from reviewfleet.review.manifest import Agent
from reviewfleet.review.run import review_record
from reviewfleet.review.services import UnusableReply
from reviewfleet.review.spec import PIPELINE_VERSION
from reviewfleet.review.tools.registry import ToolRegistry
from reviewfleet.review.trail import Trail
from reviewfleet.store import Store
from reviewfleet.store.leases import JournalEntry, Lease, LeaseState, Outcome
from reviewfleet.store.views import JobStatus, Usage
from teamgate.batching import Batcher

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Host:
    """What all of a runner's attempts share."""

    store: Store
    config: Config
    caller: Caller
    equipment: ToolRegistry
    journal: Batcher[JournalEntry, LeaseState]


class Attempt:
    def __init__(self, claim: Lease, availability: AgentAvailability, host: Host) -> None:
        self.claim = claim
        self.rank = (not claim.urgent, claim.started)
        self.needs_setup = False  # It failed for a reason that its whole batch shares.
        self._spec = availability.spec
        self._availability = availability
        self._host = host
        self._record_digest = digest(claim.record, length=12)
        self._trail = Trail()
        self._journal = Journal(claim.journal, PIPELINE_VERSION, self._write)
        self._deadline = Deadline(host.config.deadline)
        self._task: asyncio.Task[object] | None = None
        self._stopping = False
        self._calls_in_flight = 0

    async def run(self) -> Outcome | CannotStart:
        self._task = asyncio.current_task()
        try:
            self._stop_if_asked()
            async with self._deadline.running():
                record = json.loads(self.claim.record)
                result = await review_record(record, self._spec, self, self._host.equipment, self._trail)
        except CannotStart as wait:
            return CannotStart(str(wait), wait.reasons)  # A copy: the traceback would keep the review alive.
        except (asyncio.CancelledError, StoreError):
            return CannotStart()
        except ReviewError as error:
            self.needs_setup = isinstance(error, ModelError) and error.fault == Fault.SETUP
            return self._failed(str(error), error.turns if isinstance(error, UnusableReply) else [])
        except Exception as error:
            log.exception("job %s hit a fault in reviewfleet", self.claim.job_id)
            return self._failed(f"internal error: {type(error).__name__}: {error}", [])
        finally:
            self._task = None
        return self._done(result)

    def stop(self, *, at_once: bool) -> None:
        """From any thread: give the job up, now or when the calls already paid for have come back."""
        review_loop().call_soon_threadsafe(self._stop, at_once)

    async def complete(self, step: str, agent: Agent, prompt: Prompt) -> Completion:
        name = self._spec.model_of(agent)
        return await self._journal.call(step, lambda: self._host.caller.complete(name, prompt, self))

    async def remember(self, step: str, make: Callable[[], Awaitable[Any]]) -> Any:
        return await self._journal.value(step, partial(self._make_in_flight, make))

    def remembers(self, step: str) -> bool:
        return self._journal.has(step)

    async def unavailable(self, agents: Sequence[Agent]) -> list[str]:
        return await self._availability.unavailable(agents)

    def turn(self, agent: Agent) -> AbstractAsyncContextManager[None]:
        return self._availability.turn(agent, self._record_digest)

    async def _make_in_flight(self, make: Callable[[], Awaitable[Any]]) -> Any:
        with self.in_flight():
            return await make()

    def excuse(self, seconds: float) -> None:
        self._deadline.extend(seconds)

    def held(self) -> AbstractContextManager[None]:
        self._stop_if_asked()
        return self._deadline.held()

    @contextmanager
    def in_flight(self) -> Iterator[None]:
        self._stop_if_asked()
        self._calls_in_flight += 1
        try:
            yield
        finally:
            self._calls_in_flight -= 1

    def _stop(self, at_once: bool) -> None:
        self._stopping = True
        if self._task and not self._task.cancelling() and (at_once or not self._calls_in_flight):
            self._task.cancel()

    def _stop_if_asked(self) -> None:
        if self._stopping:
            raise CannotStart

    async def _write(self, step: str, value: str, cost: Completion | None) -> None:
        usage = Usage(1, cost.prompt_tokens, cost.completion_tokens) if cost else Usage()
        self._calls_in_flight += 1  # A call is safe only once it is written down.
        try:
            standing = await self._host.journal.submit(JournalEntry(self.claim, step, value, usage))
        except StoreError:
            self._stopping = True  # In a tool call the error itself goes no further than the workbench.
            raise
        finally:
            self._calls_in_flight -= 1
        self._stopping |= standing != "held"

    def _done(self, result: object) -> Outcome:
        trail = self._trail
        is_findings = self._spec.manifest.output == "findings"
        return Outcome(
            JobStatus.DONE,
            trail.events,
            result=result,
            findings=len(result) if is_findings and isinstance(result, list) else 0,
            dropped=trail.dropped,
            partial=bool(trail.gaps),
            notes=trail.gaps,
        )

    def _failed(self, error: str, failed_turns: list[str]) -> Outcome:
        discard = self._journal.steps_of(failed_turns)
        return Outcome(
            JobStatus.FAILED, self._trail.events, error, dropped=self._trail.dropped, discard=discard
        )
