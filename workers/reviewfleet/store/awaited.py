"""The Celery tasks that wait for jobs. A task holds no slot meanwhile: its answer is a message of its own."""

import json
from typing import Any

from reviewfleet.store.connection import Connection

REVOKED_FOR = 3600  # Seconds. It need only outlast a submission that is under way.
ANSWER_TAKES, ANSWERED_FOR = 9, 86_400


class Awaited:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def read(self, task_id: str) -> dict[str, str]:
        """Its `job`, what it `asked` and whether it was `answered`, as far as it has come."""
        return dict(self._connection.request(lambda client: client.hgetall(_key(task_id))))

    def add(self, task_id: str, job_id: str, reply: str, asked: str) -> bool:
        """True if the task has been revoked meanwhile."""
        return bool(self._connection.script("await", task_id, job_id, reply, asked))

    def forget(self, task_id: str) -> None:
        self._connection.request(lambda client: client.delete(_key(task_id)))

    def claim_answer(self, task_id: str, job_id: str) -> bool:
        """Its reply may be on its way twice, and what is chained to the task must run once."""
        is_its_job = self.read(task_id).get("job") == job_id
        return is_its_job and bool(
            self._connection.script("once", f"rf:answering:{job_id}", ANSWER_TAKES, "")
        )

    def revoke(self, task_id: str) -> str | None:
        """The job to cancel, if it has one yet."""

        def note(client: Any) -> str | None:
            pipeline = client.pipeline().hset(_key(task_id), "revoked", 1).hget(_key(task_id), "job")
            job_id: str | None = pipeline.expire(_key(task_id), REVOKED_FOR).execute()[1]
            return job_id

        return self._connection.request(note)

    def replies(self) -> list[dict[str, Any]]:
        return list(map(json.loads, self._connection.script("replies", patience=0)))

    def remove(self, task_id: str) -> None:
        """It has its answer. That is remembered for a while, since its first message may come again."""

        def note(client: Any) -> None:
            pipeline = client.pipeline().zrem("rf:awaited", task_id).hset(_key(task_id), "answered", 1)
            pipeline.expire(_key(task_id), ANSWERED_FOR).execute()

        self._connection.request(note)


def _key(task_id: str) -> str:
    return f"rf:task:{task_id}"
