"""Circuit breakers that many processes share through Redis."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any

from pybreaker import CircuitBreaker, CircuitBreakerListener

from teamgate.batching import Batcher
from teamgate.breaker_store import BreakerStore, LocalStore
from teamgate.circuit import BreakerSettings, Circuit, Permit

MAX_ERROR = 500


class BreakerOpen(Exception):
    """The call was not made, because its breaker is open or somebody else is probing."""

    def __init__(self, name: str, circuit: Circuit) -> None:
        super().__init__(f"{name} is {'held open' if circuit.held else 'open'}: {circuit.cause}")
        self.name, self.circuit = name, circuit


class SharedBreakers:
    """Breakers by name. `client` is a synchronous redis-py client, or None to share them only in this process.

    Creating this resets nothing.
    """

    def __init__(
        self, client: Any, settings: BreakerSettings | None = None, *, prefix: str = "teamgate"
    ) -> None:
        self._store = BreakerStore(client, prefix) if client is not None else LocalStore()
        self._settings = settings or BreakerSettings()
        self._reads: Batcher[Sequence[str], None] = Batcher(self._read_all)
        self._read_at: dict[str, float] = {}
        self._local: dict[str, CircuitBreaker] = {}  # They follow the shared ones, and tell the listeners.

    def names(self) -> list[str]:
        return self._store.names()

    def read(self, names: Sequence[str]) -> tuple[float, list[Circuit]]:
        """Redis's time, and each breaker's state."""
        return self._store.read(names) if names else (0.0, [])

    def register(self, name: str) -> None:
        """List the breaker before its first call. One that exists stays as it is."""
        self._store.change(name, lambda circuit, now: (circuit, None))

    @contextmanager
    def listening(self, name: str, listener: CircuitBreakerListener) -> Iterator[CircuitBreaker]:
        """Tell a pybreaker listener of each transition, whichever process made it, at the next call or `refresh`.

        Here a breaker is half-open while a probe is due, and open again while somebody is making it.
        """
        if name not in self._local:
            self._local[name] = CircuitBreaker(name=name)
            self._notify(name)
        self._local[name].add_listener(listener)
        try:
            yield self._local[name]
        finally:
            self._local[name].remove_listener(listener)

    async def refresh(self, names: Sequence[str]) -> None:
        await self._reads.submit(names)
        for name in names:
            self._notify(name)

    def known_refusal(self, name: str) -> BreakerOpen | None:
        """The error that a call would get, if it wasn't closed when this process last looked. Makes no request."""
        circuit = self._store.last_seen.get(name)
        return BreakerOpen(name, circuit) if circuit and circuit.state != "closed" else None

    def hold(self, name: str, reason: str = "held open by an operator") -> None:
        """Keep the breaker open, with no probes, until `reset`."""
        self._store.change(name, lambda circuit, now: (circuit.hold(now, self._settings, reason), None))

    def reset(self, name: str) -> None:
        self._store.change(name, lambda circuit, now: (circuit.reset(now, self._settings), None))

    @asynccontextmanager
    async def calling(
        self,
        name: str,
        *,
        is_failure: Callable[[Exception], bool] = lambda _: True,
        source: str | Callable[[], str | None] | None = None,
        max_age: float = 0,
    ) -> AsyncIterator[None]:
        """Run the block as one call, or raise BreakerOpen. Calls stay concurrent: no lock is held.

        A cancellation, or an error that `is_failure` rejects, counts neither way. Failures that share a
        `source` count once. If only the call can tell its source, pass a function. A reading that is at most
        `max_age` seconds old may admit the call, which saves a request.
        """
        permit = await self._admit(name, max_age)
        renewing = asyncio.create_task(self._keep_turn(name, permit)) if permit.is_probe else None
        failure: str | None = None
        succeeded = False
        try:
            yield
            succeeded = True
        except Exception as error:
            failure = str(error)[:MAX_ERROR] if is_failure(error) else None
            raise
        finally:
            if renewing:
                renewing.cancel()
            await self._report(name, permit, succeeded, failure, source() if callable(source) else source)

    def _read_all(self, requests: list[Sequence[str]]) -> list[None]:
        read_at = {name: time.monotonic() for names in requests for name in names}
        self.read(list(read_at))
        self._read_at |= read_at
        return [None] * len(requests)

    def _notify(self, name: str) -> None:
        local, circuit = self._local.get(name), self._store.last_seen.get(name)
        if local and circuit:
            due = circuit.probe_is_due(self._store.last_time)
            state = "closed" if circuit.state == "closed" else "half-open" if due else "open"
            if state != local.current_state:
                {"closed": local.close, "half-open": local.half_open, "open": local.open}[state]()

    async def _admit(self, name: str, max_age: float) -> Permit:
        if time.monotonic() - self._read_at.get(name, -math.inf) >= max_age:
            await self.refresh([name])
        circuit = self._store.last_seen[name]
        if circuit.state == "closed" and self._store.is_stored(name):
            return Permit(circuit.generation)
        permit = await self._change(name, lambda circuit, now: circuit.admit(now, self._settings))
        if permit is None:
            raise BreakerOpen(name, self._store.last_seen[name])
        return permit

    async def _keep_turn(self, name: str, permit: Permit) -> None:
        """A slow probe keeps its turn; a dead prober's runs out."""
        lease = self._settings.probe_lease
        while True:
            await asyncio.sleep(lease / 3)
            with suppress(Exception):
                await self._change(name, lambda circuit, now: (circuit.set_turn(permit, now + lease), permit))

    async def _report(
        self, name: str, permit: Permit, succeeded: bool, error: str | None, source: str | None
    ) -> None:
        def step(circuit: Circuit, now: float) -> tuple[Circuit, None]:
            if error is not None:
                return circuit.fail(permit, now, self._settings, error, source), None
            if succeeded:
                return circuit.succeed(permit, now, self._settings), None
            return circuit.set_turn(permit, now), None

        # Every admission has a recent last_seen, so the usual success costs no request.
        if error is not None or permit.is_probe or (succeeded and not self._store.last_seen[name].is_clean):
            with suppress(Exception):  # An answer that has been paid for must not be lost to a Redis outage.
                await self._change(name, step)

    async def _change(
        self, name: str, step: Callable[[Circuit, float], tuple[Circuit, Permit | None]]
    ) -> Permit | None:
        permit = await asyncio.to_thread(self._store.change, name, step)
        self._notify(name)
        return permit
