"""The pages about the fleet and its jobs. Each record has one row, however many attempts it took."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlencode

from flower.api.tasks import GetQueueLengths
from flower.views import BaseHandler
from flower.views.workers import WorkersView, WorkerView
from tornado import web

from reviewfleet.errors import StoreError
from reviewfleet.fleet.dashboard import display
from reviewfleet.fleet.dashboard.access import may_act
from reviewfleet.fleet.dashboard.display import notices
from reviewfleet.fleet.dashboard.snapshot import Snapshot
from reviewfleet.store import Store
from reviewfleet.store.census import Search, find_jobs
from reviewfleet.store.views import JobStatus
from teamgate.documents import unknown

ROWS, HOST_ROWS = 50, 200
_CELERY_STATES = {"started": "running", "success": "done", "failure": "failed", "revoked": "cancelled"}
_CELERY_STATES |= {"retry": "pending", "received": "pending", "queued": "pending", "parked": "pending"}


@contextmanager
def needing_redis() -> Iterator[None]:
    """For the API, which has no page on which to show the error."""
    try:
        yield
    except StoreError as error:
        raise web.HTTPError(503, "%s", error) from None


class Page(BaseHandler):  # type: ignore[misc]
    """Shows `board`, a template, in a page that keeps it fresh by asking for it `bare`."""

    def initialize(self, board: str, tab: str = "", bare: bool = False) -> None:
        self._board, self._tab, self._bare = board, tab, bare

    @web.authenticated
    async def get(self, *path: str) -> None:
        await self.show(*path)

    async def show(self, *path: str) -> None:
        fleet, problem, details = None, None, {}
        try:
            fleet = await self.settings["reader"].read()
            details = await self.details(fleet, *path)
        except StoreError as error:
            fleet, problem = None, str(error)
        self.set_header("Cache-Control", "no-store")
        self.render(
            "fleet/live.html" if self._bare or self.get_argument("bare") else "fleet/page.html",
            board=self._board,
            tab=self._tab,
            fleet=fleet,
            problem=problem,
            notices=notices(fleet) if fleet else [],
            may_act=may_act(self.application.options),
            display=display,
            **{"missing": None} | details,
        )

    async def details(self, fleet: Snapshot, *path: str) -> dict[str, Any]:
        """What the board needs besides the snapshot."""
        return {}


class WorkersPage(Page, WorkersView):  # type: ignore[misc]
    @web.authenticated
    async def get(self, *path: str) -> None:
        await (WorkersView.get(self) if self.get_argument("json", False, type=bool) else self.show())


class WorkerPage(Page, WorkerView):  # type: ignore[misc]
    """Flower's own page while the worker is alive. It would show a dead one as it last was."""

    @web.authenticated
    async def get(self, name: str) -> None:
        try:
            is_alive = name in (await self.settings["reader"].read()).alive
        except StoreError:
            is_alive = False
        if not is_alive or self.get_argument("bare"):
            return await self.show(name)
        # Flower would show what it has from the last visit. And after a Redis restart its first try only fails.
        await self.application.update_workers(workername=name)
        await WorkerView.get(self, name)

    async def details(self, fleet: Snapshot, *path: str) -> dict[str, Any]:
        return {"missing": None if path[0] in fleet.alive else path[0]}

    def render(self, template: str, **values: Any) -> None:
        # Its controls are for a pool of processes, and for limits that jobs here don't go by.
        super().render(template, **values | {"read_only": True, "may_act": may_act(self.application.options)})


class QueueLengths(GetQueueLengths):  # type: ignore[misc]
    """The backlog, of which Celery's lists hold only a part."""

    @web.authenticated
    async def get(self) -> None:
        with needing_redis():
            fleet = await self.settings["reader"].read()
        queues = [
            {"name": queue, "messages": sum(depth for (of, _), depth in fleet.depths.items() if of == queue)}
            for queue in fleet.workers
        ]
        self.write({"active_queues": queues})


def job_of_task(store: Store, task_id: str) -> str:
    """The id of a unit's task is its job's, "~" and a number. A part of a record stands for the record."""
    return store.awaited.read(task_id).get("job") or re.split(r"[~.]", task_id)[0]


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


class HostsPage(Page):
    async def details(self, fleet: Snapshot, *path: str) -> dict[str, Any]:
        text = self.get_argument("q", "", escape=False).strip()

        def find(store: Store) -> dict[str, Any]:
            hosts = store.links.hosts(fleet.workers, text)
            batches = ((each, store.links.progress(each.batch_id)) for each in fleet.census.open_batches)
            asking = [(batch, progress) for batch, progress in batches if progress.links]
            stopped = sum(each.condition != "closed" for each in hosts)
            return {"hosts": hosts[:HOST_ROWS], "count": len(hosts), "stopped": stopped, "asking": asking}

        return {"text": text, **await self.settings["reader"].ask(find)}


class WatchPage(Page):
    async def details(self, fleet: Snapshot, *path: str) -> dict[str, Any]:
        return {"watches": await self.settings["reader"].ask(lambda store: store.watches.all())}


class JobPage(Page):
    async def details(self, fleet: Snapshot, *path: str) -> dict[str, Any]:
        job = await self.settings["reader"].ask(lambda store: store.jobs.job(job_of_task(store, path[0])))
        if job is None:
            raise web.HTTPError(404, "%s", f"There is no job {path[0]}. It may have expired.")
        return {"job": job}
