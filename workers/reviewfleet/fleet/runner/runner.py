"""The runner: claim a unit, review it on the loop, store how it ended. One serves every kind of host."""

import json
import logging
import math
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import lru_cache

from reviewfleet.agents.tools.registry import ToolRegistry
from reviewfleet.agents.unit import Slice
from reviewfleet.catalogue.index import Index
from reviewfleet.config import Config
from reviewfleet.errors import JobError, ReviewError, SetupError, StoreError, StoreUnreachable
from reviewfleet.fleet import tracing
from reviewfleet.fleet.runner.attempt import Resources, attempt
from reviewfleet.fleet.runner.control import Control
from reviewfleet.fleet.runner.heartbeat import Heartbeat, Identity
from reviewfleet.fleet.runner.isolation import Trials
from reviewfleet.fleet.runner.loop import run_on_loop
from reviewfleet.fleet.runner.periodic import Periodic
from reviewfleet.fleet.runner.reading import Reading
from reviewfleet.fleet.runner.reaper import Reaper
from reviewfleet.fleet.runner.rounds.sender import RoundSender
from reviewfleet.fleet.runner.spending import Spending
from reviewfleet.fleet.runner.team import Team, leave_to_others
from reviewfleet.fleet.runner.visits import Visits
from reviewfleet.links.answer import Answer
from reviewfleet.models.caller import Caller
from reviewfleet.models.pool import ModelPool
from reviewfleet.pipeline.rules import wanted_links
from reviewfleet.records.parts import split
from reviewfleet.store import Store
from reviewfleet.store.constants import FOR_LINKS, ON_HOST
from reviewfleet.store.leases import Ending, Finished, Halved, Lease, Outcome, Postponed, Split
from reviewfleet.store.queues import Due
from teamgate.batching import Batcher

log = logging.getLogger(__name__)

# Seconds between looks for new work, for a cancellation and for a dead worker.
DISPATCH, HEARTBEAT, SWEEP = 0.05, 0.2, 0.5
UNABLE_FOR = 3  # Leases for which a worker leaves a batch to others before it tries again.
INDEXES_KEPT = 4
_NO_INDEX = Index()


