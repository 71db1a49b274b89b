"""A run from its options to its verdict."""

import math
from contextlib import ExitStack

from fleetbench.stage import Endpoint, Failed, fleet, prepare, say
from reviewfleet.errors import ReviewfleetError

from . import closing
from .billing import Bill
from .driver import Driver
from .options import read_options
from .rabbit import Rabbit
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
            *bill.unasked(driver.witness.numbers.values(), options.old_records),
        ],
        "No finished call was billed twice": list(bill.repeats()),
    }
    # A fleet at work has no one moment to compare.
    if driver.ended >= options.records or not results:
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


def _closing_checks(driver, bill):
    """They add a job, so they come after the counts."""
    checks = {}
    driver.await_workers()
    if driver.rabbit:
        checks["RabbitMQ carried the units whenever it was up"] = list(
            closing.carried_by_rabbit(driver, bill)
        )
        checks["Flower shows the workers, and not RabbitMQ's password"] = list(
            closing.shown_by_flower(driver)
        )
    checks["Celery's inspect and revoke work"] = list(closing.inspect_and_revoke(driver))
    return checks


def _run(options, running, stack):
    rabbit = None
    if options.broker == "rabbitmq":
        rabbit = stack.enter_context(Rabbit(running.rig.folder / "rabbitmq"))
        running.rig.env["REVIEWFLEET_BROKER_URL"] = rabbit.url
    driver = Driver(running, options, rabbit, stack)
    driver.run()
    taken = running.endpoint.control(bill=True)
    bill = Bill(taken["calls"], driver.faults.hits, driver.upgrade.rejudged() if driver.upgrade else ())
    checks = _checks(driver, bill)
    print(report(driver, bill, taken["refused"]), end="\n\n")
    has_passed = _judge(checks)
    return _judge(_closing_checks(driver, bill) if options.tasks else {}) and has_passed


def _judge(checks):
    for claim, problems in checks.items():
        verdict = f"FAILED, with {len(problems):,} problems" if problems else "Passed"
        print(f"{verdict}: {claim}.", *problems[:SHOWN], sep="\n  ")
    return not any(checks.values())


def main():
    options = read_options()
    prepare()
    with ExitStack() as stack:
        endpoint = stack.enter_context(Endpoint("fleetbench.chaos.endpoint"))
        running = stack.enter_context(fleet(endpoint, options.appendfsync, **options.settings))
        try:
            if _run(options, running, stack):
                return 0
        except (Failed, ReviewfleetError) as error:
            print(f"FAILED: {error}")
        say(running.logs())
    return 1
