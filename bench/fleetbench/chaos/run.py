"""A run from its options to its verdict."""

import math
from contextlib import ExitStack

from fleetbench.stage import Endpoint, Failed, fleet, prepare, say
from reviewfleet.errors import ReviewfleetError

from .billing import Bill
from .driver import Driver
from .options import read_options
from .report import report

SHOWN = 5  # Problems of each check.


def _checks(driver, bill):
    """The problems that stand against each claim."""
    options, submitters = driver.options, driver.submitters
    results, counts = driver.witness.check(options.records)
    if submitters.collected < options.records:
        results.append(f"clients still wait for some of {options.records - submitters.collected:,} results")
    counted = driver.fleet.store.registry.totals().get("calls", 0)
    checks = {
        "Every record has exactly one result, which is right and never changed": [
            *results,
            *submitters.problems,
            *bill.unasked(options.records),
        ],
        "No finished call was billed twice": list(bill.repeats()),
    }
    if (
        driver.gauges.ended[-1] >= options.records or not results
    ):  # A fleet at work has no one moment to compare.
        checks["The counts of jobs, batches, fleet and endpoint agree"] = [
            *counts,
            *bill.miscounts(counted),
        ]
    if driver.calm:
        checks["A worker's memory is flat"] = list(_growth(driver))
        checks["Throughput returned after each fault"] = list(_slowness(driver))
    return checks


def _growth(driver):
    if not (memory := driver.gauges.worker_memory()):
        yield "the run was too short to tell"
    elif (growth := memory[1] / memory[0] - 1) > driver.options.growth:
        yield f"it grew by {growth:.0%}"


def _slowness(driver):
    measured = [fault for fault in driver.faults.history if fault.recovery is not None]
    if not measured:
        yield "the records ran out before any recovery was measured; raise --records"
    for fault in measured:
        if fault.recovery == math.inf:
            yield f"it was not back {driver.options.recovery:g} s after {fault.kind}"


def _run(options, running, stack):
    driver = Driver(running, options, stack)
    driver.run()
    taken = running.endpoint.control(bill=True)
    bill = Bill(taken["calls"], driver.faults.hits)
    checks = _checks(driver, bill)
    print(report(driver, bill, taken["refused"]), end="\n\n")
    for claim, problems in checks.items():
        verdict = f"FAILED, with {len(problems):,} problems" if problems else "Passed"
        print(f"{verdict}: {claim}.", *problems[:SHOWN], sep="\n  ")
    return not any(checks.values())


def main():
    options = read_options()
    prepare()
    breakers = {"reset_timeout": 1, "max_reset_timeout": 4, "probe_lease": options.lease}
    settings = {"lease": options.lease, "grace": options.grace, "breakers": breakers}
    with ExitStack() as stack:
        endpoint = stack.enter_context(Endpoint("fleetbench.chaos.endpoint"))
        running = stack.enter_context(fleet(endpoint, options.appendfsync, **settings))
        try:
            if _run(options, running, stack):
                return 0
        except (Failed, ReviewfleetError) as error:
            print(f"FAILED: {error}")
        say(running.logs())
    return 1
