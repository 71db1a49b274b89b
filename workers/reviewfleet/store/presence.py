"""A worker's open connection to Redis, whose end shows its death long before its leases run out."""

import secrets
import time
from contextlib import suppress
from typing import Any

import redis

from reviewfleet.store.connection import Connection
from reviewfleet.store.constants import PRESENCE

RETRY = 0.5


class Presence:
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