class Runner:
    def __init__(
        self,
        store: Store,
        config: Config,
        pool: ModelPool,
        identity: Identity,
        send: Callable[[list[Due]], list[Due]],
        send_visit: Callable[[str], bool] = lambda visit: False,
    ) -> None:
        """`send` has `run` called for each unit, on any worker of the queue. It returns those that it could not send."""
        self._store = store
        self._config = config
        self._pool = pool
        self._identity = identity
        self._send = send
        breakers = store.breakers.with_settings(config.breakers)
        caller = Caller(
            pool, breakers, store.rates, store.breakers.refusals, max_wait=config.breakers.max_wait
        )
        self.visits = Visits(store, config, identity.queue, secrets.token_hex(8), send_visit)
        self._resources = Resources(
            config,
            caller,
            breakers,
            ToolRegistry(config),
            Batcher(store.leases.journal),
            pool,
            store.deferred,
            store.questions,
            Spending(store),
            self.visits.read_page,
        )
        self._team = lru_cache(maxsize=64)(lambda spec: Team(spec, store, pool, identity.profile))
        self._index = lru_cache(INDEXES_KEPT)(
            lambda batch_id: Index.model_validate_json(store.jobs.index(batch_id))
        )
        self._loading = threading.Lock()  # Or each of a new batch's first units would load its own index.
        self._running: dict[str, Control] = {}
        self._idle = threading.Condition()
        self._unsent: deque[Due] = deque()
        self._own_threads: list[threading.Thread] = []
        self._has_fetched = False  # Since the reaper last looked.
        self._heartbeat = Heartbeat(store, identity, config.lease, caller, self._running)
        self._reaper = Reaper(store, config, identity)
        self._instance = self._heartbeat.presence.instance
        self._trials = Trials(
            store, identity, self._instance, config.lease, self._running, self._claim_and_run
        )
        self._dispatcher = Periodic("dispatcher", DISPATCH, self._dispatch)
        self._chores = [
            self._dispatcher,
            Periodic("heartbeat", min(HEARTBEAT, config.lease / 5), self._heartbeat.beat),
            Periodic("reaper", min(SWEEP, config.lease / 10), self._sweep),
            Periodic("visits", min(SWEEP, config.lease / 10), self.visits.renew),
            Periodic("hosts", 2 * DISPATCH, self.visits.dispatch),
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

    def run(self, unit_id: str) -> str:
        """Run the unit if it is still to be run, and say what came of it. Raises JobError if it failed."""
        self._has_fetched = True
        with self._trials.admitting() as is_admitted:
            if is_admitted and not self._is_draining:
                return self._claim_and_run(unit_id)
        self._store.queues.resend(unit_id)
        self._trials.wait_for_end()  # Keeping the slot stops Celery from fetching more.
        return "handed back"

    def drain(self, grace: float) -> None:
        """Take no more units, and hand back those that are still running after `grace` seconds."""
        self._trials.stop()
        self.visits.stop()
        self._heartbeat.hand_back_at = min(self._heartbeat.hand_back_at, time.monotonic() + grace)

    def wait_until_idle(self, timeout: float) -> None:
        with self._idle:
            self._idle.wait_for(lambda: not self._running, timeout)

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
        self.visits.close()
        run_on_loop(self._resources.tools.close()).result(timeout=15)
        run_on_loop(self._pool.close()).result(timeout=10)

    @property
    def _is_draining(self) -> bool:
        return self._heartbeat.hand_back_at < math.inf

    def _dispatch(self) -> None:
        """Units that can't be sent run here, so that accepted work finishes even when the broker is full."""
        me = self._identity
        if self._is_draining:
            return
        if due := self._store.queues.dispatch(me.queue, me.slots):
            self._unsent += self._send(due)
        self._own_threads = [each for each in self._own_threads if each.is_alive()]
        while self._unsent and max(len(self._own_threads), len(self._running)) < me.slots:
            thread = threading.Thread(
                target=self._run_here, args=[self._unsent.popleft().unit_id], daemon=True
            )
            self._own_threads.append(thread)
            thread.start()

    def _run_here(self, unit_id: str) -> None:
        try:
            with suppress(JobError):  # It is stored with the job, for whoever waits on it.
                self.run(unit_id)
        except StoreError as error:
            log.warning("unit %s will run again: %s", unit_id, error)

    def _sweep(self) -> None:
        is_idle = not self._has_fetched and len(self._running) < self._identity.slots
        self._has_fetched = False
        self._reaper.sweep(is_idle=is_idle)

    def _claim_and_run(self, unit_id: str, trial: int = 0) -> str:
        me = self._identity
        lease = self._store.leases.claim(
            unit_id,
            worker=me.name,
            queue=me.queue,
            lease=self._config.lease,
            trial=trial,
            instance=self._instance,
            setup=me.profile.setup,
        )
        self._dispatcher.hurry()  # One message has left the window.
        if lease is None:
            return "nothing to claim"
        control = self._running[lease.token] = Control(lease, self._config.deadline)
        try:
            return self._end(
                lease, tracing.run_attempt(self._store, lease, me.name, lambda: self._review(control))
            )
        finally:
            with self._idle:
                del self._running[lease.token]
                self._idle.notify_all()

    def _review(self, control: Control) -> Ending:
        lease = control.lease
        try:
            team = self._team(lease.spec)
            if divided := self._divide(lease, team):
                return divided
            answers = self._answers(lease, team) if team.spec.links and not lease.whole else {}
            if isinstance(answers, Postponed):
                return answers
            with self._loading:
                index = self._index(lease.batch_id) if lease.is_indexed else _NO_INDEX
            reading = Reading(self._store, lease, team, index)
            reading.unit.answers = answers
            return run_on_loop(attempt(control, team, reading, self._resources)).result()
        except ReviewError as error:
            outcomes = [Outcome(error=str(error))] * len(lease.slices)
            return Finished(outcomes, error=str(error), is_setup_fault=isinstance(error, SetupError))
        except (StoreError, CancelledError) as error:
            return Postponed(fault=str(error))
        except Exception as error:
            if "interpreter shutdown" in str(
                error
            ):  # Python stops its thread pools before a client can close.
                return Postponed(fault=str(error))
            log.exception("unit %s hit a fault in reviewfleet", lease.unit_id)
            why = f"internal error: {type(error).__name__}: {error}"
            failed = Finished([Outcome(error=why)] * len(lease.slices), error=why)
            return Halved(why) if control.can_halve else failed

    def _answers(self, lease: Lease, team: Team) -> Mapping[str, Answer] | Postponed:
        """Until its hosts are done, a unit waits in no slot."""
        links = self._store.links
        wanted = wanted_links((json.loads(held.text) for held in lease.slices), team.spec)
        if visit := links.want(lease.batch_id, wanted, self._identity.profile.retention):
            return Postponed([ON_HOST + visit], FOR_LINKS)
        answers = links.answers(lease.batch_id, list(wanted))
        return (
            answers if len(answers) == len(wanted) else Postponed(fault="Redis has lost its links' answers")
        )

    def _divide(self, lease: Lease, team: Team) -> Halved | Split | None:
        """What becomes of a unit that can't be reviewed as it is."""
        can_cut = team.spec.manifest.output == "findings" and not (lease.whole or lease.cut)
        large = [
            held
            for held in lease.slices
            if can_cut and (held.part_size or len(held.text) > self._config.part_size)
        ]
        if len(lease.slices) > 1 and (large or lease.strikes):
            return Halved(
                "one of its records is too large" if large else "its worker died while it ran alone"
            )
        if not large:
            return None
        size, whole = (
            large[0].part_size or self._config.part_size,
            Slice(json.loads(large[0].text), team.spec),
        )
        return Split(size, list(split(whole.record, size, whole.shown)))

    def _end(self, lease: Lease, ending: Ending) -> str:
        if isinstance(ending, Finished) and ending.is_setup_fault:
            seconds = UNABLE_FOR * self._config.lease
            if leave_to_others(self._store, self._identity, lease.batch_id, ending.error, seconds) != "fails":
                ending = Postponed()
        if not self._store.leases.end(lease, ending):
            return "cancelled, or taken over by another worker"
        if self._unsent or lease.has_budget or lease.whole or not isinstance(ending, Finished):
            self._dispatcher.hurry()  # It may have queued others.
        match ending:
            case Postponed():
                return (
                    f"parked: {ending.waiting_for}"
                    if ending.reasons
                    else f"handed back {ending.fault}".strip()
                )
            case Halved():
                return f"halved: {ending.why}"
            case Split():
                return f"split into {len(ending.parts)} parts"
        if all(each.error for each in ending.outcomes):
            raise JobError(ending.outcomes[0].error)
        findings = sum(each.findings for each in ending.outcomes)
        records = f" in {len(ending.outcomes)} records" if len(ending.outcomes) > 1 else ""
        return f"{'partial' if any(each.partial for each in ending.outcomes) else 'done'}: {findings} findings{records}"
