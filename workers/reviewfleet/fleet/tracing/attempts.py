"""A span for each run of a unit. Its parent is stored with the unit, so every run is in the same trace."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from autogen_core._telemetry import _genai
from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace import Link, Span, SpanKind, Tracer, get_current_span

from reviewfleet.errors import StoreError
from reviewfleet.fleet.tracing.provider import programs_provider
from reviewfleet.fleet.tracing.spans import content, fail, from_stored, harmless, running, to_stored
from reviewfleet.store import Store
from reviewfleet.store.leases import Ending, Finished, Lease, Outcome, Postponed
from reviewfleet.store.views import batch_of

_in_review = ContextVar("in_review", default=False)


def trace_attempt(
    tracer: Tracer, store: Store, lease: Lease, worker: str, review: Callable[[], Ending]
) -> Ending:
    attributes = _ids(lease.unit_id) | {
        "gen_ai.operation.name": "invoke_workflow",
        "gen_ai.agent.name": "review",
        "reviewfleet.worker": worker,
    }
    parent = from_stored(lease.trace or _start_trace(tracer, store, lease))
    with running(tracer.start_span("invoke_workflow review", parent, attributes=attributes)) as span:
        with autogen_muted():
            ending = review()
        if span.is_recording():
            with harmless():
                _describe(tracer, span, lease, ending)
        return ending


def _start_trace(tracer: Tracer, store: Store, lease: Lease) -> str:
    """A record submitted alone is in its submitter's trace. Any other unit starts one, linked to that."""
    submission = get_current_span(from_stored(lease.batch_trace)).get_span_context()
    links = [Link(submission)] if submission.is_valid else []
    queued_at = int(min(lease.created, lease.started) * 1e9)
    root = tracer.start_span("queued", Context(), SpanKind.CONSUMER, _ids(lease.unit_id), links, queued_at)
    root.end(int(lease.started * 1e9))
    with suppress(StoreError):  # The run then has a trace to itself.
        return store.leases.keep_trace(lease, to_stored(root))
    return to_stored(root)


def _ids(job_id: str) -> dict[str, str]:
    return {"reviewfleet.job.id": job_id, "reviewfleet.batch.id": batch_of(job_id)}


def _describe(tracer: Tracer, span: Span, lease: Lease, ending: Ending) -> None:
    if isinstance(ending, Postponed):
        span.set_attribute("reviewfleet.outcome", "parked" if ending.reasons else "stopped")
        if ending.reasons:
            span.set_attribute("reviewfleet.parked_on", list(ending.reasons))
        span.set_attributes(content({"reviewfleet.reason": ending.waiting_for or ending.fault}))
    elif not isinstance(ending, Finished):
        span.set_attribute("reviewfleet.outcome", "split")
    elif lease.name_of(lease.slices[0]) == lease.unit_id:
        _describe_outcome(span, ending.outcomes[0], ending)
    else:
        span.set_attributes({"reviewfleet.outcome": "done", "reviewfleet.records": len(ending.outcomes)})
        if ending.error:
            _describe_outcome(span, ending.outcomes[0], ending)
        for held, outcome in zip(lease.slices, ending.outcomes, strict=True):
            for job_id in held.jobs:  # So that a search for a record's job finds its unit.
                with running(tracer.start_span("record", attributes=_ids(job_id))) as own:
                    _describe_outcome(own, outcome, ending)


def _describe_outcome(span: Span, outcome: Outcome, ending: Finished) -> None:
    span.set_attribute(
        "reviewfleet.outcome", "failed" if outcome.error else "partial" if outcome.partial else "done"
    )
    if outcome.error:
        fail(span, "setup" if ending.is_setup_fault else "review", outcome.error)
    else:
        span.set_attributes(
            {"reviewfleet.findings": outcome.findings, "reviewfleet.dropped": outcome.dropped}
        )


@contextmanager
def autogen_muted() -> Iterator[None]:
    """Keeps AutoGen's spans, whose errors quote records, out of a review and of the tasks that it starts.

    AutoGen writes them to the global provider, and unlike its runtime's they have no switch. So the name through
    which it finds that provider is replaced. Outside a review it gives what it always did.
    """
    if programs_provider():
        vars(_genai)["trace"] = _TraceModule()
    token = _in_review.set(True)
    try:
        yield
    finally:
        _in_review.reset(token)


class _TraceModule:
    def get_tracer(self, name: str) -> trace.Tracer:
        return trace.NoOpTracer() if _in_review.get() else trace.get_tracer(name)

    def __getattr__(self, name: str) -> Any:
        return getattr(trace, name)
