"""Planning a review, and putting its records in the store. Every submission goes through here."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path

from reviewfleet.agents.assets import Assets
from reviewfleet.agents.manifest import Manifest
from reviewfleet.agents.spec import Spec
from reviewfleet.catalogue.examples import index_examples
from reviewfleet.catalogue.index import Index, build_index
from reviewfleet.catalogue.siblings import outline
from reviewfleet.findings.subjects import SEEN
from reviewfleet.fleet import tracing
from reviewfleet.links.addresses import host_of
from reviewfleet.models.calls import CHARACTERS_PER_TOKEN
from reviewfleet.pipeline.rules import orders_in, wanted_links
from reviewfleet.records.digests import digest
from reviewfleet.records.paths import value_at
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.store import Store
from reviewfleet.store.connection import to_json
from reviewfleet.store.jobs import BatchClosed
from reviewfleet.store.new_batch import NewBatch
from reviewfleet.store.origins import folder_of
from reviewfleet.store.profile import Profile
from reviewfleet.store.views import UNFINISHED, BatchView, Budget, JobStatus
from reviewfleet.submission.budget import check_one_call, make_budget
from reviewfleet.submission.estimate import quote
from reviewfleet.submission.house_rules import load_house_rules
from reviewfleet.submission.packing import Packing, plan_packing
from reviewfleet.submission.plan import check_spec, default_manifest, model_label, plan

MAX_URGENT = 8  # Of one client's unfinished jobs. More than that is a loop, and waits its turn.
MAX_PRIORITY = 100
MAX_GROWING = 100  # Batches that one client keeps adding to.


@dataclass(frozen=True)
class Options:
    label: str
    origin: str = ""  # Where it is a project's own batch, and may be its latest.
    fresh: bool = False
    urgent: bool = False
    priority: int | None = None
    growing: bool = False  # Join this submitter's last batch of the same spec.
    resumable: bool = False  # Pick up an unfinished batch of the same spec and records.
    max_tokens: int | None = None
    max_cost: int | None = None  # Nanodollars.
    rejected: Sequence[str] = ()
    seen: Sequence[str] = ()  # The marks of the last run's findings.
    catalogue: Sequence[Record] | None = None  # What to build the index from, if not the records themselves.
    packing: Packing | None = None  # If the caller has its own reasons to keep records apart.
    on_planned: Callable[[], None] | None = None  # Called before anything is stored or resumed.
    task: str = ""  # The Celery task that the one record came in.
    on_batch: Callable[[str], None] | None = None  # Told the batch's id before its first job is stored.


@dataclass(frozen=True)
class Receipt:
    job_ids: list[str]
    model: str
    picked_up: BatchView | None = None


class Submitter:
    def __init__(self, store: Store, queue: str, assets: Assets, profile: Profile | None = None) -> None:
        """With no `profile`, the queue's workers say what they offer."""
        self.store = store
        self.queue = queue
        self.assets = assets
        self._profile = profile
        self._house_rules = load_house_rules()
        self._growing: dict[str, tuple[str, int]] = {}  # Each batch's id and size.
        self._urgent: list[str] = []
        self._manifest_names: dict[str, str] = {}  # By fingerprint. A spec holds none.
        self._adding = threading.Lock()

    @property
    def profile(self) -> Profile | None:
        return self._profile or self.store.registry.profile(self.queue)

    def plan(
        self,
        manifest: Manifest | str | None = None,
        *,
        preset: str | None = None,
        instructions: str | None = None,
        model: str | None = None,
        name: str = "",
        fill: bool = False,
    ) -> Spec:
        """`name` is that of the file which a `Manifest` was read from."""
        profile = self.profile
        if not isinstance(manifest, Manifest):
            manifest = self.assets.load(name := manifest or default_manifest(profile, model))
        spec = plan(profile, manifest, preset=preset, instructions=instructions, model=model, fill=fill)
        self._manifest_names[spec.manifest.fingerprint] = Path(name).name
        check_spec(profile, spec := spec.model_copy(update={"house_rules": self._house_rules}))
        return spec

    def submit(self, spec: Spec, records: Sequence[Record | BadRecord], options: Options) -> Receipt:
        with tracing.submitting(len(records)) as traced:
            receipt = self._submit(spec, records, options, traced.context if traced else "")
            if traced:
                traced.accepted(receipt.job_ids)
        return receipt

    def _submit(
        self, spec: Spec, records: Sequence[Record | BadRecord], options: Options, trace: str
    ) -> Receipt:
        workers = self.profile
        profile = workers or Profile()
        if spec.models and (name := self._manifest_names.get(team := spec.manifest.fingerprint)):
            self.store.breakers.note_manifest(team, name)
        batch = NewBatch(
            spec=spec.to_json(),
            queue=self.queue,
            label=options.label.encode(errors="replace").decode(),
            retention=profile.retention,
            model=model_label(workers, spec),
            urgent=options.urgent,
            priority=options.priority,
            fresh=options.fresh,
            growing=options.growing,
            rejected=[*options.rejected, *options.seen] if spec.manifest.output == "findings" else (),
            budget=_budget(spec, records, workers, options),
            origin=options.origin,
            trace=trace,
            task=options.task,
            surroundings=spec.surroundings,
        )
        if options.growing:
            if spec.keeps_answers:
                self.store.reviews.forget(plan_packing(spec, records, profile, store=self.store).doubtful)
            with self._adding:
                return Receipt(self._add(batch, records), batch.model)
        own = (record for record in records if isinstance(record, Record))
        index = batch_index(spec, own if options.catalogue is None else options.catalogue)
        batch, earlier = replace(batch, index=index.model_dump_json() if index.records else ""), None
        looks_back = (spec.is_packed or batch.budget) and not options.fresh
        packing = options.packing or plan_packing(
            spec, records, profile, store=self.store if looks_back else None
        )
        if batch.budget and spec.models:
            check_one_call(batch.budget, spec, records, packing, profile)
        if options.on_planned:
            options.on_planned()
        self.store.reviews.forget(packing.doubtful)
        batch = replace(batch, units=list(packing.shared_units()))
        if options.resumable:
            batch, earlier = self._pick_up(batch, records)
        if options.on_batch:
            options.on_batch(batch.batch_id)
        # Planned before any unit runs, so that each host is visited once, and started once the batch exists.
        links = (
            wanted_links((each.data for each in records if isinstance(each, Record)), spec)
            if spec.links
            else ()
        )
        self.store.links.want(batch.batch_id, links, profile.retention, start=False)
        job_ids = self.store.jobs.submit(batch, records)
        if links:
            self.store.links.tidy()
        self.store.links.want(
            batch.batch_id, {host_of(each): each for each in links}.values(), profile.retention
        )
        return Receipt(job_ids, batch.model, earlier)

    def _add(self, batch: NewBatch, records: Sequence[Record | BadRecord]) -> list[str]:
        jobs = self.store.jobs
        statuses = zip(self._urgent, jobs.statuses(self._urgent), strict=True)
        self._urgent = [job_id for job_id, status in statuses if status in UNFINISHED]
        batch = replace(batch, urgent=batch.urgent and len(self._urgent) < MAX_URGENT)
        key = digest(
            os.getpid(), batch.origin, batch.spec, batch.model, batch.fresh
        )  # A forked child must not repeat our numbers.
        batch_id, size = self._growing.pop(key, (batch.batch_id, 0))
        label = f"{batch.label} and {size:,} before it" if size else batch.label
        try:
            job_ids = jobs.submit(replace(batch, batch_id=batch_id, label=label), records, after=size)
        except BatchClosed:
            batch_id, size, job_ids = batch.batch_id, 0, jobs.submit(batch, records)
        self._growing[key] = batch_id, size + len(records)
        if len(self._growing) > MAX_GROWING:
            del self._growing[next(iter(self._growing))]
        self._urgent += job_ids if batch.urgent else []
        return job_ids

    def _pick_up(
        self, batch: NewBatch, records: Sequence[Record | BadRecord]
    ) -> tuple[NewBatch, BatchView | None]:
        jobs = self.store.jobs
        contents = [digest(record.data if isinstance(record, Record) else record.error) for record in records]
        around = (batch.surroundings(record) for record in records if isinstance(record, Record))
        contents += (digest(each.to_json()) for each in around if each)

        def work(marks: Iterable[str]) -> str:
            """No key or URL is in it: fixing those must not start the batch over."""
            rejected = sorted(mark for mark in marks if not mark.startswith(SEEN))
            return digest(batch.spec, batch.model, batch.fresh, rejected, contents)

        # Equal records in other files are another batch, or its fixes would go to the wrong files.
        files = sorted(set(map(os.path.abspath, {record.file for record in records})))
        signature = digest(work(batch.rejected), folder_of(batch.origin), files)
        # A release stored a batch under its work alone, with marks by label.
        older = (each for each in jobs.open_batches(self.queue) if not each.origin and each.has_marks)
        marks = (batch.rejected, *(jobs.marks(each.batch_id) for each in older))
        earlier = next(filter(None, map(jobs.unfinished_batch, (signature, *map(work, marks)))), None)
        if not (earlier and (earlier.paused or earlier.queue == self.queue)):
            return replace(batch, signature=signature), None
        if earlier.paused or batch.budget:  # Only watching a running batch leaves its budget alone.
            jobs.set_budget(earlier.batch_id, batch.budget)
        if batch.priority:
            jobs.set_priority(earlier.batch_id, batch.priority)
        jobs.resume(earlier, self.queue, batch.model)
        statuses = zip(earlier.job_ids(), jobs.statuses(earlier.job_ids()), strict=True)
        jobs.retry(
            [job_id for job_id, status in statuses if status in (JobStatus.FAILED, JobStatus.CANCELLED)]
        )
        return replace(batch, signature=signature, batch_id=earlier.batch_id), earlier


