"""The fleet's breakers: teamgate's, on this store's connection, with what operators want to know of each."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from reviewfleet.config import HOST_BREAKERS
from reviewfleet.errors import InputError, StoreError
from reviewfleet.store.census import Census, take_census
from reviewfleet.store.connection import Connection
from reviewfleet.store.constants import ON_BREAKER
from reviewfleet.store.views import BatchView
from teamgate.breaker_store import RETENTION
from teamgate.breakers import SharedBreakers
from teamgate.circuit import BreakerSettings, Circuit

SHOWN_FOR = 900  # Seconds, unless it has paused a batch, which then makes no more calls.


@dataclass(frozen=True)
class BreakerView:
    name: str
    state: str
    held: bool
    failures: int
    last_error: str | None
    next_probe_in: float | None  # None when closed, held, or being probed.
    agents: list[str]
    parked: int  # Records.
    transitions: list[dict[str, Any]]  # Oldest first, each with at, state and reason.
    last_error_at: float | None
    hold_reason: str | None
    manifest: str | None  # The name of an agent's, if its submitter gave it.
    blocked_by: (
        str | None
    )  # What the breaker doesn't count: a model's rejected key, or an agent's open models.
    is_unused: bool  # It is of a model, URL or key that no live worker has, so it stops nothing.

    @property
    def kind(self) -> str:
        return self.name.partition(":")[0]

    @property
    def title(self) -> str:
        return _title(self.name)

    @property
    def condition(self) -> str:
        """Its state as operators are told it. Only "closed" means that work gets through."""
        if self.is_unused:
            return "unused"
        if self.held:
            return "held open"
        if self.blocked_by and self.kind == "model":
            return "refused"
        return "unavailable" if self.blocked_by and self.state == "closed" else self.state

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "condition": self.condition, **asdict(self)}


class Breakers:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.refusals = Refusals(connection)
        self.shared = self.with_settings(BreakerSettings())

    def with_settings(self, settings: BreakerSettings) -> SharedBreakers:
        return SharedBreakers(_PatientClient(self._connection), settings)

    def of_hosts(self) -> SharedBreakers:
        """They are listed apart, so that thousands of them don't bury the agents'."""
        return SharedBreakers(_PatientClient(self._connection), HOST_BREAKERS, prefix="teamgate:hosts")

    def note_agent(self, agent: str, own: str, models: list[str]) -> None:
        """Remember that `agent` depends on its own breaker, and on any one of its models'."""

        def note(client: Any) -> None:
            pipeline = client.pipeline()
            for name in (own, *models):
                pipeline.sadd(f"rf:dependants:{name}", agent).expire(f"rf:dependants:{name}", RETENTION)
            pipeline.zadd(f"rf:chains:{own}", {" ".join(models): now}).expire(f"rf:chains:{own}", RETENTION)
            pipeline.execute()

        now = self._connection.now()
        self._connection.request(note)

    def note_manifest(self, fingerprint: str, name: str) -> None:
        key, text = f"rf:manifest:{fingerprint}", name.encode(errors="replace")
        with suppress(StoreError):  # Only for display.
            self._connection.request(lambda client: client.set(key, text, ex=RETENTION), patience=0)

    def claim_wake_up(self, name: str, seconds: float) -> bool:
        """True for one caller in the fleet every `seconds`: the one that wakes a job to probe with."""
        return bool(self._connection.script("once", f"rf:waking:{name}", seconds, ""))

    def unused(self, names: Iterable[str]) -> set[str]:
        """The models' breakers that no live worker has, or if none is alive, that the last ones did not have."""
        live = self._connection.request(lambda client: client.zrange("rf:in_use", 0, -1))
        return {name for name in names if name.startswith("model:")}.difference(live) if live else set()

    def hold(self, name: str, reason: str) -> None:
        if self.unused([name]):
            raise InputError(
                f"no live worker has the model and key of {name}, so holding it would stop nothing"
            )
        self.shared.hold(name, reason)

    def views(self, census: Census | None = None) -> list[BreakerView]:
        """Every breaker, those that aren't closed first, then models before agents, and unused ones last."""
        census = census or take_census(self._connection)
        names = self.shared.names()
        now, circuits = self.shared.read(names)
        details = self._connection.request(partial(_details, names))
        agents, chains, manifests = (dict(zip(names, details[at::3], strict=True)) for at in range(3))
        models = {name: each for name, each in zip(names, circuits, strict=True) if name.startswith("model:")}

        unused = {name for name in self.unused(models) if not census.by_reason[ON_BREAKER + name]}
        models = {name: each for name, each in models.items() if name not in unused}
        failed_at = {name: each.last_error_at or 0 for name, each in models.items()}
        refusals = self.refusals.current(failed_at, census.open_batches, now)

        def blocker(name: str) -> str | None:
            if name.startswith("model:"):
                return refusals.get(name)
            return _open_models([chain.split() for chain in chains[name]], models, refusals, now, census)

        views = [
            BreakerView(
                name=name,
                state=circuit.state,
                held=circuit.held,
                failures=circuit.failures,
                last_error=circuit.last_error,
                next_probe_in=(
                    round(max(circuit.probe_at - now, 0), 1)
                    if name not in unused
                    and ((circuit.state == "open" and not circuit.held) or circuit.probe_is_due(now))
                    else None
                ),
                agents=sorted(agents[name]),
                parked=census.by_reason[ON_BREAKER + name],
                transitions=[transition.model_dump() for transition in circuit.transitions],
                last_error_at=circuit.last_error_at,
                hold_reason=circuit.cause if circuit.held else None,
                manifest=manifests[name],
                blocked_by=blocker(name),
                is_unused=name in unused,
            )
            for name, circuit in zip(names, circuits, strict=True)
        ]
        return sorted(
            views, key=lambda view: (view.is_unused, view.condition == "closed", view.kind != "model")
        )


