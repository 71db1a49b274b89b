"""The fleet at one moment."""

from dataclasses import dataclass
from itertools import islice

from reviewfleet.store import Store
from reviewfleet.store.breakers import BreakerView
from reviewfleet.store.census import Census
from reviewfleet.store.constants import FLEET_QUEUE
from reviewfleet.store.fitness import Fitness, fitness_of
from reviewfleet.store.views import BatchView

LANES = ("urgent", "new")
RECENT_BATCHES = 10  # Shown besides those that are unfinished.


@dataclass(frozen=True)
class Snapshot:
    census: Census
    breakers: list[BreakerView]
    batches: list[BatchView]  # Unfinished ones first.
    counts: dict[str, int]  # The store's running totals.
    depths: dict[tuple[str, str], int]  # By queue and lane.
    workers: dict[str, list[str]]  # By queue.
    limited: dict[str, str | None]  # By queue, the models whose rate limit calls wait for.
    fitness: Fitness

    def count(self, name: str) -> int:
        return self.counts.get(name, 0)

    @property
    def alive(self) -> list[str]:
        return [name for names in self.workers.values() for name in names]

    def standing(self, batch: BatchView, name: str) -> int:
        return self.census.by_batch[batch.batch_id][name] if batch.batch_id in self.census.by_batch else 0

    def state(self, batch: BatchView) -> str:
        if batch.state not in ("running", "waiting"):
            return batch.state
        return "running" if self.standing(batch, "running") else "waiting"

    def waits_for(self, batch: BatchView) -> str:
        if not batch.unfinished:
            return ""
        if batch.paused:
            return batch.paused
        if not self.workers.get(batch.queue):
            return "a worker: none is alive on its queue"
        if batch.waiting_for:
            return batch.waiting_for
        if self.limited.get(batch.queue):
            return f"the rate limit of {self.limited[batch.queue]}"
        return "a free slot on a worker" if self.standing(batch, "queued") else ""


def take_snapshot(store: Store, census: Census, own_queue: str) -> Snapshot:
    recent = [
        each for each in islice(store.jobs.batches(), RECENT_BATCHES) if each.batch_id not in census.by_batch
    ]
    queues = sorted({FLEET_QUEUE, own_queue} | {batch.queue for batch in census.open_batches})
    return Snapshot(
        census=census,
        breakers=store.breakers.views(census),
        batches=[*census.open_batches, *recent],
        counts=store.registry.totals(),
        depths={
            (queue, lane): depth
            for queue in queues
            for lane, depth in zip(LANES, store.queues.depths(queue), strict=True)
        },
        workers={queue: sorted(store.registry.workers(queue)) for queue in queues},
        limited={queue: store.registry.limited_models(queue) for queue in queues},
        fitness=fitness_of(store.connection),
    )
