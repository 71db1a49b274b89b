"""Which workers are alive, and what they offer."""

import json
from dataclasses import asdict, dataclass, field, fields

from reviewfleet.config import Config
from reviewfleet.store.connection import Connection
from reviewfleet.store.views import FORMAT


@dataclass(frozen=True)
class Profile:
    """What a queue's workers tell submitters. It holds no credential."""

    models: dict[str, dict[str, str]] = field(default_factory=dict)
    retention: int = 90 * 86_400
    tools: list[str] = field(default_factory=list)
    format: int = FORMAT

    @classmethod
    def of(cls, config: Config) -> "Profile":
        models = {
            name: {"label": model.label, "url": model.public_url, "fingerprint": model.fingerprint}
            for name, model in config.models.items()
        }
        return cls(models, max(1, round(config.retention_days * 86_400)), list(config.tools))

    def find_model(self, choice: str) -> str | None:
        """The name of the model that `choice`, a name or a `provider:name` label, means."""
        by_label = (name for name, model in self.models.items() if model["label"] == choice)
        return choice if choice in self.models else next(by_label, None)


class Registry:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def announce(self, queue: str, worker: str, profile: Profile, *, lifetime: float, owned: bool) -> None:
        """`owned`: the queue has this one worker, and its jobs end with it."""
        offer = json.dumps(asdict(profile))
        self._connection.script(
            "announce", queue, worker, lifetime, offer, profile.retention, int(owned), patience=0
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

    def abandoned_queues(self) -> list[str]:
        now = self._connection.now()
        return list(self._connection.request(lambda client: client.zrangebyscore("rf:owners", "-inf", now)))

    def forget_owner(self, queue: str) -> None:
        self._connection.request(lambda client: client.zrem("rf:owners", queue))
