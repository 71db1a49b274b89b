"""Keeps AutoGen's spans of agents and tools out of a review. They hold errors that quote records.

AutoGen writes them to the global provider, and unlike its runtime's they have no switch. So the name through which
it finds that provider is replaced. Outside a review it gives what it always did.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from autogen_core._telemetry import _genai
from opentelemetry import trace

from reviewfleet.fleet.tracing.provider import programs_provider

_in_review = ContextVar("in_review", default=False)


@contextmanager
def autogen_muted() -> Iterator[None]:
    """It holds for the tasks that are started inside, too."""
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
