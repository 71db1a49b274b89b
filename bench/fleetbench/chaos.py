"""Mix faults over a real fleet, then check that every accepted job has exactly one result."""

import argparse
import threading
import time
from collections import Counter

from reviewfleet.errors import ReviewfleetError

from . import workload
from .faults import Faults
from .stage import Endpoint, Failed, fleet, prepare, say

BATCHES = 20
CALLS = 5


class Submitter(threading.Thread):
    """A client that submits all through the faults, so that they always meet work, and then waits."""

    def __init__(self, client, records, seconds):
        super().__init__(daemon=True)
        self.client, self.records, self.seconds = client, records, seconds
        self.jobs, self.results, self.error = [], [], None

    def run(self):
        size, began = -(-len(self.records) // BATCHES), time.monotonic()
        try:
            for start in range(0, len(self.records), size):
                time.sleep(max(began + self.seconds * start / len(self.records) - time.monotonic(), 0))
                self.jobs += self.client.submit_many(self.records[start : start + size])
            self.results = [job.wait_sync() for job in self.jobs]
        except Exception as error:
            self.error = error


class Witness:
    """Remembers each result as first seen. It reads the store, since a Job keeps its result."""

    def __init__(self, store):
        self.store, self.first, self.changed = store, {}, set()

    def look(self, jobs):
        views = {view.job_id: view for view in self.store.jobs.jobs([job.job_id for job in jobs])}
        for job_id, view in views.items():
            if view.status == "done":
                self.first.setdefault(job_id, view)
        # The whole view, with its timing: a second run would give the same findings.
        self.changed |= {job_id for job_id, view in self.first.items() if views.get(job_id) != view}
        return views


def _options():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--seed", type=int, default=1, help="picks the faults")
    add("--jobs", type=int, default=2000, help="jobs to submit")
    add("--seconds", type=float, default=60, help="how long faults and submissions go on")
    add("--pause", type=float, default=3, help="mean seconds between faults")
    add("--settle", type=float, default=240, help="seconds that jobs then have to finish")
    add("--workers", type=int, default=3, help="worker processes")
    add("--concurrency", type=int, default=32, help="reviews in flight in each worker")
    add("--delay", type=float, default=0.2, help="seconds that a call takes")
    add("--lease", type=float, default=3, help="the workers' lease")
    add(
        "--appendfsync",
        choices=("always", "everysec"),
        default="always",
        help="with everysec, a killed Redis may lose its last writes when the disk is slow",
    )
    return parser.parse_args()


def _disturb(options, faults, submitter, witness):
    began = next_look = time.monotonic()
    next_fault, calm = began + options.pause / 2, began + options.seconds
    while (now := time.monotonic()) < calm + options.settle:
        faults.tend()
        if now >= calm and faults.over and not submitter.is_alive():
            return
        if next_fault <= now < calm:
            pause = faults.strike()
            next_fault = time.monotonic() + pause
        if now >= next_look:
            witness.look(list(submitter.jobs))
            next_look = time.monotonic() + 1
        time.sleep(0.05)


def _problems(store, submitter, witness, views):
    jobs, records = submitter.jobs, submitter.records
    if submitter.error or submitter.is_alive():
        yield f"the client did not get its results: {submitter.error or 'it is still waiting'}"
    elif not all(map(workload.is_right, records, submitter.results)):
        yield "the client was given wrong findings"
    for job, record in zip(jobs, records, strict=False):
        view = views.get(job.job_id)
        if view is None:
            yield f"{job.job_id} is gone"
        elif view.status != "done":
            yield f"{job.job_id} is {view.status}: {view.error or view.waiting_for}"
        elif view.partial or not workload.is_right(record, view.result):
            yield f"{job.job_id} has the wrong result: {view.result}"
        elif view.usage.calls != CALLS:
            yield f"{job.job_id} has {view.usage.calls} journalled calls"
    for job_id in sorted(witness.changed):
        yield f"{job_id} changed after it was done"
    for batch_id, size in Counter(job.batch_id for job in jobs).items():
        batch = store.jobs.batch(batch_id)
        counted = batch and (
            batch.total,
            _nonzero(batch.counts),
            batch.findings,
            batch.usage.calls,
            batch.parked,
        )
        if counted != (size, {"done": size}, 2 * size, CALLS * size, 0):
            yield f"batch {batch_id} of {size} counts (total, statuses, findings, calls, parked) {counted}"
    counts = store.registry.totals().counts
    totals = {name: counts.get(name) for name in ("pending", "running", "parked", "done", "failed", "calls")}
    if _nonzero(totals) != {"done": len(records), "calls": CALLS * len(records)}:
        yield f"the fleet's totals for {len(records)} jobs are {totals}"


def _nonzero(counts):
    return {name: count for name, count in counts.items() if count}


def _run(options, endpoint, running):
    endpoint.control(delay=options.delay)
    running.start(options.workers, options.concurrency)
    submitter = Submitter(running.connect(), workload.records(options.jobs), options.seconds)
    faults, witness, began = Faults(running, options), Witness(running.store), time.monotonic()
    submitter.start()
    _disturb(options, faults, submitter, witness)
    time.sleep(min(options.lease, 1))  # A worker just thawed may still try to write.
    views = witness.look(submitter.jobs)
    calls, done = endpoint.control(), sum(view.status == "done" for view in views.values())
    print(f"Seed {options.seed}: {done:,} of {options.jobs:,} jobs done in {time.monotonic() - began:.0f} s")
    print("Faults:", ", ".join(f"{kind} {faults.counts[kind]}" for kind in Faults.KINDS))
    print(f"Jobs that ran more than once: {sum(view.attempts > 1 for view in views.values()):,}")
    print(
        f"Calls: {calls['calls']:,} taken, of which {calls['calls'] - calls['steps']:,} were repeats; "
        f"{calls['refused']:,} refused in outages"
    )
    return list(_problems(running.store, submitter, witness, views))


def main():
    options = _options()
    prepare()
    breakers = {"reset_timeout": 1, "max_reset_timeout": 4, "probe_lease": options.lease}
    settings = {"lease": options.lease, "grace": options.lease / 2, "breakers": breakers}
    with Endpoint() as endpoint, fleet(endpoint, options.appendfsync, **settings) as running:
        try:
            problems = _run(options, endpoint, running)
        except (Failed, ReviewfleetError) as error:
            problems = [str(error)]
        if not problems:
            print("Every job has exactly one result.")
            return 0
        say(running.logs())
    print(f"FAILED, with {len(problems):,} problems:", *problems[:20], sep="\n  ")
    return 1
