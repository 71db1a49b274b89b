"""What an operator with a login can do: hold or reset a breaker, cancel a job, and shut a worker down."""

from collections.abc import Callable

from flower.api import BaseApiHandler
from tornado import web

from reviewfleet.fleet.dashboard.access import require_operator
from reviewfleet.fleet.dashboard.pages import job_of_task, needing_redis
from reviewfleet.store import Store

HOLD_REASON = "held open by an operator"
MAX_REASON = 500


class _Action(BaseApiHandler):  # type: ignore[misc]
    """With a login, Flower refuses a POST that a browser sends from another site."""

    def prepare(self) -> None:
        require_operator(self.application.options)

    async def act(self, action: Callable[[Store], str | None], otherwise: str) -> None:
        with needing_redis():
            message = await self.settings["reader"].ask(action)
        if message is None:
            raise web.HTTPError(404, "%s", otherwise)
        self.write({"message": message})


class ChangeBreaker(_Action):
    @web.authenticated
    async def post(self, change: str) -> None:
        name = self.get_argument("name", required=True, escape=False)
        reason = self.get_argument("reason", "", escape=False) or HOLD_REASON
        if len(reason) > MAX_REASON:
            raise web.HTTPError(400, f"A reason may have at most {MAX_REASON} characters.")

        def apply(store: Store) -> str | None:
            is_hold = change == "hold"
            if name in store.links.breakers.names():
                store.links.change(name, reason if is_hold else None)
            elif name not in store.breakers.shared.names() or (is_hold and store.breakers.unused([name])):
                return None
            elif is_hold:
                store.breakers.hold(name, reason)
            else:
                store.breakers.shared.reset(name)
            return f"Holding {name} open." if is_hold else f"Closed {name}."

        await self.act(apply, f"There is no breaker {name} in use.")


class ShutDownWorker(_Action):
    """Flower's own knows only the workers that it has inspected."""

    @web.authenticated
    async def post(self, name: str) -> None:
        with needing_redis():
            alive = (await self.settings["reader"].read()).alive

        def shut_down(store: Store) -> str | None:
            if name not in alive:
                return None
            self.capp.control.shutdown(destination=[name])
            return f"Shutting down {name}."

        await self.act(shut_down, f"No worker {name} is alive.")


class CancelJob(_Action):
    """In place of Celery's revoke, which can't stop a thread, and whose job would be sent again."""

    @web.authenticated
    async def post(self, task_id: str) -> None:
        def cancel(store: Store) -> str | None:
            job_id = job_of_task(store, task_id)
            return f"Cancelled {job_id}." if store.jobs.cancel([job_id], "cancelled in Flower") else None

        await self.act(cancel, f"There is no unfinished job {task_id}.")
