"""The job runner: claim a job, review it on the loop, store the outcome. One serves every kind of host."""

import logging
import math
import threading
import time
from contextlib import suppress
from functools import lru_cache

from pydantic import ValidationError

from reviewfleet.config import Config
from reviewfleet.errors import CannotStart, JobError, StoreError, StoreUnreachable
from reviewfleet.fleet.reuse import review_key, review_scope
from reviewfleet.fleet.runner.attempt import Attempt, Host
from reviewfleet.fleet.runner.availability import AgentAvailability
from reviewfleet.fleet.runner.heartbeat import Heartbeat, Identity
from reviewfleet.fleet.runner.isolation import ExclusiveLock
from reviewfleet.fleet.runner.loop import run_on_loop
from reviewfleet.fleet.runner.parts import review_in_parts
from reviewfleet.fleet.runner.periodic import Periodic
from reviewfleet.fleet.runner.reaper import Reaper
from reviewfleet.models.caller import Caller
from reviewfleet.models.pool import ModelPool
from reviewfleet.review.spec import Spec
from reviewfleet.review.tools.registry import ToolRegistry
from reviewfleet.store import Store
from reviewfleet.store.leases import Lease, Outcome
from reviewfleet.store.views import JobStatus, batch_of, is_part
from teamgate.batching import Batcher

log = logging.getLogger(__name__)

HEARTBEAT = 0.2  # Seconds between looks for a cancellation.
TAKEN_AWAY = "cancelled, or taken over by another worker"


