"""The job runner: claim a job, review it on the loop, store the outcome. One serves every kind of host."""

import logging
import threading
import time
from functools import lru_cache

from pydantic import ValidationError

from reviewfleet.config import Config
from reviewfleet.errors import CannotStart, JobError, StoreError, StoreUnreachable
from reviewfleet.fleet.attempt import Attempt, Host
from reviewfleet.fleet.loop import run_on_loop
from reviewfleet.fleet.reaper import Reaper
from reviewfleet.fleet.rota import Rota
from reviewfleet.fleet.ticker import Ticker
from reviewfleet.models.caller import Caller
from reviewfleet.models.pool import ModelPool
from reviewfleet.review.equipment import Equipment
from reviewfleet.review.spec import Spec
from reviewfleet.store import Store
from reviewfleet.store.leases import Claim, Ending
from reviewfleet.store.registry import Profile
from reviewfleet.store.views import JobStatus, batch_of

log = logging.getLogger(__name__)

PULSE = 0.2  # Seconds between looks for a cancellation.
OWNER_LIFETIME = 3  # Leases of silence after which a client's process counts as gone.


class Runner:
    def __init__(
        self, store: Store, config: Config, pool: ModelPool, *, queue: str, name: str, owned: bool = False
    ) -> None:
        """`owned`: nobody else serves this queue, and its jobs end with this runner."""
        self.queue = queue
        self._name = name
        self._owned = owned
        self._store = store
        self._config = config
        self._pool = pool
        self._breakers = store.breakers.with_settings(config.breakers)
        self._host = Host(store, config, Caller(pool, self._breakers), Equipment.of(config))
        self._rota = lru_cache(maxsize=64)(self._load_rota)
        self._announced_at = 0.0
        self._attempts: dict[str, Attempt] = {}
        # A client's key can't be changed, so its batch fails where a worker's would be paused.
        self._doomed: dict[str, str] = {}
        self._hand_back_at: float | None = None
        self._interrupts: str | None = None
        self._renew_at = 0.0
        self._tickers = [
            Ticker("pulse", min(PULSE, config.lease / 5), self._pulse),
            Ticker("reaper", config.lease / 10, Reaper(store, config).sweep),
        ]
        self._idle = threading.Condition()

    def start(self) -> None:
        self._announce()
        for ticker in self._tickers:
            ticker.start()

    def run(self, job_id: str) -> str:
        """Run the job if it is still to be run, and say what came of it. Raises JobError if it failed."""
        leases = self._store.leases
        if self._hand_back_at is not None:
            leases.resend(job_id)
            return "handed back"
        claim = leases.claim(job_id, worker=self._name, queue=self.queue, lease=self._config.lease)
        return self._run_claim(claim) if claim else "nothing to claim"

    def drain(self, grace: float) -> None:
        """Take no more jobs, and hand back those that are still running after `grace` seconds."""
        self._hand_back_at = min(self._hand_back_at or float("inf"), time.monotonic() + grace)

    def wait_until_idle(self, timeout: float) -> None:
        with self._idle:
            self._idle.wait_for(lambda: not self._attempts, timeout)

    def close(self) -> None:
        self.drain(0)
        self._stop_all()
        self.wait_until_idle(5)
        for ticker in self._tickers:
            ticker.stop()
        try:
            self._announce(lifetime=0)
        except StoreError as error:
            log.warning("%s", error)
        run_on_loop(self._pool.close()).result(timeout=10)

    def _run_claim(self, claim: Claim) -> str:
        if error := self._doomed.get(batch_of(claim.job_id)):
            return self._finish(claim, Ending(JobStatus.FAILED, error=error))
        try:
            attempt = Attempt(claim, self._rota(claim.spec), self._host)
        except StoreUnreachable:
            raise
        except StoreError as error:
            return self._finish(claim, Ending(JobStatus.FAILED, error=str(error)))
        self._attempts[claim.token] = attempt
        try:
            return self._settle(attempt, run_on_loop(attempt.run()).result())
        finally:
            with self._idle:
                del self._attempts[claim.token]
                self._idle.notify_all()

    def _settle(self, attempt: Attempt, outcome: Ending | CannotStart) -> str:
        claim = attempt.claim
        # The first job to meet a wrong key fails and pauses its batch; the others wait for the fix.
        if isinstance(outcome, Ending) and attempt.needs_setup:
            if self._owned:
                self._doomed[batch_of(claim.job_id)] = outcome.error
            elif not self._store.jobs.pause(batch_of(claim.job_id), "setup", outcome.error):
                outcome = CannotStart()
        if isinstance(outcome, Ending):
            return self._finish(claim, outcome)
        if not self._store.leases.release(
            claim, outcome.reasons, str(outcome), self._config.breakers.max_wait
        ):
            return "cancelled, or taken over by another worker"
        return f"parked: {outcome}" if outcome.reasons else "handed back"

    def _finish(self, claim: Claim, ending: Ending) -> str:
        if not self._store.leases.finish(claim, ending):
            return "cancelled, or taken over by another worker"
        if ending.status == JobStatus.FAILED:
            raise JobError(ending.error)
        return f"{'partial' if ending.partial else 'done'}: {ending.findings} findings"

    def _load_rota(self, spec_digest: str) -> Rota:
        try:
            spec = Spec.model_validate_json(self._store.jobs.spec(spec_digest))
        except ValidationError as error:
            raise StoreError(
                f"this worker can't read the job's manifest; upgrade it ({error.errors()[0]['msg']})"
            ) from None
        return Rota(spec, self._pool, self._store, self._breakers)

    def _pulse(self) -> None:
        """Runs off the review loop, so that a busy loop loses no lease."""
        now = time.monotonic()
        if self._hand_back_at is not None and now >= self._hand_back_at:
            self._stop_all()
        interrupts = self._store.leases.interrupts()
        if interrupts == self._interrupts and now < self._renew_at:
            return
        attempts = dict(self._attempts)
        news = self._store.leases.renew((attempt.claim for attempt in attempts.values()), self._config.lease)
        for token, standing in news.items():
            attempts[token].stop(at_once=standing == "lost")
        self._announce()
        self._interrupts, self._renew_at = interrupts, now + self._config.lease / 5

    def _stop_all(self) -> None:
        for attempt in list(self._attempts.values()):
            attempt.stop(at_once=True)

    def _announce(self, lifetime: float | None = None) -> None:
        if lifetime is None:
            lifetime = self._config.lease * (OWNER_LIFETIME if self._owned else 1)
        profile = Profile.of(self._config)
        answered, self._announced_at = self._host.caller.last_answer > self._announced_at, time.time()
        self._store.registry.announce(
            self.queue, self._name, profile, lifetime=lifetime, owned=self._owned, answered=answered
        )