class _PatientClient:
    """Lets teamgate's scripts ride out a Redis restart, and fail with this store's errors."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def register_script(self, source: str) -> Any:
        script = self._connection.redis.register_script(source)
        return lambda *arguments: self._connection.request(lambda _: script(*arguments))


def _details(names: list[str], client: Any) -> Any:
    pipeline = client.pipeline(transaction=False)
    for name in names:
        pipeline.smembers(f"rf:dependants:{name}").zrevrange(f"rf:chains:{name}", 0, -1)
        pipeline.get(f"rf:manifest:{name.rpartition('@')[2]}")
    return pipeline.execute()


def _title(name: str) -> str:
    return name.rpartition("@")[0] or name


def _open_models(
    chains: list[list[str]], models: dict[str, Circuit], refusals: dict[str, str], now: float, census: Census
) -> str | None:
    """As an agent's guard has it: any one model of its chain that would take a call keeps it available.

    Batches may run one agent on different models. The latest chain counts, and any that records wait for.
    """
    for at, chain in enumerate(chains):
        if not chain or (at and not any(census.by_reason[ON_BREAKER + name] for name in chain)):
            continue
        states = {
            name: "refused" if name in refusals else "open"
            for name in chain
            if name in models and (name in refusals or not models[name].would_admit(now))
        }
        if len(states) == len(chain):
            return ", ".join(f"{_title(name)} is {state}" for name, state in states.items())
    return None


class Refusals:
    """Models that reject the workers' key or settings. That is no outage, so no breaker counts it.

    They are only for display, so writing one never holds up a call.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def note(self, breaker: str, why: str) -> None:
        def write(client: Any) -> None:
            refusal = json.dumps({"format": 1, "at": self._connection.now(patience=0), "why": why})
            client.pipeline().hset(_refusals_key(breaker), breaker, refusal).expire(
                _refusals_key(breaker), RETENTION
            ).execute()

        with suppress(StoreError):
            self._connection.request(write, patience=0)

    def clear(self, breaker: str) -> None:
        """For every key and URL of that model, since mending either gives it another breaker."""
        with suppress(StoreError):
            self._connection.request(lambda client: client.delete(_refusals_key(breaker)), patience=0)

    def current(
        self, breakers: Mapping[str, float], batches: Sequence[BatchView], now: float
    ) -> dict[str, str]:
        """Why each breaker's model is refused, for those that are. Each comes with the time of its last outage."""

        def read(client: Any) -> Iterator[tuple[str, str | None]]:
            pipeline = client.pipeline(transaction=False)
            for name in breakers:
                pipeline.hget(_refusals_key(name), name)
            return zip(breakers, pipeline.execute(), strict=True)

        paused = [batch.created for batch in batches if batch.paused and batch.pause_cause == "setup"]
        since = min([now - SHOWN_FOR, *paused])
        found = {name: json.loads(stored) for name, stored in self._connection.request(read) if stored}
        return {
            name: refusal["why"]
            for name, refusal in found.items()
            if refusal["at"] >= max(since, breakers[name])
        }


def _refusals_key(breaker: str) -> str:
    return f"rf:refusals:{breaker.rpartition('@')[0]}"
