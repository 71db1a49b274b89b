"""Settings of a Redis that lose jobs. INFO shows them even where a provider hides CONFIG."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import redis

from reviewfleet.store.connection import Connection


@dataclass(frozen=True)
class Fitness:
    eviction: str | None = None
    persistence: str | None = None

    @property
    def problems(self) -> list[str]:
        return [each for each in (self.eviction, self.persistence) if each]


def fitness_of(connection: Connection) -> Fitness:
    info, where = connection.request(_info, patience=0), f"Redis at {connection.address}"
    policy = info.get("maxmemory_policy", "noeviction")
    evicts = f"{where} evicts keys when full ({policy}), which loses jobs and results; set maxmemory-policy to noeviction"
    forgets = f"{where} keeps no append-only file, so a restart loses recent jobs and results; set appendonly to yes"
    return Fitness(
        evicts if info.get("maxmemory") and policy != "noeviction" else None,
        forgets if info.get("aof_enabled") == 0 else None,
    )


def _info(client: Any) -> dict[str, Any]:
    with suppress(redis.ResponseError):
        return dict(client.info("memory") | client.info("persistence"))
    return {}
