"""A provider made from the OTEL_* variables. It is never the global one, which is the program's to set."""

import logging
import math
import sys
import threading
import time
from collections.abc import Sequence
from importlib.metadata import entry_points

from opentelemetry.sdk.resources import SERVICE_NAME, Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import (
    BatchSpanProcessor,
    ConsoleSpanExporter,
    SpanExporter,
    SpanExportResult,
)

from reviewfleet.fleet.tracing.provider import EXIT_PATIENCE, setting, wants_content

DELAY_MILLISECONDS = 500  # A killed worker loses what it has not sent, and the SDK would wait 5 s.
SPANS_WITH_CONTENT = (
    32  # In one request. The SDK's 512, each with a prompt, can be more than a collector takes.
)
QUIET = 300.0  # Seconds between an exporter's complaints.
_OTLP = {"http/protobuf": "otlp_proto_http", "grpc": "otlp_proto_grpc"}


class Export:
    def __init__(self) -> None:
        names = [name.strip() for name in (setting("OTEL_TRACES_EXPORTER") or "otlp").split(",")]
        self._exporters = [_Watched(_exporter(name)) for name in names]
        resource = Resource.create()
        if str(resource.attributes[SERVICE_NAME]).startswith("unknown_service"):
            resource = resource.merge(Resource({SERVICE_NAME: "reviewfleet"}))
        self.provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        delay = None if setting("OTEL_BSP_SCHEDULE_DELAY") else DELAY_MILLISECONDS
        is_sized = setting("OTEL_BSP_MAX_EXPORT_BATCH_SIZE") or setting("OTEL_BSP_MAX_QUEUE_SIZE")
        size = SPANS_WITH_CONTENT if wants_content() and not is_sized else None
        for exporter in self._exporters:
            self.provider.add_span_processor(
                BatchSpanProcessor(exporter, schedule_delay_millis=delay, max_export_batch_size=size)
            )
        # The SDK's flush ignores its timeout, so a thread does it. Python 3.12 can't start one at exit.
        self._ending = threading.Event()
        self._finisher = threading.Thread(target=self._send_the_rest, name="reviewfleet-traces", daemon=True)
        self._finisher.start()

    def finish(self) -> None:
        """Send what is left. The time that a collector has already kept us waiting counts against it."""
        now = time.monotonic()
        since = min(now, max(exporter.waiting_since for exporter in self._exporters))
        self._ending.set()
        self._finisher.join(max(0, since + EXIT_PATIENCE - now))

    def _send_the_rest(self) -> None:
        self._ending.wait()
        self.provider.shutdown()


class _Watched(SpanExporter):
    """Knows how long its collector has taken nothing, and keeps the exporter from filling the log."""

    def __init__(self, exporter: SpanExporter) -> None:
        self.waiting_since = math.inf
        self._exporter = exporter
        self._quiet_until = 0.0
        logging.getLogger(type(exporter).__module__).addFilter(self._is_news)

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        self.waiting_since = min(self.waiting_since, time.monotonic())
        result = self._exporter.export(spans)
        if result == SpanExportResult.SUCCESS:
            self.waiting_since = math.inf
        return result

    def shutdown(self) -> None:
        self._exporter.shutdown()

    def _is_news(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        if time.monotonic() < self._quiet_until:
            return False
        self._quiet_until = time.monotonic() + QUIET
        record.msg, record.exc_info = f"traces are not reaching their collector: {record.msg}", None
        return True


def _exporter(name: str) -> SpanExporter:
    if name == "console":
        return ConsoleSpanExporter(out=sys.stderr)  # Standard output is for results.
    if name == "otlp":
        protocol = setting("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL") or setting("OTEL_EXPORTER_OTLP_PROTOCOL")
        if protocol and protocol not in _OTLP:
            raise ValueError(f"the protocol must be http/protobuf or grpc, not {protocol!r}")
        name = _OTLP[protocol or "http/protobuf"]
    for entry in entry_points(group="opentelemetry_traces_exporter", name=name):
        exporter: SpanExporter = entry.load()()
        return exporter
    if name == _OTLP["http/protobuf"]:
        raise ImportError(name)
    if name == _OTLP["grpc"]:
        raise ValueError(
            "grpc needs another package. Run: pip install opentelemetry-exporter-otlp-proto-grpc"
        )
    raise ValueError(f"no exporter named {name!r} is installed")
