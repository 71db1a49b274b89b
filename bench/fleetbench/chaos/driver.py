"""The course of a run: the upgrade, a calm spell, the faults, and the wait for the last results."""

import math
import os
import time
from contextlib import ExitStack

from fleetbench.stage import Failed, say
from reviewfleet.store.constants import FLEET_QUEUE

from .calm import CalmFleet
from .faults import Faults
from .gauges import WINDOW, WINDOWS, Gauges
from .submitters import Submitters, in_flight
from .upgrade import Upgrade
from .witness import Witness

TICK, LOOK = 0.1, 1  # Seconds between samples, and between the witness's looks.


class Driver:
    def __init__(self, fleet, options, rabbit, stack):
        self.fleet, self.options, self.rabbit = fleet, options, rabbit
        self.faults = Faults(fleet, options, rabbit)
        self.gauges, self.witness = Gauges(fleet), Witness(fleet.store)
        self.submitters = Submitters(fleet.rig, options, stack)
        self.upgrade = None if options.no_upgrade else Upgrade(self)
        self.calm = None  # Records a second, and the CPU seconds of workers and of Redis for each record.
        self.usual_share = None  # Of the calm fleet's rate, before any fault.
        self._in_flight = in_flight(options)
        self._calm_fleet = self._opened = self._ordered_before = None
        self._next_look = 0

    def run(self):
        options = self.options
        self.fleet.endpoint.control(delay=options.delay)
        began = time.monotonic()
        if self.upgrade:
            self.upgrade.run()
        else:
            self.start_fleet()
        if options.tasks:
            self._kill_under_a_group()
        self.gauges.followed = self.fleet.workers[0]
        if options.seconds:
            self._open()
            self._overlap_faults()
        else:
            with ExitStack() as stack:
                self._calm_fleet = calm = CalmFleet(options, stack)
                calm.fleet.rig.wait_for(*calm.fleet.workers)
                self.gauges.calm_fleet = calm.fleet
                self._open()
                self._take_calm_rate()
                self._space_faults()
                self._calm_fleet = self.gauges.calm_fleet = None
        self._wait(lambda: self.submitters.collected == options.records and self.faults.over, options.settle)
        self.seconds = time.monotonic() - began
        self.witness.look()
        self._wait(lambda: False, min(options.lease, 1) / 2)  # A worker just thawed may still try to write.

    @property
    def ended(self):
        return self.gauges.ended[-1] - self.witness.parts_counted

    def start_fleet(self):
        self.fleet.workers = [self.faults.start_worker() for _ in range(self.options.workers)]
        if self.upgrade:  # A client would migrate Redis too, and the workers are to do it.
            self.await_workers()
        self.submitters.start_all()
        self.await_workers()
        self.require(lambda: not self.submitters.connecting, "a submitter did not connect")

    def await_workers(self):
        names = {worker.name for worker in self.fleet.workers}
        self.require(
            lambda: names <= set(self.fleet.store.registry.workers(FLEET_QUEUE)), "a worker did not start"
        )

    def ask(self, *order):
        """What the program that knows only Celery answers."""
        self.submitters.send(self.submitters.celery, *order)
        self.require(lambda: self.submitters.answers, f"Celery's {order[0]} did not end")
        return self.submitters.answers.pop()

    def require(self, condition, otherwise):
        if not self._wait(condition, self.options.settle):
            raise Failed(f"{otherwise} in {self.options.settle:g} s")

    def _open(self):
        self._opened, self._ordered_before = time.monotonic(), self.submitters.ordered

    def _kill_under_a_group(self):
        size, first = 2 * self.options.workers * self.options.concurrency, self.submitters.ordered + 1
        if first + size > self.options.records:
            raise Failed(f"a group of {size} tasks leaves no records for the rest; raise --records")
        self.submitters.order(self.submitters.celery, "celery", size)

        def is_reviewing():
            calls = self.fleet.endpoint.control(bill=True)["calls"]
            tag = self.fleet.workers[1].tag
            return any(call["worker"] == tag and max(call["numbers"], default=0) >= first for call in calls)

        self.require(is_reviewing, "the worker that was to be killed got no task of the group")
        say(f"a worker is killed under a group of {size} tasks")
        self.faults.kill(0, 0)
        self.await_workers()

    def _take_calm_rate(self):
        """Once the old batch has gone and the first packs have passed through."""
        warm = self.submitters.ordered + self._in_flight
        while (seen := self.ended) < warm and self._has_backlog():
            self.require(lambda: self.ended > seen, "no job ended")
        before = self.gauges.reading()
        ran_out = self._wait(lambda: not self._has_backlog(), self.options.calm)
        seconds, ended, beside, *cpu = (b - a for a, b in zip(before, self.gauges.reading(), strict=True))
        if ran_out:
            raise Failed("the records ran out before the first fault; raise --records, or give --seconds")
        if not (ended and beside):
            raise Failed("no record ended in the calm spell")
        self.calm = ended / seconds, *(each / ended for each in cpu)
        self.usual_share = ended / beside
        say(f"{self.calm[0]:.0f} records a second when calm, and {beside / seconds:.0f} in the calm fleet")

    def _space_faults(self):
        while self._has_backlog(spare=WINDOWS * WINDOW * self.calm[0]):
            fault, pause = self.faults.strike()
            self._await_recovery(fault)
            if [each.recovery for each in self.faults.history[-2:]] == [math.inf] * 2:
                say("no recovery twice in a row, so no more records are submitted")
                self.options.records = self.submitters.ordered
                return
            self._wait(lambda: False, pause)

    def _await_recovery(self, fault):
        def is_known():
            fault.recovery = self.gauges.recovery(fault.ended, self.options.share * self.usual_share)
            return fault.recovery is not None or not self._has_backlog()

        self.require(lambda: fault.ended < math.inf, "a fault did not end")
        self.await_workers()  # How long Python takes to load one is the machine's doing.
        if not self._wait(is_known, self.options.recovery + WINDOWS * WINDOW):
            fault.recovery = math.inf
            share, load = self.gauges.latest_share(), os.getloadavg()[0]
            say(f"    not back: {share:.0%} of the calm fleet's rate, at a load of {load:.1f}")
        elif fault.recovery is not None:
            say(f"    back after {fault.recovery:.1f} s, with {self.ended:,} records done")

    def _overlap_faults(self):
        self.require(lambda: self.witness.numbers, "no submitter's records were accepted")
        end, pause = time.monotonic() + self.options.seconds, self.options.pause / 2

        def is_over():
            return time.monotonic() >= end and len(self.faults.history) >= len(self.options.faults)

        while not self._wait(is_over, pause):
            _, pause = self.faults.strike()

    def _has_backlog(self, spare=0):
        return self.options.records - self.ended > self._in_flight + spare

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
            if "tasks" in news:
                self.witness.expect_tasks(news["numbers"], news["tasks"])
                continue
            if self.upgrade:
                self.upgrade.check_package(news)
            self.witness.expect(news["way"], news["numbers"], news["jobs"])
        while self._opened and self._is_order_due():
            self.submitters.order_batch(
                min(self.options.batch, self.options.records - self.submitters.ordered)
            )
        if self._calm_fleet:
            self._calm_fleet.tend(self.gauges.calm_ended[-1])
        if time.monotonic() >= self._next_look:
            self.witness.look()
            self._next_look = time.monotonic() + LOOK

    def _is_order_due(self):
        options, ordered = self.options, self.submitters.ordered
        if ordered == options.records:
            return False
        if options.seconds:
            share = (ordered - self._ordered_before) / (options.records - self._ordered_before)
            return time.monotonic() >= self._opened + share * options.seconds
        return self.submitters.is_backlog_short(self.ended)