class Runner:
    def __init__(self, store: Store, config: Config, pool: ModelPool, identity: Identity) -> None:
        self._store = store
        self._config = config
        self._pool = pool
        self._identity = identity
        self._breakers = store.breakers.with_settings(config.breakers)
        caller = Caller(pool, self._breakers, store.rates, max_wait=config.breakers.max_wait)
        self._host = Host(store, config, caller, ToolRegistry.of(config), Batcher(store.leases.journal))
        self._team = lru_cache(maxsize=64)(self._load_team)
        self._attempts: dict[str, Attempt] = {}
        self._idle = threading.Condition()
        self._lock = ExclusiveLock()
        # A client's key can't be changed, so its batch fails where a worker's would be paused.
        self._doomed: dict[str, str] = {}
        self._heartbeat = Heartbeat(self._host, identity, self._attempts)
        self._chores = [
            Periodic("heartbeat", min(HEARTBEAT, config.lease / 5), self._heartbeat.beat),
            Periodic("reaper", config.lease / 10, Reaper(store, config).sweep),
            Periodic("solo", config.lease / 10, self._run_suspects),
        ]

    def start(self) -> None:
        with suppress(StoreUnreachable):  # The heartbeat announces again, and must start whatever happens.
            self._heartbeat.announce()
        for chore in self._chores:
            chore.start()

    def run(self, job_id: str) -> str:
        """Run the job if it is still to be run, and say what came of it. Raises JobError if it failed."""
        with self._lock.shared():
            if self._is_draining:
                self._store.leases.resend(job_id)
                return "handed back"
            return self._claim_and_run(job_id, alone=False)

    def drain(self, grace: float) -> None:
        """Take no more jobs, and hand back those that are still running after `grace` seconds."""
        self._heartbeat.hand_back_at = min(self._heartbeat.hand_back_at, time.monotonic() + grace)

    def wait_until_idle(self, timeout: float) -> None:
        with self._idle:
            self._idle.wait_for(lambda: not self._attempts, timeout)

    def close(self) -> None:
        self.drain(0)
        self._heartbeat.stop_all()
        self.wait_until_idle(5)
        for chore in self._chores:
            chore.stop()
        try:
            self._heartbeat.announce(leaving=True)
        except StoreError as error:
            log.warning("%s", error)
        run_on_loop(self._pool.close()).result(timeout=10)

    @property
    def _is_draining(self) -> bool:
        return self._heartbeat.hand_back_at < math.inf

    def _run_suspects(self) -> None:
        """Jobs that have lost two leases run alone. Of the busy workers, only one clears its floor for them."""
        leases, me = self._store.leases, self._identity
        if not leases.next_suspect(me.queue):
            return
        if self._lock.is_empty or leases.claim_solo_turn(me.queue, me.name, self._config.lease):
            with self._lock.alone():
                while not self._is_draining and (job_id := leases.next_suspect(me.queue)):
                    leases.claim_solo_turn(me.queue, me.name, self._config.lease)
                    with suppress(JobError):
                        log.info("job %s ran alone: %s", job_id, self._claim_and_run(job_id, alone=True))

    def _claim_and_run(self, job_id: str, *, alone: bool) -> str:
        leases, me = self._store.leases, self._identity
        claim = leases.claim(job_id, worker=me.name, queue=me.queue, lease=self._config.lease, alone=alone)
        if claim is None:
            return "nothing to claim"
        if error := self._doomed.get(batch_of(job_id)):
            return self._finish(claim, Outcome(JobStatus.FAILED, error=error))
        try:
            availability, scope = self._team(claim.spec)
        except StoreUnreachable:
            raise
        except StoreError as error:
            return self._finish(claim, Outcome(JobStatus.FAILED, error=str(error)))
        if earlier := leases.reuse(claim, review_key(scope, claim.record)):
            return f"done: unchanged since {earlier}"
        is_large = (
            len(claim.record) > self._config.part_size and availability.spec.manifest.output == "findings"
        )
        if claim.part_size or (is_large and not is_part(job_id)):
            return self._in_parts(claim)
        return self._attempt(Attempt(claim, availability, self._host))

    def _in_parts(self, claim: Lease) -> str:
        with self._heartbeat.keeping(claim):
            ending = review_in_parts(self._store, claim, claim.part_size or self._config.part_size)
            return self._finish(claim, ending) if ending else "split into parts"

    def _attempt(self, attempt: Attempt) -> str:
        self._attempts[attempt.claim.token] = attempt
        try:
            outcome = run_on_loop(attempt.run()).result()
            return self._settle(attempt, outcome)
        finally:
            with self._idle:
                del self._attempts[attempt.claim.token]
                self._idle.notify_all()

    def _settle(self, attempt: Attempt, outcome: Outcome | CannotStart) -> str:
        claim = attempt.claim
        # The first job to meet a wrong key fails and pauses its batch; the others wait for the fix.
        if isinstance(outcome, Outcome) and attempt.needs_setup:
            if self._identity.owned:
                self._doomed[batch_of(claim.job_id)] = outcome.error
            elif not self._store.jobs.pause(batch_of(claim.job_id), "setup", outcome.error):
                outcome = CannotStart()
        if isinstance(outcome, Outcome):
            return self._finish(claim, outcome)
        if not self._store.leases.release(
            claim, outcome.reasons, str(outcome), self._config.breakers.max_wait
        ):
            return TAKEN_AWAY
        return f"parked: {outcome}" if outcome.reasons else "handed back"

    def _finish(self, claim: Lease, ending: Outcome) -> str:
        if not self._store.leases.finish(claim, ending):
            return TAKEN_AWAY
        if ending.status == JobStatus.FAILED:
            raise JobError(ending.error)
        return f"{'partial' if ending.partial else 'done'}: {ending.findings} findings"

    def _load_team(self, spec_digest: str) -> tuple[AgentAvailability, str]:
        try:
            spec = Spec.model_validate_json(self._store.jobs.spec(spec_digest))
        except ValidationError as error:
            problem = error.errors()[0]["msg"]
            raise StoreError(f"this worker can't read the job's manifest; upgrade it ({problem})") from None
        return AgentAvailability(spec, self._pool, self._store, self._breakers), review_scope(
            self._identity.profile, spec
        )
