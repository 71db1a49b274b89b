"""Where a command's jobs run: on the fleet, or on a worker that the command starts."""

import os
from typing import Self

from reviewfleet.config import fleet_url, load_config
from reviewfleet.fleet.queues import open_store, worker_queue
from reviewfleet.fleet.spawned import SpawnedWorker
from reviewfleet.store.leases import FLEET_QUEUE
from reviewfleet.store.registry import Profile


class Venue:
    def __init__(self, model: str | None, concurrency: int | None = None) -> None:
        self.is_fleet = fleet_url() is not None
        self._worker: SpawnedWorker | None = None
        self._options = ["--model", model] if model else []
        self._options += ["--concurrency", str(concurrency)] if concurrency else []
        self.profile: Profile | None
        if self.is_fleet:
            self.store, self.queue = open_store(), FLEET_QUEUE
            self.profile = self.store.registry.profile(self.queue)
            self.model = model or os.environ.get("REVIEWFLEET_MODEL")
        else:
            config = load_config(model)
            self.store, self.queue = open_store(), worker_queue(config)
            self.profile = Profile.of(config)
            self.model = None  # It is the default model of this command's worker.

    def start_worker(self) -> None:
        if not self.is_fleet:
            self._worker = SpawnedWorker(self.store, self.queue, self._options)
            self._worker.wait_until_ready()

    def has_worker(self) -> bool:
        if self._worker:
            self._worker.keep_alive()
            return True
        return bool(self.store.registry.workers(self.queue))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._worker:
            self._worker.stop()
