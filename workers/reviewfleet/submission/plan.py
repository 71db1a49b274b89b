"""Turning a submitter's choices into a spec that the workers can run."""

from typing import Any

from reviewfleet.agents.assets import (
    CATALOGUE_MANIFEST,
    CHECKS_MANIFEST,
    DEFAULT_MANIFEST,
    FILL_MANIFEST,
    Assets,
)
from reviewfleet.agents.manifest import Agent, Manifest
from reviewfleet.agents.spec import DEFAULT_PRESET, Spec, check_instructions, check_preset
from reviewfleet.agents.tools.builtin import BUILTIN_TOOLS
from reviewfleet.config import DEFAULT_MODEL
from reviewfleet.errors import ConfigError, InputError
from reviewfleet.store.profile import Profile
from teamgate.documents import unknown

HOW_TO_ADD_A_MODEL = (
    "add --model openai:gpt-4o (or azure:…, anthropic:…, ollama:…), or set REVIEWFLEET_MODEL; "
    "on a fleet, start the workers that way"
)


def default_manifest(profile: Profile | None, model: str | None, *, packed: bool = False) -> str:
    """The five-agent team, unless the workers are known to have no model."""
    has_model = model or profile is None or DEFAULT_MODEL in profile.models
    return (CATALOGUE_MANIFEST if packed else DEFAULT_MANIFEST) if has_model else CHECKS_MANIFEST


def plan(
    profile: Profile | None,
    manifest: Manifest,
    *,
    preset: str | None,
    instructions: str | None,
    model: str | None,
    fill: bool = False,
) -> Spec:
    """With no `profile`, no worker has been seen yet, and names are checked when one takes the job."""
    spec = Spec(
        manifest=manifest,
        preset=check_preset(preset or manifest.preset or DEFAULT_PRESET),
        instructions=check_instructions(instructions),
        model=_model_name(profile, model),
        filler=_filler(manifest) if fill else None,
    )
    check_spec(profile, spec)
    if spec.is_packed and manifest.output != "findings":
        raise InputError(
            "packs need a team that gives findings, since its own JSON can't be told apart by record"
        )
    return spec


def _filler(manifest: Manifest) -> Agent:
    """The manifest's own, or else the bundled one."""
    if manifest.output != "findings":
        raise InputError("--fill needs a team that gives findings, and this one gives its own JSON")
    if manifest.filler:
        return manifest.filler
    filler = Assets().load(FILL_MANIFEST).filler
    assert filler
    name, models = filler.name, [agent.model for agent in manifest.agents]
    while any(agent.name.lower() == name for agent in manifest.agents):
        name += "_"
    # Records go to no model that their team doesn't use.
    model = DEFAULT_MODEL if DEFAULT_MODEL in models or not models else models[0]
    return filler.model_copy(update={"name": name, "model": model})


def check_spec(profile: Profile | None, spec: Spec) -> None:
    if profile is None:
        return
    if problem := spec.missing_rules(profile.rules):
        raise ConfigError(problem)
    for name in spec.models:
        if name == DEFAULT_MODEL and name not in profile.models:
            who = "--fill" if spec.filler else "this team"
            raise ConfigError(f"{who} needs a model, and none is named: {HOW_TO_ADD_A_MODEL}")
        if not profile.find_model(name):
            raise ConfigError(f"the manifest names an {unknown('model', name, profile.models)}")
        if spec.batch_api and not _has_batch_interface(model := profile.model(name)):
            raise ConfigError(
                f"{model['label']} has no batch interface: leave out --batch-api, or use a model of "
                "OpenAI, Azure or Anthropic"
            )
    tools = [*BUILTIN_TOOLS, *profile.tools]
    for agent in spec.agents:
        for name in set(agent.tools).difference(tools):
            raise ConfigError(f"the manifest gives {agent.name} an {unknown('tool', name, tools)}")


def model_label(profile: Profile | None, spec: Spec) -> str:
    """How the spec's main model is shown. Empty when no model takes part."""
    if not spec.models:
        return ""
    return str((profile or Profile()).model(spec.main_model).get("label", spec.main_model))


def _has_batch_interface(model: dict[str, Any]) -> bool:
    """A factory's client has no URL."""
    return bool(model["url"]) and model["label"].startswith(("openai:", "azure:", "anthropic:"))


def _model_name(profile: Profile | None, choice: str | None) -> str:
    if not (profile and choice):
        return choice or DEFAULT_MODEL
    if found := profile.find_model(choice):
        return found
    offered = [*profile.models, *(model["label"] for model in profile.models.values())]
    raise ConfigError(f"the workers offer no such model: {unknown('model', choice, offered)}")
