"""The worker that a command starts for itself, when there is no fleet."""

import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import suppress

from reviewfleet.config import home
from reviewfleet.errors import ERROR_PREFIX, ConfigError, StoreError
from reviewfleet.store import Store

SPAWNED_GRACE = 2.0
START_TIMEOUT = 120.0
MAX_RESTARTS = 50  # Finding one deadly record among hundreds takes about 15.


def has_work(store: Store, queue: str) -> bool:
    return any(not batch.paused for batch in store.jobs.open_batches(queue))


class SpawnedWorker:
    def __init__(self, store: Store, queue: str, options: list[str]) -> None:
        self._store = store
        self._queue = queue
        self._options = options
        self._restarts = 0
        self._log = home() / "logs" / f"worker-{os.getpid()}.log"
        self._log.parent.mkdir(exist_ok=True)
        self._log.parent.chmod(0o700)  # An error may quote a record.
        self._log.write_text("")
        self._start()

    def wait_until_ready(self) -> None:
        give_up = time.monotonic() + START_TIMEOUT
        while self._name not in self._store.registry.workers(self._queue):
            if self._process.poll() is not None or time.monotonic() > give_up:
                raise ConfigError(self._last_words("the worker did not start"))
            time.sleep(0.02)

    def keep_alive(self) -> None:
        if self._process.poll() is None:
            return
        if self._restarts == MAX_RESTARTS:
            raise ConfigError(self._last_words("the worker keeps dying"))
        self._restarts += 1
        self._start()

    def stop(self) -> None:
        """Stop it, unless another command's batch is using it: then it leaves by itself."""
        with suppress(StoreError):
            self._store.connection.check()
            if self._process.poll() is None and has_work(self._store, self._queue):
                return
        self._process.terminate()
        try:
            self._process.wait(SPAWNED_GRACE + 5)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        if not self._log.stat().st_size or not (self._process.returncode or self._restarts):
            self._log.unlink()

    def _start(self) -> None:
        self._name = f"local-{secrets.token_hex(4)}@{socket.gethostname()}"
        own = ["--name", self._name, "--spawned-by", str(os.getpid())]
        with self._log.open("a") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "reviewfleet", "worker", *own, *self._options],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C goes to the command, which pauses the batch first.
            )

    def _last_words(self, otherwise: str) -> str:
        said = self._log.read_text(errors="replace")
        if ERROR_PREFIX in said and "Traceback" not in said:
            self._log.write_text("")
            return said.rpartition(ERROR_PREFIX)[2].strip()
        return f"{otherwise}; see {self._log}"
