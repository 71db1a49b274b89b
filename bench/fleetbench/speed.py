"""Measure reviewfleet and ai4data against one scripted endpoint, and print the figures beside their targets."""

import argparse
import os
import time

from reviewfleet.errors import ReviewfleetError

from . import peer, reviewing, storing, tracing
from .stage import Endpoint, Failed, prepare, say
from .table import Table

PHASES = {
    "throughput": reviewing.throughput,
    "prompts": reviewing.prompts,
    "memory": reviewing.memory,
    "submit": storing.submit,
    "scale": storing.scale,
    "redis": storing.redis,
    "traces": tracing.traces,
}


def _options():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--only", nargs="+", action="extend", choices=PHASES, help="the phases to run, if not all")
    add("--records", type=int, default=1000, help="records in each throughput run")
    add("--delay", type=float, default=1.0, help="seconds that a call takes")
    add("--concurrency", type=int, default=256, help="reviews in flight in each worker")
    add("--memory-reviews", type=int, default=10_000, help="reviews in the memory phase")
    add("--scale", type=int, nargs=2, default=(10_000, 100_000), metavar="JOBS", help="the sizes to compare")
    add("--no-peer", action="store_true", help="measure reviewfleet alone")
    add("--peer-python", help="a Python that has ai4data; without it, one is set up in .venv/peer")
    add("--peer-concurrency", type=int, help="skip the search for the peer's best setting")
    add("--peer-mode", choices=peer.MODES, default="loop", help="goes with --peer-concurrency")
    add("--peer-sample", type=float, default=8, help="seconds for each setting in the search")
    return parser.parse_args()


def main():
    options, table = _options(), Table()
    phases = [name for name in PHASES if name in (options.only or PHASES)]
    compared = not options.no_peer and {"throughput", "prompts"} & set(phases)
    python = compared and (options.peer_python or peer.install())  # Before proxies are unset.
    prepare()
    began = time.monotonic()
    try:
        with Endpoint() as endpoint:
            for name in phases:
                say(f"{time.monotonic() - began:4.0f} s  {name}")
                PHASES[name](options, endpoint, peer.Peer(python, endpoint) if python else None, table)
    except (Failed, ReviewfleetError) as error:
        say(f"FAILED: {error}")
        return 1
    finally:
        print(table)
        print(
            f"\n{os.cpu_count()} cores, {options.delay:g} s a call, {time.monotonic() - began:.0f} s in all"
        )
    return 0
