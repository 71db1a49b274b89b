"""The workers that a command's jobs run on: the fleet's, or one that the command starts."""

import os
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

from typer import Exit

from reviewfleet.agents.assets import Assets, load_manifest, read_words
from reviewfleet.agents.manifest import Manifest
from reviewfleet.agents.spec import DEFAULT_PRESET, Spec
from reviewfleet.cli.console import INTERRUPTED, say
from reviewfleet.config import fleet_url, load_config
from reviewfleet.errors import StoreError
from reviewfleet.fleet.celery.spawned import SpawnedWorker
from reviewfleet.fleet.queues import CONCURRENCY, open_store, worker_queue
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.report.terminal import counted
from reviewfleet.store.constants import FLEET_QUEUE
from reviewfleet.store.fitness import fitness_of
from reviewfleet.store.jobs import CutShort
from reviewfleet.store.profile import Profile
from reviewfleet.store.views import JobStatus, batch_of
from reviewfleet.submission.plan import check_spec, default_manifest
from reviewfleet.submission.submitter import Options, Submitter

RETURN_WITHIN = 5.0  # Seconds. When Redis has stalled, every worker is late with its heartbeat.


class Workers:
    def __init__(
        self, model: str | None, concurrency: int | None = None, assets_dir: Path | None = None
    ) -> None:
        self.is_fleet = fleet_url() is not None
        # With no fleet, the model is the default one of this command's worker.
        self.model = (model or os.environ.get("REVIEWFLEET_MODEL")) if self.is_fleet else None
        assets, config = Assets(assets_dir), None if self.is_fleet else load_config(model)
        self.store, self.queue = open_store(), worker_queue(config) if config else FLEET_QUEUE
        self.submitter = Submitter(self.store, self.queue, assets, Profile.of(config) if config else None)
        self.was_cut_short = False  # Redis took only part of the batch.
        self._concurrency = concurrency
        self._batch_id: str | None = None
        self._were_alive, self._missed_at = False, 0.0
        self._worker: SpawnedWorker | None = None
        self._options = ["--model", model] if model else []
        self._options += ["--concurrency", str(concurrency)] if concurrency else []

    def manifest_name(self, manifest: str | None, *, packed: bool = False) -> str:
        return manifest or default_manifest(self.submitter.profile, self.model, packed=packed)

    def plan(
        self,
        manifest: str | None,
        *,
        preset: str | None,
        instructions: str | None,
        words: Path | None,
        pack: int | None = None,
        several: bool = False,
        fill: bool = False,
    ) -> Spec:
        """`manifest` is a path, or the name of a bundled one. With none, `several` records go in packs."""
        name = self.manifest_name(
            manifest, packed=bool(pack) or (several and preset in (None, DEFAULT_PRESET))
        )
        is_path = manifest and (Path(name).is_file() or Path(name).name != name)
        team = load_manifest(Path(name), name) if is_path else self.submitter.assets.load(name)
        if words:
            team = Manifest.model_validate(dict(team) | {"words": (*team.words, *read_words(words))})
        if pack:
            team = team.model_copy(update={"pack": pack})
        return self.submitter.plan(
            team, preset=preset, instructions=instructions, model=self.model, name=name, fill=fill
        )

    def start(self) -> None:
        if not self.is_fleet:
            self._worker = SpawnedWorker(self.store, self.queue, self._options)

    def wait_until_ready(self) -> None:
        if self._worker:
            self._worker.wait_until_ready()

    def are_alive(self) -> bool:
        if self._worker:
            self._worker.keep_alive()
            return True
        are_alive = bool(self.store.registry.workers(self.queue))
        if self._were_alive and not are_alive:
            self._missed_at = time.monotonic()
        self._were_alive = are_alive
        return are_alive or time.monotonic() < self._missed_at + RETURN_WITHIN

    @contextmanager
    def pausing_if_stopped(self, batch_id: str | None = None) -> Iterator[None]:
        """A command that is stopped must stop spending. Without an id, it is the batch being submitted."""
        self._batch_id = batch_id
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            yield
        except KeyboardInterrupt:
            with suppress(StoreError):
                stored = self._batch_id
                if stored and self.store.jobs.pause(stored, "user", "it was interrupted", patience=2):
                    retry = f", as does `reviewfleet retry {batch_id}`" if batch_id else ""
                    say(f"Paused batch {stored}. The same command picks it up{retry}.", "yellow")
            raise Exit(INTERRUPTED) from None

    def start_batch(self, spec: Spec, records: Sequence[Record | BadRecord], options: Options) -> str:
        """Start a batch, or pick up the unfinished one of the same command. Returns its id."""
        check_spec(self.submitter.profile, spec)
        self.start()  # It loads while the index is built.
        if self.is_fleet and (eviction := fitness_of(self.store.connection).eviction):
            say(f"Warning: {eviction}.", "yellow")
        options = replace(
            options,
            urgent=len(records) == 1,
            resumable=True,
            on_planned=self.wait_until_ready,
            on_batch=self._note_batch,
        )
        with self.pausing_if_stopped():
            try:
                receipt = self.submitter.submit(spec, records, options)
            except CutShort as error:  # What was accepted is reviewed and paid for, so it must be shown.
                say(f"Error: {error}.", "red")
                self.was_cut_short = True
                return error.batch_id
        batch_id, with_whom = (
            batch_of(receipt.job_ids[0]),
            f"with {receipt.model}" if receipt.model else "checks only",
        )
        if receipt.picked_up:
            say(
                f"Picking up batch {batch_id}, with {receipt.picked_up.counts[JobStatus.DONE]:,} already done."
            )
        say(f"Batch {batch_id}: {counted(len(records), 'record')}, {with_whom}.")
        return batch_id

    def slots(self) -> int:
        """About how many reviews can be in flight."""
        workers = len(self.store.registry.workers(self.queue)) if self.is_fleet else 0
        return workers * CONCURRENCY or self._concurrency or CONCURRENCY

    def _note_batch(self, batch_id: str) -> None:
        self._batch_id = batch_id

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._worker:
            self._worker.stop()
