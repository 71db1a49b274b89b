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
        self._is_stopped = False
        self._hurried = threading.Event()
        self._thread = threading.Thread(target=self._repeat, name=f"reviewfleet-{name}", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def hurry(self) -> None:
        """Do it now, or as soon as the current round is over."""
        self._hurried.set()

    def stop(self) -> None:
        self._is_stopped = True
        self.hurry()
        if self._thread.is_alive() and self._thread is not threading.current_thread():
            self._thread.join(timeout=2)

    def _repeat(self) -> None:
        failing = False
        while True:
            self._hurried.wait(self._interval)
            self._hurried.clear()
            if self._is_stopped:
                return
            try:
                self._chore()
                failing = False
            except Exception as error:
                if not failing:  # Once for each outage, not once for each tick.
                    log.warning("%s", error, exc_info=not isinstance(error, StoreError))
                failing = True
