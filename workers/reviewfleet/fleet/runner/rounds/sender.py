"""The chore that looks after the rounds of a queue's batches. Every worker runs it, and one has each batch."""

import logging
import secrets
import time
from dataclasses import dataclass

from reviewfleet.config import Config
from reviewfleet.errors import Fault, ModelError, SetupError
from reviewfleet.fleet.runner.heartbeat import Identity
from reviewfleet.fleet.runner.rounds.exchange import Exchange
from reviewfleet.fleet.runner.team import leave_to_others
from reviewfleet.models.pool import ModelPool
from reviewfleet.store import Store
from reviewfleet.store.deferred import SendersTurn, TurnLost

log = logging.getLogger(__name__)

# In leases.
FIRST_PAUSE, LONGEST_PAUSE = 0.1, 6
UNABLE_FOR = 30


@dataclass
class Schedule:
    state: object  # The batch as it was. A change, such as a cancellation, is looked into at once.
    pause: float = 0
    due: float = 0


class RoundSender:
    def __init__(self, store: Store, config: Config, pool: ModelPool, identity: Identity) -> None:
        self._store = store
        self._lease = config.lease
        self._pool = pool
        self._identity = identity
        self._holder = secrets.token_hex(8)
        self._schedules: dict[str, Schedule] = {}

    def sweep(self) -> None:
        store, batches = self._store, self._store.deferred.batches()
        self._schedules = {key: value for key, value in self._schedules.items() if key in batches}
        for batch_id, queue in batches.items():
            batch = store.jobs.batch(batch_id)
            if (batch.queue if batch else queue) != self._identity.queue:
                if not (batch and batch.unfinished):
                    store.deferred.wake(batch_id)  # Its own worker may never come back to tidy up.
                continue
            if store.queues.is_unable(batch_id, self._identity.profile.setup):
                continue
            state = batch and (batch.paused, not batch.unfinished)
            if batch_id not in self._schedules or self._schedules[batch_id].state != state:
                self._schedules[batch_id] = Schedule(state)
            schedule = self._schedules[batch_id]
            turn = store.deferred.take_turn(batch_id, self._holder, self._lease)
            if turn and time.monotonic() >= schedule.due:
                longer = min(
                    max(1.5 * schedule.pause, FIRST_PAUSE * self._lease), LONGEST_PAUSE * self._lease
                )
                schedule.pause = longer if self._advance(turn) else 0
                schedule.due = time.monotonic() + schedule.pause

    def _advance(self, turn: SendersTurn) -> bool:
        """True if the next look can wait."""
        try:
            return Exchange(self._store, self._pool, turn, self._holder, self._lease).advance()
        except TurnLost:
            return False
        except (ModelError, SetupError) as error:
            log.warning("batch %s: %s", turn.batch_id, error)
            if isinstance(error, ModelError) and error.fault != Fault.SETUP:
                turn.tell(f"{error} It will be tried again.")
                return True
            leave_to_others(self._store, self._identity, turn.batch_id, str(error), UNABLE_FOR * self._lease)
        except Exception:  # One batch's trouble must not hold up the others.
            log.exception("the rounds of batch %s could not be advanced", turn.batch_id)
        return True
