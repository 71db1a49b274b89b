"""The job runner: claim a job, review it on the loop, store the outcome. One serves every kind of host."""

import logging
import math
import threading
import time
from contextlib import suppress
from functools import lru_cache

from reviewfleet.agents.tools.registry import ToolRegistry
from reviewfleet.config import Config
from reviewfleet.errors import JobError, ReviewError, SetupError, StoreError, StoreUnreachable
from reviewfleet.fleet import tracing
from reviewfleet.fleet.reuse import review_key
from reviewfleet.fleet.runner.attempt import Resources, attempt
from reviewfleet.fleet.runner.control import JobControl
from reviewfleet.fleet.runner.heartbeat import Heartbeat, Identity
from reviewfleet.fleet.runner.indexes import Indexes
from reviewfleet.fleet.runner.isolation import Trials
from reviewfleet.fleet.runner.loop import run_on_loop
from reviewfleet.fleet.runner.packs import Pack
from reviewfleet.fleet.runner.parts import review_in_parts
from reviewfleet.fleet.runner.periodic import Periodic
from reviewfleet.fleet.runner.reaper import Reaper
from reviewfleet.fleet.runner.rounds.sender import RoundSender
from reviewfleet.fleet.runner.spending import Spending
from reviewfleet.fleet.runner.team import Team
from reviewfleet.models.caller import Caller
from reviewfleet.models.pool import ModelPool
from reviewfleet.store import Store
from reviewfleet.store.leases import Lease, Outcome, Postponement
from reviewfleet.store.packs import PackOutcome
from reviewfleet.store.views import JobStatus, batch_of, is_pack, is_part
from teamgate.batching import Batcher

log = logging.getLogger(__name__)

HEARTBEAT = 0.2  # Seconds between looks for a cancellation.
SWEEP = 0.5  # Seconds between looks for a dead worker.
UNABLE_FOR = 3  # Leases for which a worker leaves a batch to others before it tries again.
TAKEN_AWAY = "cancelled, or taken over by another worker"


