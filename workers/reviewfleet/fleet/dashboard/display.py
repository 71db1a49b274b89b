"""How the pages word and colour what they show, and the warnings at the top of each."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from reviewfleet.fleet.dashboard.snapshot import Snapshot
from reviewfleet.models.pricing import dollars
from reviewfleet.store.views import BatchView, JobStatus, JobView, Usage

_COLOURS = {
    "success": ("closed", "done", "finished"),
    "danger": ("open", "held open", "refused", "unavailable", "failed", "incomplete"),
    "warning": ("half-open", "parked", "partial", "paused", "waiting", "short"),
    "primary": ("running",),
}
MAX_OF_A_KIND = 3


def colour(state: str) -> str:
    return next((name for name, states in _COLOURS.items() if state in states), "secondary")


def moment(at: float) -> str:
    when = datetime.fromtimestamp(at, UTC)
    return f"{when:%H:%M:%S}" if when.date() == datetime.now(UTC).date() else f"{when:%Y-%m-%d %H:%M:%S}"


def cost(usage: Usage) -> str:
    if usage.calls and not usage.priced_calls:
        return "price unknown"
    return f"{'at least ' if usage.unpriced_calls else ''}{dollars(usage.nanodollars)}"


def budget(batch: BatchView) -> str:
    limits = [dollars(batch.budget.max_cost)] if batch.budget.max_cost else []
    limits += [f"{batch.budget.max_tokens:,} tokens"] if batch.budget.max_tokens else []
    return f"budget: {' and '.join(limits)}" if limits else ""


def standing(job: JobView, fleet: Snapshot) -> tuple[str, str]:
    """A job's state, and the reason for it or what came of it."""
    if job.status == JobStatus.RUNNING and job.job_id in fleet.census.stranded:
        return "queued", "its worker stopped answering, so it waits for another"
    if job.status == JobStatus.PENDING:
        return ("parked", job.waiting_for) if job.waiting_for else ("queued", "")
    if job.status == JobStatus.DONE:
        found = [f"findings: {len(job.findings):,}"] if job.findings is not None else []
        return "partial" if job.partial else "done", "; ".join([*found, *job.notes])
    return job.status.value, job.error or ""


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
