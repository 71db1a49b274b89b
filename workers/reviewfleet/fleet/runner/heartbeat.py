"""A runner's heartbeat. It runs off the review loop, so that a busy loop loses no lease."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass

from reviewfleet.fleet.runner.control import Control
from reviewfleet.models.caller import Caller
from reviewfleet.store import Store
from reviewfleet.store.profile import Profile
from reviewfleet.store.registry import Presence

OWNER_LIFETIME = 3  # Leases of silence after which a client's process counts as gone.


@dataclass(frozen=True)
class Identity:
    name: str
    queue: str
    profile: Profile
    slots: int
    owned: bool = False  # Nobody else serves this queue, and its units end with this runner.


class Heartbeat:
    def __init__(
        self, store: Store, identity: Identity, lease: float, caller: Caller, units: Mapping[str, Control]
    ) -> None:
        self.hand_back_at = math.inf
        # A client's units end with it, so a broken connection must not be taken for its death.
        self.presence = Presence(
            store.connection, identity.queue, identity.name, is_watched=not identity.owned
        )
        self._store = store
        self._lease = lease
        self._caller = caller
        self._identity = identity
        self._units = units
        self._interrupts: str | None = None
        self._renew_at = 0.0
        self._announced_at = 0.0
        self._urgent_waiting = 0

    def beat(self) -> None:
        if time.monotonic() >= self.hand_back_at:
            self.stop_all()
        leases, lease = self._store.leases, self._lease
        interrupts = self.presence.beat()
        self._make_room_for_urgent_units()
        if interrupts == self._interrupts and time.monotonic() < self._renew_at:
            return
        units = dict(self._units)
        for token, state in leases.renew([unit.lease for unit in units.values()], lease).items():
            units[token].stop(at_once=state == "lost")
        self.announce()
        self._interrupts, self._renew_at = interrupts, time.monotonic() + lease / 5

    def stop_all(self) -> None:
        for unit in list(self._units.values()):
            unit.stop(at_once=True)

    def announce(self, *, leaving: bool = False) -> None:
        me, caller = self._identity, self._caller
        if leaving:
            self.presence.leave()
        answered, self._announced_at = caller.last_answer > self._announced_at, time.time()
        self._store.registry.announce(
            me.queue,
            me.name,
            me.profile,
            lifetime=0 if leaving else self._lease * (OWNER_LIFETIME if me.owned else 1),
            owned=me.owned,
            answered=answered,
            limited=caller.limited_models(),
            breakers=caller.model_breakers(),
        )

    def _make_room_for_urgent_units(self) -> None:
        """Under a tight rate limit every slot is full of waiting calls, and one might not free up for minutes."""
        before, self._urgent_waiting = self._urgent_waiting, 0
        if self._caller.limited_models():
            self._urgent_waiting = self._store.queues.depths(self._identity.queue).urgent
            others = [unit for unit in list(self._units.values()) if not unit.lease.urgent]
            for unit in sorted(others, key=lambda unit: unit.rank, reverse=True)[
                : min(before, self._urgent_waiting)
            ]:
                unit.stop(at_once=False)
