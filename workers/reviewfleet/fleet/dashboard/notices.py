"""The warnings at the top of every page."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from reviewfleet.fleet.dashboard.snapshot import Snapshot

MAX_OF_A_KIND = 3


@dataclass(frozen=True)
class Notice:
    level: Literal["danger", "warning"]
    headline: str
    detail: str
    page: str = "main"  # The name of the route that says more.


def notices(fleet: Snapshot) -> list[Notice]:
    """Each source of fleet-wide warnings is listed here."""
    return [
        *_first_few(list(_unserved_queues(fleet)), "queues have no worker"),
        *_first_few(list(_stopped_breakers(fleet)), "breakers are not closed"),
        *_first_few(list(_paused_batches(fleet)), "batches are paused"),
        *(Notice("warning", "Redis may lose jobs.", f"{problem}.") for problem in fleet.fitness.problems),
    ]


def _first_few(found: list[Notice], what: str) -> list[Notice]:
    shown, rest = found[:MAX_OF_A_KIND], found[MAX_OF_A_KIND:]
    if len(rest) < 2:
        return found
    return [*shown, Notice("warning", f"{len(rest):,} more {what}.", "", rest[0].page)]


def _unserved_queues(fleet: Snapshot) -> Iterator[Notice]:
    for queue, workers in fleet.workers.items():
        left = sum(
            each.unfinished for each in fleet.census.open_batches if each.queue == queue and not each.paused
        )
        if left and not workers:
            yield Notice(
                "danger", f"No worker is alive on {queue}.", f"Records waiting: {left:,}.", "workers"
            )


def _stopped_breakers(fleet: Snapshot) -> Iterator[Notice]:
    for view in (each for each in fleet.breakers if not each.is_unused):
        if view.state != "closed":
            owner = f" of {view.manifest}" if view.manifest else ""
            headline = f"The breaker {view.title}{owner} is {'held open' if view.held else view.state}."
            parked = f"Records parked: {view.parked:,}. " if view.parked else ""
            yield Notice("danger", headline, parked + (view.hold_reason or view.last_error or ""), "breakers")
        elif view.condition == "refused":
            yield Notice("danger", f"Calls to {view.title} are refused.", view.blocked_by or "", "breakers")


def _paused_batches(fleet: Snapshot) -> Iterator[Notice]:
    for batch in fleet.census.open_batches:
        if batch.paused:
            yield Notice("warning", f"Batch {batch.batch_id} ({batch.label}) is paused:", batch.paused)
