"""Running a job with nothing beside it, so that a worker's death can be blamed on that job alone."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class ExclusiveLock:
    """Any number of jobs share it, or one has it alone."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._sharing = 0
        self._cleared = False

    @property
    def is_empty(self) -> bool:
        return not self._sharing

    @contextmanager
    def shared(self) -> Iterator[None]:
        """Entered before a claim: a job that waits here holds no lease, and another worker can take it."""
        with self._changed:
            self._changed.wait_for(lambda: not self._cleared)
            self._sharing += 1
        try:
            yield
        finally:
            with self._changed:
                self._sharing -= 1
                if self._cleared:
                    self._changed.notify_all()

    @contextmanager
    def alone(self) -> Iterator[None]:
        with self._changed:
            self._cleared = True
            self._changed.wait_for(lambda: not self._sharing)
        try:
            yield
        finally:
            with self._changed:
                self._cleared = False
                self._changed.notify_all()
