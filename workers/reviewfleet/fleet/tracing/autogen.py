"""Keeps AutoGen's own spans out of a review. They hold messages and errors that quote records.

AutoGen writes them to the global provider, and its spans for agents and tools have no switch. So the two names
through which it finds that provider are replaced. Outside a review they give what they always did.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from autogen_core._telemetry import _genai, _tracing
from opentelemetry import trace

from reviewfleet.fleet.tracing.provider import programs_provider

_in_review = ContextVar("in_review", default=False)


@contextmanager
def autogen_muted() -> Iterator[None]:
    """It holds for the tasks that are started inside, too."""
    if programs_provider():
        vars(_tracing)["get_tracer_provider"] = _provider
        vars(_genai)["trace"] = _TraceModule()
    token = _in_review.set(True)
    try:
        yield
    finally:
        _in_review.reset(token)


def _provider() -> trace.TracerProvider:
    return trace.NoOpTracerProvider() if _in_review.get() else trace.get_tracer_provider()


class _TraceModule:
    def get_tracer(self, name: str) -> trace.Tracer:
        return _provider().get_tracer(name)

    def __getattr__(self, name: str) -> Any:
        return getattr(trace, name)
