"""Models that reject the workers' key or settings. That is no outage, so no breaker counts it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from reviewfleet.errors import StoreError
from reviewfleet.store.connection import Connection
from reviewfleet.store.views import BatchView
from teamgate.breaker_store import RETENTION

SHOWN_FOR = 900  # Seconds, unless it has paused a batch, which then makes no more calls.


class Refusals:
    """They are only for display, so writing one never holds up a call."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def note(self, breaker: str, why: str) -> None:
        def write(client: Any) -> None:
            refusal = json.dumps({"format": 1, "at": self._connection.now(patience=0), "why": why})
            client.pipeline().hset(_key(breaker), breaker, refusal).expire(_key(breaker), RETENTION).execute()

        with suppress(StoreError):
            self._connection.request(write, patience=0)

    def clear(self, breaker: str) -> None:
        """For every key and URL of that model, since mending either gives it another breaker."""
        with suppress(StoreError):
            self._connection.request(lambda client: client.delete(_key(breaker)), patience=0)

    def current(
        self, breakers: Mapping[str, float], batches: Sequence[BatchView], now: float
    ) -> dict[str, str]:
        """Why each breaker's model is refused, for those that are. Each comes with the time of its last outage."""

        def read(client: Any) -> Iterator[tuple[str, str | None]]:
            pipeline = client.pipeline(transaction=False)
            for name in breakers:
                pipeline.hget(_key(name), name)
            return zip(breakers, pipeline.execute(), strict=True)

        paused = [batch.created for batch in batches if batch.paused and batch.pause_cause == "setup"]
        since = min([now - SHOWN_FOR, *paused])
        found = {name: json.loads(stored) for name, stored in self._connection.request(read) if stored}
        return {
            name: refusal["why"]
            for name, refusal in found.items()
            if refusal["at"] >= max(since, breakers[name])
        }


def _key(breaker: str) -> str:
    return f"rf:refusals:{breaker.rpartition('@')[0]}"
