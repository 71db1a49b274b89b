"""A breaker's state and its transitions, as pure functions. pybreaker decides; the caller keeps the clock.

pybreaker's own `call()` holds a lock for the whole call and admits everyone when half-open. So a call
is admitted here, made with no lock held, and its outcome is then replayed through a pybreaker breaker.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, Self, cast

import pybreaker
from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt

State = Literal["closed", "open", "half-open"]
KEPT_TRANSITIONS = 20


class BreakerSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    fail_max: PositiveInt = 5
    reset_timeout: PositiveFloat = 10
    max_reset_timeout: PositiveFloat = 120
    probe_lease: PositiveFloat = 10


class Transition(BaseModel):
    at: float
    state: State
    reason: str


@dataclass(frozen=True)
class Permit:
    """Leave to make one call."""

    generation: int
    is_probe: bool = False


class Circuit(BaseModel):
    """One breaker, as stored. Times are seconds on Redis's clock."""

    model_config = ConfigDict(frozen=True, extra="allow")

    format: int = 1
    state: State = "closed"
    generation: int = 0  # Rises with every transition and probe. An older call's outcome is stale news.
    failures: int = 0
    sources: tuple[str, ...] = ()
    last_error: str | None = None
    wait: float = 0
    probe_at: float = 0  # When open, the next probe's time. When half-open, the end of the prober's turn.
    held: bool = False
    transitions: tuple[Transition, ...] = ()

    @property
    def is_clean(self) -> bool:
        return self.state == "closed" and not self.failures

    def probe_is_due(self, now: float) -> bool:
        return self.state != "closed" and not self.held and now >= self.probe_at

    def would_admit(self, now: float) -> bool:
        return self.state == "closed" or self.probe_is_due(now)

    def admit(self, now: float, settings: BreakerSettings) -> tuple[Self, Permit | None]:
        if self.state == "closed":
            return self, Permit(self.generation)
        if not self.probe_is_due(now):
            return self, None
        machine = self._machine(settings)
        machine.half_open()
        probing = self._move(machine, now, "a probe is let through", probe_at=now + settings.probe_lease)
        return probing, Permit(probing.generation, is_probe=True)

    def succeed(self, permit: Permit, now: float, settings: BreakerSettings) -> Self:
        if self._is_stale(permit) or self.is_clean:
            return self
        machine = self._machine(settings)
        machine.call(lambda: None)
        return self._move(machine, now, "the probe succeeded", sources=(), wait=0)

    def fail(
        self, permit: Permit, now: float, settings: BreakerSettings, error: str, source: str | None
    ) -> Self:
        """Failures that share a `source` count once, so that one bad input can't open a breaker."""
        if self._is_stale(permit) or (source in self.sources and not permit.is_probe):
            return self
        machine = self._machine(settings)
        with suppress(_Replayed, pybreaker.CircuitBreakerError):
            machine.call(_replay_failure)
        cap = max(settings.max_reset_timeout, settings.reset_timeout)
        wait = min(2 * self.wait, cap) if permit.is_probe else settings.reset_timeout
        sources = (*self.sources, source)[-settings.fail_max :] if source else self.sources
        reason = "the probe failed" if permit.is_probe else f"{machine.fail_counter} failures in a row"
        return self._move(
            machine, now, reason, last_error=error, sources=sources, wait=wait, probe_at=now + wait
        )

    def set_turn(self, permit: Permit, until: float) -> Self:
        """Extend a prober's turn, or end it when its call said nothing about the service's health."""
        return (
            self
            if self._is_stale(permit) or not permit.is_probe
            else self.model_copy(update={"probe_at": until})
        )

    def hold(self, now: float, settings: BreakerSettings, reason: str) -> Self:
        machine = self._machine(settings)
        machine.open()
        return self._move(machine, now, reason, force=True, held=True, last_error=reason)

    def reset(self, now: float, settings: BreakerSettings) -> Self:
        machine = self._machine(settings)
        machine.close()
        return self._move(machine, now, "reset by an operator", force=True, held=False, sources=(), wait=0)

    def _is_stale(self, permit: Permit) -> bool:
        return permit.generation != self.generation

    def _machine(self, settings: BreakerSettings) -> pybreaker.CircuitBreaker:
        storage = pybreaker.CircuitMemoryStorage(self.state)
        storage._fail_counter = self.failures
        return pybreaker.CircuitBreaker(fail_max=settings.fail_max, state_storage=storage)

    def _move(
        self,
        machine: pybreaker.CircuitBreaker,
        now: float,
        reason: str,
        *,
        force: bool = False,
        **changes: object,
    ) -> Self:
        state = cast(State, machine.current_state)
        changes |= {"state": state, "failures": machine.fail_counter}
        if force or state != self.state or state == "half-open":
            changes["generation"] = self.generation + 1
        if force or state != self.state:
            latest = Transition(at=now, state=state, reason=reason)
            changes["transitions"] = (*self.transitions, latest)[-KEPT_TRANSITIONS:]
        return self.model_copy(update=changes)


class _Replayed(Exception):
    pass


def _replay_failure() -> None:
    raise _Replayed
