"""Run programs, wait for them, and end only those that were started here."""

import json
import os
import signal
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

# A proxy from the environment can't reach this machine's loopback.
open_url = urllib.request.build_opener(urllib.request.ProxyHandler({})).open


class SetupError(Exception):
    """A server could not be installed, started or loaded."""


def environment(**extra: str) -> dict[str, str]:
    """Leave out the caller's settings, which could point a server at a real database."""
    foreign = ("CKAN_", "PG", "PYCSW_", "SOLR_", "ZK_", "PYTHON", "MYSQL", "PHP", "CI_ENV")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    return kept | {"no_proxy": "127.0.0.1"} | extra


def run(*command: object, **options: Any) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, env=environment(), **options)
    if done.returncode:
        raise SetupError(f"{' '.join(words)} failed:\n{(done.stdout + done.stderr)[-3000:]}")
    return str(done.stdout)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def fetch(url: str) -> bytes:
    with open_url(url, timeout=60) as reply:
        return bytes(reply.read())


def within(seconds: float, condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


class Processes:
    """The servers of one run. Their ids are kept in its data folder, so that a later command can end them."""

    def __init__(self, data: Path) -> None:
        self.data = data
        self.file = data / "processes.json"
        self.ids: dict[str, int] = json.loads(self.file.read_text()) if self.file.exists() else {}

    def start(self, name: str, *command: object, env: dict[str, str] | None = None, **options: Any) -> None:
        """Start a server, whose command line must name the data folder."""
        with (self.data / f"{name}.log").open("wb") as log:
            self.ids[name] = subprocess.Popen(
                [str(word) for word in command],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.data,
                env=environment(**(env or {})),
                start_new_session=True,
                **options,
            ).pid
        self.file.write_text(json.dumps(self.ids))

    def running(self, name: str) -> bool:
        # An id may have passed to another program since. Only ours name the data folder.
        listed = subprocess.run(["ps", "-ww", "-o", "args=", "-p", str(self.ids[name])], capture_output=True)
        return self.data.name.encode() in listed.stdout

    def wait(self, name: str, probe: Callable[[], object]) -> None:
        """Wait until the probe stops failing."""

        def settled() -> bool:
            try:
                probe()
            except (OSError, SetupError):
                return not self.running(name)
            return True

        if not (within(180, settled) and self.running(name)):
            log = (self.data / f"{name}.log").read_text(errors="replace")
            raise SetupError(f"{name} did not start:\n{log[-3000:]}")

    def stop(self, name: str) -> None:
        with suppress(ProcessLookupError):
            if self.running(name):
                # PostgreSQL takes SIGTERM to mean that it should wait for its clients.
                os.kill(self.ids[name], signal.SIGINT if name == "postgres" else signal.SIGTERM)
                if not within(30, lambda: not self.running(name)):
                    os.killpg(self.ids[name], signal.SIGKILL)

    def stop_all(self) -> None:
        for name in reversed(self.ids):
            self.stop(name)
