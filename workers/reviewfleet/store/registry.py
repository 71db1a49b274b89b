"""Which workers are alive, and what they offer."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from reviewfleet.config import DEFAULT_MODEL, PART_SIZE, Config
from reviewfleet.digests import digest
from reviewfleet.store.connection import Connection
from reviewfleet.store.views import FORMAT


@dataclass(frozen=True)
class Profile:
    """What a queue's workers tell submitters. It holds no credential."""

    models: dict[str, dict[str, Any]] = field(default_factory=dict)
    retention: int = 90 * 86_400
    tools: list[str] = field(default_factory=list)
    equipment: str = ""  # Differs when the tools or the policy do.
    part_size: int = PART_SIZE
    format: int = FORMAT

    @classmethod
    def of(cls, config: Config, default_fingerprint: str | None = None) -> "Profile":
        """A client that the caller brought has a `default_fingerprint` that no configuration shows."""
        prints = {name: model.fingerprint for name, model in config.models.items()}
        prints |= {DEFAULT_MODEL: default_fingerprint} if default_fingerprint else {}
        models = {
            name: {
                "label": model.label,
                "url": model.public_url,
                "concurrency": model.concurrency,
                "fingerprint": prints[name],
                "chain": digest([prints[each] for each in (name, *model.fallback)]),
                **model.model_dump(include={"requests_per_minute", "tokens_per_minute"}),
            }
            for name, model in config.models.items()
        }
        equipment = digest(config.model_dump(mode="json", include={"tools", "policy"}))
        return cls(
            models,
            max(1, round(config.retention_days * 86_400)),
            list(config.tools),
            equipment,
            config.part_size,
        )

    def find_model(self, choice: str) -> str | None:
        """The name of the model that `choice`, a name or a `provider:name` label, means."""
        by_label = (name for name, model in self.models.items() if model["label"] == choice)
        return choice if choice in self.models else next(by_label, None)


@dataclass(frozen=True)
class Totals:
    """`counts` has pending, running and parked as they are now. Its done, failed, cancelled, calls,
    prompt_tokens and completion_tokens only ever rise. One that is absent is 0. Parked jobs are pending too.
    """

    counts: dict[str, int]
    queued: dict[str, int]  # By lane: QUEUE for urgent jobs, QUEUE:3 for started ones, QUEUE:6 for new ones.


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
    ) -> None:
        """`owned`: the queue has this one worker, and its jobs end with it.

        `answered`: a provider has answered this worker since it last announced itself.
        `limited`: the models whose rate limit its calls are waiting for.
        """
        offer = json.dumps(asdict(profile))
        self._connection.script(
            "announce",
            queue,
            worker,
            lifetime,
            offer,
            profile.retention,
            int(owned),
            int(answered),
            ", ".join(limited),
            patience=0,
        )

    def workers(self, queue: str) -> list[str]:
        now = self._connection.now()
        return list(
            self._connection.request(lambda client: client.zrangebyscore(f"rf:workers:{queue}", now, "+inf"))
        )

    def profile(self, queue: str) -> Profile | None:
        """What the queue's latest worker offered, even if none is alive now."""
        stored = self._connection.request(lambda client: client.get(f"rf:profile:{queue}"))
        if stored is None:
            return None
        known = {part.name for part in fields(Profile)}
        return Profile(**{name: value for name, value in json.loads(stored).items() if name in known})

    def last_answer(self, queue: str) -> float:
        """When a provider last answered any of the queue's workers, on Redis's clock."""
        return float(self._connection.request(lambda client: client.get(f"rf:answered:{queue}")) or 0)

    def limited_models(self, queue: str) -> str | None:
        labels: str | None = self._connection.request(lambda client: client.get(f"rf:limited:{queue}"))
        return labels

    def totals(self) -> Totals:
        counts, lanes = self._connection.script("totals", patience=0)
        return Totals(
            {name: int(count) for name, count in zip(counts[::2], counts[1::2], strict=True)}, dict(lanes)
        )

    def abandoned_queues(self) -> list[str]:
        now = self._connection.now()
        return list(self._connection.request(lambda client: client.zrangebyscore("rf:owners", "-inf", now)))

    def forget_owner(self, queue: str) -> None:
        self._connection.request(lambda client: client.zrem("rf:owners", queue))
