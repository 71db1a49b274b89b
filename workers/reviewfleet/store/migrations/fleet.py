"""Brings what earlier releases stored in Redis to format 3.

Each step can be taken twice, and by two processes at once. So a migration that was interrupted is simply begun again.
"""

import json
import logging
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from reviewfleet.errors import StoreError
from reviewfleet.store.connection import Connection
from reviewfleet.store.constants import FORMAT, PAGE

log = logging.getLogger(__name__)

_SIGN = "rf:sequence"  # Earlier releases counted their messages here. It is removed last.
_OLD_KEYS = ("rf:queued:*:[36]", "rf:backlog:*:6:*", "rf:backlogs:*", "rf:lanes", "rf:looked", _SIGN)


def migrate(connection: Connection, *, is_due: bool = False) -> None:
    """It `is_due` if the caller has met an older batch, whatever Redis has evicted."""
    if not (is_due or connection.request(lambda client: client.exists(_SIGN))):
        return
    from reviewfleet.store.migrations import fleet_packs  # It loads the rules.

    refuse_older_workers(connection)
    log.info("bringing the batches that an earlier release stored up to date")
    connection.request(fleet_packs.migrate_answers)
    for batch_id in connection.request(_batch_ids):
        stored, total, spec, finished = connection.request(partial(_read_batch, batch_id))
        # An earlier release's client may have added jobs to an unfinished one.
        if stored and (int(stored) < FORMAT or (int(stored) == FORMAT and not finished)):
            _migrate_batch(connection, batch_id, int(total), spec)
    connection.request(_remove_queues)


def refuse_older_workers(connection: Connection) -> None:
    """A worker that was killed looks alive until its last heartbeat runs out, so this waits to see another."""
    first = connection.request(_older_workers)
    while older := connection.request(_older_workers) if first else {}:
        if any(until != first.get(name) for name, until in older.items()):
            names = ", ".join(sorted(older))
            raise StoreError(
                f"workers of an earlier reviewfleet are running ({names}), and can't share Redis "
                "with this one; stop them, and start again"
            )
        time.sleep(0.2)


def _older_workers(client: Any) -> dict[str, float]:
    """Each with the time until which it counts as alive."""
    now, older = client.time()[0], {}
    for key in client.scan_iter("rf:workers:*", count=20 * PAGE):
        for name, until in client.zrangebyscore(key, now + 1, "+inf", withscores=True):
            profile = client.get(f"rf:profile:{key.removeprefix('rf:workers:')}:{name}")
            if json.loads(profile or "{}").get("format", 1) < FORMAT:
                older[name] = until
    return older


def _batch_ids(client: Any) -> list[str]:
    return [key.removeprefix("rf:batch:") for key in client.scan_iter("rf:batch:*", count=20 * PAGE)]


def _read_batch(batch_id: str, client: Any) -> Any:
    return client.hmget(f"rf:batch:{batch_id}", "format", "total", "spec", "finished")


def _migrate_batch(connection: Connection, batch_id: str, total: int, spec: str) -> None:
    from reviewfleet.store.migrations import fleet_packs

    body = connection.request(lambda client: client.hget(f"rf:spec:{spec}", "body"))
    team = json.loads(body or "{}").get("manifest", {})
    agents = team.get("agents_manifest", [])
    readers = " ".join(
        agent["name"] for agent in agents if agent.get("role") == "detect" and team.get("pack")
    )
    judges = " ".join(agent["name"] for agent in agents if agent.get("role") in ("filter", "annotate"))
    connection.request(partial(fleet_packs.migrate_packs, batch_id, total))
    for first in range(1, total + 1, PAGE):
        connection.script("../migrations/jobs", batch_id, first, judges, readers)
    connection.script("expire", batch_id)  # The first release let each result expire by itself.
    connection.request(
        lambda client: client.exists(key := f"rf:batch:{batch_id}") and client.hset(key, "format", FORMAT)
    )


def _remove_queues(client: Any) -> None:
    """Earlier releases wrote Celery's messages themselves. Another program's may be in the same list."""
    for lane in client.hkeys("rf:lanes"):
        for message in _own_messages(client, lane):
            client.lrem(lane, 1, message)
    for pattern in _OLD_KEYS:
        for key in client.scan_iter(pattern, count=20 * PAGE):
            client.unlink(key)


def _own_messages(client: Any, lane: str) -> Iterator[str]:
    for message in client.lrange(lane, 0, -1):
        headers = json.loads(message).get("headers") or {}
        if str(headers.get("id")).endswith(f"~{headers.get('sequence')}"):
            yield message
