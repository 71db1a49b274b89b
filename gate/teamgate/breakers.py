"""Circuit breakers that many processes share through Redis."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

from teamgate.batching import Batcher
from teamgate.breaker_store import BreakerStore
from teamgate.circuit import BreakerSettings, Circuit, Permit

MAX_ERROR = 500


class BreakerOpen(Exception):
    """The call was not made, because its breaker is open or somebody else is probing."""

    def __init__(self, name: str, circuit: Circuit) -> None:
        super().__init__(f"{name} is {'held open' if circuit.held else 'open'}: {circuit.last_error}")
        self.name = name


class SharedBreakers:
    """Breakers by name. `client` is a synchronous redis-py client. Creating this resets nothing."""

    def __init__(
        self, client: Any, settings: BreakerSettings | None = None, *, prefix: str = "teamgate"
    ) -> None:
        self._store = BreakerStore(client, prefix)
        self._settings = settings or BreakerSettings()
        self._reads: Batcher[str, Circuit] = Batcher(self._read_each)

    def names(self) -> list[str]:
        return self._store.names()

    def read(self, names: Sequence[str]) -> tuple[float, list[Circuit]]:
        """Redis's time, and each breaker's state."""
        return self._store.read(names) if names else (0.0, [])

    def register(self, name: str) -> None:
        """List the breaker before its first call. One that exists stays as it is."""
        self._store.change(name, lambda circuit, now: (circuit, None))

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
        source: str | None = None,
    ) -> AsyncIterator[None]:
        """Run the block as one call, or raise BreakerOpen. Calls stay concurrent: no lock is held.

        A cancellation, or an error that `is_failure` rejects, counts neither way.
        """
        permit = await self._admit(name)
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
            await self._report(name, permit, succeeded, failure, source)

    def _read_each(self, names: list[str]) -> list[Circuit]:
        distinct = list(set(names))
        circuits = dict(zip(distinct, self._store.read(distinct)[1], strict=True))
        return [circuits[name] for name in names]

    async def _admit(self, name: str) -> Permit:
        circuit = await self._reads.submit(name)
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
            return circuit.succeed(permit, now, self._settings) if succeeded else circuit.set_turn(
                permit, now
            ), None

        # Every admission refreshes last_seen, so the usual success costs no request.
        if error is not None or permit.is_probe or (succeeded and not self._store.last_seen[name].is_clean):
            with suppress(Exception):  # An answer that has been paid for must not be lost to a Redis outage.
                await self._change(name, step)

    async def _change(
        self, name: str, step: Callable[[Circuit, float], tuple[Circuit, Permit | None]]
    ) -> Permit | None:
        return await asyncio.to_thread(self._store.change, name, step)
