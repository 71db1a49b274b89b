"""The course of a run: the upgrade, a calm spell, the faults, and the wait for the last results."""

import itertools
import math
import os
import time
from pathlib import Path

from fleetbench.stage import Failed, say
from reviewfleet.store.constants import FLEET_QUEUE

from . import release
from .faults import Faults
from .gauges import WINDOW, Gauges
from .submitters import Submitters
from .witness import Witness

PACK = 20
TICK, LOOK = 0.1, 1  # Seconds between samples, and between the witness's looks.


class Driver:
    def __init__(self, fleet, options, stack):
        self.fleet, self.options = fleet, options
        self.faults, self.gauges, self.witness = Faults(fleet, options), Gauges(fleet), Witness(fleet.store)
        self.submitters = Submitters(fleet.rig, stack)
        self.calm = None  # Records a second, and the CPU seconds of workers and of Redis for each record.
        self.upgrade = None  # Its seconds, and the records that ended in them.
        self._in_flight = options.workers * options.concurrency * PACK
        self._old_folder = fleet.rig.folder / "release"
        self._turns = self._opened = None
        self._next_look = 0

    def run(self):
        options, fleet = self.options, self.fleet
        old = None if options.no_upgrade else release.export(options.upgrade_from, self._old_folder)
        fleet.endpoint.control(delay=options.delay)
        fleet.workers = [self.faults.start_worker(old) for _ in range(options.workers)]
        submitters = [] if old else self._start_submitters()  # They load while the workers do.
        fleet.rig.wait_for(*fleet.workers)
        began = time.monotonic()
        self.gauges.sample()
        if old:
            self._upgrade(old)
            submitters = self._start_submitters()
        self._require(lambda: not self.submitters.connecting, "a submitter did not connect")
        self.gauges.followed = fleet.workers[0]
        self._turns = itertools.cycle(submitters)
        self._opened = time.monotonic()
        if options.seconds:
            self._overlap_faults()
        else:
            self._take_calm_rate()
            self._space_faults()
        self._wait(lambda: self.submitters.collected == options.records and self.faults.over, options.settle)
        self.seconds = time.monotonic() - began
        self.witness.look()
        self._wait(lambda: False, min(options.lease, 1) / 2)  # A worker just thawed may still try to write.

    @property
    def _ended(self):
        return self.gauges.ended[-1]

    def _start_submitters(self):
        return [self.submitters.start() for _ in range(self.options.submitters)]

    def _upgrade(self, old):
        say(f"upgrade from {self.options.upgrade_from}")
        size, workers = self.options.old_records, self.fleet.workers
        self.submitters.order(self.submitters.start(old), "old", size)
        self._require(lambda: self._ended, "the old release finished no job")
        began, before = time.monotonic(), self._ended
        for slot, leaving in enumerate(list(workers)):
            workers[slot] = new = self.faults.start_worker()
            self._require(
                lambda new=new: new.name in self.fleet.store.registry.workers(FLEET_QUEUE),
                "a new worker did not start",
            )
            if self._ended >= size:
                raise Failed("the old batch ended before the upgrade did; raise --old-records or --delay")
            self.faults.stop_worker(leaving)
            self._require(lambda: self.faults.over, "an old worker did not stop")
        self.upgrade = time.monotonic() - began, self._ended - before
        say(f"  done, with {size - self._ended:,} of the old batch left")

    def _take_calm_rate(self):
        """Once the old batch has gone and the first packs have passed through."""
        warm = self.options.old_records + self._in_flight
        while (seen := self._ended) < warm and self._has_backlog():
            self._require(lambda: self._ended > seen, "no job ended")
        before = self.gauges.reading()
        ran_out = self._wait(lambda: not self._has_backlog(), self.options.calm)
        seconds, ended, *cpu = (b - a for a, b in zip(before, self.gauges.reading(), strict=True))
        if ran_out:
            raise Failed("the records ran out before the first fault; raise --records, or give --seconds")
        if not ended:
            raise Failed("no record ended in the calm spell")
        self.calm = ended / seconds, *(each / ended for each in cpu)
        say(f"{self.calm[0]:.0f} records a second when calm")

    def _space_faults(self):
        while self._has_backlog(spare=2 * WINDOW * self.calm[0]):
            fault, pause = self.faults.strike()
            self._await_recovery(fault)
            if [each.recovery for each in self.faults.history[-2:]] == [math.inf] * 2:
                say("no recovery twice in a row, so no more records are submitted")
                self.options.records = self.submitters.ordered
                return
            self._wait(lambda: False, pause)

    def _await_recovery(self, fault):
        def is_known():
            fault.recovery = self.gauges.recovery(fault.ended, self.options.share * self.calm[0])
            return fault.recovery is not None or not self._has_backlog()

        self._require(lambda: fault.ended < math.inf, "a fault did not end")
        if not self._wait(is_known, self.options.recovery + 2 * WINDOW):
            fault.recovery = math.inf
            say(
                f"    not back: {self.gauges.latest_rate():.0f} a second, at a load of {os.getloadavg()[0]:.1f}"
            )
        elif fault.recovery is not None:
            say(f"    back after {fault.recovery:.1f} s, with {self._ended:,} records done")

    def _overlap_faults(self):
        self._require(lambda: self.witness.numbers, "no submitter's records were accepted")
        end, pause = time.monotonic() + self.options.seconds, self.options.pause / 2

        def is_over():
            return time.monotonic() >= end and len(self.faults.history) >= len(self.options.faults)

        while not self._wait(is_over, pause):
            _, pause = self.faults.strike()

    def _has_backlog(self, spare=0):
        return self.options.records - self._ended > self._in_flight + spare

    def _require(self, condition, otherwise):
        if not self._wait(condition, self.options.settle):
            raise Failed(f"{otherwise} in {self.options.settle:g} s")

    def _wait(self, condition, seconds):
        """Keep the run going until the condition holds, and say whether it did in time."""
        give_up = time.monotonic() + seconds
        while True:
            self._tick()
            if condition():
                return True
            if (left := give_up - time.monotonic()) <= 0:
                return False
            time.sleep(min(TICK, left))

    def _tick(self):
        self.faults.tend()
        self.gauges.sample()
        for news in self.submitters.accepted():
            if (news["way"] == "old") != Path(news["package"]).is_relative_to(self._old_folder):
                raise Failed(f"a submitter ran the wrong release: {news['package']}")
            self.witness.expect(news["way"], news["first"], news["jobs"])
        while self._turns and self._is_order_due():
            size = min(self.options.batch, self.options.records - self.submitters.ordered)
            singles, submitter = min(self.options.singles, size), next(self._turns)
            self.submitters.order(submitter, "packed", size - singles)
            self.submitters.order(submitter, "single", singles)
        if time.monotonic() >= self._next_look:
            self.witness.look()
            self._next_look = time.monotonic() + LOOK

    def _is_order_due(self):
        options, ordered = self.options, self.submitters.ordered
        if ordered == options.records:
            return False
        if options.seconds:
            share = (ordered - options.old_records) / (options.records - options.old_records)
            return time.monotonic() >= self._opened + share * options.seconds
        return ordered - self._ended < 2 * self._in_flight + options.submitters * options.batch
