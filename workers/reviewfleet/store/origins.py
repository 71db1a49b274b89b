"""Which project a batch belongs to. One Redis serves many folders, and a fleet many machines."""

import os
import socket
from pathlib import Path

from reviewfleet.store.jobs import Jobs
from reviewfleet.store.views import BatchView, job_id_of


def origin_here(folder: Path = Path()) -> str:
    path = os.fsencode(folder.resolve()).decode(errors="backslashreplace")
    return f"{socket.gethostname()}:{path}"


def folder_of(origin: str) -> str:
    return origin.partition(":")[2]


def latest_batch(jobs: Jobs, folder: Path) -> BatchView | None:
    """The last one that was submitted from `folder`."""
    origin, perhaps = origin_here(folder), []
    for batch in jobs.batches():
        if batch.origin == origin or (batch.lost and not batch.origin):  # A lost one may have been it.
            return batch
        # A container has a new name each time, and releases stored no origin.
        if folder_of(batch.origin) in ("", folder_of(origin)):
            perhaps.append(batch)
    return next((batch for batch in perhaps if _has_files_in(jobs, batch, folder)), None)


def _has_files_in(jobs: Jobs, batch: BatchView, folder: Path) -> bool:
    first = jobs.job(job_id_of(batch.batch_id, 1))
    if not (first and (file := folder / first.file).is_file()):
        return False
    return bool(batch.origin) or file.resolve().is_relative_to(folder.resolve())
