"""The `retry` command."""

from typing import Annotated

from typer import Argument, Exit

from reviewfleet.agents.spec import Spec
from reviewfleet.cli import options
from reviewfleet.cli.console import INCOMPLETE, Format, say
from reviewfleet.cli.jobs import find_target, report_missing
from reviewfleet.cli.outcome import conclude, leave_running
from reviewfleet.cli.progress import PATIENCE, follow
from reviewfleet.cli.workers import Workers
from reviewfleet.config import fleet_url
from reviewfleet.errors import InputError
from reviewfleet.fleet.queues import is_client_queue, open_store
from reviewfleet.report.files import results_of
from reviewfleet.report.terminal import counted
from reviewfleet.store.views import BatchView
from reviewfleet.submission.budget import make_budget
from reviewfleet.submission.plan import check_spec, model_label


def retry(
    target: Annotated[str, Argument(metavar="JOB|BATCH")],
    model: options.ModelOption = None,
    form: options.FormatOption = Format.TABLE,
    max_tokens: options.MaxTokensOption = None,
    max_cost: options.MaxCostOption = None,
    patience: options.PatienceOption = PATIENCE,
    detach: options.DetachOption = False,
) -> None:
    store = open_store()
    batch, job_ids = find_target(store, target)
    if not any(job.can_retry for job in store.jobs.jobs(job_ids)):
        say(f"Nothing to retry in {target}.")
        raise Exit(
            INCOMPLETE if target == batch.batch_id and report_missing(batch, store.jobs.results(batch)) else 0
        )
    _check_model(batch, model)
    spec = Spec.model_validate_json(store.jobs.spec(batch.spec))
    with Workers(None if fleet_url() else model or batch.model or None) as workers:
        check_spec(workers.submitter.profile, spec)
        if max_tokens or max_cost:  # A limit that is not named stays.
            budget = make_budget(
                spec,
                workers.submitter.profile,
                job_tokens=batch.budget.job_tokens,
                max_tokens=max_tokens or batch.budget.max_tokens,
                max_cost=max_cost or batch.budget.max_cost,
            )
            store.jobs.set_budget(batch.batch_id, budget)
        workers.start()
        workers.wait_until_ready()
        store.jobs.resume(batch, workers.queue, model_label(workers.submitter.profile, spec))
        queued = counted(store.jobs.retry(job_ids), "job")
        say(f"Batch {batch.batch_id}: {'resumed, and ' if batch.paused else ''}queued {queued} again.")
        if detach:
            return leave_running(batch.batch_id, spec)
        batch = follow(workers, batch.batch_id, patience)
        jobs = [job for job in results_of(store, batch) if target in (batch.batch_id, job.job_id)]
        raise Exit(conclude(store, batch, jobs, form=form))


def _check_model(batch: BatchView, model: str | None) -> None:
    if fleet_url() and model:
        raise InputError(
            "on a fleet, retry uses the workers' model that the batch named; for another, run `reviewfleet review --model`"
        )
    if is_client_queue(batch.queue) and not model:
        # Its endpoint is unknown here, and its records must not go to another one unasked.
        way = "submit its records again" if fleet_url() else "name the model to use with --model"
        raise InputError(f"batch {batch.batch_id} ran on a Python client's own model; {way}")
