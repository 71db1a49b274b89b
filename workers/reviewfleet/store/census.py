"""Where every record stands, and which jobs fit a search. A unit may hold several records, or a part of one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

from reviewfleet.store.awaited import Awaited
from reviewfleet.store.connection import Connection
from reviewfleet.store.constants import PAGE
from reviewfleet.store.jobs import Jobs
from reviewfleet.store.views import BATCH_ID, BatchView, batch_of, job_id_of

STANDINGS = ("running", "queued", "parked", "done", "failed", "cancelled")
_ID = re.compile(rf"{BATCH_ID}(-[0-9]+)?")
MAX_REQUESTS = 200  # For one search. Each looks at a page of one batch.


@dataclass(frozen=True)
class Census:
    records: Counter[str]  # Of the batches that are still stored, by standing.
    open_batches: list[BatchView]  # Newest first.
    by_batch: dict[str, Counter[str]]  # Each open batch's running, queued and parked records.
    by_worker: Counter[str]  # Running records.
    by_reason: Counter[str]  # Parked records. One may wait for any of several breakers.
    stranded: set[str]  # Stored as running, but their lease has run out. They count as queued.
    size: int  # The batches and records that had to be read.


def take_census(connection: Connection) -> Census:
    """Reads a page at a time, so a record that moves meanwhile may be counted where it was."""
    records, batches = _read_batches(connection)
    now = connection.now()
    running: dict[str, str] = {}
    stranded: set[str] = set()
    for worker, lease_ends, ids in _records_in(connection, "rf:leases"):
        if lease_ends > now:
            running |= dict.fromkeys(ids, worker)
        else:
            stranded.update(ids)
    waits = connection.request(lambda client: client.hkeys("rf:waits"))
    waiting = {
        reason: {each for _, _, ids in _records_in(connection, f"rf:parked:{reason}") for each in ids}
        for reason in waits
    }
    by_batch: dict[str, Counter[str]] = defaultdict(Counter)
    for standing, found in (("running", running), ("parked", set().union(*waiting.values()) - set(running))):
        for record in found:
            by_batch[batch_of(record)][standing] += 1
    by_batch = {batch.batch_id: _divide(batch, by_batch[batch.batch_id]) for batch in batches}
    for counts in by_batch.values():
        records.update(counts)
    by_reason = Counter({reason: len(ids) for reason, ids in waiting.items()})
    size = connection.request(lambda client: client.zcard("rf:batches")) + len(running) + by_reason.total()
    return Census(records, batches, by_batch, Counter(running.values()), by_reason, stranded, size)


def _read_batches(connection: Connection) -> tuple[Counter[str], list[BatchView]]:
    finished: Counter[str] = Counter()
    open_ids: list[str] = []
    for start in count(0, PAGE):
        size, sums, found = connection.script("census", "batches", start)
        finished.update(dict(zip(("done", "failed", "cancelled"), sums, strict=True)))
        open_ids += found
        if size < PAGE:
            break
    batches = map(Jobs(connection).batch, reversed(open_ids))
    return finished, [batch for batch in batches if batch]


def _records_in(connection: Connection, key: str) -> Iterator[tuple[str, float, list[str]]]:
    start = 0
    while page := connection.script("census", "records", key, start):
        yield from ((worker, float(score), ids.split()) for worker, score, ids in page)
        start += len(page)


def _divide(batch: BatchView, seen: Counter[str]) -> Counter[str]:
    """A paused batch's jobs park only as workers come to them, but none of them will run."""
    running = min(seen["running"], batch.unfinished)
    rest = batch.unfinished - running
    parked = rest if batch.paused else min(seen["parked"], rest)
    return Counter(running=running, parked=parked, queued=rest - parked)


@dataclass(frozen=True)
class Search:
    status: str = ""
    text: str = ""
    batch_id: str = ""  # Empty for every batch.
    start: tuple[str, int] | None = None  # The batch and the number at which an earlier search stopped.


def find_jobs(connection: Connection, search: Search, most: int) -> tuple[list[str], str | None]:
    """The ids of the jobs found, and of the job to go on from if there may be more."""
    text = search.text.strip()
    if named := _ID.fullmatch(Awaited(connection).read(text).get("job", text.lower())):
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
