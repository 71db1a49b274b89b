"""When a review may start from the answers of an earlier one. Checks are never reused: they run again."""

from reviewfleet.agents.spec import Spec
from reviewfleet.records.digests import digest
from reviewfleet.store.profile import Profile


def review_scope(profile: Profile, spec: Spec) -> str:
    """What decides a model's answers, besides the wording of each prompt, which the journal compares."""
    models = [profile.model(name).get("fingerprint") for name in spec.models]
    calls_tools = spec.preset == "Swarm" or any(agent.tools for agent in spec.manifest.agents)
    agents = [agent.model_dump(mode="json") for agent in spec.manifest.agents]
    packs = f"packs of {spec.manifest.pack}"
    preset = packs if spec.keeps_answers else f"{spec.preset}, {packs}" if spec.is_packed else spec.preset
    return digest(agents, preset, spec.instructions, models, calls_tools and profile.equipment)


def review_key(scope: str, record_json: str) -> str:
    return digest(scope, record_json)
