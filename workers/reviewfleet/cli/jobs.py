"""The commands that look at stored jobs, and `cancel`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from itertools import islice
from typing import Annotated

import typer
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from reviewfleet.cli.console import INCOMPLETE, Format, print_json, print_results, say
from reviewfleet.cli.options import FormatOption, PossibleOption
from reviewfleet.config import fleet_url
from reviewfleet.errors import InputError
from reviewfleet.fleet.queues import open_store
from reviewfleet.fleet.runner.reaper import cancel_abandoned
from reviewfleet.report.files import gives_findings, spec_of
from reviewfleet.report.table import by_place, json_results
from reviewfleet.report.terminal import counted, json_text, plain
from reviewfleet.report.trail import calls_so_far, trail_table
from reviewfleet.store import Store
from reviewfleet.store.jobs import GONE, ORPHANED, UNSENT, lost_batch
from reviewfleet.store.views import BatchView, JobStatus, JobView, batch_of

TABLE_BATCHES = 50
TABLE_JOBS = 2_000
_COLOURS = {
    "incomplete": "red",
    "done": "green",
    "finished": "green",
    "failed": "red",
    "partial": "yellow",
    "paused": "yellow",
}


def batches(form: FormatOption = Format.TABLE) -> None:
    store = _current_store()
    found = (_as_reported(store, batch) for batch in store.jobs.batches())
    if form != Format.TABLE:
        return print_json((batch.to_json() for batch in found), form)
    now = datetime.now().astimezone()
    table = _table("Batch", f"Started ({now:%z})", "State", "Done", "Failed", "Findings", "Tokens", "Input")
    for batch in islice(found, TABLE_BATCHES):
        cancelled = batch.counts[JobStatus.CANCELLED]
        remarks = [batch.paused, f"{cancelled:,} cancelled" if cancelled else None]
        table.add_row(
            batch.batch_id,
            f"{datetime.fromtimestamp(batch.created, now.tzinfo):%Y-%m-%d %H:%M}",
            Text(batch.state, _COLOURS.get(batch.state, "")),
            f"{batch.counts[JobStatus.DONE]}/{batch.expected}",
            *(f"{count:,}" for count in (batch.counts[JobStatus.FAILED], batch.findings, batch.usage.tokens)),
            plain("\n".join(filter(None, [batch.label, *remarks]))),
        )
    _print_table(table, "batches", more=next(found, None) is not None)


def jobs(
    batch: Annotated[str | None, typer.Argument(help="Default: the jobs of every batch.")] = None,
    form: FormatOption = Format.TABLE,
) -> None:
    store = _current_store()
    wanted = map(_told_if_lost, [find_target(store, batch)[0]] if batch else store.jobs.batches())
    found = (
        job
        for each in wanted
        for job in store.jobs.results(each)
        if batch in (None, each.batch_id, job.job_id)
    )
    if form != Format.TABLE:
        return print_json((job.to_json() for job in found), form)
    table = _table("Job", "Status", "Findings", "Tokens", "Record")
    for job in islice(found, TABLE_JOBS):
        count = str(len(job.findings)) if job.findings is not None else ""
        record = Text("\n").join([plain(job.label), *(plain(remark, "dim") for remark in _remarks(job))])
        table.add_row(job.job_id, _status(job), count, f"{job.usage.tokens:,}", record)
    _print_table(table, "jobs", more=next(found, None) is not None)


def show(
    job_id: Annotated[str, typer.Argument(metavar="JOB")],
    form: FormatOption = Format.TABLE,
    possible: PossibleOption = False,
) -> None:
    store = _current_store()
    batch, _ = find_target(store, job_id)
    job = store.jobs.job(job_id)
    if job is None:
        raise InputError(f"{job_id} is a batch; `reviewfleet jobs {job_id}` lists its jobs")
    spec = spec_of(store, batch)
    job = job.with_possible() if possible else job
    trail = store.jobs.trail(job_id) or calls_so_far(
        store.jobs.journal(job_id), [agent.name for agent in spec.agents] if spec else []
    )
    if form != Format.TABLE:
        return print(json_text(job.to_json() | {"trail": trail}, indent=2 if form == Format.JSON else None))
    results = by_place([job]) if gives_findings(store, batch, [job]) else json_results([job])
    print_results([*_heading(job), "", trail_table(trail), "", *results])


def cancel(target: Annotated[str, typer.Argument(metavar="JOB|BATCH")]) -> None:
    store = _current_store()
    batch, job_ids = find_target(store, target)
    count = store.jobs.cancel(job_ids)
    say(f"Cancelled {counted(count, 'job')}." if count else f"Nothing to cancel: {target} has finished.")
    if batch.batch_id in store.deferred.batches():
        _cancel_at_provider(store, batch)


def _cancel_at_provider(store: Store, batch: BatchView) -> None:
    if fleet_url() and store.registry.workers(batch.queue):
        return say("The workers cancel at the provider every round that no job waits for.")
    from reviewfleet.fleet.runner.rounds.cancelling import cancel_rounds  # It loads the model clients.

    failed = False
    for sent, problem in cancel_rounds(store, batch.batch_id):
        name = f"batch {sent.provider_id} at {sent.label}" if sent.provider_id else f"a round at {sent.label}"
        failed |= bool(problem)
        if problem:
            again = "Run `cancel` again with the workers' settings, or start a worker"
            say(f"Error: {name} is not cancelled, and may be billed: {problem} {again}.", "red")
        else:
            say(f"Cancelled {name}. The calls that it had finished are billed.")
    if failed:
        raise typer.Exit(INCOMPLETE)


def find_target(store: Store, target: str) -> tuple[BatchView, list[str]]:
    """The batch and the jobs that a job's or a batch's id names."""
    batch = store.jobs.batch(batch_of(target)) or store.jobs.salvage(batch_of(target))
    if batch and target == batch.batch_id:
        return batch, batch.job_ids()
    if batch and store.jobs.job(target):
        return batch, [target]
    raise InputError(f"no job or batch has the id {target!r}; `reviewfleet batches` lists them")


def report_missing(batch: BatchView, jobs: list[JobView]) -> bool:
    missing = Counter(job.error for job in jobs if job.error in (GONE, ORPHANED, UNSENT))
    for why, count in missing.items():
        say(f"Error: for {counted(count, 'record')} of batch {batch.batch_id}, {why}.", "red")
    return _told_if_lost(batch).lost or bool(missing)


def _told_if_lost(batch: BatchView) -> BatchView:
    if batch.lost:
        say(f"Error: {lost_batch(batch.batch_id)}. It may have had more records than are left.", "red")
    return batch


def _as_reported(store: Store, batch: BatchView) -> BatchView:
    """Redis counts the findings that were rejected before too."""
    if not batch.has_marks:
        return batch
    return replace(batch, findings=sum(len(job.findings or ()) for job in store.jobs.results(batch)))


def _current_store() -> Store:
    store = open_store()
    cancel_abandoned(store)  # There may be no worker to notice.
    return store


def _table(*columns: str) -> Table:
    table = Table(box=None, pad_edge=False)
    for column in columns:
        table.add_column(column, no_wrap=column != columns[-1], overflow="fold")
    return table


def _print_table(table: Table, noun: str, *, more: bool) -> None:
    if table.row_count:
        print_results([table])
    if more or not table.row_count:
        say(f"There are more {noun}; --format jsonl lists them all." if more else f"No {noun} yet.")


def _status(job: JobView) -> Text:
    status = "partial" if job.partial else job.status.value
    return Text(status, _COLOURS.get(status, ""))


def _remarks(job: JobView) -> Iterable[str]:
    return filter(
        None,
        [
            job.reused_from and f"the same as {job.reused_from}",
            job.error,
            job.waiting_for and f"waiting: {job.waiting_for}",
            *job.notes,
        ],
    )


def _heading(job: JobView) -> Iterator[RenderableType]:
    yield Text("  ").join([Text(job.job_id, "bold"), plain(job.label), _status(job)])
    yield from map(plain, _remarks(job))
    facts = [counted(len(job.findings), "finding")] if job.findings is not None else []
    facts += [f"{job.dropped} dropped", counted(job.usage.calls, "call"), counted(job.usage.tokens, "token")]
    yield Text(", ".join(facts + ([f"{job.seconds:.2f} s"] if job.seconds is not None else [])), "dim")
