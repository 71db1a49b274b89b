"""Phases that measure the client and Redis."""

import socket
import threading
import time
from collections import Counter

from reviewfleet.agents.assets import DEFAULT_MANIFEST
from reviewfleet.findings.finding import Finding
from reviewfleet.store.constants import FLEET_QUEUE
from reviewfleet.store.leases import Finished, Outcome

from . import workload
from .stage import Failed, fleet

WAITED = 2000


def _timed(work, *arguments, **options):
    began = time.perf_counter()
    return work(*arguments, **options), time.perf_counter() - began


def submit(options, endpoint, peer, table):
    records = workload.records(options.scale[0])
    with fleet(endpoint) as running:
        client = running.connect()
        client.submit_many(workload.records(1), DEFAULT_MANIFEST)  # Loads the script.
        _, seconds = _timed(client.submit_many, records, DEFAULT_MANIFEST)
    table.target("submit_many, jobs a second", len(records) / seconds, "{:,.0f}", 1000, 5000)


def scale(options, endpoint, peer, table):
    small, large = options.scale
    few, many = _costs(endpoint, small), _costs(endpoint, large)
    for name in few:
        table.figure(f"{name}, µs a job at {small:,}", 1e6 * few[name])
        table.figure(f"  at {large:,}", 1e6 * many[name])
        table.figure("  ratio (1 is flat)", many[name] / few[name], "{:.2f}×")


def _costs(endpoint, count):
    records = workload.records(count)
    with fleet(endpoint) as running:
        client, leases = running.connect(), running.store.leases
        client.submit_many(workload.records(1), DEFAULT_MANIFEST)
        jobs, submitting = _timed(client.submit_many, records, DEFAULT_MANIFEST)
        # Finishing them all would take minutes. A sample from all over the batch meets the same store.
        sample = slice(None, None, max(count // WAITED, 1))
        for job, record in zip(jobs[sample], records[sample], strict=True):
            claim = leases.claim(job.job_id, worker="bench", queue=FLEET_QUEUE, lease=60)
            leases.end(claim, Finished([Outcome(list(map(Finding.from_json, workload.findings(record))))]))
        results, waiting = _timed(lambda: [job.wait_sync(10) for job in jobs[sample]])
        running.check(records[sample], results)
        _, polling = _timed(running.store.jobs.statuses, [job.job_id for job in jobs])
        listed, listing = _timed(running.connect().list_jobs, all_clients=True)
        if len(listed) != count + 1:
            raise Failed(f"{len(listed)} of {count + 1} jobs were listed")
    return {
        "Submitting": submitting / count,
        "Waiting: fetching a result": waiting / len(results),
        "Waiting: one poll of every job": polling / count,
        "Listing": listing / count,
    }


def redis(options, endpoint, peer, table):
    count = min(options.records, 2 * options.concurrency)
    with fleet(endpoint) as running:
        server = running.redis.client
        running.start(1, options.concurrency)
        running.warm()
        endpoint.control(delay=options.delay)
        records, stored, before = workload.records(count), _stored(server), server.info()
        running.check(records, running.review(records))
        after = server.info()
        stored = _stored(server) - stored
        # Only MONITOR tells a script's commands from a client's. It costs CPU and bytes, so it goes second.
        records = workload.records(min(count, options.concurrency))
        commands = _monitored(running.redis, lambda: running.review(records))

    def per_job(*names):
        return sum(after[name] - before[name] for name in names) / count

    table.figure("Redis, a job: commands from clients", commands["client"] / len(records))
    table.figure("  commands inside scripts", commands["script"] / len(records))
    table.figure("  CPU ms", 1000 * per_job("used_cpu_sys", "used_cpu_user"), "{:.2f}")
    table.figure("  bytes in", per_job("total_net_input_bytes"), "{:,.0f}")
    table.figure("  bytes out", per_job("total_net_output_bytes"), "{:,.0f}")
    table.figure("  bytes appended to the log", per_job("aof_current_size"), "{:,.0f}")
    table.figure("  bytes stored once done", stored / count, "{:,.0f}")


def _stored(server):
    return sum(server.memory_usage(key, samples=0) or 0 for key in set(server.scan_iter(count=1000)))


def _monitored(server, work):
    commands = Counter()

    def count(lines):
        for line in lines:
            if line.endswith(b'"end-of-count"\r\n'):
                return
            commands["script" if b" lua] " in line[:40] else "client"] += 1

    with socket.create_connection(("127.0.0.1", server.port)) as link, link.makefile("rb") as lines:
        link.sendall(b"MONITOR\r\n")
        lines.readline()
        counter = threading.Thread(target=count, args=(lines,), daemon=True)
        counter.start()
        try:
            work()
        finally:
            server.client.echo("end-of-count")
            counter.join()
    return commands
