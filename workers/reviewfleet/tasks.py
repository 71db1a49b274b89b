"""The Celery app and its tasks. `celery -A reviewfleet.tasks worker` starts a worker."""

import sys
from contextlib import suppress
from functools import cache
from typing import Any

from celery import signals, states
from celery.exceptions import Ignore, Reject
from celery.worker import control
from kombu.utils import json

from reviewfleet.agents.assets import Assets
from reviewfleet.config import load_config
from reviewfleet.errors import ERROR_PREFIX, JobError, ReviewfleetError, StoreError, StoreUnreachable
from reviewfleet.fleet.celery.app import new_app, settings
from reviewfleet.fleet.celery.worker import BAD_SETUP, UNIT_TASK, VISIT_TASK, Fleet
from reviewfleet.fleet.queues import redis_url, urgent_queue, worker_queue
from reviewfleet.job import Job
from reviewfleet.records.digests import digest
from reviewfleet.records.record import as_record
from reviewfleet.store.address import RedisAddress
from reviewfleet.store.jobs import BatchClosed
from reviewfleet.store.profile import Profile
from reviewfleet.submission.submitter import Options, Submitter

app = new_app()
app.steps["worker"].add(Fleet)


@app.add_defaults
def _settings() -> dict[str, Any]:
    """Read when Celery first needs them, so that importing this module starts nothing."""
    try:
        config = load_config()
        own = settings(RedisAddress.parse(redis_url()), worker_queue(config))
        return own | {"result_expires": Profile.of(config).retention}
    except ReviewfleetError as error:
        print(f"{ERROR_PREFIX}{error}", file=sys.stderr)
        raise SystemExit(BAD_SETUP) from None


@app.task(name="reviewfleet.review", bind=True, throws=(ReviewfleetError,), shared=False)
def review(
    self: Any,
    metadata: dict[str, Any] | str,
    manifest_file: str | None = None,
    team_preset: str | None = None,
    instructions: str | None = None,
    *,
    model: str | None = None,
    fresh: bool = False,
) -> None:
    """Review one record. The task's result is the list of findings.

    It holds no slot while the review waits. When the job ends, `result` is sent under this task's id.
    """
    store, record, task_id = app.fleet.store, as_record(metadata), self.request.id
    asked = digest(self.request.args, self.request.kwargs)
    app.fleet.is_ready.wait()
    try:
        known = store.awaited.read(task_id)
        if known.get("asked", asked) != asked or ("answered" in known and not _is_answered(task_id)):
            store.awaited.forget(task_id)  # Its id is used again.
            app.backend.forget(task_id)
            known = {}
        if "job" not in known:
            spec = _submitter().plan(
                manifest_file, preset=team_preset, instructions=instructions, model=model
            )
            options = Options(record.label, fresh=bool(fresh), urgent=True, growing=True, task=task_id)
            with suppress(BatchClosed):  # Another delivery has made its job.
                _submitter().submit(spec, [record], options)
        job_id, queue = store.awaited.read(task_id)["job"], urgent_queue(app.fleet.identity.queue)
        reply = result.signature_from_request(self.request, [job_id], {}, queue, expires=None, priority=0)
        if store.awaited.add(task_id, job_id, json.dumps(reply), asked):
            store.jobs.cancel([job_id], "its task was revoked")
    except StoreUnreachable as error:
        raise Reject(error, requeue=True) from None
    raise Ignore


@app.task(name="reviewfleet.result", bind=True, throws=(JobError,), shared=False)
def result(self: Any, job_id: str) -> Any:
    """The findings of a job that has ended. A task's result can't say that it is partial, so that is a failure."""
    try:
        if not app.fleet.store.awaited.claim_answer(self.request.id, job_id):
            raise Ignore
        if _is_answered(self.request.id):  # By a worker that died before it could say so.
            app.fleet.store.awaited.remove(self.request.id)
            raise Ignore
        job = Job(job_id, app.fleet.store)
        findings, notes = job.wait_sync(0), job.notes if job.partial else []
    except StoreError:
        raise Ignore from None  # It is sent again.
    if findings is None:  # Somebody has retried it.
        raise Ignore
    if notes:
        raise JobError(f"Job {job_id} is only partly reviewed: {'; '.join(notes)}")
    return findings


@app.task(name=UNIT_TASK, ignore_result=True, throws=(JobError, StoreError), shared=False)
def unit(unit_id: str) -> str:
    """Review a unit, if it is still queued."""
    return str(app.fleet.runner.run(unit_id))


@app.task(name=VISIT_TASK, ignore_result=True, throws=(StoreError,), shared=False)
def visit(visit_id: str) -> str:
    """Start asking one host for a batch's links. That goes on in no slot."""
    return str(app.fleet.runner.visits.start(visit_id))


@control.control_command(variadic="task_id", signature="[id1 [id2 [... [idN]]]]")
def revoke(state: Any, task_id: str | list[str], **options: Any) -> Any:
    """Revoke tasks by id, and cancel their reviews."""
    answer = control.revoke(state, task_id)  # A thread can't be terminated, and need not be.
    store = app.fleet.store
    for each in [task_id] if isinstance(task_id, str) else task_id:
        store.jobs.cancel([job_id] if (job_id := store.awaited.revoke(each)) else [], "its task was revoked")
    return answer


control.control_command(name="terminate", variadic="task_id", args=[("signal", str)])(revoke)


@signals.task_success.connect(sender=result)
@signals.task_failure.connect(sender=result)
@signals.task_revoked.connect(sender=result)
def _on_answer(request: Any = None, **_: object) -> None:
    app.fleet.store.awaited.remove((request or result.request).id)


def _is_answered(task_id: str) -> bool:
    return app.backend.get_state(task_id) in states.READY_STATES


@cache
def _submitter() -> Submitter:
    return Submitter(app.fleet.store, app.fleet.identity.queue, Assets())
