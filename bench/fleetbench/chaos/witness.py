"""Each result as it was first seen, and the checks of results and counts."""

from collections import Counter, defaultdict
from dataclasses import replace

from reviewfleet.store.constants import FLEET_QUEUE
from reviewfleet.store.views import batch_of

from . import records

PAGE = 100


class Witness:
    """It reads the store, since a Job keeps its result."""

    def __init__(self, store):
        self.store = store
        self.numbers, self.ways, self.first = {}, {}, {}  # Each job's record, way and result.
        self._tasks = {}  # The records of the Celery tasks that have no job yet.
        self.parts_counted = 0  # As done, by the old release.
        self._unseen, self._seen = defaultdict(list), Counter()

    def expect(self, way, numbers, jobs):
        for number, job_id in zip(numbers, jobs, strict=True):
            self.numbers[job_id], self.ways[job_id] = number, way
            self._unseen[batch_of(job_id)].append(job_id)

    def expect_tasks(self, numbers, task_ids):
        self._tasks.update(zip(task_ids, numbers, strict=True))

    def look(self):
        """Jobs end roughly in order, and a batch's count says when to stop looking for them."""
        for task_id in list(self._tasks):
            if job_id := self.store.awaited.read(task_id).get("job"):
                self.expect("celery", [self._tasks.pop(task_id)], [job_id])
        for batch_id, unseen in list(self._unseen.items()):
            batch = self.store.jobs.batch(batch_id)
            for start in range(0, len(unseen), PAGE):
                if not batch or self._seen[batch_id] >= batch.counts["done"]:
                    break
                page = unseen[start : start + PAGE]
                statuses = zip(page, self.store.jobs.statuses(page), strict=True)
                for view in self.store.jobs.jobs([job for job, status in statuses if status == "done"]):
                    self.first[view.job_id] = _mark(view)
                    self._seen[batch_id] += 1
            self._unseen[batch_id] = [job_id for job_id in unseen if job_id not in self.first]
            if not self._unseen[batch_id]:
                del self._unseen[batch_id]

    def check(self, total):
        """The one full scan. Returns the problems with results, and those with counts."""
        sums, results, unread = defaultdict(Counter), [], set(self.numbers)
        for view in self.store.jobs.jobs(list(self.numbers)):
            unread.remove(view.job_id)
            results += self._problems(view)
            sums[view.batch_id].update(
                {view.status.value: 1},
                total=1,
                findings=len(view.findings or ()),
                calls=view.usage.calls,
                tokens=view.usage.tokens,
            )
        results += [f"{job_id} is gone" for job_id in sorted(unread)]
        if len(self.numbers) != total:
            results.append(f"{total:,} records have {len(self.numbers):,} jobs")
        return results, list(self._miscounts(sums))

    def _problems(self, view):
        job_id, number = view.job_id, self.numbers[view.job_id]
        if view.status != "done":
            yield f"{job_id} is {view.status}: {view.error or view.waiting_for}"
        elif (
            view.partial or view.label != f"REC-{number}" or not records.is_right(number, view.result_json())
        ):
            yield f"{job_id} has the wrong result for REC-{number}: {view.label}, {view.result_json()}, {view.notes}"
        if job_id in self.first and self.first[job_id] != _mark(view):
            yield f"{job_id} changed after it was done"

    def _miscounts(self, sums):
        batches = {batch.batch_id: batch for batch in self.store.jobs.batches()}
        if odd := batches.keys() ^ sums.keys():
            yield f"these batches are lost, or were never submitted: {sorted(odd)}"
        for batch_id in batches.keys() & sums.keys():
            batch = batches[batch_id]
            counted = Counter({status.value: count for status, count in batch.counts.items()})
            counted.update(total=batch.total, findings=batch.findings, parked=batch.parked)
            counted.update(calls=batch.usage.calls, tokens=batch.usage.tokens)
            if counted != sums[batch_id]:
                yield f"batch {batch_id} counts {dict(counted)}, and its jobs add up to {dict(sums[batch_id])}"
        totals, whole = self.store.registry.totals(), sum(sums.values(), Counter())
        counts = totals
        counts["done"] -= self.parts_counted
        counts["tokens"] = counts["prompt_tokens"] + counts["completion_tokens"]
        for name in ("pending", "running", "parked", "done", "failed", "cancelled", "calls", "tokens"):
            if counts[name] != whole[name]:
                yield f"the fleet counts {counts[name]:,} {name}, and its jobs add up to {whole[name]:,}"
        if any(queued := self.store.queues.depths(FLEET_QUEUE)):
            yield f"jobs are still queued: {queued}"


def _mark(view):
    """Of the whole view, with its timing: a second run would give the same findings."""
    return hash(repr(replace(view, usage=None)))  # A frozen worker's call is counted when it thaws.
