"""A handle on one submitted review."""

import asyncio
import logging
from typing import Any

from reviewfleet.errors import JobError
from reviewfleet.store import Store
from reviewfleet.store.views import UNFINISHED, JobStatus, JobView, batch_of

log = logging.getLogger(__name__)


class Job:
    """Get one from a client. Its attributes are read from Redis, so they are always current."""

    def __init__(self, job_id: str, store: Store) -> None:
        self.job_id = job_id
        self._store = store
        self._last: JobView | None = None

    @property
    def batch_id(self) -> str:
        return batch_of(self.job_id)

    @property
    def record(self) -> str:
        """The record's label: its identifier or title."""
        return self._view().label

    @property
    def status(self) -> JobStatus:
        return self._view().status

    @property
    def result(self) -> Any:
        """The sure findings, most severe first. None until the job is done."""
        return self._view().result_json()

    @property
    def possible(self) -> list[dict[str, Any]]:
        """The findings that are not sure enough for `result`."""
        return [each.to_json() for each in self._view().possible]

    @property
    def error(self) -> str | None:
        return self._view().error

    @property
    def partial(self) -> bool:
        """Whether part of the review was skipped. `notes` says which."""
        return self._view().partial

    @property
    def reused_from(self) -> str | None:
        """The earlier job whose answers were all that this one needed, if the record was unchanged."""
        return self._view().reused_from

    @property
    def notes(self) -> list[str]:
        return self._view().notes

    @property
    def answered_by(self) -> list[str]:
        """The models whose answers made the result. If one was a fallback, `notes` says so."""
        return self._view().answered_by

    @property
    def waiting_for(self) -> str | None:
        return self._view().waiting_for

    @property
    def usage(self) -> dict[str, Any]:
        """Its calls and tokens, and their `cost` in US dollars, which is None if no call has a price."""
        return self._view().usage.to_json()

    @property
    def trail(self) -> list[dict[str, Any]]:
        return self._store.jobs.trail(self.job_id)

    def cancel(self) -> None:
        """Stop the review, and any call in flight. A finished job stays as it is."""
        self._store.jobs.cancel([self.job_id])

    def wait_sync(self, timeout: float | None = None) -> Any:
        """The findings, or None if `timeout` seconds pass first. Raises if it failed or was cancelled."""
        view = self._view()
        if view.status in UNFINISHED:
            with self._store.watcher.watching(self.job_id) as finished:
                try:
                    finished.result(timeout)
                except TimeoutError:
                    return None
            view = self._view()
        return _outcome(view)

    async def wait(self, timeout: float | None = None) -> Any:
        """Like `wait_sync`, without blocking the event loop."""
        view = await asyncio.to_thread(self._view)
        if view.status in UNFINISHED:
            with self._store.watcher.watching(self.job_id) as finished:
                try:
                    await asyncio.wait_for(asyncio.wrap_future(finished), timeout)
                except TimeoutError:
                    return None
            view = await asyncio.to_thread(self._view)
        return _outcome(view)

    def _view(self) -> JobView:
        last = self._last
        if last and last.status == JobStatus.DONE and not last.partial:
            return last  # Anything else can still change, through `retry`.
        view = self._store.jobs.job(self.job_id)
        if view is None and (last is None or last.status in UNFINISHED):
            view = JobView.missing(
                self.job_id,
                "it is gone from Redis: it was removed or evicted, or has expired",
                JobStatus.CANCELLED,
            )
        self._last = view or last
        assert self._last
        return self._last

    def __repr__(self) -> str:
        return f"Job(id={self.job_id!r}, status={self.status!r})"


def _outcome(view: JobView) -> Any:
    if view.status == JobStatus.FAILED:
        raise JobError(f"Job {view.job_id} failed: {view.error}")
    if view.status == JobStatus.CANCELLED:
        raise JobError(f"Job {view.job_id} was cancelled{f': {view.error}' if view.error else '.'}")
    if view.partial:  # The findings alone would look like those of a whole review.
        log.warning("Job %s is only partly reviewed: %s", view.job_id, "; ".join(view.notes))
    return view.result_json()
