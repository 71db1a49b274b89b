"""Throughput, memory and Redis's size, from samples that cost the same at any number of records."""

import time
from bisect import bisect_left
from itertools import pairwise, starmap
from statistics import median

import psutil

from fleetbench.stage import cpu_seconds
from rig import until

WINDOW = 3  # Seconds over which a rate is taken.
WINDOWS = 3  # Those in a row in which it must be back, since either fleet works in bursts.
EARLY, LATE = (0.2, 0.35), (0.85, 1)  # Shares of the records that were done after the upgrade.


class Gauges:
    def __init__(self, fleet):
        self.fleet = fleet
        self.times, self.ended, self.memory = [], [], []
        self.calm_fleet, self.calm_ended = None, []
        self.followed = None  # The worker whose memory is sampled.
        self.empty = fleet.redis.client.info("memory")["used_memory"]
        self.largest_file = 0

    def sample(self):
        self.times.append(time.monotonic())
        self.ended.append(_ended(self.fleet))
        self.calm_ended.append(_ended(self.calm_fleet) if self.calm_fleet else 0)
        self.largest_file = max(self.largest_file, self._persistence()["aof_current_size"])
        if self.followed:
            self.memory.append((self.ended[-1], psutil.Process(self.followed.pid).memory_info().rss))

    def reading(self):
        """The time, the records that have ended in each fleet, and the CPU seconds of the workers and of Redis."""
        cpu = cpu_seconds(*self.fleet.workers), cpu_seconds(self.fleet.redis.process)
        return self.times[-1], self.ended[-1], self.calm_ended[-1], *cpu

    def recovery(self, since, wanted):
        """Seconds until the rate is `wanted` times the calm fleet's, in each of WINDOWS in a row. None if not yet."""
        for start in range(bisect_left(self.times, since), len(self.times)):
            edges = [start]
            for _ in range(WINDOWS):
                if edges[-1] < len(self.times):
                    edges.append(bisect_left(self.times, self.times[edges[-1]] + WINDOW))
            if edges[-1] == len(self.times):
                break
            if min(starmap(self._share, pairwise(edges))) >= wanted:
                return self.times[start] - since
        return None

    def latest_share(self):
        return self._share(bisect_left(self.times, self.times[-1] - WINDOWS * WINDOW), -1)

    def worker_memory(self):
        """The medians early and late, or None if the run was too short to have both."""
        first, last = self.memory[0][0], self.memory[-1][0]
        spans = [
            [size for ended, size in self.memory if low <= (ended - first) / max(last - first, 1) <= high]
            for low, high in (EARLY, LATE)
        ]
        return tuple(map(median, spans)) if all(spans) else None

    def redis_sizes(self):
        """Its memory, its append-only file at its largest, and that file once it is rewritten."""
        client = self.fleet.redis.client
        memory = client.info("memory")["used_memory"] - self.empty
        client.config_set("auto-aof-rewrite-percentage", 0)
        until(self._is_not_rewriting)
        client.bgrewriteaof()
        until(self._is_not_rewriting)
        return memory, self.largest_file, self._persistence()["aof_current_size"]

    def _share(self, start, end):
        """A time in which the calm fleet finished nothing shows no recovery."""
        calm = self.calm_ended[end] - self.calm_ended[start]
        return (self.ended[end] - self.ended[start]) / calm if calm else 0

    def _persistence(self):
        return self.fleet.redis.client.info("persistence")

    def _is_not_rewriting(self):
        state = self._persistence()
        return not (state["aof_rewrite_in_progress"] or state["aof_rewrite_scheduled"])


def _ended(fleet):
    counts = fleet.store.registry.totals()
    return sum(counts.get(status, 0) for status in ("done", "failed", "cancelled"))
