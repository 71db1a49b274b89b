"""A span for each run of a job. Its parent is stored with the job, so every run is in the same trace."""

from collections.abc import Callable
from contextlib import suppress

from opentelemetry.context import Context
from opentelemetry.trace import Link, Span, SpanKind, Tracer, get_current_span

from reviewfleet.errors import StoreError
from reviewfleet.fleet.tracing.autogen import autogen_muted
from reviewfleet.fleet.tracing.spans import content, fail, from_stored, harmless, running, to_stored
from reviewfleet.store import Store
from reviewfleet.store.leases import Lease, Outcome, Postponement
from reviewfleet.store.packs import PackOutcome
from reviewfleet.store.traces import keep_context, read_contexts, records_of_pack
from reviewfleet.store.views import JobStatus, batch_of, is_pack, origin_of

Ending = Outcome | PackOutcome | Postponement | str


def trace_attempt(
    tracer: Tracer, store: Store, lease: Lease, worker: str, review: Callable[[], Ending]
) -> Ending:
    attributes = _ids(lease.job_id) | {
        "gen_ai.operation.name": "invoke_workflow",
        "gen_ai.agent.name": "review",
        "reviewfleet.worker": worker,
    }
    parent = _parent(tracer, store, lease)
    with running(tracer.start_span("invoke_workflow review", parent, attributes=attributes)) as span:
        with autogen_muted():
            ending = review()
        if span.is_recording():
            with harmless():
                if is_pack(lease.job_id) and isinstance(ending, Outcome):
                    _describe_failed_pack(
                        tracer, span, ending, records_of_pack(store.connection, lease.job_id)
                    )
                else:
                    _describe(tracer, span, ending)
        return ending


def _parent(tracer: Tracer, store: Store, lease: Lease) -> Context:
    """A record submitted alone is in its submitter's trace. Any other job starts one, linked to that."""
    job_id, stored = origin_of(lease.job_id), ""  # Parts and halves stay in the trace that they came from.
    with suppress(StoreError):  # The run then has a trace to itself.
        stored, of_batch, created = read_contexts(store.connection, job_id)
        if not stored:
            submission = get_current_span(from_stored(of_batch)).get_span_context()
            root = tracer.start_span(
                "queued",
                Context(),
                SpanKind.CONSUMER,
                _ids(job_id),
                [Link(submission)] if submission.is_valid else [],
                start_time=int(min(created or lease.started, lease.started) * 1e9),
            )
            root.end(int(lease.started * 1e9))
            stored = to_stored(root)
            stored = keep_context(store.connection, job_id, stored)
    return from_stored(stored)


def _ids(job_id: str) -> dict[str, str]:
    return {"reviewfleet.job.id": job_id, "reviewfleet.batch.id": batch_of(job_id)}


def _describe_failed_pack(tracer: Tracer, span: Span, failure: Outcome, records: list[str]) -> None:
    if failure.halve and len(records) > 1:
        span.set_attribute("reviewfleet.outcome", "split")
        return
    _describe(tracer, span, failure)
    for job_id in records:
        _add_record(tracer, job_id, failure)


def _add_record(tracer: Tracer, job_id: str, outcome: Outcome) -> None:
    """So that a search for a record's job finds its pack."""
    with running(tracer.start_span("record", attributes=_ids(job_id))) as span:
        _describe(tracer, span, outcome)


def _describe(tracer: Tracer, span: Span, ending: Ending) -> None:
    if isinstance(ending, str):
        span.set_attribute("reviewfleet.outcome", "split")
    elif isinstance(ending, Postponement):
        span.set_attribute("reviewfleet.outcome", "parked" if ending.reasons else "stopped")
        if ending.reasons:
            span.set_attribute("reviewfleet.parked_on", list(ending.reasons))
        span.set_attributes(content({"reviewfleet.reason": ending.waiting_for or ending.fault}))
    elif isinstance(ending, PackOutcome):
        span.set_attributes({"reviewfleet.outcome": "done", "reviewfleet.records": len(ending.records)})
        for each in ending.records:
            _add_record(tracer, each.job_id, each.outcome)
    elif ending.status == JobStatus.FAILED:
        span.set_attribute("reviewfleet.outcome", "failed")
        fail(span, "setup" if ending.is_setup_fault else "review", ending.error)
    else:
        span.set_attributes(
            {
                "reviewfleet.outcome": "partial" if ending.partial else "done",
                "reviewfleet.findings": ending.findings,
                "reviewfleet.dropped": ending.dropped,
            }
        )
