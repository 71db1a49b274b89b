"""The `overview` command, and how a review adds to a catalogue's history."""

import os
from collections.abc import Container, Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from reviewfleet.cli.console import say, warn
from reviewfleet.curation.fates import WORDS, Reviewed
from reviewfleet.curation.history import History
from reviewfleet.errors import InputError
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.records.writing import access_of, write_atomically
from reviewfleet.report.overview import render_overview
from reviewfleet.store.views import JobView


def overview(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="The catalogue, as `review` was given it.")],
    output: Annotated[Path, Option(help="The .html file to write.")] = Path("overview.html"),
) -> None:
    if output.suffix.lower() != ".html":
        raise InputError(f"--output {output}: the name must end in .html")
    history = History.of(paths)
    if not history.runs:
        raise InputError(
            f"{' '.join(paths)} has no history yet; `reviewfleet review {' '.join(paths)}` starts it"
        )
    access = access_of([*paths, *filter(os.path.exists, history.files.values())], output)
    write_atomically(output, render_overview(history).encode(errors="replace"), access)
    say(f"Wrote {output}.")


def add_run(
    history: History,
    jobs: Sequence[JobView],
    records: Sequence[Record | BadRecord],
    rejections: Container[str],
) -> None:
    reviewed = [
        Reviewed(record, job.findings, job.rejected, job.partial)
        for job, record in zip(jobs, records, strict=True)
    ]
    try:
        run = history.add_run(jobs[0].batch_id, reviewed, rejections)
    except InputError as error:  # The review itself went well.
        return warn(f"This run is not in the catalogue's history: {error}")
    if len(history.runs) > 1:
        since = f"{history.runs[-2].when:%Y-%m-%d}"
        others = "".join(f"; {count:,} {WORDS[fate]}" for fate, count in run.unfixed.items())
        say(
            f"Since the run of {since}: {run.new:,} new, {run.open - run.new:,} known, {run.fixed:,} fixed{others}."
        )
