"""Where a command's jobs run: on the fleet, or on a worker that the command starts."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from reviewfleet.cli.console import say
from reviewfleet.config import fleet_url, load_config
from reviewfleet.digests import digest
from reviewfleet.fleet.celery.spawned import SpawnedWorker
from reviewfleet.fleet.queues import CONCURRENCY, open_store, worker_queue
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.report.terminal import counted
from reviewfleet.review.assets import Assets, load_manifest, read_words
from reviewfleet.review.manifest import Manifest
from reviewfleet.review.spec import Spec
from reviewfleet.store.jobs import NewBatch, to_json
from reviewfleet.store.leases import FLEET_QUEUE
from reviewfleet.store.registry import Profile
from reviewfleet.store.views import BatchView, JobStatus
from reviewfleet.submission.estimate import estimate
from reviewfleet.submission.plan import default_manifest, model_label, plan


class Venue:
    def __init__(self, model: str | None, concurrency: int | None = None) -> None:
        self._is_fleet = fleet_url() is not None
        self._concurrency = concurrency
        self._worker: SpawnedWorker | None = None
        self._options = ["--model", model] if model else []
        self._options += ["--concurrency", str(concurrency)] if concurrency else []
        self.profile: Profile | None
        if self._is_fleet:
            self.store, self.queue = open_store(), FLEET_QUEUE
            self.profile = self.store.registry.profile(self.queue)
            self._model = model or os.environ.get("REVIEWFLEET_MODEL")
        else:
            config = load_config(model)
            self.store, self.queue = open_store(), worker_queue(config)
            self.profile = Profile.of(config)
            self._model = None  # It is the default model of this command's worker.

    def manifest_name(self, manifest: str | None) -> str:
        return manifest or default_manifest(self.profile, self._model)

    def plan(
        self, manifest: str | None, *, preset: str | None, instructions: str | None, words: Path | None = None
    ) -> Spec:
        """`manifest` is a path, or the name of a bundled one."""
        name = self.manifest_name(manifest)
        is_path = manifest and (Path(name).is_file() or Path(name).name != name)
        team = load_manifest(Path(name), name) if is_path else Assets().load(name)
        if words:
            team = Manifest.model_validate(dict(team) | {"words": (*team.words, *read_words(words))})
        return plan(self.profile, team, preset=preset, instructions=instructions, model=self._model)

    def start_worker(self) -> None:
        if not self._is_fleet:
            self._worker = SpawnedWorker(self.store, self.queue, self._options)
            self._worker.wait_until_ready()

    def has_worker(self) -> bool:
        if self._worker:
            self._worker.keep_alive()
            return True
        return bool(self.store.registry.workers(self.queue))

    def submit(
        self,
        spec: Spec,
        records: Sequence[Record | BadRecord],
        *,
        label: str,
        fresh: bool = False,
        max_tokens: int | None = None,
        rejected: Sequence[str] = (),
    ) -> str:
        """Start a batch, or pick up the unfinished one of the same command. Returns its id."""
        body, model = spec.model_dump_json(), model_label(self.profile, spec)
        contents = [digest(record.data if isinstance(record, Record) else record.error) for record in records]
        signature = digest(
            body, model, fresh, rejected, contents
        )  # No key or URL in it: fixing those must not start over.
        batch = NewBatch(
            spec=body,
            queue=self.queue,
            label=label.encode(errors="replace").decode(),
            retention=(self.profile or Profile()).retention,
            model=model,
            urgent=len(records) == 1,
            signature=signature,
            fresh=fresh,
            rejected=rejected if spec.manifest.output == "findings" else (),
            budget=(max_tokens, self._job_tokens(spec, records)) if max_tokens else None,
        )
        earlier = self.store.jobs.unfinished_batch(signature)
        if earlier and (earlier.paused or earlier.queue == self.queue):
            batch = replace(batch, batch_id=earlier.batch_id)
            if earlier.paused or batch.budget:  # Only watching a running batch leaves its budget alone.
                self.store.jobs.set_budget(earlier.batch_id, batch.budget)
            self._pick_up(earlier, model)
        self.store.jobs.submit(batch, records)
        with_whom = f"with {model}" if model else "checks only"
        say(f"Batch {batch.batch_id}: {counted(len(records), 'record')}, {with_whom}.")
        return batch.batch_id

    def slots(self) -> int:
        """About how many reviews can be in flight."""
        workers = len(self.store.registry.workers(self.queue)) if self._is_fleet else 0
        return workers * CONCURRENCY or self._concurrency or CONCURRENCY

    def _job_tokens(self, spec: Spec, records: Sequence[Record | BadRecord]) -> int:
        sizes = [len(to_json(record.data)) for record in records if isinstance(record, Record)]
        profile = self.profile or Profile()
        typical = min(sum(sizes) // len(sizes), profile.part_size)
        return estimate(spec, [typical], profile, CONCURRENCY, findings=True).tokens

    def _pick_up(self, batch: BatchView, model: str) -> None:
        jobs = self.store.jobs
        say(f"Picking up batch {batch.batch_id}, with {batch.counts[JobStatus.DONE]:,} already done.")
        jobs.resume(batch, self.queue, model)
        job_ids = batch.job_ids()
        statuses = zip(job_ids, jobs.statuses(job_ids), strict=True)
        jobs.retry(
            [job_id for job_id, status in statuses if status in (JobStatus.FAILED, JobStatus.CANCELLED)]
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._worker:
            self._worker.stop()
