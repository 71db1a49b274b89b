"""From a lease to the unit that the pipeline takes, with what is remembered of it, and back to its outcomes."""

import json
import logging
import re
from collections.abc import Sequence
from dataclasses import replace

from reviewfleet.agents.candidates import CHECKS_AUTHOR
from reviewfleet.agents.services import LEARNED, QUESTIONS
from reviewfleet.agents.trail import Event, Trail
from reviewfleet.agents.unit import Extent, Slice, Unit
from reviewfleet.catalogue.index import Index
from reviewfleet.fleet.runner.team import Team
from reviewfleet.pipeline.parts import Reviewed, join_parts
from reviewfleet.records.statements import Surroundings
from reviewfleet.store import Store
from reviewfleet.store.constants import ANSWERS, CALLS, DRAFTS
from reviewfleet.store.leases import Finished, Lease, Outcome
from reviewfleet.store.results import ascii_json, expand, squeeze
from reviewfleet.store.reviews import MARK, PACKMATES, draft_key, review_key, with_packmates
from reviewfleet.store.views import JobStatus

log = logging.getLogger("reviewfleet.trail")


class Reading:
    """A team that keeps answers remembers them by slice. Any other remembers the unit's calls, under its first slice."""

    def __init__(self, store: Store, lease: Lease, team: Team, index: Index) -> None:
        spec, trail = team.spec, Trail(lease.trail)
        extent: Extent = "part" if lease.whole else "rest" if lease.cut else "record"
        slices = [
            Slice(
                json.loads(held.text),
                spec,
                extent,
                held.label,
                len(held.text),
                trail if len(lease.slices) == 1 else Trail(),
                surroundings=Surroundings.from_json(held.surroundings) if held.surroundings else None,
            )
            for held in lease.slices
        ]
        self.unit = Unit(slices, spec, index, trail)
        self.steps = lease.journal  # That may be replayed.
        self._lease = lease
        self._earlier: dict[Slice, str] = {}
        self._read_with = set[str]()  # The slices that the agents read together.
        self._is_pure = bool(spec.models) and self._recall(store, team.scope)
        if spec.filler and extent != "part":
            self._recall_drafts(store, team)
            self._recall_rejections(store)
        if lease.cut:
            self._join(store, slices[0])
        if log.isEnabledFor(logging.DEBUG):
            trail.listen(self._log)

    def finished(self, steps: dict[str, str]) -> Finished:
        """`steps` are those of the journal that the review used."""
        slices, spec = self.unit.slices, self.unit.spec
        results = [each.own_json or each.findings() for each in slices]
        # A result with a note is not the review that was asked for: part was skipped, or another model answered.
        # The filler's answers are kept apart, so that its troubles and the team's cost each other nothing.
        filler = {spec.filler.name} if spec.filler else set()
        is_whole = not any(each.trail.noted() - filler for each in slices)
        apart = {*filler, QUESTIONS}  # Verdicts are kept by question, for any record.
        steps = {key: each for key, each in steps.items() if re.split("[:/]", f"{key}:")[1] not in apart}
        is_hushed = spec.keeps_answers and not any(map(_was_read, slices))
        outcomes = []
        for each, result in zip(slices, results, strict=True):
            journal, is_reusable = (
                ({CALLS: squeeze(steps)} if steps and is_whole and each is slices[0] else {}),
                is_whole,
            )
            if spec.keeps_answers:
                is_new = each.was_asked or PACKMATES not in each.answers
                mates = self._read_with if is_hushed or _cites_a_sibling(each) else ()
                answers = with_packmates(each.answers, mates) if is_new else each.answers
                journal, is_reusable = {ANSWERS: ascii_json(answers)}, not each.trail.noted() - filler
            journal = journal if self._is_pure else {}
            keys = [each.key] if self._is_pure and is_reusable else []
            if each.drafts and not each.trail.noted() & filler:
                journal, keys = journal | {DRAFTS: ascii_json(each.drafts)}, [*keys, each.draft_key]
            outcomes.append(
                replace(
                    _outcome(each, each.error),
                    result=result,
                    journal=journal,
                    review_key="" if each.error else " ".join(keys),
                    earlier=self._earlier.get(each, ""),
                )
            )
        return Finished(outcomes, self._own_trail())

    def failed(self, error: str, spoilt: Sequence[str] = ()) -> Finished:
        outcomes = [replace(_outcome(each, error), trail=self.unit.trail.events) for each in self.unit.slices]
        return Finished(outcomes, self._own_trail(), error, spoilt)

    def _recall(self, store: Store, scope: str) -> bool:
        lease, slices = self._lease, self.unit.slices
        keeps_answers, names = self.unit.spec.keeps_answers, list(map(lease.name_of, lease.slices))
        texts = [held.text for held in lease.slices]
        for each, text in zip(slices, texts if keeps_answers else ["".join(texts)], strict=False):
            each.key = review_key(scope, text)
        keys = {name: each.key for name, each in zip(names, slices, strict=True) if each.key}
        is_pure, remembered = store.leases.recall(lease, scope, keys)

        # What this unit was told in earlier attempts, or before it was halved.
        told = [json.loads(value) for step, value in lease.journal.items() if step.endswith(f"/{LEARNED}")]
        has_begun = any("/" in step for step in lease.journal.keys() - {ANSWERS})
        for at, each in enumerate(slices):
            name, steps = remembered[at if keeps_answers else 0]
            self._earlier[each] = "" if name in names else name
            own = {question: answer for step in told for question, answer in step.get(each.key, {}).items()}
            each.answers = json.loads((steps or lease.journal).get(ANSWERS, "{}")) | own
            each.was_asked = bool(own) if keeps_answers else has_begun
        if not keeps_answers:
            steps = remembered[0].steps | lease.journal
            self.steps = expand(steps.get(CALLS, "{}")) | steps
        self._read_with.update(key[:MARK] for step in (keys.values(), *told) for key in step)
        return is_pure

    def _recall_drafts(self, store: Store, team: Team) -> None:
        for each in self.unit.slices:
            each.draft_key = draft_key(team.profile, team.spec, each.shown)
        known = (
            {} if self._lease.fresh else store.reviews.drafts([each.draft_key for each in self.unit.slices])
        )
        for each in self.unit.slices:
            each.drafts = dict(known.get(each.draft_key, {}))

    def _recall_rejections(self, store: Store) -> None:
        """Nobody would see the draft of a gap that was rejected, so it is not paid for."""
        marks, held = store.jobs.marks(self._lease.batch_id), self._lease.slices
        if not marks:
            return
        keys = {job.job_id: job.key for job in store.jobs.jobs([job for each in held for job in each.jobs])}
        for each, own in zip(self.unit.slices, held, strict=True):
            each.record_keys, each.rejected = [keys.get(job, "") for job in own.jobs], marks

    def _join(self, store: Store, rest: Slice) -> None:
        parts = []
        for job, origins in store.jobs.parts(self._lease.cut):
            error = "" if job.status == JobStatus.DONE else job.error or job.status
            found = [*(job.findings or ()), *job.possible]
            parts.append(
                Reviewed(
                    job.job_id, origins, found, error, job.notes, job.partial, job.dropped, job.answered_by
                )
            )
            rest.was_asked |= not job.reused_from
        join_parts(rest, parts)

    def _own_trail(self) -> list[Event]:
        return (
            self.unit.trail.events
            if self._lease.unit_id != self._lease.name_of(self._lease.slices[0])
            else []
        )

    def _log(self, event: Event) -> None:
        unit_id = self._lease.unit_id
        log.debug("job %s: %s", unit_id, event, extra={"job_id": unit_id, "event": event})


def _outcome(of: Slice, error: str) -> Outcome:
    trail = of.trail
    return Outcome(
        [],
        error,
        trail.events,
        trail.dropped,
        trail.is_partial,
        trail.notes,
        sorted(trail.models),
        was_asked=of.was_asked or of.was_drafted,
    )


def _was_read(of: Slice) -> bool:
    """Whether a detector that read all its text found something that stood, and so was not hushed."""
    detectors = of.spec.manifest.in_phase("detect")
    readers = {agent.name for agent in [each for each in detectors if not each.reads] or detectors}
    return any(readers & {each.author, *each.seconded_by} for each in of.candidates.entries())


def _cites_a_sibling(of: Slice) -> bool:
    found = (each.finding for each in of.candidates.entries() if each.author != CHECKS_AUTHOR)
    return any(evidence.records for finding in found for evidence in finding.evidence)
