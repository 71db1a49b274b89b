"""An entry's schedule, kept by RedBeat. When it fires, the entry is marked as due."""

import time
from contextlib import suppress
from typing import Any

from celery import Celery
from redbeat import RedBeatScheduler
from redbeat.schedulers import REDBEAT_REDIS_KEY

from reviewfleet.errors import StoreError
from reviewfleet.store import Store
from reviewfleet.store.watches import KEPT
from reviewfleet.watch.entries import Watch, cron


class _Scheduler(RedBeatScheduler):  # type: ignore[misc]
    def apply_async(self, entry: Any, **_: object) -> None:
        """A mark and not a message: any number of firings make one run, and a watcher that dies takes none with it."""
        self.store.watches.note(entry.name, due=time.time())
        self.reserve(entry)


class Beat:
    """Each entry has its own, so that watchers whose configurations differ still fire what they share once."""

    def __init__(self, store: Store, watch: Watch, token: str) -> None:
        self._store, self._watch, self._token = store, watch, token
        self._app = app = Celery("reviewfleet-watch", broker="memory://", set_as_current=False)
        app.conf.update(
            timezone=watch.entry.timezone,
            result_expires=None,  # Or beat would add a chore of its own.
            redbeat_key_prefix=f"redbeat:{watch.id}:",
            # The entry's lease stands in for RedBeat's lock, which ends the process that loses it.
            redbeat_lock_key=None,
            # It gets our client below, and with that Sentinel, TLS and sockets as the store has them.
            redbeat_redis_url="redis://",
            redbeat_redis_options={},
        )
        setattr(app, REDBEAT_REDIS_KEY, store.connection.redis)
        self._cron = cron(str(watch.entry.schedule), app)
        app.conf.beat_schedule = {watch.id: {"task": "reviewfleet.watch", "schedule": self._cron}}
        self.scheduler = _Scheduler(app, lazy=True)
        self.scheduler.store = store
        self._announced = 0.0

    def next_run(self) -> float:
        now = self._cron.now()
        coming: float = now.timestamp() + self._cron.remaining_estimate(now).total_seconds()
        return 60 * round(coming / 60)

    def tick(self) -> bool:
        """Fires the schedule if it is due. Returns False if another watcher has the entry."""
        watch, store = self._watch, self._store
        if not store.watches.hold(watch.id, "beat", self._token):
            self._announced = 0
            return False
        store.connection.request(self._tick)
        if (coming := self.next_run()) != self._announced or not store.watches.view(watch.id).next:
            schedule = f"{watch.entry.schedule} ({watch.entry.timezone})"
            store.watches.note(watch.id, name=watch.name, schedule=schedule, next=coming)
            self._announced = coming
        return True

    def _tick(self, client: Any) -> None:
        conf = self._app.redbeat_conf
        keys = (conf.key_prefix + self._watch.id, conf.schedule_key, conf.statics_key)
        if not self._announced or client.exists(*keys) < len(keys):  # Redis may have lost them.
            self.scheduler.setup_schedule()  # It keeps the time of the last firing, so a missed one is made up.
        self.scheduler.tick()
        for key in keys:
            client.expire(key, KEPT)

    def close(self) -> None:
        with suppress(StoreError):
            self._store.watches.release(self._watch.id, "beat", self._token)
