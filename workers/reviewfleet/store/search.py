"""Finds jobs by status, and by label or id, newest batch first, with a bounded amount of work at a time."""

import re
from dataclasses import dataclass, replace

from reviewfleet.store.connection import Connection
from reviewfleet.store.constants import PAGE
from reviewfleet.store.views import BATCH_ID, job_id_of

_ID = re.compile(rf"{BATCH_ID}(-[0-9]+)?")
MAX_REQUESTS = 200  # For one search. Each looks at a page of one batch.


@dataclass(frozen=True)
class Search:
    status: str = ""
    text: str = ""
    batch_id: str = ""  # Empty for every batch.
    start: tuple[str, int] | None = None  # The batch and the number at which an earlier search stopped.


def find_jobs(connection: Connection, search: Search, most: int) -> tuple[list[str], str | None]:
    """The ids of the jobs found, and of the job to go on from if there may be more."""
    if named := _ID.fullmatch(search.text.strip().lower()):
        key = f"rf:job:{named[0]}" if named[1] else f"rf:batch:{named[0]}"
        if connection.request(lambda client: client.exists(key)):  # Or else it is a record's label.
            if named[1]:
                return [named[0]], None
            search = replace(search, text="", batch_id=named[0])
    batches = [search.batch_id] if search.batch_id else _batches_from(connection, search.start)
    found: list[str] = []
    requests = 0
    for batch in batches:
        first = total = search.start[1] if search.start and search.start[0] == batch else 1
        while first <= total:
            if requests == MAX_REQUESTS:
                return found, job_id_of(batch, first)
            total, numbers = connection.script("census", "jobs", batch, first, search.status, search.text)
            found += (job_id_of(batch, number) for number in numbers)
            if len(found) > most:
                return found[:most], found[most]
            first, requests = first + PAGE, requests + 1
    return found, None


def _batches_from(connection: Connection, start: tuple[str, int] | None) -> list[str]:
    rank = connection.request(lambda client: client.zrevrank("rf:batches", start[0])) if start else 0
    if rank is None:  # It has expired.
        return []
    return list(connection.request(lambda client: client.zrevrange("rf:batches", rank, rank + MAX_REQUESTS)))
