"""Finding the record that kills workers, by halving.

A unit that was on two workers that died is a suspect. A few workers set their other units aside, and run suspects
together. Those that finish are cleared. If the worker dies, they are tried in groups of half the size.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

from reviewfleet.fleet.runner.control import Control
from reviewfleet.fleet.runner.heartbeat import Identity
from reviewfleet.store import Store

log = logging.getLogger(__name__)


class Trials:
    def __init__(
        self,
        store: Store,
        me: Identity,
        instance: str,
        lease: float,
        units: Mapping[str, Control],
        run: Callable[[str, int], str],
    ) -> None:
        self._store, self._me, self._instance, self._lease = store, me, instance, lease
        self._units, self._run = units, run
        self._changed = threading.Condition()
        self._ordinary = 0  # Jobs that have been let in.
        self._is_closed = False
        self._is_over = False
        self._served_from = time.monotonic()

    @contextmanager
    def admitting(self) -> Iterator[bool]:
        """Whether an ordinary unit may be claimed now."""
        with self._changed:
            is_admitted = not self._is_closed
            self._ordinary += is_admitted
        try:
            yield is_admitted
        finally:
            with self._changed:
                self._ordinary -= is_admitted
                if self._is_closed and not self._ordinary:
                    self._changed.notify_all()

    def wait_for_end(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._is_closed)

    def stop(self) -> None:
        self._is_over = True

    def start(self) -> None:
        self._served_from = time.monotonic()

    def hold_if_due(self) -> None:
        queues, queue = self._store.queues, self._me.queue
        if self._is_over or not queues.count_suspects(queue) or self._must_serve() or self._seat() is None:
            return
        try:
            self._clear_out()
            tried = None
            while not self._is_over and (group := self._seat(self._me.slots)) and group != tried:
                self._try(tried := group)
                if self._is_alone():
                    break
        finally:
            with self._changed:
                self._is_closed, self._served_from = False, time.monotonic()
                self._changed.notify_all()
            queues.leave_trial_seat(queue, self._instance)

    def _must_serve(self) -> bool:
        """A fleet's only worker takes turns, or one deadly record would stop everything."""
        is_early = time.monotonic() - self._served_from < self._lease
        return is_early and bool(self._ordinary) and self._is_alone()

    def _is_alone(self) -> bool:
        return len(self._store.registry.workers(self._me.queue)) < 2

    def _seat(self, most: int = 0) -> list[str] | None:
        uptime = time.time() - self._me.profile.started
        return self._store.queues.take_trial_seat(self._me.queue, self._instance, uptime, self._lease, most)

    def _clear_out(self) -> None:
        """Ordinary units are handed back once their calls in flight are in the journal."""
        with self._changed:
            self._is_closed = True
        while True:
            for unit in list(self._units.values()):
                unit.stop(at_once=False)
            with self._changed:
                if self._changed.wait_for(lambda: not self._ordinary, self._lease / 10):
                    return
            self._seat()

    def _try(self, group: list[str]) -> None:
        log.warning("running %d suspect units apart from the others, because their workers died", len(group))
        with ThreadPoolExecutor(len(group)) as threads:
            running = {threads.submit(self._run, unit_id, len(group)): unit_id for unit_id in group}
            while wait(running, self._lease / 10).not_done:
                self._seat()
        for future, unit_id in running.items():
            log.info("suspect %s: %s", unit_id, future.exception() or future.result())
