"""When a review may start from the answers of an earlier one. Checks are never reused: they run again."""

import json
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import Any

from reviewfleet.agents.drafts.draft import FORM
from reviewfleet.agents.spec import Spec
from reviewfleet.records.digests import digest
from reviewfleet.store.connection import Connection, pages_of
from reviewfleet.store.constants import ANSWERS, DRAFTS
from reviewfleet.store.profile import Profile

# Among a record's answers: the records that they depend on. One may have hushed the model, or proved a finding.
PACKMATES = "packmates"
MARK = 12  # The characters of a review key that stand for it there.


def review_scope(profile: Profile, spec: Spec) -> str:
    """What decides a model's answers, besides the wording of each prompt, which the journal compares."""
    models = [profile.model(name).get("fingerprint") for name in spec.team_models]
    calls_tools = spec.preset == "Swarm" or any(agent.tools for agent in spec.manifest.agents)
    agents = [agent.model_dump(mode="json") for agent in spec.manifest.agents]
    packs = f"packs of {spec.manifest.pack}"
    preset = packs if spec.keeps_answers else f"{spec.preset}, {packs}" if spec.is_packed else spec.preset
    return digest(agents, preset, spec.instructions, models, calls_tools and profile.equipment)


def draft_key(profile: Profile, spec: Spec, shown: dict[str, Any]) -> str:
    """The team is not in it, and nor are the record's siblings: a growing catalogue bills no draft again."""
    assert spec.filler
    model = profile.model(spec.model_of(spec.filler)).get("fingerprint")
    equipment = bool(spec.links or spec.filler.tools) and profile.equipment
    return digest(
        spec.filler.model_dump(mode="json"), FORM, model, spec.instructions, spec.links, equipment, shown
    )


def review_key(scope: str, record_json: str) -> str:
    return digest(scope, record_json)


def with_packmates(answers: dict[str, Any], marks: Iterable[str]) -> dict[str, Any]:
    return answers | {PACKMATES: " ".join(sorted({*answers.get(PACKMATES, "").split(), *marks}))}


class Reviews:
    """What is stored of finished reviews, by review key, for planning the next ones."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def look_up(self, keys: Sequence[str]) -> tuple[set[str], set[str]]:
        """The keys whose last review is stored, and apart, those with a packmate that is not among them."""
        present, stored, doubtful = {key[:MARK] for key in keys}, set(), set()
        for page in pages_of(keys):
            for key, is_stored, answers in self._connection.request(partial(_read, page)):
                if any(
                    mark not in present for mark in json.loads(answers or "{}").get(PACKMATES, "").split()
                ):
                    doubtful.add(key)
                elif is_stored:
                    stored.add(key)
        return stored, doubtful

    def drafts(self, keys: Sequence[str]) -> dict[str, dict[str, Any]]:
        """What the filler last said, by draft key."""
        pages = (self._connection.request(partial(_read, page, step=DRAFTS)) for page in pages_of(keys))
        return {key: json.loads(drafts) for page in pages for key, _, drafts in page if drafts}

    def forget(self, keys: Collection[str]) -> None:
        """The next review of these records starts from nothing."""
        if keys:
            self._connection.request(lambda client: client.unlink(*(f"rf:reuse:{key}" for key in keys)))


def _read(keys: Sequence[str], client: Any, step: str = ANSWERS) -> Iterable[tuple[str, bool, str | None]]:
    pipeline = client.pipeline(transaction=False)
    jobs = {
        key: job
        for key, job in zip(keys, client.mget([f"rf:reuse:{key}" for key in keys]), strict=True)
        if job
    }
    for job in jobs.values():
        pipeline.exists(f"rf:job:{job}").hget(f"rf:journal:{job}", step)
    found = pipeline.execute()
    return zip(jobs, found[::2], found[1::2], strict=True)