def _budget(
    spec: Spec, records: Sequence[Record | BadRecord], profile: Profile | None, options: Options
) -> Budget | None:
    if not (options.max_tokens or options.max_cost):
        return None
    job_tokens = _job_tokens(spec, records, profile or Profile())
    return make_budget(
        spec, profile, job_tokens=job_tokens, max_tokens=options.max_tokens, max_cost=options.max_cost
    )


def _job_tokens(spec: Spec, records: Sequence[Record | BadRecord], profile: Profile) -> int:
    """For a record that is not split, since a large one's parts are jobs of their own."""
    first = [record for record in records[:100] if isinstance(record, Record)]
    whole = [record for record in first if len(to_json(record.data)) <= profile.part_size]
    if not whole:
        return len(spec.agents) * profile.part_size // CHARACTERS_PER_TOKEN
    return quote(spec, whole, profile, findings=True).usage.tokens // len(whole)


def batch_index(spec: Spec, records: Iterable[Record]) -> Index:
    """Evidence and tools quote it to models, so it holds no text that gives them orders."""
    if not spec.models:
        return build_index(records, spec.concepts)
    suspects = set[str]()

    def harmless() -> Iterator[Record]:
        for record in records:
            if orders := orders_in(record.data, spec):
                record = replace(record, data=deepcopy(record.data))
                for *above, last in reversed([finding.steps for finding in orders]):
                    del value_at(record.data, tuple(above))[last]
                suspects.add(outline(record.data))
            yield record

    index = build_index(every := list(harmless()), spec.concepts)
    if spec.filler and index.records:
        shown = [spec.manifest.withheld.shown(each.data) for each in every]
        index.examples = index_examples(shown, index.concepts)
    index.siblings.outlines = [each for each in index.siblings.outlines if each not in suspects]
    return index
