"""Following a batch until it ends or is paused."""

import time

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from reviewfleet.cli.console import messages, say
from reviewfleet.cli.workers import Workers
from reviewfleet.errors import StoreError
from reviewfleet.report.terminal import counted
from reviewfleet.review.spec import Spec
from reviewfleet.store.views import BatchView, JobStatus

POLL = 0.1
NO_WORKER = "no worker is running. Start one with `reviewfleet worker`."
PATIENCE = 45.0
MAX_NOTICES = 20


def follow(workers: Workers, batch_id: str, patience: float = PATIENCE) -> BatchView:
    with workers.pausing_if_stopped(batch_id):
        return _show_progress(workers, batch_id, patience)


def _show_progress(workers: Workers, batch_id: str, patience: float) -> BatchView:
    columns = (TextColumn("Reviewing"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    told: set[str] = set()
    first_answer = FirstAnswer(workers, 0 if _uses_batch_api(workers, batch_id) else patience)
    with Progress(*columns, TextColumn("{task.description}"), console=messages) as progress:
        bar = progress.add_task("")
        while batch := workers.store.jobs.batch(batch_id):
            progress.update(
                bar, total=batch.total, completed=batch.total - batch.unfinished, description=_tally(batch)
            )
            if not batch.unfinished or (batch.paused and (first_answer.gave_up or not batch.running)):
                return batch
            wait = NO_WORKER if not workers.are_alive() else None if batch.paused else batch.waiting_for
            if not wait and not batch.running and workers.store.leases.is_on_trial(workers.queue):
                wait = "workers have died, and one is running their jobs apart to find the cause."
            if not wait and batch.model and (limited := workers.store.registry.limited_models(workers.queue)):
                wait = f"calls are spaced out to keep within the limits of {limited}."
            if wait and wait not in told and len(told) < MAX_NOTICES:
                told.add(wait)
                say(f"Waiting: {wait}", "yellow")
            first_answer.check(batch)
            time.sleep(POLL)
    raise StoreError(
        f"batch {batch_id} is gone from Redis: it was removed or evicted, or Redis restarted without persistence"
    )


def _uses_batch_api(workers: Workers, batch_id: str) -> bool:
    """Then the first answer may well take a day."""
    batch = workers.store.jobs.batch(batch_id)
    return batch is not None and Spec.model_validate_json(workers.store.jobs.spec(batch.spec)).batch_api


class FirstAnswer:
    """Pauses a batch whose endpoint has not answered once since this command began."""

    def __init__(self, workers: Workers, patience: float) -> None:
        self.gave_up = False
        self._workers = workers
        self._patience = patience
        self._began = workers.store.connection.now()
        self._calls: int | None = None
        self._trying_since: float | None = None

    def check(self, batch: BatchView) -> None:
        self._calls = batch.usage.calls if self._calls is None else self._calls
        if not (self._patience and batch.model) or batch.usage.calls > self._calls:
            return
        if not (batch.parked or batch.running or self._trying_since):
            return  # It is only queued.
        self._trying_since = self._trying_since or time.monotonic()
        if time.monotonic() - self._trying_since > self._patience and (why := self._diagnose(batch)):
            self.gave_up = True
            self._workers.store.jobs.pause(
                batch.batch_id, "silence", f"no answer in {self._patience:g} s. {why}"
            )

    def _diagnose(self, batch: BatchView) -> str | None:
        if self._workers.store.registry.limited_models(batch.queue):
            return None  # Its calls have not been sent yet.
        if batch.waiting_for:
            return (
                None if " is held open" in batch.waiting_for else batch.waiting_for
            )  # A hold is no silence.
        # Ollama on a laptop can take minutes to load a model and give its first answer.
        if (
            batch.model.startswith("ollama:")
            or self._workers.store.registry.last_answer(batch.queue) > self._began
        ):
            return None
        models = self._workers.submitter.profile.models.values() if self._workers.submitter.profile else ()
        at = next(
            (f" at {model['url']}" for model in models if model["label"] == batch.model and model["url"]), ""
        )
        return f"{batch.model}{at} has not answered a single call. Check the URL; if it is only slow, raise --patience."


def _tally(batch: BatchView) -> str:
    others = {
        "failed": batch.counts[JobStatus.FAILED],
        "waiting": batch.parked,
        "parts to go": batch.parts_left,
    }
    found = [] if batch.has_marks else [counted(batch.findings, "finding")]
    return ", ".join([*found, *(f"{n:,} {name}" for name, n in others.items() if n)])
