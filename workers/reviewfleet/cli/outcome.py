"""The end of a run: results, summary and exit status."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from reviewfleet.agents.spec import Spec
from reviewfleet.cli import console
from reviewfleet.cli.console import Format, say, warn
from reviewfleet.cli.links import say_links
from reviewfleet.findings.subjects import without
from reviewfleet.report.files import gives_findings, used_a_model, write_report
from reviewfleet.report.table import by_cause, json_results, problems, tokens_and_price
from reviewfleet.report.terminal import counted
from reviewfleet.store import Store
from reviewfleet.store.jobs import lost_batch
from reviewfleet.store.views import UNFINISHED, BatchView, JobStatus, JobView
from reviewfleet.submission.plan import HOW_TO_ADD_A_MODEL

NO_MODEL = (
    "No model took part: only the model-free checks ran. "
    f"For a review by a team of agents, {HOW_TO_ADD_A_MODEL}."
)
NO_AGENTS = "No model took part: this manifest has only model-free checks."


def conclude(
    store: Store,
    batch: BatchView,
    every: list[JobView],
    *,
    form: Format,
    output: Path | None = None,
    fail_on: int | None = None,
    possible: bool = False,
    known: frozenset[str] = frozenset(),
    put_off: frozenset[str] = frozenset(),
) -> int:
    has_findings = gives_findings(store, batch, every)
    stored, every = every, [less(job, put_off) for job in every] if put_off else every
    sure = [less(job, known) for job in every] if known and has_findings else every
    jobs = [job.with_possible() for job in sure] if possible else sure
    if form == Format.TABLE:
        console.print_results(by_cause(jobs, batch.batch_id) if has_findings else json_results(jobs))
    else:
        console.print_json((job.to_json() for job in jobs), form)
    say("")
    stopper = _stopper(batch, jobs)
    for problem in problems(jobs, except_for=stopper):
        console.messages.print(problem, soft_wrap=True)
    say(_summary(every, has_findings=has_findings))
    if waiting := total(stored) - total(every):
        say(f"Left out {counted(waiting, 'finding')} put off until a later day.")
    if sure is not every:
        passed = total(every) - total(sure)
        say(f"The baseline lets {passed:,} of them pass, and those are not shown.")
    if count := sum(len(job.possible) for job in jobs):
        say(
            f"Also {counted(count, 'possible finding')}{', shown above' if possible else '; --possible shows them'}."
        )
    is_online = say_links(store.links.all_answers(batch.batch_id))
    if batch.lost:
        say(f"Error: {lost_batch(batch.batch_id)}. What it has spent is not known.", "red")
    elif used_a_model(store, batch, every):
        say(_cost(batch, jobs))
    else:
        profile = store.registry.profile(batch.queue)
        warn(NO_AGENTS if profile and profile.models else NO_MODEL)
    if output:
        # The board hides what is put off by itself, and shows it again on its day.
        written = stored if output.suffix.lower() == ".html" else every
        write_report(store, batch, [job.with_possible() for job in written] if possible else written, output)
        say(f"Wrote {output}.")
    if stopper:
        say(f"Error: {stopper}" if batch.pause_cause == "setup" else f"Stopped: {stopper}", "red")
    if batch.unfinished and batch.pause_cause != "budget":
        say(
            f"The batch is paused. The same command picks it up, as does `reviewfleet retry {batch.batch_id}`."
        )
    if batch.pause_cause == "setup":
        return console.BAD_USAGE
    return (
        console.INCOMPLETE
        if batch.lost or not is_online
        else _exit_status(sure, fail_on if has_findings else None)
    )


def leave_running(batch_id: str, spec: Spec) -> None:
    print(batch_id)
    if not spec.models:
        warn(NO_MODEL.replace("took", "takes").replace("ran", "run"))
    say(f"Follow it with `reviewfleet jobs {batch_id}`.")


def less(job: JobView, marks: frozenset[str]) -> JobView:
    if not marks or job.findings is None:
        return job
    return replace(
        job, findings=without(job.key, job.findings, marks), possible=without(job.key, job.possible, marks)
    )


def total(jobs: list[JobView]) -> int:
    return sum(len(job.findings or ()) for job in jobs)


def _stopper(batch: BatchView, jobs: list[JobView]) -> str | None:
    """What stopped the batch. When it stopped the last job too, only that job still says."""
    if batch.paused or batch.pause_cause != "setup":
        return batch.paused
    return next((job.error for job in jobs if job.status == JobStatus.FAILED and job.attempts), None)


def _summary(jobs: list[JobView], *, has_findings: bool) -> str:
    counts = Counter("unfinished" if job.status in UNFINISHED else job.status.value for job in jobs)
    done = counts.pop(JobStatus.DONE, 0)
    counts["partial"] = sum(job.partial for job in jobs)
    counts["unchanged or repeated, so not paid for"] = sum(bool(job.reused_from) for job in jobs)
    text = f"Reviewed {done:,} of {counted(len(jobs), 'record')}"
    if has_findings and done:
        found = [len(job.findings) for job in jobs if job.findings]
        text += f": {counted(sum(found), 'finding')} in {counted(len(found), 'record')}"
    text += "".join(f"; {count:,} {name}" for name, count in counts.items() if count) + "."
    if rejected := sum(job.rejected for job in jobs):
        text += f" Left out {counted(rejected, 'finding')} rejected before."
    if dropped := sum(job.dropped for job in jobs):
        text += f" Dropped {counted(dropped, 'candidate')}; `reviewfleet show JOB` says why."
    return text


def _cost(batch: BatchView, jobs: list[JobView]) -> str:
    usage = batch.usage
    took = f", in {batch.finished - batch.created:,.1f} s" if batch.finished else ""
    models = sorted({model for job in jobs if not job.reused_from for model in job.answered_by}) or [
        batch.model
    ]
    return f"The batch made {counted(usage.calls, 'call')} to {' and '.join(models)}: {tokens_and_price(usage)}{took}."


def _exit_status(jobs: list[JobView], fail_on: int | None) -> int:
    if any(job.status != JobStatus.DONE or job.partial for job in jobs):
        return console.INCOMPLETE
    severities = (
        finding.severity or 1 for job in jobs for finding in job.findings or () if not finding.is_advice
    )
    return console.FINDINGS_FOUND if fail_on and any(level >= fail_on for level in severities) else 0
