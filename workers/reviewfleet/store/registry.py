"""Which workers are alive, and what they offer."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

from reviewfleet.store.connection import Connection
from reviewfleet.store.profile import Profile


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
