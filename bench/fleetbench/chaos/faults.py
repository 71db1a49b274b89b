"""Faults, drawn from a seed. The seed fixes their order, targets and lengths, but not what they interrupt."""

import itertools
import math
import random
import signal
import time
from dataclasses import dataclass

from fleetbench.stage import Failed, say

KINDS = {
    "kill": "A worker is killed",
    "kill_twice": "All workers but one are killed, twice",
    "freeze": "A worker freezes",
    "terminate": "A worker gets SIGTERM",
    "restart_redis": "Redis is killed",
    "restart_redis_twice": "Redis is killed twice",
    "stall_redis": "Redis stalls",
    "outage": "The provider is down",
    "restart_broker": "RabbitMQ is killed",
}
EXIT = 30  # Seconds past its grace in which a worker must have obeyed SIGTERM.


@dataclass
class Fault:
    kind: str
    began: float
    ended: float = math.inf
    recovery: float | None = None  # Seconds from its end, if they were measured.


@dataclass(frozen=True)
class Hit:
    """A time in which one process could not work."""

    target: str  # A worker's tag, "redis" or "broker".
    how: str
    start: float
    end: float = math.inf


class Faults:
    """The first worker may freeze, but is never replaced, so that its memory can be followed.

    A fault is a generator that yields the seconds until its next step. Those of Redis block instead, since
    the driver itself reads Redis.
    """

    def __init__(self, fleet, options, rabbit):
        self.fleet, self.options, self._rabbit = fleet, options, rabbit
        self.chance = random.Random(options.seed)
        self.history, self.hits, self.leaving = [], [], {}
        self._deck, self._later, self._tags = [], [], itertools.count(1)
        self._is_restarting_broker = False

    def start_worker(self, old_release=None):
        tag = f"{'old' if old_release else 'new'}{next(self._tags)}"
        # The SDK sends this as a header. A key for each worker would give each its own breaker.
        env = {"OPENAI_PROJECT_ID": tag} | (old_release or {})
        worker = self.fleet.start_worker(self.options.concurrency, env)
        worker.tag = tag
        return worker

    def stop_worker(self, worker):
        hand_back = time.monotonic() + self.options.grace
        worker.terminate()
        self.hits.append(Hit(worker.tag, "stopped", hand_back))
        self.leaving[worker] = hand_back + 3 * self.options.lease + EXIT  # It may be frozen now.

    def kill_worker(self, worker):
        self.hits.append(Hit(worker.tag, "killed", time.monotonic()))
        worker.kill()
        worker.wait()

    def strike(self):
        """Begin the next fault. Returns it, and the pause before another."""
        if not self._deck:  # Dealt like cards, so that even a short run meets every kind.
            self._deck = self.chance.sample(self.options.faults, len(self.options.faults))
        fault = Fault(self._deck.pop(), time.monotonic())
        self.history.append(fault)
        say(f"  {fault.kind}")
        steps = getattr(self, fault.kind)(self.chance.random(), self.chance.random())
        self._advance(fault, steps or iter(()))
        return fault, self.options.pause * self.chance.uniform(0.5, 1.5)

    def tend(self):
        """Take the steps that are due, and notice a worker that stopped by itself or would not stop."""
        for entry in [entry for entry in self._later if entry[0] <= time.monotonic()]:
            self._later.remove(entry)
            self._advance(*entry[1:])
        for worker in self.fleet.workers:
            if worker.poll() is not None:
                raise Failed(f"{worker.name} exited by itself ({worker.returncode})")
        self.leaving = {worker: limit for worker, limit in self.leaving.items() if worker.poll() is None}
        for worker, limit in self.leaving.items():
            if time.monotonic() > limit:
                raise Failed(f"{worker.name} did not exit after SIGTERM: {worker.log.read_text()[-1500:]}")

    @property
    def over(self):
        return not (self._later or self.leaving)

    def kill(self, which, length):
        self._kill(self._slot(which))

    def kill_twice(self, which, length):
        """Far enough apart for the same jobs to be running again."""
        for pause in (self.options.lease * (1.2 + length), 0):
            for slot in range(1, len(self.fleet.workers)):
                self._kill(slot)
            yield pause

    def terminate(self, which, length):
        self.stop_worker(self._replace(self._slot(which)))

    def freeze(self, which, length):
        worker, start = self.fleet.workers[int(which * len(self.fleet.workers))], time.monotonic()
        worker.send_signal(signal.SIGSTOP)
        yield self.options.lease * (1.5 + length)
        worker.send_signal(signal.SIGCONT)
        self.hits.append(Hit(worker.tag, "frozen", start, time.monotonic()))

    def restart_redis(self, which, length):
        start = time.monotonic()
        self.fleet.redis.kill()
        time.sleep(length)
        self.fleet.redis.start()
        self.hits.append(Hit("redis", "restarted", start, time.monotonic()))

    def restart_redis_twice(self, which, length):
        self.restart_redis(which, length / 2)
        time.sleep(0.3 + length)
        self.restart_redis(which, length / 2)

    def stall_redis(self, which, length):
        start = time.monotonic()
        self.fleet.redis.process.send_signal(signal.SIGSTOP)
        time.sleep(self.options.lease * (1.2 + length))
        self.fleet.redis.process.send_signal(signal.SIGCONT)
        self.hits.append(Hit("redis", "stalled", start, time.monotonic()))

    def outage(self, which, length):
        self.fleet.endpoint.control(outage="503" if which < 0.5 else "reset")
        yield self.options.lease * (0.2 + length)
        self.fleet.endpoint.control(outage=None)

    def restart_broker(self, which, length):
        if self._is_restarting_broker:
            return
        start, self._is_restarting_broker = time.monotonic(), True
        self._rabbit.kill()
        yield length
        self._rabbit.start()
        while not self._rabbit.is_up():
            yield 0.1
        self._is_restarting_broker = False
        self.hits.append(Hit("broker", "restarted", start, time.monotonic()))

    def _advance(self, fault, steps):
        if (pause := next(steps, None)) is None:
            fault.ended = time.monotonic()
        else:
            self._later.append((time.monotonic() + pause, fault, steps))

    def _slot(self, which):
        return 1 + int(which * (len(self.fleet.workers) - 1))

    def _kill(self, slot):
        self.kill_worker(self._replace(slot))

    def _replace(self, slot):
        worker = self.fleet.workers[slot]
        self.fleet.workers[slot] = self.start_worker()
        return worker
