"""The indexes of the batches that a worker is serving."""

import threading
from functools import lru_cache

from reviewfleet.catalogue.index import Index
from reviewfleet.store import Store
from reviewfleet.store.leases import Lease
from reviewfleet.store.views import batch_of

KEPT = 4
_EMPTY = Index()


class Indexes:
    def __init__(self, store: Store) -> None:
        self._load = lru_cache(KEPT)(lambda batch_id: Index.model_validate_json(store.jobs.index(batch_id)))
        self._loading = threading.Lock()  # Or each of a new batch's first jobs would load its own.

    def of(self, lease: Lease) -> Index:
        if not lease.is_indexed:
            return _EMPTY
        with self._loading:
            return self._load(batch_of(lease.job_id))
