"""The trace contexts that jobs and batches carry. Only a process with tracing on reads or writes them."""

from typing import Any

from reviewfleet.store.connection import Connection
from reviewfleet.store.views import batch_of


def read_contexts(connection: Connection, job_id: str) -> tuple[str, str, float]:
    """The job's context, that of its batch's submission, and when the job was made."""

    def read(client: Any) -> Any:
        pipeline = client.pipeline(transaction=False)
        pipeline.hmget(f"rf:job:{job_id}", "trace", "created")
        pipeline.hget(f"rf:batch:{batch_of(job_id)}", "trace")
        return pipeline.execute()

    (own, created), of_batch = connection.request(read, patience=0)
    return own or "", of_batch or "", float(created or 0)


def keep_context(connection: Connection, job_id: str, context: str) -> str:
    """Give the job this context, unless it has one by now. Returns the one that holds."""
    return str(connection.script("trace", job_id, context, patience=0))


def records_of_pack(connection: Connection, pack_id: str) -> list[str]:
    """The jobs that a claimed pack is reviewing."""
    ids: str | None = connection.request(
        lambda client: client.hget(f"rf:job:{pack_id}", "reviewing"), patience=0
    )
    return (ids or "").split()
