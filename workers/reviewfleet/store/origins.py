"""Which project a batch belongs to. One Redis serves many folders, and a fleet many machines."""

import os
import socket
from pathlib import Path

from reviewfleet.store.jobs import Jobs
from reviewfleet.store.views import BatchView


def origin_here(folder: Path = Path()) -> str:
    path = os.fsencode(folder.resolve()).decode(errors="backslashreplace")
    return f"{socket.gethostname()}:{path}"


def folder_of(origin: str) -> str:
    return origin.partition(":")[2]


def latest_batch(jobs: Jobs, folder: Path) -> BatchView | None:
    """The last one that was submitted from `folder`."""
    origin, perhaps = origin_here(folder), []
    for batch in jobs.batches():
        is_unknown = batch.lost and not batch.origin  # It may have been the one.
        if batch.origin == origin or (is_unknown and _has_files_in(jobs, batch, folder) is not False):
            return batch
        # A container has a new name each time, and releases stored no origin.
        if folder_of(batch.origin) in ("", folder_of(origin)):
            perhaps.append(batch)
    return next((batch for batch in perhaps if _has_files_in(jobs, batch, folder)), None)


def _has_files_in(jobs: Jobs, batch: BatchView, folder: Path) -> bool | None:
    """None if no job is left to say."""
    if not (first := next(jobs.jobs(batch.job_ids()), None)):
        return None
    file = folder / first.file
    return file.is_file() and (bool(batch.origin) or file.resolve().is_relative_to(folder.resolve()))
