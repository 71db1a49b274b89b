"""The `report` command."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from reviewfleet.cli import options
from reviewfleet.cli.console import INCOMPLETE, print_results, say
from reviewfleet.cli.decided import find_batch
from reviewfleet.cli.jobs import report_missing
from reviewfleet.cli.outcome import less, total
from reviewfleet.curation.accepted import files_of
from reviewfleet.curation.ledger import Ledger
from reviewfleet.curation.roster import Roster
from reviewfleet.errors import InputError
from reviewfleet.fleet.queues import open_store
from reviewfleet.report.causes import chosen
from reviewfleet.report.files import findings_of, results_of, write_report
from reviewfleet.report.table import by_cause, by_place, causes_in
from reviewfleet.report.terminal import counted
from reviewfleet.store.views import JobView


def report(
    batch: options.BatchArgument = None,
    output: Annotated[Path | None, Option(help="A .html, .xlsx, .csv, .json or .jsonl file.")] = None,
    possible: options.PossibleOption = False,
    cause: options.CauseOption = None,
    every: options.AllOption = False,
) -> None:
    store = open_store()
    found = find_batch(store, batch)
    jobs = results_of(store, found) if output and not cause else findings_of(store, found)
    # The board hides what is decided by itself, and can bring it back.
    shown = jobs if output and output.suffix.lower() == ".html" else _still_open(jobs)
    shown = [job.with_possible() for job in shown] if possible else shown
    shown = _only(shown, cause) if cause else shown
    if not output:
        print_results(by_place(shown) if cause or every else by_cause(shown, found.batch_id))
    elif any(Path(file).resolve() == output.resolve() for file in files_of(jobs)):
        raise InputError(f"--output {output} is one of the batch's inputs; write it elsewhere")
    else:
        write_report(store, found, shown, output)
    unfinished = f"; {found.unfinished:,} are not finished yet" if found.unfinished else ""
    about = f"{found.batch_id} ({found.label}), {counted(found.expected, 'record')}{unfinished}"
    say(f"Wrote {output}: batch {about}." if output else f"Batch {about}.")
    raise Exit(INCOMPLETE if report_missing(found, jobs) else 0)


def _still_open(jobs: list[JobView]) -> list[JobView]:
    """Without what a review would leave out today."""
    ledger = Ledger.load().place(Roster(jobs))
    rejections, put_off = ledger.rejections(), ledger.plans.put_off()
    kept = [less(job, rejections) for job in jobs]
    kept = [
        replace(new, rejected=old.rejected + total([old]) - total([new]))
        for old, new in zip(jobs, kept, strict=True)
    ]
    due = [less(job, put_off) for job in kept]
    for before, after, why in (
        (jobs, kept, "rejected since the review"),
        (kept, due, "put off until a later day"),
    ):
        if count := total(before) - total(after):
            say(f"Left out {counted(count, 'finding')} {why}.")
    return due


def _only(jobs: list[JobView], names: list[str]) -> list[JobView]:
    kept = chosen(causes_in(jobs), names)
    own = ((job, [each for each in job.findings or () if id(each) in kept]) for job in jobs)
    return [replace(job, findings=findings) for job, findings in own if findings]