class Runner:
    def __init__(self, store: Store, config: Config, pool: ModelPool, identity: Identity) -> None:
        self._store = store
        self._config = config
        self._pool = pool
        self._identity = identity
        breakers = store.breakers.with_settings(config.breakers)
        caller = Caller(
            pool, breakers, store.rates, store.breakers.refusals, max_wait=config.breakers.max_wait
        )
        self._resources = Resources(
            config,
            caller,
            breakers,
            ToolRegistry(config),
            Batcher(store.leases.journal),
            pool,
            store.deferred,
            Spending(store),
        )
        self._team = lru_cache(maxsize=64)(lambda spec: Team(spec, store, pool, identity.profile))
        self._indexes = Indexes(store)
        self._jobs: dict[str, JobControl] = {}
        self._idle = threading.Condition()
        self._heartbeat = Heartbeat(store, identity, config.lease, caller, self._jobs)
        self._reaper = Reaper(store, config, identity)
        self._instance = self._heartbeat.presence.instance
        self._trials = Trials(store, identity, self._instance, config.lease, self._jobs, self._claim_and_run)
        self._chores = [
            Periodic("heartbeat", min(HEARTBEAT, config.lease / 5), self._heartbeat.beat),
            Periodic("reaper", min(SWEEP, config.lease / 10), self._reaper.sweep),
            Periodic("rounds", config.lease / 10, RoundSender(store, config, pool, identity).sweep),
            Periodic("isolation", config.lease / 10, self._trials.hold_if_due),
        ]
        run_on_loop(self._resources.tools.start()).result()

    def start(self) -> None:
        tracing.start()
        with suppress(StoreUnreachable):  # The heartbeat announces again, and must start whatever happens.
            self._heartbeat.beat()
            self._reaper.start()
        self._trials.start()
        for chore in self._chores:
            chore.start()

    def run(self, job_id: str) -> str:
        """Run the job if it is still to be run, and say what came of it. Raises JobError if it failed."""
        with self._trials.admitting() as is_admitted:
            if is_admitted and not self._is_draining:
                return self._claim_and_run(job_id)
        self._store.leases.resend(job_id)
        self._trials.wait_for_end()  # Keeping the slot stops Celery from fetching more.
        return "handed back"

    def drain(self, grace: float) -> None:
        """Take no more jobs, and hand back those that are still running after `grace` seconds."""
        self._trials.stop()
        self._heartbeat.hand_back_at = min(self._heartbeat.hand_back_at, time.monotonic() + grace)

    def wait_until_idle(self, timeout: float) -> None:
        with self._idle:
            self._idle.wait_for(lambda: not self._jobs, timeout)

    def close(self) -> None:
        self.drain(0)
        self._heartbeat.stop_all()
        self.wait_until_idle(5)
        for chore in self._chores:
            chore.stop()
        try:
            self._heartbeat.announce(leaving=True)
            self._reaper.match_expiries()
        except StoreError as error:
            log.warning("%s", error)
        run_on_loop(self._resources.tools.close()).result(timeout=15)
        run_on_loop(self._pool.close()).result(timeout=10)

    @property
    def _is_draining(self) -> bool:
        return self._heartbeat.hand_back_at < math.inf

    def _claim_and_run(self, job_id: str, trial: int = 0) -> str:
        leases, me = self._store.leases, self._identity
        lease = leases.claim(
            job_id,
            worker=me.name,
            queue=me.queue,
            lease=self._config.lease,
            trial=trial,
            instance=self._instance,
            setup=me.profile.setup,
        )
        if lease is None:
            return "nothing to claim"
        job = self._jobs[lease.token] = JobControl(lease, self._config.deadline)
        try:
            outcome = tracing.run_attempt(self._store, lease, me.name, lambda: self._review(job))
            return outcome if isinstance(outcome, str) else self._settle(lease, outcome)
        finally:
            with self._idle:
                del self._jobs[lease.token]
                self._idle.notify_all()

    def _review(self, job: JobControl) -> Outcome | PackOutcome | Postponement | str:
        """Text, if there is nothing left to store."""
        lease, part_size = job.lease, job.lease.part_size or self._config.part_size
        try:
            team, index = self._team(lease.spec), self._indexes.of(lease)
            if team.spec.models:
                lease.journal.update(self._store.leases.reuse(lease, review_key(team.scope, lease.record)))
            pack = Pack(self._store, lease, team.scope) if is_pack(lease.job_id) else None
            is_large = len(lease.record) > part_size and team.spec.manifest.output == "findings"
            if lease.part_size or (is_large and not is_part(lease.job_id)):
                return review_in_parts(self._store, lease, part_size, team.spec, index) or "split into parts"
        except ReviewError as error:
            return Outcome(JobStatus.FAILED, error=str(error), is_setup_fault=isinstance(error, SetupError))
        except StoreError as error:
            return Postponement(fault=str(error))
        outcome = run_on_loop(attempt(job, team, index, self._resources, pack)).result()
        goes_on = isinstance(outcome, Postponement) or (
            isinstance(outcome, Outcome) and outcome.is_setup_fault
        )
        if team.spec.batch_api and not goes_on:
            self._store.deferred.forget_answers(lease)
        return outcome

    def _settle(self, lease: Lease, outcome: Outcome | PackOutcome | Postponement) -> str:
        if isinstance(outcome, PackOutcome):
            findings = sum(each.outcome.findings for each in outcome.records)
            is_stored = self._store.packs.finish(lease, outcome)
            return f"done: {findings} findings in {len(outcome.records)} records" if is_stored else TAKEN_AWAY
        if isinstance(outcome, Outcome) and outcome.is_setup_fault:
            outcome = self._leave_to_others(batch_of(lease.job_id), outcome)
        if isinstance(outcome, Postponement):
            if not self._store.leases.release(lease, outcome):
                return TAKEN_AWAY
            return (
                f"parked: {outcome.waiting_for}"
                if outcome.reasons
                else f"handed back {outcome.fault}".strip()
            )
        if not self._store.leases.finish(lease, outcome):
            return TAKEN_AWAY
        if is_pack(lease.job_id) and self._store.jobs.statuses([lease.job_id]) == [JobStatus.DONE]:
            return f"halved: {outcome.error}"
        if outcome.status == JobStatus.FAILED:
            raise JobError(outcome.error)
        return f"{'partial' if outcome.partial else 'done'}: {outcome.findings} findings"

    def _leave_to_others(self, batch_id: str, failure: Outcome) -> Outcome | Postponement:
        """In a rolling change, another worker may have the model, tool or key that this one lacks."""
        mine = self._identity.profile.setup
        others = {profile.setup for profile in self._store.registry.profiles(self._identity.queue)} - {mine}
        fate = self._store.leases.report_unable(
            batch_id, failure.error, setup=mine, others=others, seconds=UNABLE_FOR * self._config.lease
        )
        return failure if fate == "fails" else Postponement()
