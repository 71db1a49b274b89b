"""The lease under which an entry is run and its messages are sent, so that no two processes do either at once."""

import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from reviewfleet.errors import StoreError
from reviewfleet.store import Store
from reviewfleet.store.watches import LEASE


class Turn:
    """Enter it once `take` has succeeded. It is then renewed in the background."""

    def __init__(self, store: Store, entry_id: str) -> None:
        self.token = secrets.token_hex(8)
        self.is_lost = False
        self.on_renewal: Callable[[], None] = lambda: None
        self._watches, self._entry_id = store.watches, entry_id
        self._ended = threading.Event()
        self._renewer = threading.Thread(target=self._renew, daemon=True)

    def take(self) -> bool:
        return self._watches.hold(self._entry_id, "run", self.token)

    def _renew(self) -> None:
        while not self._ended.wait(LEASE / 10):
            with suppress(StoreError):
                self.is_lost = self.is_lost or not self.take()
                self.on_renewal()

    def __enter__(self) -> Self:
        self._renewer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._renewer.join(1)
        with suppress(StoreError):
            self._watches.release(self._entry_id, "run", self.token)
