"""Starts the real Flower, with our pages and metrics added."""

import re
import signal
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from flower import command
from tornado.httputil import HTTPServerRequest
from tornado.options import Error as OptionError
from tornado.options import options
from tornado.web import RedirectHandler, url

from reviewfleet.config import fleet_url, is_loopback, load_config
from reviewfleet.errors import ConfigError
from reviewfleet.fleet.celery.app import new_app, settings
from reviewfleet.fleet.dashboard.access import Misdirected, NoFraming, is_misdirected, may_act
from reviewfleet.fleet.dashboard.actions import CancelJob, ChangeBreaker, ShutDownWorker
from reviewfleet.fleet.dashboard.hooks import ExtendedFlower
from reviewfleet.fleet.dashboard.metrics import FleetMetrics
from reviewfleet.fleet.dashboard.pages import (
    HostsPage,
    JobPage,
    JobsPage,
    Page,
    QueueLengths,
    WatchPage,
    WorkerPage,
    WorkersPage,
)
from reviewfleet.fleet.dashboard.snapshot import Reader
from reviewfleet.fleet.queues import open_store, worker_queue
from reviewfleet.store.constants import FLEET_QUEUE

LOOPBACK = "127.0.0.1"


def configure(**given: Any) -> Any:
    """Set and return Flower's global options: our defaults, then its variables and file, then those given."""
    options.logging = "warning"
    try:
        command.apply_env_options()
        command.apply_options("reviewfleet", [])
    except (ValueError, TypeError, OSError, OptionError) as error:
        raise ConfigError(f"a FLOWER_* setting can't be used: {error}") from None
    for name, value in given.items():
        if value is not None:
            setattr(options, name, value)
    options.address = options.address or LOOPBACK  # To Flower, no address means every interface.
    options.url_prefix = (options.url_prefix or "").strip("/")
    if not 0 <= options.port <= 65_535:
        raise ConfigError(f"FLOWER_PORT must be from 0 to 65535, not {options.port}")
    check_access(options.address, options.basic_auth or [], oauth=bool(options.auth))
    command.extract_settings()
    command.setup_logging()
    return options


def check_access(address: str, logins: list[str], *, oauth: bool = False) -> None:
    for login in logins:
        user, _, password = login.partition(":")
        if not (user.strip() and password.strip() and login.isprintable()):
            raise ConfigError(
                "--basic-auth and FLOWER_BASIC_AUTH take user:password, printable and neither empty"
            )
    if not (logins or oauth or is_loopback(address)):
        raise ConfigError(
            f"Flower won't listen on {address} without a login, because it shows records' labels and errors; "
            "set FLOWER_BASIC_AUTH=user:password, or leave the address out"
        )


class _Dashboard(ExtendedFlower):
    def find_handler(self, request: HTTPServerRequest, **others: Any) -> Any:
        if is_misdirected(self.options, request):
            return self.get_handler_delegate(request, Misdirected)
        return super().find_handler(request, **others)


def run_flower(options: Any, on_ready: Callable[[str], None]) -> None:
    """Serve until told to stop. `on_ready` is given the address to visit."""
    queue = FLEET_QUEUE if fleet_url() else worker_queue(load_config(None))
    store = open_store(may_be_down=True)  # That is when it is needed most, and its pages say so.
    try:
        app = new_app()
        app.conf.update(settings(store.connection.address, queue))
        flower = _Dashboard(_routes(), capp=app, options=options, reader=Reader(store, queue))
        if may_act(options):
            flower.add_transform(NoFraming)
        if options.url_prefix:
            home = {"url": f"/{options.url_prefix}/", "permanent": False}
            flower.add_handlers(".*", [(re.escape(f"/{options.url_prefix}"), RedirectHandler, home)])
        on_ready(_listen(flower, options))
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            flower.start()
        flower.stop()
    finally:
        store.close()


def _routes() -> list[Any]:
    return [
        url("/", WorkersPage, {"board": "overview", "tab": "overview"}, name="main"),
        url("/workers", WorkersPage, {"board": "workers", "tab": "workers"}, name="workers"),
        url("/worker/(.+)", WorkerPage, {"board": "workers", "tab": "workers"}, name="worker"),
        url("/tasks", JobsPage, {"board": "jobs", "tab": "tasks"}, name="tasks"),
        url("/task/(.+)", JobPage, {"board": "job", "tab": "tasks"}, name="task"),
        url("/broker", Page, {"board": "broker", "tab": "broker"}, name="broker"),
        url("/breakers", Page, {"board": "breakers", "tab": "breakers"}, name="breakers"),
        url("/breakers/board", Page, {"board": "breakers", "bare": True}),
        url("/hosts", HostsPage, {"board": "hosts", "tab": "hosts"}, name="hosts"),
        url("/watch", WatchPage, {"board": "watch", "tab": "watch"}, name="watch"),
        url("/notices", Page, {"board": "", "bare": True}, name="notices"),
        url("/api/breaker/(hold|reset)", ChangeBreaker, name="change"),
        url("/api/task/revoke/(.+)", CancelJob, name="cancel"),
        url("/api/worker/shutdown/(.+)", ShutDownWorker, name="shutdown"),
        url("/api/queues/length", QueueLengths),
        url("/metrics", FleetMetrics),
    ]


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
