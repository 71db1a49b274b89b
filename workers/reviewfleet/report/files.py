"""Writing a batch's results to a file, in the format that its extension names."""

import os
from collections.abc import Callable
from pathlib import Path

from reviewfleet.curation.board import render_board
from reviewfleet.curation.ledger import Ledger
from reviewfleet.errors import InputError
from reviewfleet.records.writing import write_atomically
from reviewfleet.report.sheets import to_csv, to_xlsx
from reviewfleet.report.terminal import json_text
from reviewfleet.review.spec import Spec
from reviewfleet.store import Store
from reviewfleet.store.views import BatchView, JobView

EXTENSIONS = (".html", ".xlsx", ".csv", ".json", ".jsonl")


def check_output(path: Path, spec: Spec | None = None) -> None:
    """Refuse before a review is paid for, not after."""
    if path.suffix.lower() not in EXTENSIONS:
        raise InputError(f"--output {path}: the name must end in one of {', '.join(EXTENSIONS)}")
    if path.is_dir() or not os.access(path.absolute().parent, os.W_OK):
        raise InputError(f"--output {path}: can't write there; does its folder exist?")
    if spec and spec.manifest.output == "json" and not path.suffix.lower().startswith(".json"):
        raise InputError(f"--output {path}: this team gives its own JSON, not findings; use .json or .jsonl")


def results_of(store: Store, batch: BatchView, *, possible: bool) -> list[JobView]:
    if Spec.model_validate_json(store.jobs.spec(batch.spec)).manifest.output == "json":
        raise InputError(f"the team of batch {batch.batch_id} gives its own JSON, not findings")
    return [job.with_possible() if possible else job for job in store.jobs.results(batch)]


def write_report(store: Store, batch: BatchView, path: Path, *, possible: bool = False) -> None:
    spec = Spec.model_validate_json(store.jobs.spec(batch.spec))
    check_output(path, spec)
    # Whoever is handed only the report must not take the checks for a full review.
    caveat = "" if spec.models else "model-free checks only"
    heading = batch.to_json() | ({"label": f"{batch.label} ({caveat})"} if caveat else {})
    jobs = [job.with_possible() if possible else job for job in store.jobs.results(batch)]
    rows = [job.to_json() for job in jobs]
    renderers: dict[str, Callable[[], bytes]] = {
        ".html": lambda: render_board(heading, rows, store.jobs.record, Ledger.load()).encode(),
        ".xlsx": lambda: to_xlsx(jobs, caveat),
        ".csv": lambda: to_csv(jobs),
        ".json": lambda: f"{json_text(rows, indent=2)}\n".encode(),
        ".jsonl": lambda: "".join(f"{json_text(row)}\n" for row in rows).encode(),
    }
    write_atomically(path, renderers[path.suffix.lower()]())
