"""When two reviews are the same, so that the later can be answered from the store."""

from reviewfleet.digests import digest
from reviewfleet.review.spec import Spec
from reviewfleet.store.profile import Profile


def review_scope(profile: Profile, spec: Spec) -> str:
    """Everything but the record that decides a result."""
    models = [profile.model(name).get("fingerprint") for name in spec.models]
    calls_tools = spec.preset == "Swarm" or any(agent.tools for agent in spec.manifest.agents)
    team = spec.model_dump(mode="json", exclude={"model"}, exclude_defaults=True)
    return digest(profile.pipeline, team, models, calls_tools and profile.equipment, profile.part_size)


def review_key(scope: str, record_json: str) -> str:
    return digest(scope, record_json)
