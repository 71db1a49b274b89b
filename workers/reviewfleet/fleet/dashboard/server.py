"""Starts the real Flower, with our page and metrics added."""

import signal
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from flower import urls
from flower.app import Flower
from tornado.web import url

from reviewfleet.config import fleet_url, load_config
from reviewfleet.errors import ConfigError
from reviewfleet.fleet.celery.app import build_app
from reviewfleet.fleet.dashboard.metrics import FleetMetrics
from reviewfleet.fleet.dashboard.page import BreakersPage, Templates
from reviewfleet.fleet.dashboard.redaction import redact
from reviewfleet.fleet.dashboard.snapshot import Reader
from reviewfleet.fleet.queues import open_store, worker_queue
from reviewfleet.store.constants import FLEET_QUEUE


def run_flower(options: Any, on_ready: Callable[[str], None]) -> None:
    """Serve until told to stop. `on_ready` is given the address to visit."""
    queue = FLEET_QUEUE if fleet_url() else worker_queue(load_config(None))
    store = open_store()
    urls.handlers[:0] = [  # The first match wins, and Flower's last one matches everything.
        url("/breakers", BreakersPage, {"template_name": "breakers.html"}, name="breakers"),
        url("/breakers/board", BreakersPage, {"template_name": "board.html"}, name="board"),
        url("/metrics", FleetMetrics),
    ]
    try:
        flower = Flower(
            capp=build_app(store.connection.address, queue),
            options=options,
            reader=Reader(store, queue),
            template_loader=Templates(urls.settings["template_path"]),
            **urls.settings,
        )
        record = flower.inspector._on_update
        flower.inspector._on_update = lambda worker, method, reply: record(worker, method, redact(reply))
        on_ready(_listen(flower, options))
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            flower.start()
        flower.stop()
    finally:
        store.close()


def _listen(flower: Any, options: Any) -> str:
    host = f"[{options.address}]" if ":" in options.address else options.address
    try:
        port = flower.start_http_server()
    except (OSError, ValueError) as error:
        place = options.unix_socket or f"{host}:{options.port}"
        reason = getattr(error, "strerror", None) or error
        raise ConfigError(
            f"Flower can't listen on {place} ({reason}); try another --port or --address"
        ) from None
    prefix = f"{options.url_prefix}/" if options.url_prefix else ""
    return options.unix_socket or f"{'https' if flower.ssl_options else 'http'}://{host}:{port}/{prefix}"
