"""Moving units by hand, as a worker would, on a real Redis."""

from collections import deque

from reviewfleet.records.record import as_record
from reviewfleet.store.leases import Finished, Outcome
from reviewfleet.store.new_batch import NewBatch
from team import record

SLOTS = 256


def submit(store, count=1, **options):
    batch = NewBatch(spec="{}", queue="q", label="test", retention=3600, **options)
    return batch, store.jobs.submit(batch, [as_record(record(number)) for number in range(count)])


def claim(store, unit_id, lease=60, queue="q", **options):
    return store.leases.claim(unit_id, worker="w", queue=queue, lease=lease, **options)


def finish(store, lease, error="", **outcome):
    return store.leases.end(
        lease, Finished([Outcome(error=error, **outcome)] * len(lease.slices), error=error)
    )


class Broker:
    """First in, first out, with urgent messages ahead."""

    def __init__(self, store):
        self.store, self.messages = store, deque()

    def dispatch(self):
        for due in self.store.queues.dispatch("q", SLOTS):
            (self.messages.appendleft if due.is_urgent else self.messages.append)(due.unit_id)

    def take(self):
        self.dispatch()
        while self.messages:
            lease = claim(self.store, self.messages.popleft())
            self.dispatch()
            if lease:
                return lease
