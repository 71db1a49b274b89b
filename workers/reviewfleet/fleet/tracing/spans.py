"""A submission's span, and what all spans share: a stored context, a failure, and when text may go in."""

import asyncio
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from opentelemetry.context import Context
from opentelemetry.trace import (
    Span,
    SpanKind,
    StatusCode,
    Tracer,
    get_current_span,
    set_span_in_context,
    use_span,
)
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from reviewfleet.errors import CannotStart, ModelError, Unavailable
from reviewfleet.fleet.tracing.provider import wants_content
from reviewfleet.store.views import batch_of

log = logging.getLogger(__name__)

W3C = TraceContextTextMapPropagator()


def to_stored(span: Span) -> str:
    """The W3C traceparent, which starts with its version, then a space and any tracestate."""
    headers: dict[str, str] = {}
    W3C.inject(headers, set_span_in_context(span))
    return f"{headers.get('traceparent', '')} {headers.get('tracestate', '')}".strip()


def from_stored(stored: str) -> Context:
    parent, _, state = stored.partition(" ")
    return W3C.extract({"traceparent": parent, "tracestate": state}, Context())


def content(texts: dict[str, object]) -> dict[str, str]:
    """Whatever could quote a record goes through here."""
    if not wants_content():
        return {}
    # Half of a surrogate pair would cost every span that is sent with it.
    return {name: str(text).encode(errors="replace").decode() for name, text in texts.items() if text}


def fail(span: Span, kind: str, message: object = "") -> None:
    span.set_attribute("error.type", kind)
    span.set_status(StatusCode.ERROR, content({"message": message}).get("message"))


def error_type(error: BaseException) -> str:
    if isinstance(error, ModelError):
        return error.fault.value
    if isinstance(error, Unavailable):
        return "unavailable"
    return "cancelled" if isinstance(error, asyncio.CancelledError) else type(error).__name__


@contextmanager
def running(span: Span) -> Iterator[Span]:
    """The span is current, and then ends. The SDK's own handling of errors would record their text."""
    with use_span(span, end_on_exit=True, record_exception=False, set_status_on_exception=False):
        try:
            yield span
        except CannotStart:  # Waiting is no failure.
            raise
        except Exception as error:
            fail(span, error_type(error), error)
            raise


@contextmanager
def harmless() -> Iterator[None]:
    """A fault in describing a review must not fail it."""
    try:
        yield
    except Exception:
        log.exception("a span is incomplete")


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
