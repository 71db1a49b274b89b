"""An OTLP receiver on a loopback port, which keeps the spans that it is sent."""

import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from rig import until


@dataclass
class Span:
    name: str
    trace: str
    id: str
    parent: str
    scope: str
    service: str
    attributes: dict
    events: list
    links: list
    error: str | None

    def __getitem__(self, name):
        return self.attributes.get(name)


class Collector:
    def __init__(self):
        self.bodies = []
        self.answering = threading.Event()  # Cleared, it takes requests and never answers.
        self.answering.set()
        collector = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                collector.bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
                if not collector.answering.is_set():
                    collector.answering.wait()
                    return
                self.send_response(200)
                self.send_header("Content-Length", "0")
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()

    def saw(self, text):
        return any(text.encode() in body for body in self.bodies)

    def spans(self, prefix=""):
        return [
            _span(span, scoped.scope.name, _values(source.resource.attributes)["service.name"])
            for body in list(self.bodies)
            for source in ExportTraceServiceRequest.FromString(body).resource_spans
            for scoped in source.scope_spans
            for span in scoped.spans
            if span.name.startswith(prefix)
        ]

    def wait_for(self, prefix, count=1):
        until(lambda: len(self.spans(prefix)) >= count)
        return self.spans(prefix)


def _span(span, scope, service):
    return Span(
        span.name,
        span.trace_id.hex(),
        span.span_id.hex(),
        span.parent_span_id.hex(),
        scope,
        service,
        _values(span.attributes),
        [event.name for event in span.events],
        [link.span_id.hex() for link in span.links],
        span.status.message if span.status.code == span.status.STATUS_CODE_ERROR else None,
    )


def _values(pairs):
    return {pair.key: _value(pair.value) for pair in pairs}


def _value(value):
    kind = value.WhichOneof("value")
    return list(map(_value, value.array_value.values)) if kind == "array_value" else getattr(value, kind)
