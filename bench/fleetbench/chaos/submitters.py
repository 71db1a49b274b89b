"""The submitters' processes, as the driver sees them."""

import itertools
import json
import os
import subprocess
import sys

from fleetbench import ROOT
from fleetbench.stage import Failed

PACK = 20


def in_flight(options):
    """The records that fill every slot."""
    return options.workers * options.concurrency * PACK


class Submitters:
    def __init__(self, rig, options, stack):
        self.rig, self._options, self._stack = rig, options, stack
        self.ordered = self.collected = self.connecting = 0
        self.problems, self.answers = [], []
        self.clients, self.celery = [], None
        self._outputs, self._unread, self._turns, self._names = {}, {}, itertools.count(), itertools.count()

    def start_all(self):
        self.clients = [self.start() for _ in range(self._options.submitters)]
        self.celery = self.start(program="celery_only") if self._options.tasks else None

    def start(self, env=None, program="submitter"):
        path = (self.rig.env | (env or {})).get("PYTHONPATH")
        env = {"PYTHONPATH": os.pathsep.join(filter(None, [path, str(ROOT / "bench")]))}
        output = self.rig.folder / f"submitter{next(self._names)}.jsonl"
        command = (sys.executable, "-m", f"fleetbench.chaos.{program}")
        with output.open("a") as out, output.with_suffix(".log").open("w") as log:
            process = self.rig.start(command=command, env=env, stdin=subprocess.PIPE, stdout=out, stderr=log)
        self._stack.callback(process.stdin.close)
        process.log = output.with_suffix(".log")
        self._outputs[process], self._unread[process] = self._stack.enter_context(output.open()), ""
        self.connecting += 1
        return process

    def stop(self, process):
        del self._outputs[process]
        process.kill()
        process.wait()

    def send(self, process, *order):
        print(json.dumps(order), file=process.stdin, flush=True)

    def order(self, process, way, count):
        if count:
            self.send(process, way, list(range(self.ordered + 1, self.ordered + count + 1)))
            self.ordered += count

    def order_batch(self, size):
        client = self.clients[next(self._turns) % len(self.clients)]
        singles = min(self._options.singles, size)
        tasks = min(self._options.tasks, size - singles)
        self.order(client, "packed", size - singles - tasks)
        self.order(client, "single", singles)
        self.order(self.celery, "celery", tasks)

    def is_backlog_short(self, ended):
        options = self._options
        return self.ordered - ended < 2 * in_flight(options) + options.submitters * options.batch

    def accepted(self):
        """The submissions that Redis or the broker has accepted since this was last called."""
        found = []
        for news in itertools.chain.from_iterable(map(self._read, self._outputs)):
            self.connecting -= news.get("connected", 0)
            self.collected += news.get("collected", 0)
            self.problems += [news["problem"]] if "problem" in news else []
            self.answers += [news["answer"]] if "answer" in news else []
            found += [news] if "numbers" in news else []
        return found

    def _read(self, process):
        if process.poll() is not None:
            raise Failed(f"a submitter exited ({process.returncode}): {process.log.read_text()[-1500:]}")
        *lines, self._unread[process] = (self._unread[process] + self._outputs[process].read()).split("\n")
        return map(json.loads, lines)
