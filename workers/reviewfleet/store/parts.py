"""The parts of a large record. Each is a job of its own, `PARENT.NUMBER`, which its batch doesn't count."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from reviewfleet.records.parts import Part
from reviewfleet.store.connection import Connection, to_json
from reviewfleet.store.jobs import GONE, Jobs
from reviewfleet.store.leases import Lease
from reviewfleet.store.views import JobView

PARTS_AT_ONCE = 50


class Parts:
    def __init__(self, connection: Connection, jobs: Jobs) -> None:
        self._connection = connection
        self._jobs = jobs

    def send(self, lease: Lease, size: int, parts: Sequence[Part]) -> None:
        """Queue the parts. With the last page, the job gives up its slot until they have all finished."""
        for start in range(0, len(parts), PARTS_AT_ONCE):
            page = [
                to_json(value)
                for part in parts[start : start + PARTS_AT_ONCE]
                for value in (part.data, part.origins)
            ]
            self._connection.script("split", lease.job_id, lease.token, size, len(parts), start + 1, *page)

    def read(self, job_id: str) -> Iterator[tuple[JobView, list[list[Any]]]]:
        """Each part, and where its pieces came from."""
        for number in range(1, int(self._field(job_id, "parts")) + 1):
            part_id = f"{job_id}.{number}"
            yield (
                self._jobs.job(part_id) or JobView.missing(part_id, GONE),
                json.loads(self._field(part_id, "origins") or "[]"),
            )

    def _field(self, job_id: str, name: str) -> Any:
        return self._connection.request(lambda client: client.hget(f"rf:job:{job_id}", name))
