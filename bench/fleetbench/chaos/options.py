"""Mix faults over a real fleet. Then check its results, its bill, its counts, its memory and its throughput."""

import argparse

from .faults import KINDS
from .release import COMMIT


def read_options():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--seed", type=int, default=1, help="picks the faults")
    add("--records", "--jobs", type=int, default=100_000, help="records to submit, in all")
    add("--submitters", type=int, default=3, help="submitter processes, besides the old release's")
    add("--batch", type=int, default=2000, help="records that a submitter sends at a time")
    add("--singles", type=int, default=10, help="how many of those are jobs of their own, and not in packs")
    add("--faults", nargs="+", choices=KINDS, default=list(KINDS), metavar="KIND", help="the kinds of fault")
    add(
        "--seconds",
        type=float,
        help="spread the submissions over this time, and let faults overlap; throughput and memory are then "
        "not judged. Without it, the fleet always has a backlog, and recovers from each fault before the next",
    )
    add("--pause", type=float, default=3, help="mean seconds between faults")
    add("--settle", type=float, default=240, help="seconds that jobs then have to finish")
    add("--workers", type=int, default=3, help="worker processes")
    # Slots and calls must set the pace. If the CPU does, throughput follows the machine and hides an idle worker.
    add("--concurrency", type=int, default=14, help="reviews in flight in each worker")
    add("--delay", type=float, default=1, help="seconds that a call takes")
    add("--lease", type=float, default=3, help="the workers' lease")
    add(
        "--appendfsync",
        choices=("always", "everysec"),
        default="always",
        help="with everysec, a killed Redis may lose its last writes when the disk is slow",
    )
    add("--upgrade-from", default=COMMIT, metavar="COMMIT", help="the release that the fleet starts with")
    add("--no-upgrade", action="store_true", help="start with today's workers")
    add("--old-records", type=int, default=1000, help="the old submitter's batch; at most half of all")
    add("--calm", type=float, default=20, help="seconds without faults, in which the calm rate is taken")
    add("--share", type=float, default=0.8, help="the share of the calm rate that must return after a fault")
    add("--recovery", type=float, default=30, help="seconds in which it must")
    add("--growth", type=float, default=0.1, help="the share by which a worker's memory may grow")
    options = parser.parse_args()
    if options.workers < 2:
        parser.error("--workers must be at least 2, since one is never killed")
    if min(options.records, options.submitters, options.batch) < 1:
        parser.error("--records, --submitters and --batch must be at least 1")
    options.old_records = 0 if options.no_upgrade else min(options.old_records, options.records // 2)
    options.grace = options.lease / 2
    return options
