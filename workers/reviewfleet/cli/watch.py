"""The `watch` command."""

import logging
import secrets
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from datetime import datetime
from typing import Annotated
from zoneinfo import ZoneInfo

from typer import Exit, Option

from reviewfleet.cli.console import INCOMPLETE, INTERRUPTED, say
from reviewfleet.cli.watch_run import conclude, failed, run_entry
from reviewfleet.errors import ReviewfleetError, StoreError
from reviewfleet.fleet.queues import open_store
from reviewfleet.store import Store
from reviewfleet.watch.entries import Watch, load_watches
from reviewfleet.watch.outbox import deliver, send, waiting
from reviewfleet.watch.schedule import Beat
from reviewfleet.watch.turn import Turn

TICK = 1.0
GRACE = 15.0  # Seconds in which a run that is stopped pauses its batch.


def watch(
    once: Annotated[bool, Option("--once", help="Run each entry now, and exit. For cron and CI.")] = False,
    spawned: Annotated[bool, Option("--spawned", hidden=True)] = False,
) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if spawned:  # It gets the entry as its watcher read it, since the file may have changed.
        raise Exit(run_entry(open_store(), Watch.model_validate_json(sys.stdin.read()), only_if_due=True))
    watches = load_watches(scheduled=not once)
    if once:
        raise Exit(max([_run_now(each) for each in watches]))
    store, stopping = open_store(), threading.Event()
    keepers = [_Keeper(store, each, stopping) for each in watches]
    with suppress(KeyboardInterrupt):
        for keeper in keepers:
            keeper.start()
        while True:
            time.sleep(3600)
    stopping.set()
    for keeper in filter(threading.Thread.is_alive, keepers):
        keeper.join(GRACE + 5)


def _run_now(watch: Watch) -> int:
    try:
        return run_entry(open_store(), watch, only_if_due=False)
    except ReviewfleetError as error:  # With no Redis there is no outbox, and the failure is still told.
        for message in failed(watch, str(error)).messages:
            send(message)
        return INCOMPLETE


class _Keeper(threading.Thread):
    """Looks after one entry. A run gets a process of its own, which returns its memory and can't stop the others."""

    def __init__(self, store: Store, watch: Watch, stopping: threading.Event) -> None:
        super().__init__(daemon=True)
        self._store, self._watch, self._stopping = store, watch, stopping
        self._beat = Beat(store, watch, secrets.token_hex(8))
        self._process: subprocess.Popen[bytes] | None = None
        self._due = ""

    def run(self) -> None:
        name, entry, trouble = self._watch.name, self._watch.entry, ""
        coming = datetime.fromtimestamp(self._beat.next_run(), ZoneInfo(entry.timezone))
        say(f'Watching {name} at "{entry.schedule}", next on {coming:%a %Y-%m-%d at %H:%M} {entry.timezone}.')
        while not self._stopping.is_set():
            try:
                self._look()
                trouble = ""
            except Exception as error:  # The schedule must outlive whatever goes wrong.
                if trouble != (trouble := str(error)):
                    is_bug = not isinstance(error, StoreError)
                    logging.getLogger(__name__).warning("%s: %s", name, error, exc_info=is_bug)
            self._stopping.wait(TICK)
        if self._process:
            self._process.terminate()
            try:
                self._process.wait(GRACE)
            except subprocess.TimeoutExpired:
                self._process.kill()
        self._beat.close()

    def _look(self) -> None:
        store, watch, is_ours = self._store, self._watch, self._beat.tick()
        if self._process and self._process.poll() is None:
            return
        view = store.watches.view(watch.id)
        if view.is_busy:
            return
        status = self._process.returncode if self._process else 0
        if status not in (0, INCOMPLETE, INTERRUPTED) and view.due:
            if (turn := Turn(store, watch.id)).take():
                how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
                with turn:
                    conclude(store, watch, turn, self._due, failed(watch, f"its process {how}; see the log"))
        elif is_ours and view.due:
            return self._start_run(view.due)
        elif is_ours and view.unsent:
            self._send_again()
        self._process = None

    def _start_run(self, due: str) -> None:
        say(f"Running {self._watch.name}.")
        command = [sys.executable, "-P", "-m", "reviewfleet", "watch", "--spawned"]
        # Ctrl-C goes to the watcher, which passes it on once.
        self._due, self._process = (
            due,
            subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True),
        )
        assert self._process.stdin
        with self._process.stdin as pipe:
            pipe.write(self._watch.model_dump_json(by_alias=True).encode())

    def _send_again(self) -> None:
        is_time = any(each.not_before <= time.time() for each in waiting(self._store, self._watch.id))
        if is_time and (turn := Turn(self._store, self._watch.id)).take():
            with turn:
                deliver(self._store, self._watch.id, at_once=False)
