"""Which Redis and which queue serve a job."""

import secrets

from reviewfleet.config import Config, fleet_url
from reviewfleet.store import Store
from reviewfleet.store.constants import CLIENT_QUEUE_PREFIX, FLEET_QUEUE
from reviewfleet.store.local.server import local_url

CONCURRENCY = 256  # Reviews in flight in one process, unless told otherwise.
OWN_QUEUES: set[str] = set()  # Those of this process's open clients.


def redis_url() -> str:
    return fleet_url() or local_url()


def open_store(url: str | None = None, patience: float = 0, *, may_be_down: bool = False) -> Store:
    return Store(url or redis_url(), patience, may_be_down=may_be_down)


def worker_queue(config: Config) -> str:
    """A fleet has one queue. Locally it is named after the configuration, so two terminals never mix keys."""
    return FLEET_QUEUE if fleet_url() else f"local-{config.fingerprint}"


# In the broker, units have queues of their own. A worker takes from each in turn, so none can starve another.
def routine_queue(queue: str) -> str:
    return f"{queue}.units"


def urgent_queue(queue: str) -> str:
    return f"{queue}.urgent"


def client_queue() -> str:
    queue = f"{CLIENT_QUEUE_PREFIX}{secrets.token_hex(8)}"
    OWN_QUEUES.add(queue)
    return queue


def is_client_queue(queue: str) -> bool:
    return queue.startswith(CLIENT_QUEUE_PREFIX)
