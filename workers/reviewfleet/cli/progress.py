"""Following a batch until it ends or is paused."""

import time
from contextlib import suppress

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from typer import Exit

from reviewfleet.cli.console import INTERRUPTED, messages, say
from reviewfleet.cli.venue import Venue
from reviewfleet.errors import StoreError
from reviewfleet.report.terminal import counted
from reviewfleet.store.views import BatchView, JobStatus

POLL = 0.1
NO_WORKER = "a worker: none is running. Start one with `reviewfleet worker`"


def follow(venue: Venue, batch_id: str) -> BatchView:
    try:
        return _show_progress(venue, batch_id)
    except KeyboardInterrupt:
        with suppress(StoreError):
            if venue.store.jobs.pause(batch_id, "user", "it was interrupted", patience=2):
                again = f"The same command picks it up, as does `reviewfleet retry {batch_id}`"
                say(f"Paused batch {batch_id}. {again}.", "yellow")
        raise Exit(INTERRUPTED) from None


def _show_progress(venue: Venue, batch_id: str) -> BatchView:
    columns = (TextColumn("Reviewing"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    told: set[str] = set()
    with Progress(*columns, TextColumn("{task.description}"), console=messages) as progress:
        bar = progress.add_task("")
        while batch := venue.store.jobs.batch(batch_id):
            progress.update(
                bar, total=batch.total, completed=batch.total - batch.unfinished, description=_tally(batch)
            )
            if not batch.unfinished or (batch.paused and not batch.counts[JobStatus.RUNNING]):
                return batch
            waits = set() if venue.has_worker() else {NO_WORKER}
            for wait in sorted(waits - told):
                say(f"Waiting for {wait}.", "yellow")
            told = waits
            time.sleep(POLL)
    raise StoreError(
        f"batch {batch_id} is gone from Redis: it was removed, or Redis restarted without persistence"
    )


def _tally(batch: BatchView) -> str:
    failed = batch.counts[JobStatus.FAILED]
    return counted(batch.findings, "finding") + (f", {failed:,} failed" if failed else "")
