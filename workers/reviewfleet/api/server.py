"""Listening, and running the app until it is told to stop."""

import signal
import socket
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import uvicorn
from fastapi import FastAPI

from reviewfleet.api.settings import Settings
from reviewfleet.errors import ConfigError

GRACE = 5


def listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except (OSError, TypeError) as error:  # The latter for a name that can't be encoded.
        raise ConfigError(f"can't listen there: {error}; choose another --port or --host") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # asyncio sets it only on its own sockets.
    return listener


def run_server(app: FastAPI, listener: socket.socket, keep_alive: Callable[[], object] | None) -> None:
    """`keep_alive` is called twice a second. If it raises, the server stops and the error is passed on."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=GRACE))
    stopped = threading.Event()

    def stop(*_: object) -> None:
        server.should_exit = True

    def tend() -> None:
        try:
            while not stopped.wait(0.5):
                if keep_alive:
                    keep_alive()
        finally:
            stop()

    # uvicorn raises the signal again once it has stopped, which would skip our caller's cleanup.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    with ThreadPoolExecutor(1) as pool:
        tending = pool.submit(tend)
        try:
            server.run([listener])
        finally:
            stopped.set()
        tending.result()
