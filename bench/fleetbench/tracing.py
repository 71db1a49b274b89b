"""What traces cost: the same work with tracing off, on, and on with a collector that never answers."""

import os
import time
from contextlib import closing
from statistics import median
from unittest.mock import patch

from collector import Collector
from reviewfleet.agents.assets import DEFAULT_MANIFEST

from . import workload
from .stage import cpu_seconds, fleet

ROUNDS = 3
ENDPOINT = "OTEL_EXPORTER_OTLP_ENDPOINT"


def traces(options, endpoint, peer, table):
    with closing(Collector()) as collector, closing(Collector()) as silent:
        silent.answering.clear()
        on = {ENDPOINT: collector.url}
        settings = {"off": {}, "on": on, "on, collector silent": {ENDPOINT: silent.url}}
        runs = [
            {name: _review(options, endpoint, env) for name, env in settings.items()} for _ in range(ROUNDS)
        ]
        calls = len(collector.spans("chat"))
        submitted = [_submit(options, endpoint, env) for env in ({}, on)]
    table.figure("Tracing off, CPU ms a review", 1000 * median(run["off"][0] for run in runs))
    for name in list(settings)[1:]:
        for at, what in enumerate(("CPU", "time")):
            table.figure(
                f"  {name} / off, {what}", median(run[name][at] / run["off"][at] for run in runs), "{:.2f}×"
            )
    table.figure(
        "Model calls that reached the collector", calls / sum(run["on"][2] for run in runs), "{:.1%}"
    )
    table.figure(f"Submitting {options.scale[1]:,} records, on / off", submitted[1] / submitted[0], "{:.2f}×")


def _review(options, endpoint, env):
    """CPU seconds for each review, seconds in all, and the calls that the worker made."""
    records = workload.records(options.records)
    with fleet(endpoint) as running:
        running.rig.env |= env
        endpoint.control(reset=True)
        running.start(1, options.concurrency)
        running.warm()
        endpoint.control(delay=options.delay)
        cpu, began = cpu_seconds(*running.workers), time.perf_counter()
        results = running.review(records)
        seconds, cpu = time.perf_counter() - began, cpu_seconds(*running.workers) - cpu
        running.check(records, results)
        running.workers[0].terminate()  # It sends its last spans as it ends.
        running.workers[0].wait()
    return cpu / len(records), seconds, endpoint.control()["calls"]


def _submit(options, endpoint, env):
    records = [{"idno": f"REC-{number}"} for number in range(options.scale[1])]
    with fleet(endpoint) as running, patch.dict(os.environ, env):
        client = running.connect()
        client.submit_many(records[:1], DEFAULT_MANIFEST)  # Loads the script and the SDK.
        began = time.perf_counter()
        client.submit_many(records, DEFAULT_MANIFEST)
        return time.perf_counter() - began
