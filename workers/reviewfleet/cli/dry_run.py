"""What a review would come to: the estimate of `--dry-run`, and the forecast from `--sample`."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import Any

from reviewfleet.agents.spec import Spec
from reviewfleet.catalogue.index import Index
from reviewfleet.cli.console import Format, first_error, say, say_pages, warn
from reviewfleet.cli.workers import Workers
from reviewfleet.records.formats.pages import SavedPage
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.report.table import tokens_and_price
from reviewfleet.report.terminal import counted, json_text
from reviewfleet.store.profile import Profile
from reviewfleet.store.views import BatchView, JobStatus, JobView, Usage
from reviewfleet.submission.asking import plan_asking
from reviewfleet.submission.estimate import SECONDS_PER_CALL, Quote, drafting_tasks, quote
from reviewfleet.submission.packing import plan_packing
from reviewfleet.submission.sample import forecast_findings, forecast_records, forecast_usage
from reviewfleet.submission.submitter import batch_index


def print_estimate(
    workers: Workers,
    spec: Spec,
    records: Sequence[Record | BadRecord],
    *,
    fresh: bool,
    rejected: frozenset[str],
    form: Format,
) -> None:
    profile = workers.submitter.profile or Profile()
    pages = [record for record in records if isinstance(record, SavedPage)]
    records = [record for record in records if not isinstance(record, SavedPage)]
    readable = [record for record in records if isinstance(record, Record)]
    new = readable if fresh else not_stored(workers, spec, readable)
    index = batch_index(spec, readable) if spec.models else Index()
    to_draft = drafting_tasks(spec, readable, index, profile, None if fresh else workers.store, rejected)
    to_ask = plan_asking(spec, readable, index, profile, None if fresh else workers.store)
    least, most = (
        quote(
            spec, new, profile, workers.slots(), findings=each, index=index, to_draft=to_draft, to_ask=to_ask
        )
        for each in (False, True)
    )
    counts = {
        "to_review": len(new),
        "unchanged": len(readable) - len(new),
        "unreadable": len(records) - len(readable),
    } | ({"to_draft": len(to_draft)} if spec.filler else {})
    questions = sum(len(each.questions) for each in to_ask)
    if form == Format.TABLE:
        print(
            f"{counted(len(records), 'record')}: "
            + ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in counts.items())
        )
        if questions:
            print(f"{counted(questions, 'question')} about possible findings, counted below")
        for title, cost in (
            ("If the models find nothing", least),
            ("If they find an error in every record", most),
        ):
            print(
                f"{title}: {counted(cost.usage.calls, 'call')}, about {tokens_and_price(cost.usage)}, "
                f"in {'up to a day for each round of calls' if spec.batch_api else _duration(cost.seconds)}"
            )
    else:
        counts |= {"partial_lists": len(pages)} if pages else {}
        counts |= {"questions": questions} if questions else {}
        costs = {"if_clean": _to_json(least), "if_findings": _to_json(most)}
        print(json_text({"records": len(records), **counts, **costs}))
    if unreadable := [record for record in records if isinstance(record, BadRecord)]:
        warn(f"Unreadable: {first_error(unreadable)}")
    say_pages(pages, "The estimate covers")
    say(
        f"Nothing was submitted. This assumes {SECONDS_PER_CALL} s a call, four characters a token, and no tool calls."
    )


def not_stored(workers: Workers, spec: Spec, records: Sequence[Record]) -> list[Record]:
    """The records that no stored review answers."""
    profile = workers.submitter.profile or Profile()
    unchanged = plan_packing(spec, records, profile, twins=False, store=workers.store).unchanged
    return [record for at, record in enumerate(records) if at not in unchanged]


def _to_json(cost: Quote) -> dict[str, Any]:
    return cost.usage.to_json() | {"tokens": cost.usage.tokens, "seconds": cost.seconds}


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def print_forecast(
    workers: Workers,
    spec: Spec,
    batch: BatchView,
    jobs: list[JobView],
    sample: Sequence[Record],
    catalogue: Sequence[Record],
) -> None:
    """It is a message, so JSON results stay whole."""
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

    index = batch_index(spec, catalogue) if spec.filler else Index()

    def expect(records: Sequence[Record], like: Sequence[JobView]) -> Usage:
        """The estimate, if the records have findings as often as these jobs did."""
        share = sum(bool(job.findings or job.own_json) for job in like) / len(like)
        to_draft = drafting_tasks(spec, records, index, profile, None)
        ends = (
            astuple(quote(spec, records, profile, findings=each, to_draft=to_draft).usage)
            for each in (False, True)
        )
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
