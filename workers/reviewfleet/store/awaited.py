"""The Celery tasks that wait for jobs. A task holds no slot meanwhile: its answer is a message of its own."""

import json
from typing import Any

from reviewfleet.store.connection import Connection

REVOKED_FOR = 3600  # Seconds. It need only outlast a submission that is under way.


class Awaited:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def job_of(self, task_id: str) -> str | None:
        job_id: str | None = self._connection.request(lambda client: client.hget(_key(task_id), "job"))
        return job_id

    def add(self, task_id: str, job_id: str, reply: str) -> bool:
        """True if the task has been revoked meanwhile."""
        return bool(self._connection.script("await", task_id, job_id, reply))

    def revoke(self, task_id: str) -> str | None:
        """The job to cancel, if it has one yet."""

        def note(client: Any) -> str | None:
            pipeline = client.pipeline().hset(_key(task_id), "revoked", 1).hget(_key(task_id), "job")
            job_id: str | None = pipeline.expire(_key(task_id), REVOKED_FOR).execute()[1]
            return job_id

        return self._connection.request(note, patience=0)

    def replies(self) -> list[dict[str, Any]]:
        return list(map(json.loads, self._connection.script("replies", patience=0)))

    def remove(self, task_id: str, keep_for: int) -> None:
        """It has its answer. That is remembered for a while, since its first message may come again."""
        self._connection.request(
            lambda client: (
                client.pipeline().zrem("rf:awaited", task_id).expire(_key(task_id), keep_for).execute()
            )
        )


def _key(task_id: str) -> str:
    return f"rf:task:{task_id}"
