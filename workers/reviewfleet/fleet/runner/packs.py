"""A claimed pack: its records with what is known of them, and their outcomes."""

import json
from typing import Any

from reviewfleet.agents.packs.run import ANSWERS
from reviewfleet.agents.packs.state import Member
from reviewfleet.fleet.reuse import review_key
from reviewfleet.fleet.runner.recorder import Recorder
from reviewfleet.store import Store
from reviewfleet.store.leases import Lease
from reviewfleet.store.packs import PackOutcome, RecordOutcome, with_packmates


class Pack:
    def __init__(self, store: Store, lease: Lease, scope: str) -> None:
        records = store.packs.members(lease)
        keys = {each.job_id: review_key(scope, each.record) for each in records}
        # What this pack was told in earlier attempts, or before it was halved.
        told = [json.loads(value) for step, value in lease.journal.items() if step.endswith(f"/{ANSWERS}")]
        self._packmates = {*keys.values(), *(key for step in told for key in step)}
        self.members: list[Member] = []
        self._jobs: list[tuple[str, Recorder, str | None]] = []
        for each, (earlier, answers) in zip(records, store.packs.recall(lease, keys), strict=True):
            recorder, key = Recorder(lease), keys[each.job_id]
            own = {question: answer for step in told for question, answer in step.get(key, {}).items()}
            member = Member(
                each.label, json.loads(each.record), key, recorder.trail, answers | own, was_asked=bool(own)
            )
            self.members.append(member)
            self._jobs.append(
                (each.job_id, recorder, earlier if answers and earlier != each.job_id else None)
            )

    def outcome(self, trail: list[dict[str, Any]]) -> PackOutcome:
        records = []
        packmates = () if any(member.has_finding for member in self.members) else self._packmates
        for member, (job_id, recorder, earlier) in zip(self.members, self._jobs, strict=True):
            answers = with_packmates(member.answers, packmates, was_asked=member.was_asked)
            outcome = recorder.done(member.candidates.result())
            reused_from = None if member.was_asked else earlier
            records.append(RecordOutcome(job_id, member.key, outcome, answers, member.was_asked, reused_from))
        return PackOutcome(trail, records)
