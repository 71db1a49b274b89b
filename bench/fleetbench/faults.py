"""Faults, drawn from a seed. The seed fixes their order, targets and lengths, but not what they interrupt."""

import random
import signal
import time
from collections import Counter

from .stage import Failed, say


class Faults:
    KINDS = ("kill", "freeze", "terminate", "restart_redis", "restart_redis_twice", "outage")

    def __init__(self, fleet, options):
        self.fleet, self.options = fleet, options
        self.chance = random.Random(options.seed)
        self.counts = Counter()
        self._deck, self._later = [], []

    def strike(self):
        """Cause the next fault, and return the pause before another."""
        if not self._deck:  # Dealt like cards, so that even a short run meets every kind.
            self._deck = self.chance.sample(self.KINDS, len(self.KINDS))
        kind = self._deck.pop()
        self.counts[kind] += 1
        say(f"  {kind}")
        getattr(self, kind)(self.chance.randrange(len(self.fleet.workers)), self.chance.random())
        return self.options.pause * self.chance.uniform(0.5, 1.5)

    def tend(self):
        """End the faults that are due, and notice a worker that stopped by itself."""
        for entry in [entry for entry in self._later if entry[0] <= time.monotonic()]:
            self._later.remove(entry)
            entry[1]()
        for worker in self.fleet.workers:
            if worker.poll() is not None:
                raise Failed(f"{worker.name} exited by itself ({worker.returncode})")

    @property
    def over(self):
        return not self._later

    def kill(self, slot, length):
        worker = self._replace(slot)
        worker.kill()
        worker.wait()

    def terminate(self, slot, length):
        self._replace(slot).terminate()

    def freeze(self, slot, length):
        worker = self.fleet.workers[slot]
        worker.send_signal(signal.SIGSTOP)
        self._after(self.options.lease * (1.5 + length), lambda: worker.send_signal(signal.SIGCONT))

    def restart_redis(self, slot, length):
        self.fleet.redis.kill()
        time.sleep(length)
        self.fleet.redis.start()

    def restart_redis_twice(self, slot, length):
        self.restart_redis(slot, length / 2)
        time.sleep(0.3 + length)
        self.restart_redis(slot, length / 2)

    def outage(self, slot, length):
        self.fleet.endpoint.control(outage=self.chance.choice(("503", "reset")))
        self._after(0.5 + 2 * length, lambda: self.fleet.endpoint.control(outage=None))

    def _replace(self, slot):
        worker = self.fleet.workers[slot]
        self.fleet.workers[slot] = self.fleet.start_worker(self.options.concurrency)
        return worker

    def _after(self, seconds, action):
        self._later.append((time.monotonic() + seconds, action))
