"""Stopping a watched run that would otherwise never end, and so never be told."""

import _thread
import signal
import threading
import time

from reviewfleet.cli.progress import NO_WORKER
from reviewfleet.store import Store
from reviewfleet.store.constants import FLEET_QUEUE
from reviewfleet.watch.entries import Watch
from reviewfleet.watch.turn import Turn


class Guard:
    """The turn's thread calls `check`, and the run is in the main thread."""

    def __init__(self, store: Store, watch: Watch, turn: Turn) -> None:
        self.why = ""
        self.needs_fleet = False
        self._store, self._entry, self._turn = store, watch.entry, turn
        self._began = self._served = time.monotonic()

    def check(self) -> None:
        now, entry = time.monotonic(), self._entry
        if not self.needs_fleet or self._store.registry.workers(FLEET_QUEUE):
            self._served = now
        hours = (now - self._began) / 3600
        reasons = {
            "it lost its turn": self._turn.is_lost,
            f"it took longer than max_hours, which is {entry.max_hours:g}": hours > entry.max_hours,
            NO_WORKER: 0 < entry.patience < now - self._served,
        }
        if not self.why and self._turn.on_renewal == self.check and any(reasons.values()):
            self.why = next(why for why, holds in reasons.items() if holds)
            _interrupt()

    @property
    def has_failed_it(self) -> bool:
        """False too if another process has taken the run over, since that one goes on with the batch."""
        return bool(self.why) and not self._turn.is_lost


def _interrupt() -> None:
    """Only a real signal wakes a thread that waits for a socket or a lock. Windows has none for threads."""
    if hasattr(signal, "pthread_kill") and (main := threading.main_thread().ident):
        signal.pthread_kill(main, signal.SIGTERM)
    else:
        _thread.interrupt_main(signal.SIGTERM)
