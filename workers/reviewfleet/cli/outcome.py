"""The end of a foreground run: results, summary and exit status."""

from pathlib import Path

from reviewfleet.cli.console import (
    BAD_USAGE,
    FINDINGS_FOUND,
    INCOMPLETE,
    Format,
    messages,
    print_json,
    print_results,
    say,
)
from reviewfleet.fleet.plan import HOW_TO_ADD_A_MODEL
from reviewfleet.report.files import write_report
from reviewfleet.report.table import findings_table, json_results, problems
from reviewfleet.report.terminal import counted
from reviewfleet.review.spec import Spec
from reviewfleet.store import Store
from reviewfleet.store.views import BatchView, JobStatus, JobView


def conclude(
    store: Store, batch: BatchView, *, form: Format, output: Path | None = None, fail_on: int | None = None
) -> int:
    spec = Spec.model_validate_json(store.jobs.spec(batch.spec))
    has_findings = spec.manifest.output == "findings"
    jobs = list(store.jobs.jobs(batch.job_ids()))
    if form == Format.TABLE:
        print_results(findings_table(jobs) if has_findings else json_results(jobs))
    else:
        print_json((job.to_json() for job in jobs), form)
    say("")
    stopper = _stopper(batch, jobs)
    for problem in problems(jobs, except_for=stopper):
        messages.print(problem, soft_wrap=True)
    say(_summary(batch, jobs, has_findings=has_findings))
    if not spec.models:
        say(
            f"No model took part: only the model-free checks ran. For a full review, {HOW_TO_ADD_A_MODEL}.",
            "yellow",
        )
    if output:
        write_report(store, batch, output)
        say(f"Wrote {output}.")
    if stopper:
        say(f"Error: {stopper}" if batch.pause_cause == "setup" else f"Stopped: {stopper}", "red")
    if batch.unfinished:
        say(
            f"The batch is paused. The same command picks it up, and so does `reviewfleet retry {batch.batch_id}`."
        )
    return _exit_status(batch, jobs if has_findings else [], fail_on)


def _stopper(batch: BatchView, jobs: list[JobView]) -> str | None:
    """What stopped the batch. When it stopped the last job too, only that job still says."""
    if batch.paused or batch.pause_cause != "setup":
        return batch.paused
    return next((job.error for job in jobs if job.status == JobStatus.FAILED and job.attempts), None)


def _summary(batch: BatchView, jobs: list[JobView], *, has_findings: bool) -> str:
    done = batch.counts[JobStatus.DONE]
    text = f"Reviewed {done:,} of {counted(batch.total, 'record')}"
    if has_findings and done:
        text += f": {counted(batch.findings, 'finding')} in {counted(sum(bool(job.result) for job in jobs), 'record')}"
    others = {
        "failed": batch.counts[JobStatus.FAILED],
        "partial": batch.partial,
        "cancelled": batch.counts[JobStatus.CANCELLED],
        "unfinished": batch.unfinished,
    }
    text += "".join(f"; {count:,} {name}" for name, count in others.items() if count) + "."
    if dropped := sum(job.dropped for job in jobs):
        text += f" Dropped {counted(dropped, 'candidate')}; `reviewfleet show JOB` says why."
    if usage := batch.usage.calls and batch.usage:
        tokens = f"{usage.prompt_tokens:,} tokens in, {usage.completion_tokens:,} out"
        text += f"\n{counted(usage.calls, 'call')} to {batch.model}: {tokens}."
    return text


def _exit_status(batch: BatchView, jobs: list[JobView], fail_on: int | None) -> int:
    if batch.pause_cause == "setup":
        return BAD_USAGE
    if batch.counts[JobStatus.DONE] < batch.total or batch.partial:
        return INCOMPLETE
    severities = (finding["issue_severity"] or 1 for job in jobs for finding in job.result)
    return FINDINGS_FOUND if fail_on and any(severity >= fail_on for severity in severities) else 0
