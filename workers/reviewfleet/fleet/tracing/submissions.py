"""The submitter's end of a trace: one span, however many records there are."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from opentelemetry.trace import Span, SpanKind, Tracer, get_current_span, use_span

from reviewfleet.fleet.tracing.spans import W3C, running, to_stored
from reviewfleet.store.views import batch_of


class Submission:
    def __init__(self, span: Span) -> None:
        self.context = to_stored(span)
        self._span = span

    def accepted(self, job_ids: Sequence[str]) -> None:
        if job_ids:
            self._span.set_attribute("reviewfleet.batch.id", batch_of(job_ids[0]))
        if len(job_ids) == 1:
            self._span.set_attribute("reviewfleet.job.id", job_ids[0])


@contextmanager
def trace_submission(tracer: Tracer, records: int) -> Iterator[Submission]:
    attributes = {"reviewfleet.records": records}
    with running(tracer.start_span("submit", kind=SpanKind.PRODUCER, attributes=attributes)) as span:
        yield Submission(span)


@contextmanager
def join_caller(headers: Mapping[str, str]) -> Iterator[None]:
    span = get_current_span()  # An instrumented server has joined the caller's trace already.
    if not span.get_span_context().is_valid:
        span = get_current_span(W3C.extract(headers))
    with use_span(span, record_exception=False, set_status_on_exception=False):
        yield
