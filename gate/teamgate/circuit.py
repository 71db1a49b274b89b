"""A breaker's state and its transitions, as pure functions. pybreaker decides; the caller keeps the clock.

pybreaker's own `call()` holds a lock for the whole call and admits everyone when half-open. So a call
is admitted here, made with no lock held, and its outcome is then replayed through a pybreaker breaker.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, Self, cast

from pybreaker import (
    CircuitBreaker,
    CircuitBreakerError,
    CircuitBreakerListener,
    CircuitBreakerState,
    CircuitMemoryStorage,
)
from pydantic import BaseModel, ConfigDict

from teamgate.breaker_settings import BreakerSettings as BreakerSettings

State = Literal["closed", "open", "half-open"]
KEPT_TRANSITIONS = 20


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
    last_error_at: float | None = None
    wait: float = 0
    probe_at: float = 0  # When open, the next probe's time. When half-open, the end of the prober's turn.
    held: bool = False
    hold_reason: str | None = None
    transitions: tuple[Transition, ...] = ()

    @property
    def is_clean(self) -> bool:
        return self.state == "closed" and not self.failures

    @property
    def cause(self) -> str | None:
        """Why it refuses calls. The first release stored a hold's reason as the last error."""
        return (self.held and self.hold_reason) or self.last_error

    def probe_is_due(self, now: float) -> bool:
        return self.state != "closed" and not self.held and now >= self.probe_at

    def would_admit(self, now: float) -> bool:
        return self.state == "closed" or self.probe_is_due(now)

    def admit(self, now: float, settings: BreakerSettings) -> tuple[Self, Permit | None]:
        if self.state == "closed":
            return self, Permit(self.generation)
        if not self.probe_is_due(now):
            return self, None
        probing = self._run(
            CircuitBreaker.half_open,
            now,
            settings,
            "a probe is let through",
            probe_at=now + settings.probe_lease,
        )
        return probing, Permit(probing.generation, is_probe=True)

    def succeed(self, permit: Permit, now: float, settings: BreakerSettings) -> Self:
        if self._is_stale(permit) or self.is_clean:
            return self
        return self._run(_replay_success, now, settings, "the probe succeeded", sources=(), wait=0)

    def fail(
        self, permit: Permit, now: float, settings: BreakerSettings, error: str, source: str | None
    ) -> Self:
        """Failures that share a `source` count once, so that one bad input can't open a breaker."""
        if self._is_stale(permit):
            return self
        if source in self.sources and not permit.is_probe:
            news = {"last_error": error, "last_error_at": now}
            return self if error == self.last_error else self.model_copy(update=news)
        cap = max(settings.max_reset_timeout, settings.reset_timeout)
        wait = min(2 * self.wait, cap) if permit.is_probe else settings.reset_timeout
        sources = (*self.sources, source)[-settings.fail_max :] if source else self.sources
        reason = "the probe failed" if permit.is_probe else f"{self.failures + 1} failures in a row"
        return self._run(
            _replay_failure,
            now,
            settings,
            reason,
            last_error=error,
            last_error_at=now,
            sources=sources,
            wait=wait,
            probe_at=now + wait,
        )

    def set_turn(self, permit: Permit, until: float) -> Self:
        """Extend a prober's turn, or end it when its call said nothing about the service's health."""
        if self._is_stale(permit) or not permit.is_probe:
            return self
        return self.model_copy(update={"probe_at": until})

    def hold(self, now: float, settings: BreakerSettings, reason: str) -> Self:
        return self._run(CircuitBreaker.open, now, settings, reason, held=True, hold_reason=reason)

    def reset(self, now: float, settings: BreakerSettings) -> Self:
        lifted = {"held": False, "hold_reason": None, "sources": (), "wait": 0}
        return self._run(CircuitBreaker.close, now, settings, "reset by an operator", **lifted)

    def _is_stale(self, permit: Permit) -> bool:
        return permit.generation != self.generation

    def _run(
        self,
        action: Callable[[CircuitBreaker], object],
        now: float,
        settings: BreakerSettings,
        reason: str,
        **changes: object,
    ) -> Self:
        """The circuit after pybreaker has done `action` to it."""
        log = _TransitionLog(now, reason)
        breaker = CircuitBreaker(settings.fail_max, listeners=[log], state_storage=_Storage(self))
        action(breaker)
        changes |= {"state": breaker.current_state, "failures": breaker.fail_counter}
        changes["generation"] = self.generation + len(log.transitions)
        changes["transitions"] = (*self.transitions, *log.transitions)[-KEPT_TRANSITIONS:]
        return self.model_copy(update=changes)


class _Storage(CircuitMemoryStorage):
    """Starts from a stored circuit's state and count."""

    def __init__(self, circuit: Circuit) -> None:
        super().__init__(circuit.state)
        self._stored_failures = circuit.failures

    @property
    def counter(self) -> int:
        return self._stored_failures + super().counter

    def reset_counter(self) -> None:
        self._stored_failures = 0
        super().reset_counter()


class _TransitionLog(CircuitBreakerListener):
    def __init__(self, now: float, reason: str) -> None:
        self.transitions: list[Transition] = []
        self._now, self._reason = now, reason

    def state_change(self, cb: CircuitBreaker, old_state: object, new_state: CircuitBreakerState) -> None:
        self.transitions.append(
            Transition(at=self._now, state=cast(State, new_state.name), reason=self._reason)
        )


def _replay_success(breaker: CircuitBreaker) -> None:
    breaker.call(lambda: None)


def _replay_failure(breaker: CircuitBreaker) -> None:
    with suppress(RuntimeError, CircuitBreakerError), breaker.calling():
        raise RuntimeError
