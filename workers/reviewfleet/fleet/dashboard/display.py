"""How the templates word and colour what they show."""

from datetime import UTC, datetime

from reviewfleet.fleet.dashboard.snapshot import Snapshot
from reviewfleet.models.pricing import dollars
from reviewfleet.store.views import BatchView, JobStatus, JobView, Usage

_COLOURS = {
    "success": ("closed", "done", "finished"),
    "danger": ("open", "held open", "refused", "unavailable", "failed", "incomplete"),
    "warning": ("half-open", "parked", "partial", "paused", "waiting"),
    "primary": ("running",),
}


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
