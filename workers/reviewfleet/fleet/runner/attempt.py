"""One run of a leased unit on the event loop, and how it ends."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from reviewfleet import pipeline
from reviewfleet.agents.services import Host, Standing, UnusableReply
from reviewfleet.agents.tools.registry import ToolRegistry
from reviewfleet.config import Config
from reviewfleet.errors import (
    AskedElsewhere,
    CannotStart,
    Deferred,
    Fault,
    ModelError,
    OverBudget,
    ReviewError,
    StoreError,
    Unavailable,
)
from reviewfleet.fleet import tracing
from reviewfleet.fleet.runner.control import Control
from reviewfleet.fleet.runner.reading import Reading
from reviewfleet.fleet.runner.services import DeferringServices, JournalledServices
from reviewfleet.fleet.runner.spending import Spending
from reviewfleet.fleet.runner.team import AgentAvailability, Team
from reviewfleet.models.caller import Caller
from reviewfleet.models.pool import ModelPool
from reviewfleet.models.sharing import FairLock
from reviewfleet.store.constants import FOR_VERDICT, ON_BREAKER, ON_PROVIDER, ON_RAISE, ON_VERDICT
from reviewfleet.store.deferred import DeferredCalls
from reviewfleet.store.leases import Ending, Halved, JournalEntry, LeaseState, Postponed
from reviewfleet.store.questions import Questions, Terms
from teamgate.batching import Batcher
from teamgate.breakers import SharedBreakers

TURNS_BETWEEN_STARTS = 25
TURNS_BETWEEN_PACKS = 4  # While packs run, each turn also checks a record, and so is long.
CANCELLED = "a model client or a tool raised CancelledError, though nobody had cancelled the job"


@dataclass(frozen=True)
class Resources:
    """What all of a runner's attempts share."""

    config: Config
    caller: Caller
    breakers: SharedBreakers
    tools: ToolRegistry
    journal_writer: Batcher[JournalEntry, LeaseState]
    pool: ModelPool
    deferred: DeferredCalls
    questions: Questions
    spending: Spending
    read_page: Callable[[str, str], Awaitable[dict[str, Any]]]  # For a batch.
    starting: FairLock = field(default_factory=FairLock)
    processor: FairLock = field(default_factory=FairLock)


async def attempt(control: Control, team: Team, reading: Reading, shared: Resources) -> Ending:
    lease, unit, events = control.lease, reading.unit, reading.unit.trail.events
    usual = (control, team.spec, reading.steps, shared.caller, shared.journal_writer, shared.spending)
    services = (
        DeferringServices(*usual, pool=shared.pool, calls=shared.deferred)
        if team.spec.batch_api
        else JournalledServices(*usual)
    )
    if control.can_halve:  # One record's rules are too quick to take turns at.
        unit.processor = lambda: shared.processor.turn(control.rank)
    terms = Terms(team.profile, team.spec, unit.index.records)

    async def docket(*given: Any) -> Standing:
        return await asyncio.to_thread(shared.questions.exchange, lease, terms, *given)

    tracing.watch(unit.trail, shared.pool)
    control.task = asyncio.current_task()
    try:
        control.stop_if_asked()
        await _wait_for_spare_cpu(control, shared.starting)
        with closing(AgentAvailability(team, shared.breakers, lease)) as availability:
            async with control.deadline.running():
                await pipeline.run(
                    unit,
                    Host(
                        services,
                        availability,
                        shared.tools,
                        partial(shared.read_page, lease.batch_id),
                        docket,
                    ),
                )
    except Unavailable as wait:
        reasons = [ON_BREAKER + name for name in wait.breakers]
        return Postponed(reasons, str(wait), shared.config.breakers.max_wait, trail=events)
    except AskedElsewhere as wait:
        return Postponed([ON_VERDICT + wait.unit_id], FOR_VERDICT, trail=events)
    except (Deferred, OverBudget) as wait:
        reason = ON_PROVIDER if isinstance(wait, Deferred) else ON_RAISE
        return Postponed([reason + lease.batch_id], str(wait), trail=events)
    except (CannotStart, asyncio.CancelledError, StoreError) as error:
        fault = (
            control.fault
            if control.is_stopping
            else str(error)
            if isinstance(error, StoreError)
            else CANCELLED
        )
        return Postponed(fault=fault, trail=events)
    except ReviewError as error:
        cause = error.fault if isinstance(error, ModelError) else Fault.RECORD
        if control.can_halve and cause in (Fault.RECORD, Fault.OUTAGE):
            return Halved(str(error), events)
        spoilt = services.spoilt(error.turns if isinstance(error, UnusableReply) else ())
        return replace(reading.failed(str(error), spoilt), is_setup_fault=cause == Fault.SETUP)
    finally:
        control.task = None
    for each in unit.slices if lease.model not in (team.model, *team.spec.models) else ():
        each.trail.notice("(worker)", f"this worker's model is {team.model}, not {lease.model}")
    return reading.finished(services.journal.used)


async def _wait_for_spare_cpu(control: Control, starting: FairLock) -> None:
    """Units start one at a time, some turns of the loop apart. Turns are quick unless the loop is overloaded.

    So a worker that is short of CPU keeps its surplus units here, where a new batch can pass them.
    """
    async with starting.turn(control.rank):
        for _ in range(TURNS_BETWEEN_PACKS if control.can_halve else TURNS_BETWEEN_STARTS):
            await asyncio.sleep(0)
