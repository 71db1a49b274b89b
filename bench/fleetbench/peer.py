"""ai4data, as published, in its own environment."""

import json
import os
import select
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from . import ROOT, workload
from .stage import Failed, say

REQUIREMENT = "ai4data[metadata-reviewer,openai]==0.1.0"
CONCURRENCIES = (50, 100, 200, 400)
MODES = ("loop", "threads")


def install():
    folder = ROOT / ".venv" / "peer"
    python, finished = folder / "bin" / "python", folder / "installed"
    if not finished.exists():
        say(f"Installing {REQUIREMENT} in {folder}")
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", REQUIREMENT], check=True)
        finished.touch()
    return python


class Peer:
    def __init__(self, python, endpoint):
        self.python, self.endpoint = python, endpoint

    @contextmanager
    def _running(self, records, mode, concurrency, delay, before=lambda: None):
        self.endpoint.control(delay=0)
        task = {"records": records, "warm": workload.records(1)[0], "mode": mode, "concurrency": concurrency}
        with subprocess.Popen(
            [self.python, "-I", Path(__file__).with_name("peer_driver.py")],
            env=os.environ | {"OPENAI_BASE_URL": self.endpoint.url("peer")},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process:
            try:
                print(json.dumps(task), file=process.stdin, flush=True)
                _line(process, 120)
                self.endpoint.control(delay=delay, reset=True)
                before()
                print("go", file=process.stdin, flush=True)
                yield process
            finally:
                process.kill()

    def review(self, records, mode, concurrency, delay, before=lambda: None):
        """Its seconds, CPU and results. `before` is called once it has warmed up."""
        patience = 60 + len(records) * (0.3 + 10 * delay / concurrency)
        with self._running(records, mode, concurrency, delay, before) as process:
            run = json.loads(_line(process, patience))
        return run

    def sample(self, mode, concurrency, delay, seconds):
        """Reviews a second, judged by distinct calls: few reviews end in so short a time."""
        with self._running(workload.records(4 * concurrency), mode, concurrency, delay):
            time.sleep(seconds / 4)  # Building the first teams would count against high concurrencies.
            before, began = self.endpoint.control()["steps"], time.perf_counter()
            time.sleep(seconds * 3 / 4)
            return (self.endpoint.control()["steps"] - before) / 5 / (time.perf_counter() - began)

    def best_setting(self, delay, seconds):
        rates = {}
        for mode in MODES:
            best = 0
            for concurrency in CONCURRENCIES:
                rate = rates[mode, concurrency] = self.sample(mode, concurrency, delay, seconds)
                say(f"  peer, {mode}, {concurrency} in flight: about {rate:.1f} reviews a second")
                if rate < 0.8 * best:
                    break  # Well past its peak.
                best = max(best, rate)
        return max(rates, key=rates.get)


def _line(process, timeout):
    if not select.select([process.stdout], [], [], timeout)[0] or not (line := process.stdout.readline()):
        raise Failed(f"the peer died, or said nothing for {timeout:.0f} s")
    return line
