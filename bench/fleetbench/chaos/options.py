"""Mix faults over a real fleet. Then check its results, its bill, its counts, its memory and its throughput."""

import argparse

from .faults import KINDS
from .upgrade import COMMIT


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
    add(
        "--tasks",
        type=int,
        default=3,
        help="how many more are a group of Celery tasks, from a program that knows only Celery. It first sends a "
        "group of twice the fleet's slots, in which a worker is killed, and ends with inspect and revoke. With 0 "
        "there is no such program",
    )
    add(
        "--broker",
        choices=("redis", "rabbitmq"),
        default="redis",
        help="a RabbitMQ node is started for the run",
    )
    add("--faults", nargs="+", choices=KINDS, metavar="KIND", help=f"some of {', '.join(KINDS)}, and not all")
    add(
        "--seconds",
        type=float,
        help="spread the submissions over this time, and let faults overlap; throughput and memory are then "
        "not judged. Without it, the fleet always has a backlog, and recovers from each fault before the next, "
        "to the rate of a calm fleet of the same size that runs beside it",
    )
    add("--pause", type=float, default=3, help="mean seconds between faults")
    add("--settle", type=float, default=240, help="seconds that jobs then have to finish")
    add("--workers", type=int, default=3, help="worker processes")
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
    add(
        "--calm",
        type=float,
        default=20,
        help="seconds without faults, in which the two fleets are first compared",
    )
    add(
        "--share",
        type=float,
        default=0.8,
        help="the share of the calm fleet's rate that must return after a fault",
    )
    add("--recovery", type=float, default=30, help="seconds in which it must, once every worker has started")
    add("--growth", type=float, default=0.1, help="the share by which a worker's memory may grow")
    options = parser.parse_args()
    if options.workers < 2:
        parser.error("--workers must be at least 2, since one is never killed")
    if min(options.records, options.submitters, options.batch) < 1:
        parser.error("--records, --submitters and --batch must be at least 1")
    has_rabbit = options.broker == "rabbitmq"
    if has_rabbit and not options.tasks:
        parser.error("--broker rabbitmq needs --tasks, since Celery is asked what the broker carried")
    options.faults = options.faults or [kind for kind in KINDS if has_rabbit or kind != "restart_broker"]
    if "restart_broker" in options.faults and not has_rabbit:
        parser.error("restart_broker needs --broker rabbitmq; restart_redis kills the usual broker")
    options.old_records = 0 if options.no_upgrade else min(options.old_records, options.records // 2)
    options.grace = options.lease / 2
    breakers = {"reset_timeout": 1, "max_reset_timeout": 4, "probe_lease": options.lease}
    options.settings = {"lease": options.lease, "grace": options.grace, "breakers": breakers}
    return options
