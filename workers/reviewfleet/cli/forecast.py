"""The end of `review --sample`: a forecast for the whole catalogue. It is a message, so JSON results stay whole."""

from collections.abc import Sequence
from dataclasses import astuple

from reviewfleet.agents.spec import Spec
from reviewfleet.cli.console import say, warn
from reviewfleet.cli.dry_run import not_stored
from reviewfleet.cli.workers import Workers
from reviewfleet.records.record import Record
from reviewfleet.report.spending import tokens_and_price
from reviewfleet.report.terminal import counted
from reviewfleet.store.profile import Profile
from reviewfleet.store.views import BatchView, JobStatus, JobView, Usage
from reviewfleet.submission.quote import quote
from reviewfleet.submission.sample import forecast_findings, forecast_records, forecast_usage


def print_forecast(
    workers: Workers,
    spec: Spec,
    batch: BatchView,
    jobs: list[JobView],
    sample: Sequence[Record],
    catalogue: Sequence[Record],
) -> None:
    done = [job for job in jobs if job.status == JobStatus.DONE and not job.partial]
    if batch.unfinished or not done:  # The jobs that finish first are no random sample.
        return warn("There is no forecast until the sample has been reviewed.")
    say(f"\nForecast for all {counted(len(catalogue), 'record')}, from the {len(done):,} reviewed in full:")
    if spec.manifest.output == "findings":
        counts = [len(job.findings or ()) for job in done]
        for title, forecast in (("Records with findings", forecast_records), ("Findings", forecast_findings)):
            about = forecast(counts, len(catalogue))
            say(f"  {title}: about {about.likely:,} (95% interval: {about.low:,} to {about.high:,})")
    if not spec.models:
        return
    profile = workers.submitter.profile or Profile()

    def expect(records: Sequence[Record], like: Sequence[JobView]) -> Usage:
        """The estimate, if the records have findings as often as these jobs did."""
        share = sum(bool(job.findings or job.own_json) for job in like) / len(like)
        ends = (astuple(quote(spec, records, profile, findings=each).usage) for each in (False, True))
        return Usage(*(round(least + share * (most - least)) for least, most in zip(*ends, strict=True)))

    # Only a whole review that took no answer from the store shows what a record costs.
    paid = {job.job_id: job for job in done if not job.had_answers}
    paid_for = [record for job_id, record in zip(batch.job_ids(), sample, strict=True) if job_id in paid]
    spent = batch.usage.without(job.usage for job in jobs if job.job_id not in paid)
    expected = expect(paid_for, list(paid.values())) if paid else Usage()
    is_measured = spent.calls and expected.calls
    rest = not_stored(workers, spec, catalogue)
    for title, records in (("All of them", catalogue), (f"The {len(rest):,} not yet reviewed", rest)):
        usage = expect(records, done)
        usage = forecast_usage(spent, expected, usage) if is_measured else usage
        say(f"  {title}: about {counted(usage.calls, 'call')}, {tokens_and_price(usage)}")
    if not is_measured:
        say("  This run paid for no whole review, so these costs are only estimated. --fresh measures them.")
