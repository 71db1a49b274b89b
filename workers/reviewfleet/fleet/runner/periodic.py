"""A chore that is repeated on a thread of its own."""

import logging
import threading
from collections.abc import Callable

from reviewfleet.errors import StoreError

log = logging.getLogger(__name__)


class Periodic:
    def __init__(self, name: str, interval: float, chore: Callable[[], object]) -> None:
        self._interval = interval
        self._chore = chore
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._repeat, name=f"reviewfleet-{name}", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        if self._thread.is_alive() and self._thread is not threading.current_thread():
            self._thread.join(timeout=2)

    def _repeat(self) -> None:
        failing = False
        while not self._stopped.wait(self._interval):
            try:
                self._chore()
                failing = False
            except Exception as error:
                if not failing:  # Once for each outage, not once for each tick.
                    log.warning("%s", error, exc_info=not isinstance(error, StoreError))
                failing = True
