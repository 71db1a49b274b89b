"""Throughput, memory and Redis's size, from samples that cost the same at any number of records."""

import time
from bisect import bisect_left
from statistics import median

import psutil

from fleetbench.stage import cpu_seconds
from rig import until

WINDOW = 3  # Seconds over which a rate is taken.
EARLY, LATE = (0.2, 0.35), (0.85, 1)  # Shares of the records that were done after the upgrade.


class Gauges:
    def __init__(self, fleet):
        self.fleet = fleet
        self.times, self.ended, self.memory = [], [], []
        self.followed = None  # The worker whose memory is sampled.
        self.empty = fleet.redis.client.info("memory")["used_memory"]
        self.largest_file = 0

    def sample(self):
        counts = self.fleet.store.registry.totals()
        self.times.append(time.monotonic())
        self.ended.append(sum(counts.get(status, 0) for status in ("done", "failed", "cancelled")))
        self.largest_file = max(self.largest_file, self._persistence()["aof_current_size"])
        if self.followed:
            self.memory.append((self.ended[-1], psutil.Process(self.followed.pid).memory_info().rss))

    def reading(self):
        """The time, the records that have ended, and the CPU seconds of the workers and of Redis."""
        cpu = cpu_seconds(*self.fleet.workers), cpu_seconds(self.fleet.redis.process)
        return self.times[-1], self.ended[-1], *cpu

    def recovery(self, since, wanted):
        """Seconds until the rate is `wanted` in two windows in a row, since one may be a burst. None if not yet."""
        for start in range(bisect_left(self.times, since), len(self.times)):
            middle = bisect_left(self.times, self.times[start] + WINDOW)
            end = bisect_left(self.times, self.times[start] + 2 * WINDOW, lo=middle + 1)
            if end >= len(self.times):
                break
            if min(self._rate(start, middle), self._rate(middle, end)) >= wanted:
                return self.times[start] - since
        return None

    def latest_rate(self):
        return self._rate(min(bisect_left(self.times, self.times[-1] - 2 * WINDOW), len(self.times) - 2), -1)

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

    def _rate(self, start, end):
        return (self.ended[end] - self.ended[start]) / (self.times[end] - self.times[start])

    def _persistence(self):
        return self.fleet.redis.client.info("persistence")

    def _is_not_rewriting(self):
        state = self._persistence()
        return not (state["aof_rewrite_in_progress"] or state["aof_rewrite_scheduled"])
