"""OpenTelemetry traces. These are the hooks: while tracing is off they do nothing, and import no more."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from reviewfleet.fleet.tracing.provider import find_tracer, flush

if TYPE_CHECKING:
    from reviewfleet.agents.trail import Trail
    from reviewfleet.fleet.tracing.spans import Submission
    from reviewfleet.models.pool import ModelPool
    from reviewfleet.store import Store
    from reviewfleet.store.leases import Ending, Lease

__all__ = ["continuing", "flush", "run_attempt", "start", "submitting", "watch"]


def start() -> None:
    """Set up now, so that a wrong setting is reported before the first job."""
    find_tracer()


def continuing(headers: Mapping[str, str]) -> AbstractContextManager[None]:
    """What is submitted inside joins the trace that a request's headers name."""
    if not find_tracer():
        return nullcontext()
    from reviewfleet.fleet.tracing.spans import join_caller

    return join_caller(headers)


def submitting(records: int) -> AbstractContextManager[Submission | None]:
    if not (tracer := find_tracer()):
        return nullcontext()
    from reviewfleet.fleet.tracing.spans import trace_submission

    return trace_submission(tracer, records)


def run_attempt(store: Store, lease: Lease, worker: str, review: Callable[[], Ending]) -> Ending:
    if not (tracer := find_tracer()):
        return review()
    from reviewfleet.fleet.tracing.attempts import trace_attempt

    return trace_attempt(tracer, store, lease, worker, review)


def watch(trail: Trail, pool: ModelPool) -> None:
    """Put what happens in a review under the attempt that runs it."""
    if tracer := find_tracer():
        from reviewfleet.fleet.tracing.steps import watch_steps

        watch_steps(tracer, trail, pool)
