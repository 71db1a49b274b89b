"""Writing a batch's results to a file, in the format that its extension names."""

import os
from pathlib import Path

from reviewfleet.errors import InputError
from reviewfleet.report.terminal import json_text
from reviewfleet.store import Store
from reviewfleet.store.views import BatchView

EXTENSIONS = (".json", ".jsonl")


def check_output(path: Path) -> None:
    """Refuse before a review is paid for, not after."""
    if path.suffix.lower() not in EXTENSIONS:
        raise InputError(f"--output {path}: the name must end in one of {', '.join(EXTENSIONS)}")
    if path.is_dir() or not os.access(path.absolute().parent, os.W_OK):
        raise InputError(f"--output {path}: can't write there; does its folder exist?")


def write_report(store: Store, batch: BatchView, path: Path) -> None:
    rows = [job.to_json() for job in store.jobs.jobs(batch.job_ids())]
    lines = [json_text(rows, indent=2)] if path.suffix.lower() == ".json" else map(json_text, rows)
    try:
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    except OSError as error:
        raise InputError(f"--output {path}: {error.strerror}") from None
