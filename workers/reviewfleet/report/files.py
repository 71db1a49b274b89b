"""Writing a batch's results to a file, in the format that its extension names."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from reviewfleet.agents.spec import Spec
from reviewfleet.catalogue.concepts import ConceptIndex
from reviewfleet.catalogue.index import Index
from reviewfleet.curation.board.page import board_data, render_page
from reviewfleet.curation.ledger import Ledger
from reviewfleet.curation.project import project_folder
from reviewfleet.curation.roster import Roster
from reviewfleet.errors import InputError, StoreError
from reviewfleet.records.keys import with_keys
from reviewfleet.records.record import BadRecord, Record, Source
from reviewfleet.records.writing import access_of, write_atomically
from reviewfleet.report.sheets import to_csv, to_xlsx
from reviewfleet.report.terminal import json_text
from reviewfleet.store import Store
from reviewfleet.store.jobs import SpecGone
from reviewfleet.store.views import BatchView, JobView

EXTENSIONS = (".html", ".xlsx", ".csv", ".json", ".jsonl")
CHECKS_ONLY = "model-free checks only"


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


def gives_findings(store: Store, batch: BatchView, jobs: list[JobView]) -> bool:
    """Or else its team gives its own JSON. With no manifest left, the results tell."""
    spec = spec_of(store, batch)
    return spec.manifest.output == "findings" if spec else not any(job.own_json for job in jobs)


def used_a_model(store: Store, batch: BatchView, jobs: list[JobView]) -> bool:
    spec = spec_of(store, batch)
    return bool(spec.models if spec else batch.model or any(job.answered_by for job in jobs))


def findings_of(store: Store, batch: BatchView) -> list[JobView]:
    """The batch's results, for a command that has no use for a team's own JSON."""
    if not gives_findings(store, batch, jobs := results_of(store, batch)):
        raise InputError(f"the team of batch {batch.batch_id} gives its own JSON, not findings")
    return jobs


def results_of(store: Store, batch: BatchView) -> list[JobView]:
    """Each with its record's key. Only `review` stores keys, so those of other batches are worked out."""
    jobs = store.jobs.results(batch)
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


def heading_of(store: Store, batch: BatchView, jobs: list[JobView]) -> dict[str, Any]:
    """Whoever is handed only the board must not take the checks for a full review."""
    label = batch.label if used_a_model(store, batch, jobs) else f"{batch.label} ({CHECKS_ONLY})"
    return {"batch_id": batch.batch_id, "label": label, "model": batch.model or None}


def concepts_of(store: Store, batch: BatchView) -> ConceptIndex | None:
    try:
        return Index.model_validate_json(store.jobs.index(batch.batch_id)).concepts
    except (StoreError, ValueError):  # A lone record has no index, and an earlier release stored another.
        return None


def write_report(store: Store, batch: BatchView, jobs: list[JobView], path: Path) -> None:
    check_output(path, has_findings=gives_findings(store, batch, jobs))
    match path.suffix.lower():
        case ".html":
            data = board_data(
                heading_of(store, batch, jobs), jobs, store.jobs.record, concepts_of(store, batch)
            )
            content = render_page(data, Ledger.load().place(Roster(jobs))).encode()
        case ".xlsx":
            content = to_xlsx(jobs, "" if used_a_model(store, batch, jobs) else CHECKS_ONLY)
        case ".csv":
            content = to_csv(jobs)
        case ".json":
            content = f"{json_text([job.to_json() for job in jobs], indent=2)}\n".encode()
        case _:
            content = "".join(f"{json_text(job.to_json())}\n" for job in jobs).encode()
    write_atomically(path, content, access_of((job.source["file"] for job in jobs if job.source), path))
