"""Submitting reviews from Python. Importing this imports neither AutoGen nor Celery."""

from __future__ import annotations

import asyncio
import logging
import os
import re
import weakref
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from reviewfleet.agents.assets import Assets
from reviewfleet.agents.spec import Spec
from reviewfleet.config import ModelConfig, fleet_url, load_config
from reviewfleet.errors import ConfigError, InputError
from reviewfleet.fleet.queues import open_store, worker_queue
from reviewfleet.job import Job
from reviewfleet.records.frames import records_from
from reviewfleet.records.record import BadRecord, Record, as_record
from reviewfleet.store import Store
from reviewfleet.store.constants import FLEET_QUEUE
from reviewfleet.store.origins import origin_here
from reviewfleet.store.views import UNFINISHED, JobStatus
from reviewfleet.submission.submitter import MAX_PRIORITY, Options, Submitter
from teamgate.documents import Document, DocumentError, unknown

if TYPE_CHECKING:
    from autogen_core.models import ChatCompletionClient
    from pandas import DataFrame

    from reviewfleet.fleet.inprocess import InProcessWorker
    from reviewfleet.models.providers import Model

log = logging.getLogger(__name__)

Metadata = dict[str, Any] | str
Folder = str | os.PathLike[str] | None


class MetadataReviewerClient:
    """Reviews records with a model of its own, in this process; or, from `connect`, on a fleet."""

    def __init__(self, model_client: ChatCompletionClient, assets_dir: Folder = None) -> None:
        from reviewfleet.models.providers import wrap_client

        if not callable(getattr(model_client, "create", None)):
            raise InputError(
                "model_client must be an AutoGen ChatCompletionClient; or use from_openai or connect"
            )
        self._host(wrap_client(model_client), assets_dir)

    @classmethod
    def connect(cls, url: str | None = None, assets_dir: Folder = None) -> Self:
        """A client of a running fleet, which reviews with the workers' models."""
        client = cls.__new__(cls)
        queue = FLEET_QUEUE if url or fleet_url() else worker_queue(load_config())
        client._attach(Assets(assets_dir), open_store(url), queue)
        if not client._store.registry.workers(queue):
            log.warning("No worker is running, so jobs will wait. Start one with: reviewfleet worker")
        return client

    @classmethod
    def from_openai(
        cls, model: str, api_key: str, assets_dir: Folder = None, *, base_url: str | None = None
    ) -> Self:
        config = _model_config(provider="openai", model=model, base_url=base_url)
        return cls._from_config(config, assets_dir, api_key=api_key)

    @classmethod
    def from_anthropic(
        cls, model: str, api_key: str, assets_dir: Folder = None, *, base_url: str | None = None
    ) -> Self:
        config = _model_config(provider="anthropic", model=model, base_url=base_url)
        return cls._from_config(config, assets_dir, api_key=api_key)

    @classmethod
    def from_ollama(
        cls, model: str, host: str = "http://localhost", port: int = 11434, assets_dir: Folder = None
    ) -> Self:
        host = host.rstrip("/") if "://" in host else f"http://{host}"
        url = host if re.search(r":\d+$", host) else f"{host}:{port}"
        return cls._from_config(_model_config(provider="ollama", model=model, base_url=url), assets_dir)

    @classmethod
    def from_azure(
        cls,
        model: str,
        azure_endpoint: str,
        azure_deployment: str,
        api_version: str,
        azure_ad_token_provider: Callable[[], Any] | None = None,
        azure_ad_token: str | None = None,
        assets_dir: Folder = None,
        *,
        api_key: str | None = None,
    ) -> Self:
        config = _model_config(
            provider="azure",
            model=model,
            base_url=azure_endpoint,
            deployment=azure_deployment,
            api_version=api_version,
        )
        secrets = {"api_key": api_key, "token": azure_ad_token, "token_provider": azure_ad_token_provider}
        return cls._from_config(config, assets_dir, **secrets)

    def submit(
        self,
        metadata: Metadata,
        manifest_file: str | None = None,
        team_preset: str | None = None,
        instructions: str | None = None,
        *,
        model: str | None = None,
        fresh: bool = False,
        fill: bool = False,
    ) -> Job:
        """Queue one record, ahead of any batches unless it is one of a flood. Raises InputError if it can't be reviewed."""
        record = as_record(metadata)
        options = Options(record.label, origin_here(), fresh=fresh, urgent=True, growing=True)
        return self._submit(
            [record], self._plan(manifest_file, team_preset, instructions, model, fill), options
        )[0]

    async def submit_async(
        self,
        metadata: Metadata,
        manifest_file: str | None = None,
        team_preset: str | None = None,
        instructions: str | None = None,
        *,
        model: str | None = None,
        fresh: bool = False,
        fill: bool = False,
    ) -> Job:
        return await asyncio.to_thread(
            self.submit,
            metadata,
            manifest_file,
            team_preset,
            instructions,
            model=model,
            fresh=fresh,
            fill=fill,
        )

    def submit_many(
        self,
        records: Iterable[Metadata] | DataFrame,
        manifest_file: str | None = None,
        team_preset: str | None = None,
        instructions: str | None = None,
        *,
        model: str | None = None,
        fresh: bool = False,
        fill: bool = False,
        priority: int = 1,
    ) -> list[Job]:
        """Queue records, or a frame's rows, as one batch. Returns their jobs in order; a bad record's job has failed."""
        if isinstance(records, str | bytes | Mapping) or not isinstance(records, Iterable):
            raise InputError("submit_many takes a list of records or a DataFrame; for one record, use submit")
        if type(priority) is not int or not 1 <= priority <= MAX_PRIORITY:
            raise InputError(f"priority must be a whole number from 1 to {MAX_PRIORITY}, not {priority!r}")
        checked = records_from(records)
        options = Options(
            checked[0].label if len(checked) == 1 else "submit_many",
            origin_here(),
            fresh=fresh,
            priority=priority,
        )
        return self._submit(
            checked, self._plan(manifest_file, team_preset, instructions, model, fill), options
        )

    def get_job(self, job_id: str) -> Job:
        """Any job in the store, whoever submitted it."""
        if self._store.jobs.statuses([str(job_id)]) == [None]:
            raise KeyError(f"No job with id {job_id!r}")
        return self._jobs.get(job_id) or Job(job_id, self._store)

    def list_jobs(self, *, all_clients: bool = False) -> list[Job]:
        if not all_clients:
            return list(self._jobs.values())
        job_ids = [
            job_id for batch in reversed(list(self._store.jobs.batches())) for job_id in batch.job_ids()
        ]
        stored = zip(job_ids, self._store.jobs.statuses(job_ids), strict=True)
        return [self._jobs.get(job_id) or Job(job_id, self._store) for job_id, status in stored if status]

    def cleanup_jobs(self, keep_statuses: Collection[str] | None = None, *, all_clients: bool = False) -> int:
        """Delete jobs whose status is not kept (by default, the finished), and say how many."""
        keep = UNFINISHED if keep_statuses is None else _statuses(keep_statuses)
        jobs = {job.job_id: job for job in self.list_jobs(all_clients=all_clients)}
        for view in self._store.jobs.jobs(list(jobs)):
            jobs[view.job_id]._last = view  # A handle that the caller still holds keeps its result.
            if view.status in keep:
                del jobs[view.job_id]
        self._store.jobs.forget(list(jobs))
        for job_id in jobs:
            self._jobs.pop(job_id, None)
        return len(jobs)

    def list_manifests(self) -> list[str]:
        return self._submitter.assets.names()

    def close(self) -> None:
        """Stop this client's own model, cancelling its unfinished jobs. Jobs on a fleet go on."""
        self._closed = True
        if self._worker:
            self._worker.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @classmethod
    def _from_config(cls, config: ModelConfig, assets_dir: Folder, **secrets: Any) -> Self:
        from reviewfleet.models.providers import Credentials, build_model

        pinned = config.model_copy(update={"base_url": config.url})  # The environment may change later.
        client = cls.__new__(cls)
        client._host(
            build_model(pinned, Credentials(**secrets) if any(secrets.values()) else None), assets_dir
        )
        return client

    def _host(self, model: Model, assets_dir: Folder) -> None:
        from reviewfleet.fleet.inprocess import InProcessWorker

        assets, config, store = Assets(assets_dir), load_config(), open_store()
        worker = InProcessWorker(store, config, model)
        weakref.finalize(self, worker.retire)
        self._attach(assets, store, worker.queue, worker)

    def _attach(
        self, assets: Assets, store: Store, queue: str, worker: InProcessWorker | None = None
    ) -> None:
        self._submitter = Submitter(store, queue, assets, worker.profile if worker else None)
        self._store = store
        self._worker = worker
        self._jobs: dict[str, Job] = {}
        self._closed = False
        self._warned = False

    def _plan(
        self,
        manifest: str | None,
        preset: str | None,
        instructions: str | None,
        model: str | None,
        fill: bool,
    ) -> Spec:
        if self._closed:
            raise InputError("this client is closed")
        spec = self._submitter.plan(
            manifest, preset=preset, instructions=instructions, model=model, fill=fill
        )
        if not (manifest or spec.models or self._warned):
            self._warned = True
            log.warning(
                "The workers have no model, so only the model-free checks run. Start them with --model."
            )
        return spec

    def _submit(self, records: Sequence[Record | BadRecord], spec: Spec, options: Options) -> list[Job]:
        job_ids = self._submitter.submit(spec, records, options).job_ids
        jobs = {job_id: Job(job_id, self._store) for job_id in job_ids}
        self._jobs.update(jobs)
        return list(jobs.values())


def _model_config(**settings: object) -> ModelConfig:
    try:
        return Document(f"from_{settings['provider']}", settings).validate(ModelConfig, settings)
    except DocumentError as error:
        raise ConfigError(str(error)) from None


def _statuses(given: Collection[str]) -> set[str]:
    statuses = {given} if isinstance(given, str) else set(given)
    for status in statuses - set(JobStatus):
        raise InputError(f"keep_statuses: {unknown('status', status, JobStatus)}")
    return statuses
