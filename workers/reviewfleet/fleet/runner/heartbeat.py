"""A runner's heartbeat. It runs off the review loop, so that a busy loop loses no lease."""

import math
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from reviewfleet.fleet.runner.attempt import Attempt, Host
from reviewfleet.store.leases import Lease
from reviewfleet.store.registry import Profile

OWNER_LIFETIME = 3  # Leases of silence after which a client's process counts as gone.


@dataclass(frozen=True)
class Identity:
    name: str
    queue: str
    profile: Profile
    owned: bool = False  # Nobody else serves this queue, and its jobs end with this runner.


class Heartbeat:
    def __init__(self, host: Host, identity: Identity, attempts: Mapping[str, Attempt]) -> None:
        self.hand_back_at = math.inf
        self._host = host
        self._identity = identity
        self._attempts = attempts
        self._others: dict[str, Lease] = {}
        self._interrupts: str | None = None
        self._renew_at = 0.0
        self._announced_at = 0.0
        self._urgent_waiting = 0

    def beat(self) -> None:
        if time.monotonic() >= self.hand_back_at:
            self.stop_all()
        leases, lease = self._host.store.leases, self._host.config.lease
        self._make_room_for_urgent_jobs()
        interrupts = leases.interrupts()
        if interrupts == self._interrupts and time.monotonic() < self._renew_at:
            return
        attempts = dict(self._attempts)
        claims = [*(attempt.claim for attempt in attempts.values()), *list(self._others.values())]
        for token, standing in leases.renew(claims, lease).items():
            if token in attempts:
                attempts[token].stop(at_once=standing == "lost")
        self.announce()
        self._interrupts, self._renew_at = interrupts, time.monotonic() + lease / 5

    @contextmanager
    def keeping(self, claim: Lease) -> Iterator[None]:
        """Renew the lease of a job that is being worked on off the loop."""
        self._others[claim.token] = claim
        try:
            yield
        finally:
            del self._others[claim.token]

    def stop_all(self) -> None:
        for attempt in list(self._attempts.values()):
            attempt.stop(at_once=True)

    def announce(self, *, leaving: bool = False) -> None:
        me, caller = self._identity, self._host.caller
        answered, self._announced_at = caller.last_answer > self._announced_at, time.time()
        self._host.store.registry.announce(
            me.queue,
            me.name,
            me.profile,
            lifetime=0 if leaving else self._host.config.lease * (OWNER_LIFETIME if me.owned else 1),
            owned=me.owned,
            answered=answered,
            limited=caller.limited_models(),
        )

    def _make_room_for_urgent_jobs(self) -> None:
        """Under a tight rate limit every slot is full of waiting calls, and one might not free up for minutes."""
        before, self._urgent_waiting = self._urgent_waiting, 0
        if self._host.caller.limited_models():
            self._urgent_waiting = self._host.store.leases.count_urgent(self._identity.queue)
            others = [attempt for attempt in list(self._attempts.values()) if not attempt.claim.urgent]
            for attempt in sorted(others, key=lambda attempt: attempt.rank, reverse=True)[
                : min(before, self._urgent_waiting)
            ]:
                attempt.stop(at_once=False)
