"""The figures of a run, as Markdown tables."""

import json
import math
import os
from collections import Counter
from statistics import mean, median

from . import records
from .billing import FORBIDDEN
from .faults import KINDS
from .upgrade import JOB_KINDS

MILLION = 1_000_000


def report(driver, bill, refused):
    options = driver.options
    ways = Counter(driver.witness.ways.values())
    size = mean(len(json.dumps(records.record(number))) for number in range(1, 301))
    lines = [
        f"Seed {options.seed}: {len(driver.witness.first):,} of {options.records:,} jobs done in "
        f"{driver.seconds:.0f} s: {ways['packed']:,} in packs, {ways['single']:,} singly, {ways['celery']:,} as "
        f"Celery tasks, and {ways['old']:,} from the old release. Records have {size:.0f} bytes, and "
        "every third has an error.",
        f"{options.workers} workers of {options.concurrency} slots, {options.submitters} submitters, "
        f"{os.cpu_count()} cores, calls of {options.delay:g} s, a lease of {options.lease:g} s, "
        f"appendfsync {options.appendfsync}, {options.broker} as the broker. Outages refused {refused:,} calls.",
    ]
    if upgrade := driver.upgrade:
        kinds = ", ".join(f"{upgrade.left[field]:,} {name}" for field, name in JOB_KINDS.items())
        lines.append(
            f"The upgrade from {options.upgrade_from} met {upgrade.left['status']:,} unfinished jobs ({kinds}). A new "
            f"worker refused to join the old ones, and the new fleet was ready {upgrade.seconds:.0f} s after they stopped."
        )
    if driver.calm:
        lines.append(
            f"A calm fleet of the same size shared the machine. Before any fault, this one had "
            f"{driver.usual_share:.0%} of its rate."
        )
    if memory := driver.calm and driver.gauges.worker_memory():
        early, late = memory
        lines.append(
            f"The worker that was never killed held {early / 1e6:.0f} MB early and {late / 1e6:.0f} MB late "
            f"({late / early - 1:+.1%})."
        )
    tables = _faults(driver), _repeats(bill), _sizes(driver, bill, ways["packed"])
    return "\n\n".join(["\n".join(lines), *map(_markdown, tables)])


def _faults(driver):
    back = f"Seconds from its end to {driver.options.share:.0%} of the calm fleet's rate: median"
    yield "Fault", "Times", "Longest, in seconds", back, "Worst"
    for kind, title in KINDS.items():
        if faults := [fault for fault in driver.faults.history if fault.kind == kind]:
            times = [fault.recovery for fault in faults if fault.recovery is not None]
            figures = [
                _seconds(pick(times), driver.options) if times else "not measured" for pick in (median, max)
            ]
            yield title, len(faults), f"{max(fault.ended - fault.began for fault in faults):.1f}", *figures


def _seconds(recovery, options):
    return f"over {options.recovery:g}" if recovery == math.inf else f"{recovery:.1f}"


def _repeats(bill):
    causes = bill.causes
    yield "Calls that were paid for twice", f"Of {len(bill.calls):,}", "Allowed"
    for cause in (*sorted(causes.keys() - FORBIDDEN.values()), *FORBIDDEN.values()):
        yield (
            cause[0].upper() + cause[1:],
            f"{causes[cause]:,}",
            "no" if cause in FORBIDDEN.values() else "yes",
        )


def _sizes(driver, bill, packed):
    total = driver.options.records
    yield "Measure", "For each record", "For a million, on paper"
    if driver.calm:
        rate, *cpu = driver.calm
        yield (
            "Time when calm",
            f"{1000 / rate:.1f} ms, or {rate:.0f} a second",
            f"{MILLION / rate / 60:.0f} min",
        )
        each = driver.seconds / total
        yield "Time in the whole run", f"{1000 * each:.1f} ms", f"{MILLION * each / 60:.0f} min"
        for name, each in zip(("Workers' CPU when calm", "Redis's CPU when calm"), cpu, strict=True):
            yield name, f"{1000 * each:.2f} ms", f"{MILLION * each / 60:.0f} min"
    if packed:
        ways = driver.witness.ways
        numbers = {n for job, n in driver.witness.numbers.items() if ways[job] == "packed"}
        calls = [call for call in bill.calls if numbers.intersection(call.numbers[:1])]
        tokens = sum(call.tokens for call in calls) / packed
        yield (
            "Calls, in packs",
            f"{len(calls) / packed:.2f}",
            f"{round(MILLION * len(calls) / packed, -3):,.0f}",
        )
        yield "Tokens, in packs", f"{tokens:.0f}", f"{tokens:.0f} million"
    names = "Redis's memory", "Append-only file at its largest", "Append-only file once rewritten"
    for name, size in zip(names, driver.gauges.redis_sizes(), strict=True):
        yield name, f"{size / total:,.0f} bytes", f"{MILLION * size / total / 1e9:.1f} GB"


def _markdown(rows):
    head, *body = (f"| {' | '.join(map(str, row))} |" for row in rows)
    return "\n".join([head, "|---" * (head.count("|") - 1) + "|", *body])
