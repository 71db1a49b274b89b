"""The Tasks page and a job's own page. Each record has one row, however many attempts it took."""

import re
from typing import Any
from urllib.parse import urlencode

from tornado import web

from reviewfleet.fleet.dashboard.pages import Page
from reviewfleet.fleet.dashboard.snapshot import Snapshot
from reviewfleet.store import Store
from reviewfleet.store.search import Search, find_jobs
from reviewfleet.store.views import JobStatus
from teamgate.documents import unknown

ROWS = 50
_CELERY_STATES = {"started": "running", "success": "done", "failure": "failed", "revoked": "cancelled"}
_CELERY_STATES |= {"retry": "pending", "received": "pending", "queued": "pending", "parked": "pending"}


def job_of_task(task_id: str) -> str:
    """A Celery task's id is its job's, "~" and a number. A part of a record stands for the record."""
    return re.split(r"[~.]", task_id)[0]


class JobsPage(Page):
    async def details(self, fleet: Snapshot, *path: str) -> dict[str, Any]:
        search = self._search()

        def find(store: Store) -> dict[str, Any]:
            job_ids, following = find_jobs(store.connection, search, ROWS)
            return {"jobs": list(store.jobs.jobs(job_ids)), "following": following}

        def link(**changes: str) -> str:
            query = {"state": search.status, "q": search.text, "batch": search.batch_id} | changes
            return (
                f"{self.reverse_url('tasks')}?{urlencode({key: text for key, text in query.items() if text})}"
            )

        return {"search": search, "link": link, **await self.settings["reader"].ask(find)}

    def _search(self) -> Search:
        state, text, batch, start = (
            self.get_argument(name, "", escape=False) for name in ("state", "q", "batch", "from")
        )
        status = _CELERY_STATES.get(state.lower(), state.lower())
        if status and status not in list(JobStatus):
            raise web.HTTPError(400, "%s", unknown("state", state, list(JobStatus)))
        place = re.fullmatch(r"(\w+)-([1-9][0-9]{0,8})", start)
        if start and not place:
            raise web.HTTPError(400, "`from` must be a job's id")
        return Search(status, text, batch, (place[1], int(place[2])) if place else None)


class JobPage(Page):
    async def details(self, fleet: Snapshot, *path: str) -> dict[str, Any]:
        job = await self.settings["reader"].ask(lambda store: store.jobs.job(job_of_task(path[0])))
        if job is None:
            raise web.HTTPError(404, "%s", f"There is no job {path[0]}. It may have expired.")
        return {"job": job}
