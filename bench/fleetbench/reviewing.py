"""Phases that review records: throughput, prompt size and memory."""

import time
from statistics import median

import psutil

from . import workload
from .stage import Failed, cpu_seconds, fleet


def throughput(options, endpoint, peer, table):
    theirs = _peer_rate(options, peer, table) if peer else None
    one, two = (_fleet_rate(options, endpoint, table, workers) for workers in (1, 2))
    if theirs:
        table.target("One worker / peer", one / theirs, "{:.2f}×", 3, 5)
    table.target("Two workers / one", two / one, "{:.2f}×", 1.5, 1.9)


def _peer_rate(options, peer, table):
    mode, concurrency = options.peer_mode, options.peer_concurrency
    if not concurrency:
        mode, concurrency = peer.best_setting(options.delay, options.peer_sample)
    records = workload.records(options.records)
    run = peer.review(records, mode, concurrency, options.delay)
    run["right"] = sum(map(workload.is_right, records, run["results"]))
    if not run["right"]:
        raise Failed(f"none of the peer's reviews came out right: {run['results'][0]}")
    # Its failures count as reviews, so that they can't flatter the ratio.
    rate = options.records / run["seconds"]
    table.figure(f"Peer ({mode}, {concurrency} in flight), reviews a second", rate)
    table.figure("  CPU ms a review", 1000 * run["cpu"] / options.records)
    if run["right"] < options.records:
        table.figure("  reviews that failed, counted as done", options.records - run["right"], "{:,}")
    return rate


def _fleet_rate(options, endpoint, table, workers):
    records = workload.records(options.records)
    with fleet(endpoint) as running:
        running.start(workers, options.concurrency)
        running.warm()
        endpoint.control(delay=options.delay, reset=True)
        cpu, endpoint_cpu = cpu_seconds(*running.workers), cpu_seconds(endpoint.process)
        began = time.perf_counter()
        results = running.review(records)
        rate = len(records) / (time.perf_counter() - began)
        cpu, endpoint_cpu = cpu_seconds(*running.workers) - cpu, cpu_seconds(endpoint.process) - endpoint_cpu
        running.check(records, results)
    if (calls := endpoint.control()["calls"]) != 5 * len(records):
        raise Failed(f"{len(records)} reviews made {calls} calls, not five each")
    name = "One worker" if workers == 1 else "Two workers"
    table.figure(f"{name} ({options.concurrency} in flight each), reviews a second", rate)
    table.figure("  worker CPU ms a review", 1000 * cpu / len(records))
    table.figure("  endpoint CPU ms a review", 1000 * endpoint_cpu / len(records))
    return rate


def prompts(options, endpoint, peer, table):
    with fleet(endpoint) as running:
        running.start(1, options.concurrency)
        for name, clean, must, aim in (("with findings", False, 0.65, 0.5), ("clean", True, 0.4, 0.3)):
            records = workload.records(20, clean)
            endpoint.control(delay=0, reset=True)
            running.check(records, running.review(records))
            ours = _prompt_size(endpoint, table, f"Prompt characters a review, {name}", len(records))
            if peer:
                if not all(map(workload.is_right, records, peer.review(records, "loop", 20, 0)["results"])):
                    raise Failed("the peer did not give the scripted findings")
                theirs = _prompt_size(endpoint, table, "  the peer's", len(records))
                table.target("  share of the peer's", ours / theirs, "{:.1%}", must, aim)


def _prompt_size(endpoint, table, name, reviews):
    counts = endpoint.control()
    table.figure(f"{name} ({counts['calls'] / reviews:g} calls)", counts["characters"] / reviews, "{:,.0f}")
    return counts["characters"]


def memory(options, endpoint, peer, table):
    records, samples = workload.records(options.memory_reviews), []
    with fleet(endpoint) as running:
        running.start(1, 256)
        worker = psutil.Process(running.workers[0].pid)
        endpoint.control(delay=options.delay)  # With quicker calls, fewer than 256 stay in flight.
        jobs = running.connect().submit_many(records)
        done, moved = 0, time.monotonic()
        while not (batch := running.store.jobs.batch(jobs[0].batch_id)).finished:
            if batch.counts["done"] > done:
                done, moved = batch.counts["done"], time.monotonic()
            elif time.monotonic() - moved > 60:
                raise Failed(f"no review finished for a minute.\n{running.logs()}")
            size = sum(each.memory_info().rss for each in (worker, *worker.children(recursive=True)))
            samples.append((done, size / 1e6, batch.counts["running"]))
            time.sleep(0.25)
        running.check(records, [running.result(job) for job in jobs])
    _, sizes, in_flight = zip(*samples, strict=True)
    table.target(f"Worker memory over {len(records):,} reviews, peak", max(sizes), "{:.0f} MB", 350, 200)
    table.figure("  reviews in flight, median", median(in_flight), "{:.0f}")
    for fifth in range(1, 6):
        mark = len(records) * fifth // 5
        size = [size for done, size, _ in samples if done <= mark][-1]
        table.figure(f"  after {mark:,}", size, "{:.0f} MB")
