"""The state of the watched catalogues: who has each one's turn, its last run, what was told, and its unsent messages."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from reviewfleet.errors import StoreError
from reviewfleet.store.connection import Connection, to_json

FORMAT = 1
LEASE = 10.0  # Seconds after which another watcher takes a dead one's place.
KEPT = 400 * 86_400  # Longer than a yearly schedule waits.
LISTED = 35 * 86_400  # An entry that was taken out of the configuration leaves Flower after this.
_INDEX = "rf:watches"

Role = Literal["beat", "run"]  # Firing an entry's schedule; running it and sending its messages.


@dataclass(frozen=True)
class WatchView:
    name: str
    schedule: str
    next: float
    due: str  # When the schedule fired, until a run has ended for that.
    tries: int  # Runs that have begun since one ended.
    finished: float
    outcome: str
    summary: str
    batch_id: str
    is_watched: bool
    is_busy: bool
    unsent: int


class Watches:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def hold(self, entry_id: str, role: Role, token: str) -> bool:
        return bool(self._connection.script("watch_hold", _key(entry_id, role), token, int(LEASE * 1000)))

    def release(self, entry_id: str, role: Role, token: str) -> None:
        self._connection.script("watch_release", _key(entry_id, role), token, patience=0)

    def note(self, entry_id: str, **fields: str | float) -> None:
        def write(client: Any) -> None:
            steps, now = client.pipeline(), time.time()
            steps.hset(_key(entry_id), mapping={"format": FORMAT, **fields}).expire(_key(entry_id), KEPT)
            steps.zadd(_INDEX, {entry_id: now}).zremrangebyscore(_INDEX, 0, now - LISTED).expire(_INDEX, KEPT)
            steps.execute()

        self._connection.request(write)

    def view(self, entry_id: str) -> WatchView:
        def read(client: Any) -> Any:
            steps = client.pipeline().hgetall(_key(entry_id)).hlen(_key(entry_id, "outbox"))
            return steps.exists(_key(entry_id, "beat")).exists(_key(entry_id, "run")).execute()

        fields, unsent, is_watched, is_busy = self._connection.request(read)
        if int(fields.get("format", FORMAT)) > FORMAT:
            raise StoreError(f"a newer reviewfleet has watched {fields.get('name')}; upgrade this one")
        return WatchView(
            name=fields.get("name", ""),
            schedule=fields.get("schedule", ""),
            next=float(fields.get("next", 0)),
            due=fields.get("due", ""),
            tries=int(fields.get("tries", 0)),
            finished=float(fields.get("finished", 0)),
            outcome=fields.get("outcome", ""),
            summary=fields.get("summary", ""),
            batch_id=fields.get("batch_id", ""),
            is_watched=bool(is_watched),
            is_busy=bool(is_busy),
            unsent=unsent,
        )

    def all(self) -> list[WatchView]:
        ids = self._connection.request(
            lambda client: client.zrangebyscore(_INDEX, time.time() - LISTED, "inf")
        )
        return sorted(map(self.view, ids), key=lambda each: each.name)

    def told(self, entry_id: str) -> str | None:
        told: str | None = self._connection.request(lambda client: client.get(_key(entry_id, "told")))
        return told

    def finish(
        self, entry_id: str, token: str, due: str, told: str, messages: Mapping[str, str], **fields: str
    ) -> bool:
        """False if another run has taken the lease. An empty `told` leaves the stored one."""
        ending = to_json({"format": str(FORMAT), "finished": str(time.time()), **fields})
        arguments = (_key(entry_id), token, KEPT, due, told, to_json(messages), ending)
        return bool(self._connection.script("watch_finish", *arguments))

    def outbox(self, entry_id: str) -> dict[str, str]:
        return dict(self._connection.request(lambda client: client.hgetall(_key(entry_id, "outbox"))))

    def keep_message(self, entry_id: str, message_id: str, text: str) -> None:
        key = _key(entry_id, "outbox")
        self._connection.request(
            lambda client: client.pipeline().hset(key, message_id, text).expire(key, KEPT).execute()
        )

    def drop_message(self, entry_id: str, message_id: str) -> None:
        self._connection.request(lambda client: client.hdel(_key(entry_id, "outbox"), message_id))


def _key(entry_id: str, *part: str) -> str:
    return ":".join(("rf:watch", entry_id, *part))
