"""The routes and their server. Those that aren't `async` run in threads, so Redis never blocks the loop."""

import asyncio
import json
import logging
import signal
import socket
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from typing import Any

import uvicorn
from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPBearer

from reviewfleet.api.contract import Health, JobAnswer, Manifests, Problem, ServiceStatus, Submission
from reviewfleet.api.guards import check_caller, is_editor, read_json_body
from reviewfleet.api.jobs import BacklogFull, JobService, NoSuchJob, Polls
from reviewfleet.api.settings import Settings
from reviewfleet.api.upstream import OtherRequests, Upstream
from reviewfleet.errors import ConfigError, ReviewfleetError, StoreError, StoreUnreachable
from reviewfleet.fleet import tracing

log = logging.getLogger(__name__)

RETRY_AFTER = 10
_MEANINGS = {
    401: "The token is missing or wrong.",
    403: "The Host header is not a loopback name.",
    404: "No single job has this id.",
    413: "The body is too large.",
    415: "The content type is not JSON.",
    422: "The request can't be used.",
    429: "Too many jobs are waiting.",
    503: "Redis is down or full.",
}
GRACE = 5


def build_app(service: JobService, settings: Settings) -> FastAPI:
    async def admit(request: Request) -> None:
        check_caller(request, settings)

    app = FastAPI(title="reviewfleet", version=version("reviewfleet"), redoc_url=None)
    app.add_exception_handler(ReviewfleetError, _refuse)
    polls, upstream = Polls(service), Upstream(settings.upstream) if settings.upstream else None
    app.add_middleware(OtherRequests, settings=settings, upstream=upstream)
    documented = [Depends(HTTPBearer(auto_error=False))] if settings.token else []
    jobs = APIRouter(
        dependencies=[Depends(admit), *documented],
        responses=_problems(401 if settings.token else 403, 422, 503),
    )
    # Declared by hand: FastAPI would read a body of any size, and parse it on the event loop.
    body = {"required": True, "content": {"application/json": {"schema": Submission.model_json_schema()}}}

    @jobs.post(
        "/review/jobs",
        status_code=202,
        responses=_problems(413, 415, 429),
        openapi_extra={"requestBody": body},
    )
    async def submit_job(request: Request) -> JobAnswer:
        """Queue one record, ahead of any batches."""
        sent = await read_json_body(request, settings.max_body)
        with tracing.continuing(request.headers):
            return await run_in_threadpool(service.submit, sent, for_editor=is_editor(request, settings))

    @jobs.get("/jobs/{job_id}", responses=_problems(404))
    async def read_job(job_id: str) -> JobAnswer:
        """Poll until the status is `done`, `error` or `cancelled`."""
        return await polls.read(job_id)

    @jobs.delete("/jobs/{job_id}", responses=_problems(404))
    def cancel_job(job_id: str) -> JobAnswer:
        """Stop the review. A finished job stays as it is."""
        return service.cancel(job_id)

    @jobs.get("/review/manifests")
    def list_manifests() -> Manifests:
        """The names that `manifest_file` takes."""
        return Manifests(manifests=service.manifests())

    @jobs.get("/status", responses={503: {"model": ServiceStatus, "description": "Nothing can be served."}})
    async def status(response: Response) -> ServiceStatus:
        """The Metadata Editor offers its reviews and data files only while this says `ok`."""
        probe = asyncio.create_task(upstream.is_up()) if upstream else None
        answer = ServiceStatus.of(await polls.redis_is_up(), await probe if probe else None)
        response.status_code = 200 if answer.status == "ok" else 503
        return answer

    @app.get("/health", responses=_problems(503))
    def health() -> Health:
        """Whether Redis answers, and how many workers are alive. It needs no token."""
        return Health(workers=service.workers())

    app.include_router(jobs)
    return app


def _problems(*codes: int) -> dict[int | str, dict[str, Any]]:
    return {code: {"model": Problem, "description": _MEANINGS[code]} for code in codes}


async def _refuse(request: Request, error: Exception) -> Response:
    code, detail = 422, str(error)
    if isinstance(error, StoreError):
        log.warning("%s", error)  # It names Redis's address, which is for the operator only.
        cause = "can't be reached" if isinstance(error, StoreUnreachable) else "is full, or refused a request"
        code, detail = 503, f"Redis {cause}; the server's log has more"
    elif isinstance(error, BacklogFull):
        code = 429
    elif isinstance(error, NoSuchJob):
        code = 404
    headers = {"Retry-After": str(RETRY_AFTER)} if code in (429, 503) else None
    # As ASCII, since the message may quote half of a surrogate pair from the request.
    return Response(json.dumps({"detail": detail}), code, headers, "application/json")


def listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except (OSError, TypeError) as error:  # The latter for a name that can't be encoded.
        raise ConfigError(f"can't listen there: {error}; choose another --port or --host") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # asyncio sets it only on its own sockets.
    return listener


def run_server(app: FastAPI, listener: socket.socket, keep_alive: Callable[[], object] | None) -> None:
    """`keep_alive` is called twice a second. If it raises, the server stops and the error is passed on."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=GRACE))
    stopped = threading.Event()

    def stop(*_: object) -> None:
        server.should_exit = True

    def tend() -> None:
        try:
            while not stopped.wait(0.5):
                if keep_alive:
                    keep_alive()
        finally:
            stop()

    # uvicorn raises the signal again once it has stopped, which would skip our caller's cleanup.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    with ThreadPoolExecutor(1) as pool:
        tending = pool.submit(tend)
        try:
            server.run([listener])
        finally:
            stopped.set()
        tending.result()
