"""Which workers are alive, and what they offer."""

import json
import secrets
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import redis

from reviewfleet.store.connection import Connection
from reviewfleet.store.constants import PRESENCE
from reviewfleet.store.profile import Profile

RETRY = 0.5


class Registry:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def announce(
        self,
        queue: str,
        worker: str,
        profile: Profile,
        *,
        lifetime: float,
        owned: bool,
        answered: bool,
        limited: Sequence[str],
        breakers: Sequence[str],
    ) -> None:
        """`owned`: the queue has this one worker, and its jobs end with it.

        `answered`: a provider has answered this worker since it last announced itself.
        `limited`: the models whose rate limit its calls are waiting for.
        `breakers`: those of its models.
        """
        offer = (
            json.dumps(asdict(profile)),
            profile.retention,
            int(owned),
            int(answered),
            ", ".join(limited),
        )
        self._connection.script("announce", queue, worker, lifetime, *offer, *breakers, patience=0)

    def workers(self, queue: str) -> list[str]:
        now = self._connection.now()
        return list(
            self._connection.request(lambda client: client.zrangebyscore(f"rf:workers:{queue}", now, "+inf"))
        )

    def profiles(self, queue: str) -> list[Profile]:
        """Those of the queue's live workers."""
        return self._read_profiles([f"rf:profile:{queue}:{worker}" for worker in self.workers(queue)])

    def profile(self, queue: str) -> Profile | None:
        """What the queue's live workers offer between them. If none is alive, what the last one offered."""
        profiles = self.profiles(queue) or self._read_profiles([f"rf:profile:{queue}"])
        return Profile.merge(profiles) if profiles else None

    def _read_profiles(self, keys: list[str]) -> list[Profile]:
        stored = self._connection.request(lambda client: client.mget(keys)) if keys else []
        return [Profile.from_json(text) for text in stored if text]

    def last_answer(self, queue: str) -> float:
        """When a provider last answered any of the queue's workers, on Redis's clock."""
        return float(self._connection.request(lambda client: client.get(f"rf:answered:{queue}")) or 0)

    def limited_models(self, queue: str) -> str | None:
        labels: str | None = self._connection.request(lambda client: client.get(f"rf:limited:{queue}"))
        return labels

    def totals(self) -> Counter[str]:
        """The fleet's pending, running and parked jobs now. Its done, failed, cancelled and usage only ever rise."""
        counts = self._connection.request(lambda client: client.hgetall("rf:totals"), patience=0)
        return Counter({name: int(count) for name, count in counts.items()})

    def abandoned_queues(self) -> list[str]:
        now = self._connection.now()
        return list(self._connection.request(lambda client: client.zrangebyscore("rf:owners", "-inf", now)))

    def forget_owner(self, queue: str) -> None:
        self._connection.request(lambda client: client.zrem("rf:owners", queue))


class Presence:
    """A worker's open connection to Redis, whose end shows its death long before its leases run out."""

    def __init__(self, connection: Connection, queue: str, name: str, *, is_watched: bool) -> None:
        self.instance = secrets.token_hex(6)  # A name comes back when a worker is started again.
        self._connection = connection
        self._who = f"{queue} {name}" if is_watched else ""
        self._subscription: Any = None
        self._subscribe_at = 0.0

    def beat(self) -> str:
        """Returns a value that changes whenever some running job should stop."""
        interrupts, listeners = self._connection.script("beat", self.instance, self._who, patience=0)
        if self._who and listeners == 0 and time.monotonic() >= self._subscribe_at:
            self._subscribe()
            self._subscribe_at = time.monotonic() + RETRY
            return self.beat()
        return str(interrupts)

    def leave(self) -> None:
        self._who = ""
        try:
            self.beat()
        finally:
            self._unsubscribe()

    def _subscribe(self) -> None:
        self._unsubscribe()
        with suppress(redis.RedisError):  # Where subscribing is forbidden, leases alone show a death.
            self._subscription = self._connection.redis.pubsub()
            self._subscription.subscribe(PRESENCE + self.instance)
            self._subscription.get_message(timeout=RETRY / 2)

    def _unsubscribe(self) -> None:
        if self._subscription:
            self._subscription.close()
