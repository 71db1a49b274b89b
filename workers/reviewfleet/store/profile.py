"""What a worker tells submitters, and other workers, about itself. It holds no credential."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from importlib.metadata import version
from typing import Any

from reviewfleet.checks import own_rule_names
from reviewfleet.config import DEFAULT_MODEL, PART_SIZE, Config, Price
from reviewfleet.models.pricing import price_of
from reviewfleet.plugins import load_plugins
from reviewfleet.records.digests import digest
from reviewfleet.store.constants import FORMAT


@dataclass(frozen=True)
class Profile:
    models: dict[str, dict[str, Any]] = field(default_factory=dict)
    retention: int = 90 * 86_400
    tools: list[str] = field(default_factory=list)
    rules: list[str] = field(default_factory=list)  # From plug-ins.
    equipment: str = ""  # Differs when the tools or the policy do.
    part_size: int = PART_SIZE
    setup: str = ""  # Equal for two workers that can serve the same jobs.
    started: float = 0
    format: int = FORMAT

    @classmethod
    def of(cls, config: Config, default_fingerprint: str | None = None) -> "Profile":
        """A caller's own model client has a `default_fingerprint` that no configuration shows."""
        load_plugins()
        models = {
            name: {
                "label": model.label,
                "url": model.public_url,
                "concurrency": model.concurrency,
                "context": model.context,
                "fingerprint": (name == DEFAULT_MODEL and default_fingerprint) or model.fingerprint,
                "price": price.model_dump() if (price := price_of(model)) else None,
                **model.model_dump(
                    mode="json", include={"requests_per_minute", "tokens_per_minute", "fallback"}
                ),
            }
            for name, model in config.models.items()
        }
        servers = [server.model_dump(exclude={"start_timeout"}) for server in config.mcp_servers.values()]
        return cls(
            models,
            retention=max(1, round(config.retention_days * 86_400)),
            tools=[*config.tools, *(name for server in servers for name in server["tools"])],
            rules=sorted(own_rule_names()),
            equipment=digest(config.model_dump(mode="json", include={"tools", "policy"}), *servers),
            part_size=config.part_size,
            setup=digest(config.fingerprint, version("reviewfleet"), *sorted(own_rule_names()), length=12),
            started=time.time(),
        )

    @classmethod
    def from_json(cls, text: str) -> "Profile":
        known = {part.name for part in fields(cls)}
        return cls(**{name: value for name, value in json.loads(text).items() if name in known})

    @classmethod
    def merge(cls, profiles: Sequence["Profile"]) -> "Profile":
        """All that any of them offers. Where they differ, the one that started last decides."""
        by_age = sorted(profiles, key=lambda profile: profile.started)
        offered = [pair for profile in by_age for pair in profile.models.items()]
        models = dict(offered)
        # A name that means two models can't stand for either, so whoever asks for one gets it by its label.
        contested = {name for name, model in offered if model["label"] != models[name]["label"]}
        models |= {model["label"]: model for name, model in offered if name in contested}
        tools = sorted({tool for profile in profiles for tool in profile.tools})
        return replace(
            by_age[-1],
            models=models,
            tools=tools,
            rules=sorted({name for each in profiles for name in each.rules}),
        )

    def find_model(self, choice: str) -> str | None:
        """The name of the model that `choice`, a name or a `provider:name` label, means."""
        by_label = (name for name, model in self.models.items() if model["label"] == choice)
        return choice if choice in self.models else next(by_label, None)

    def model(self, choice: str) -> dict[str, Any]:
        return self.models.get(self.find_model(choice) or "", {})

    def price(self, choice: str) -> Price | None:
        rates = self.model(choice).get("price")
        return Price.model_validate(rates, extra="ignore") if rates else None
