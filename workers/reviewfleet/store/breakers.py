"""The fleet's breakers: teamgate's, on this store's connection, with what operators want to know of each."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from reviewfleet.store.connection import Connection
from reviewfleet.store.constants import ON_BREAKER
from teamgate.breaker_store import RETENTION
from teamgate.breakers import SharedBreakers
from teamgate.circuit import BreakerSettings


@dataclass(frozen=True)
class BreakerView:
    name: str
    state: str
    held: bool
    failures: int
    last_error: str | None
    next_probe_in: float | None  # None when closed, held, or being probed.
    agents: list[str]
    parked: int
    transitions: list[dict[str, Any]]  # Oldest first, each with at, state and reason.

    @property
    def kind(self) -> str:
        return self.name.partition(":")[0]

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind, **asdict(self)}


class Breakers:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.shared = self.with_settings(BreakerSettings())

    def with_settings(self, settings: BreakerSettings) -> SharedBreakers:
        return SharedBreakers(_PatientClient(self._connection), settings)

    def note_agent(self, name: str, agent: str) -> None:
        """Remember that `agent` depends on this breaker."""
        key = f"rf:dependants:{name}"
        self._connection.request(
            lambda client: client.pipeline().sadd(key, agent).expire(key, RETENTION).execute()
        )

    def claim_wake_up(self, name: str, seconds: float) -> bool:
        """True for one caller in the fleet every `seconds`: the one that wakes a job to probe with."""
        return bool(self._connection.script("once", f"rf:waking:{name}", seconds, ""))

    def views(self) -> list[BreakerView]:
        """Every breaker, those that aren't closed first, then models before agents."""
        names = self.shared.names()
        now, circuits = self.shared.read(names)
        details = self._connection.request(partial(_details, names))
        views = [
            BreakerView(
                name=name,
                state=circuit.state,
                held=circuit.held,
                failures=circuit.failures,
                last_error=circuit.last_error,
                next_probe_in=(
                    round(max(circuit.probe_at - now, 0), 1)
                    if (circuit.state == "open" and not circuit.held) or circuit.probe_is_due(now)
                    else None
                ),
                agents=sorted(agents),
                parked=parked,
                transitions=[transition.model_dump() for transition in circuit.transitions],
            )
            for name, circuit, agents, parked in zip(
                names, circuits, details[::2], details[1::2], strict=True
            )
        ]
        return sorted(views, key=lambda view: (view.state == "closed", view.kind != "model"))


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
        pipeline.smembers(f"rf:dependants:{name}").zcard(f"rf:parked:{ON_BREAKER}{name}")
    return pipeline.execute()
