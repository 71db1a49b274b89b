"""One run of a leased job on the event loop, and what it comes to."""

import asyncio
import json
import logging
from contextlib import closing
from dataclasses import dataclass, field, replace

from reviewfleet.agents.packs.run import run_pack
from reviewfleet.agents.packs.state import PackReview
from reviewfleet.agents.services import UnusableReply
from reviewfleet.agents.state import Review
from reviewfleet.agents.tools.registry import ToolRegistry
from reviewfleet.catalogue.index import Index
from reviewfleet.config import Config
from reviewfleet.errors import (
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
from reviewfleet.fleet.runner.availability import AgentAvailability
from reviewfleet.fleet.runner.control import JobControl
from reviewfleet.fleet.runner.packs import Pack
from reviewfleet.fleet.runner.recorder import Recorder
from reviewfleet.fleet.runner.rounds.services import DeferringServices
from reviewfleet.fleet.runner.services import JournalledServices
from reviewfleet.fleet.runner.spending import Spending
from reviewfleet.fleet.runner.team import Team
from reviewfleet.models.caller import Caller
from reviewfleet.models.pool import ModelPool
from reviewfleet.models.sharing import FairLock
from reviewfleet.pipeline.run import run_review
from reviewfleet.records.digests import digest
from reviewfleet.store.constants import ON_BREAKER, ON_PROVIDER, ON_RAISE
from reviewfleet.store.deferred import DeferredCalls
from reviewfleet.store.leases import JournalEntry, LeaseState, Outcome, Postponement
from reviewfleet.store.packs import PackOutcome
from reviewfleet.store.views import batch_of, is_part
from teamgate.batching import Batcher
from teamgate.breakers import SharedBreakers

log = logging.getLogger(__name__)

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
    spending: Spending
    starting: FairLock = field(default_factory=FairLock)
    checking: FairLock = field(default_factory=FairLock)


def _services(job: JobControl, team: Team, shared: Resources) -> JournalledServices:
    usual = (job, team.spec, shared.caller, shared.journal_writer, shared.spending)
    if team.spec.batch_api:
        return DeferringServices(*usual, pool=shared.pool, calls=shared.deferred)
    return JournalledServices(*usual)


async def _wait_for_spare_cpu(job: JobControl, starting: FairLock, turns: int) -> None:
    """Jobs start one at a time, some turns of the loop apart. Turns are quick unless the loop is overloaded.

    So a worker that is short of CPU keeps its surplus jobs here, where a new batch can pass them.
    """
    async with starting.turn(job.rank):
        for _ in range(turns):
            await asyncio.sleep(0)


async def attempt(
    job: JobControl, team: Team, index: Index, shared: Resources, pack: Pack | None = None
) -> Outcome | PackOutcome | Postponement:
    lease, spec, recorder = job.lease, team.spec, Recorder(job.lease)
    services = _services(job, team, shared)
    tracing.watch(recorder.trail, shared.pool)
    job.task, job.can_halve = asyncio.current_task(), bool(pack and len(pack.members) > 1)
    try:
        job.stop_if_asked()
        await _wait_for_spare_cpu(job, shared.starting, TURNS_BETWEEN_PACKS if pack else TURNS_BETWEEN_STARTS)
        with closing(
            AgentAvailability(team, shared.breakers, digest(lease.record, length=12))
        ) as availability:
            setting = (index, spec, services, availability, shared.tools, recorder.trail)
            async with job.deadline.running():
                if pack:
                    await run_pack(PackReview(pack.members, *setting), shared.checking.turn(job.rank))
                else:
                    review = Review(json.loads(lease.record), *setting)
                    result = await run_review(review, "part" if is_part(lease.job_id) else "record")
    except Unavailable as wait:
        reasons = [ON_BREAKER + name for name in wait.breakers]
        return Postponement(reasons, str(wait), shared.config.breakers.max_wait, trail=recorder.events)
    except Deferred as wait:
        return Postponement([ON_PROVIDER + batch_of(lease.job_id)], str(wait), trail=recorder.events)
    except OverBudget as wait:
        return Postponement([ON_RAISE + batch_of(lease.job_id)], str(wait), trail=recorder.events)
    except (CannotStart, asyncio.CancelledError, StoreError) as error:
        fault = job.fault if job.is_stopping else str(error) if isinstance(error, StoreError) else CANCELLED
        return Postponement(fault=fault, trail=recorder.events)
    except UnusableReply as error:
        return recorder.failed(str(error), discard=services.journal.steps_of(error.turns))
    except ReviewError as error:
        cause = error.fault if isinstance(error, ModelError) else Fault.RECORD
        is_own = cause in (Fault.RECORD, Fault.OUTAGE)
        return replace(recorder.failed(str(error)), is_setup_fault=cause == Fault.SETUP, halve=is_own)
    except Exception as error:
        if "interpreter shutdown" in str(error):  # Python stops its thread pools before a client can close.
            return Postponement(fault=str(error))
        log.exception("job %s hit a fault in reviewfleet", lease.job_id)
        return recorder.failed(f"internal error: {type(error).__name__}: {error}")
    finally:
        job.task = None
    if lease.model not in (team.model, *spec.models):
        for trail in [each.trail for each in pack.members] if pack else [recorder.trail]:
            trail.notice("(worker)", f"this worker's model is {team.model}, not {lease.model}")
    if pack:
        return pack.outcome(recorder.events)
    return recorder.done(result)
