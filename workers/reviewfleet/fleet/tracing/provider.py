"""Whether tracing is on, and whose provider takes the spans: the program's own, or else a private one."""

from __future__ import annotations

import atexit
import logging
import os
import sys
import threading
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from opentelemetry.trace import Tracer

    from reviewfleet.fleet.tracing.export import Export

log = logging.getLogger(__name__)

EXIT_PATIENCE = 2.0  # Seconds that an ending process waits for its collector.
_SWITCHES = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_TRACES_EXPORTER")
_starting = threading.Lock()


def setting(name: str) -> str:
    return os.environ.get(name, "").strip().lower()


def wants_content() -> bool:
    asked = setting("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT")
    return asked in ("true", "span_only", "span_and_event")


def find_tracer() -> Tracer | None:
    """Asked afresh each time, because a program may set its provider after it has made a client."""
    if provider := programs_provider():
        return _tracer_of(provider)
    export = _own_export()
    return _tracer_of(export.provider) if export else None


def programs_provider() -> Any:
    api = sys.modules.get("opentelemetry.trace")  # A program that has set a provider has imported this.
    if not hasattr(api, "get_tracer_provider") or api is None:  # Another thread may be importing it.
        return None
    provider = api.get_tracer_provider()
    return None if isinstance(provider, api.ProxyTracerProvider | api.NoOpTracerProvider) else provider


def flush() -> None:
    """For a process that is about to end without running its exit handlers."""
    if send := getattr(programs_provider(), "force_flush", None):
        sending = threading.Thread(target=send, daemon=True)
        sending.start()
        sending.join(EXIT_PATIENCE)
    elif export := _own_export():
        export.finish()


def _own_export() -> Export | None:
    if not any(map(setting, _SWITCHES)):
        return None
    if setting("OTEL_SDK_DISABLED") == "true" or setting("OTEL_TRACES_EXPORTER") == "none":
        return None
    with _starting:
        return _export_of(os.getpid())  # A forked child doesn't inherit its threads.


@cache
def _export_of(pid: int) -> Export | None:
    try:
        from reviewfleet.fleet.tracing.export import Export

        export = Export()
    except ImportError:
        log.warning(
            'OTEL_* variables ask for traces, but none are sent. Run: pip install "reviewfleet[otel]"'
        )
    except Exception as error:
        log.warning("no traces are sent, because an OTEL_* variable can't be used: %s", error)
    else:
        atexit.register(export.finish)
        return export
    return None


@cache
def _tracer_of(provider: Any) -> Tracer:
    from importlib.metadata import version

    tracer: Tracer = provider.get_tracer("reviewfleet", version("reviewfleet"))
    return tracer
