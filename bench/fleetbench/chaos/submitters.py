"""The submitters' processes, as the driver sees them."""

import itertools
import json
import os
import subprocess
import sys

from fleetbench import ROOT
from fleetbench.stage import Failed


class Submitters:
    def __init__(self, rig, stack):
        self.rig, self._stack = rig, stack
        self.ordered = self.collected = self.connecting = 0
        self.problems = []
        self._outputs, self._unread = {}, {}

    def start(self, env=None):
        path = (self.rig.env | (env or {})).get("PYTHONPATH")
        env = {"PYTHONPATH": os.pathsep.join(filter(None, [path, str(ROOT / "bench")]))}
        output = self.rig.folder / f"submitter{len(self._outputs)}.jsonl"
        command = (sys.executable, "-m", "fleetbench.chaos.submitter")
        with output.open("a") as out, output.with_suffix(".log").open("w") as log:
            process = self.rig.start(command=command, env=env, stdin=subprocess.PIPE, stdout=out, stderr=log)
        self._stack.callback(process.stdin.close)
        process.log = output.with_suffix(".log")
        self._outputs[process], self._unread[process] = self._stack.enter_context(output.open()), ""
        self.connecting += 1
        return process

    def order(self, process, way, count):
        if count:
            os.write(process.stdin.fileno(), json.dumps([way, self.ordered + 1, count]).encode() + b"\n")
            self.ordered += count

    def accepted(self):
        """The submissions that Redis has accepted since this was last called."""
        found = []
        for news in itertools.chain.from_iterable(map(self._read, self._outputs)):
            self.connecting -= news.get("connected", 0)
            self.collected += news.get("collected", 0)
            self.problems += [news["problem"]] if "problem" in news else []
            found += [news] if "jobs" in news else []
        return found

    def _read(self, process):
        if process.poll() is not None:
            raise Failed(f"a submitter exited ({process.returncode}): {process.log.read_text()[-1500:]}")
        *lines, self._unread[process] = (self._unread[process] + self._outputs[process].read()).split("\n")
        return map(json.loads, lines)
