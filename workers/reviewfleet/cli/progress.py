"""Following a batch until it ends or is paused."""

import time
from collections.abc import Iterator

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from reviewfleet.cli.console import messages, say
from reviewfleet.cli.workers import Workers
from reviewfleet.errors import StoreError
from reviewfleet.report.files import spec_of
from reviewfleet.report.terminal import counted
from reviewfleet.store.constants import FOR_LINKS, FOR_VERDICT
from reviewfleet.store.jobs import Jobs, lost_batch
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
        for batch in _states(workers.store.jobs, batch_id):
            links = workers.store.links.progress(batch_id)
            is_asking = links.hosts_done < links.hosts
            told_of = str(links) if is_asking or (links.links and not batch.model) else _tally(batch)
            progress.update(
                bar, total=batch.total, completed=batch.total - batch.unfinished, description=told_of
            )
            if not batch.unfinished or (batch.paused and (first_answer.gave_up or not batch.running)):
                break
            wait = NO_WORKER if not workers.are_alive() else None if batch.paused else batch.waiting_for
            if not wait and not batch.running and workers.store.queues.is_on_trial(workers.queue):
                wait = "workers have died, and one is running their jobs apart to find the cause."
            if not wait and batch.model and (limited := workers.store.registry.limited_models(workers.queue)):
                wait = f"calls are spaced out to keep within the limits of {limited}."
            if wait and wait not in (FOR_LINKS, FOR_VERDICT) and wait not in told and len(told) < MAX_NOTICES:
                told.add(wait)
                say(f"Waiting: {wait}", "yellow")
            if not is_asking:  # Until then, no model may have been asked.
                first_answer.check(batch)
    return batch


def _states(jobs: Jobs, batch_id: str) -> Iterator[BatchView]:
    """The batch as it is at each look, and if Redis loses it, what is left of it."""
    last_seen = None
    while jobs.standings([batch_id])[batch_id] is not None and (batch := jobs.batch(batch_id)):
        yield (last_seen := batch)
        time.sleep(POLL)
    if not (left := jobs.salvage(batch_id, last_seen)):
        raise StoreError(lost_batch(batch_id))
    yield left


def _uses_batch_api(workers: Workers, batch_id: str) -> bool:
    """Then the first answer may well take a day."""
    batch = workers.store.jobs.batch(batch_id)
    spec = batch and spec_of(workers.store, batch)
    return bool(spec and spec.batch_api)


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
            # A hold is no silence.
            return None if " is held open" in batch.waiting_for else batch.waiting_for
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
