"""Turning a submitter's choices into a spec that the workers can run."""

from reviewfleet.config import DEFAULT_MODEL
from reviewfleet.errors import ConfigError
from reviewfleet.review.assets import CHECKS_MANIFEST, DEFAULT_MANIFEST
from reviewfleet.review.manifest import Manifest
from reviewfleet.review.spec import Spec, check_instructions, check_preset
from reviewfleet.store.registry import Profile
from teamgate.documents import unknown

HOW_TO_ADD_A_MODEL = (
    "add --model openai:gpt-4o (or azure:…, anthropic:…, ollama:…), or set REVIEWFLEET_MODEL; "
    "on a fleet, start the workers that way"
)


def default_manifest(profile: Profile | None, model: str | None) -> str:
    """The five-agent team, unless the workers are known to have no model."""
    return (
        DEFAULT_MANIFEST if model or profile is None or DEFAULT_MODEL in profile.models else CHECKS_MANIFEST
    )


def plan(
    profile: Profile | None, manifest: Manifest, *, preset: str, instructions: str | None, model: str | None
) -> Spec:
    """With no `profile`, no worker has been seen yet, and names are checked when one takes the job."""
    name = model or DEFAULT_MODEL
    if profile and model:
        labels = [*profile.models, *(known["label"] for known in profile.models.values())]
        if (found := profile.find_model(model)) is None:
            raise ConfigError(f"the workers offer no such model: {unknown('model', model, labels)}")
        name = found
    spec = Spec(
        manifest=manifest,
        preset=check_preset(preset),
        instructions=check_instructions(instructions),
        model=name,
    )
    for needed in spec.models:
        if profile and needed not in profile.models:
            if needed == DEFAULT_MODEL:
                raise ConfigError(f"this team needs a model, and none is named: {HOW_TO_ADD_A_MODEL}")
            raise ConfigError(f"the manifest names an {unknown('model', needed, profile.models)}")
    return spec


def model_label(profile: Profile | None, spec: Spec) -> str:
    """How the spec's main model is shown. Empty when no model takes part."""
    if not spec.models:
        return ""
    name = spec.model if spec.model in spec.models else spec.models[0]
    return profile.models[name]["label"] if profile and name in profile.models else name
