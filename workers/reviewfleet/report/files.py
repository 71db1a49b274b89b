"""Writing a batch's results to a file, in the format that its extension names."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from reviewfleet.agents.spec import Spec
from reviewfleet.curation.board import render_board
from reviewfleet.curation.ledger import Ledger
from reviewfleet.curation.project import project_folder
from reviewfleet.curation.roster import Roster
from reviewfleet.errors import InputError
from reviewfleet.records.keys import with_keys
from reviewfleet.records.record import BadRecord, Record, Source
from reviewfleet.records.writing import access_of, write_atomically
from reviewfleet.report.sheets import to_csv, to_xlsx
from reviewfleet.report.terminal import json_text
from reviewfleet.store import Store
from reviewfleet.store.jobs import SpecGone
from reviewfleet.store.views import BatchView, JobView

EXTENSIONS = (".html", ".xlsx", ".csv", ".json", ".jsonl")


def check_output(path: Path, *, has_findings: bool = True) -> None:
    """Refuse before a review is paid for, not after."""
    if path.suffix.lower() not in EXTENSIONS:
        raise InputError(f"--output {path}: the name must end in one of {', '.join(EXTENSIONS)}")
    if path.is_dir() or not os.access(path.absolute().parent, os.W_OK):
        raise InputError(f"--output {path}: can't write there; does its folder exist?")
    if not has_findings and not path.suffix.lower().startswith(".json"):
        raise InputError(f"--output {path}: this team gives its own JSON, not findings; use .json or .jsonl")


def spec_of(store: Store, batch: BatchView) -> Spec | None:
    """None if Redis has lost it. The results are worth reading all the same."""
    try:
        return Spec.model_validate_json(store.jobs.spec(batch.spec))
    except SpecGone:
        return None


def gives_findings(store: Store, batch: BatchView) -> bool:
    """Or else its team gives its own JSON. With no manifest left, the results' form tells."""
    if spec := spec_of(store, batch):
        return spec.manifest.output == "findings"
    return all(
        isinstance(job.result, list)
        and all(isinstance(each, dict) and "edits" in each for each in job.result)
        for job in store.jobs.jobs(batch.job_ids())
        if job.result is not None
    )


def used_a_model(store: Store, batch: BatchView, jobs: list[JobView]) -> bool:
    spec = spec_of(store, batch)
    return bool(spec.models if spec else batch.model or any(job.answered_by for job in jobs))


def results_of(store: Store, batch: BatchView, *, possible: bool) -> list[JobView]:
    if not gives_findings(store, batch):
        raise InputError(f"the team of batch {batch.batch_id} gives its own JSON, not findings")
    return [
        job.with_possible() if possible else job for job in with_record_keys(store, store.jobs.results(batch))
    ]


def with_record_keys(store: Store, jobs: list[JobView]) -> list[JobView]:
    """Only `review` stores keys. Those of other batches are worked out from their records."""
    if any(job.key for job in jobs):
        return jobs
    records = [
        Record(data, job.label, Source(job.file))
        if (data := store.jobs.record(job.job_id))
        else BadRecord(job.label, Source(job.file), "")
        for job in jobs
    ]
    return [
        replace(
            job,
            key=each.key,
            features=each.features,
            source=job.source | {"traits": each.traits} if job.source and each.traits else job.source,
        )
        for job, each in zip(jobs, with_keys(records, project_folder()), strict=True)
    ]


def write_report(
    store: Store, batch: BatchView, path: Path, *, possible: bool = False, read: list[JobView] | None = None
) -> None:
    """`read` has its results, if they have been read already."""
    check_output(path, has_findings=gives_findings(store, batch))
    jobs = with_record_keys(store, read or store.jobs.results(batch))
    jobs = [job.with_possible() if possible else job for job in jobs]
    # Whoever is handed only the report must not take the checks for a full review.
    caveat = "" if used_a_model(store, batch, jobs) else "model-free checks only"
    heading = batch.to_json() | ({"label": f"{batch.label} ({caveat})"} if caveat else {})
    rows = [job.to_json() for job in jobs]
    renderers: dict[str, Callable[[], bytes]] = {
        ".html": lambda: render_board(
            heading, rows, store.jobs.record, Ledger.load().place(Roster(jobs))
        ).encode(),
        ".xlsx": lambda: to_xlsx(jobs, caveat),
        ".csv": lambda: to_csv(jobs),
        ".json": lambda: f"{json_text(rows, indent=2)}\n".encode(),
        ".jsonl": lambda: "".join(f"{json_text(row)}\n" for row in rows).encode(),
    }
    access = access_of((job.source["file"] for job in jobs if job.source), path)
    write_atomically(path, renderers[path.suffix.lower()](), access)
