"""A manifest: the agents of a team, its checks and its exclusions."""

import logging
from operator import not_
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, StringConstraints, field_validator

from reviewfleet.agents.withheld import Withheld, withheld
from reviewfleet.checks import CHECKS
from reviewfleet.config import DEFAULT_MODEL
from reviewfleet.errors import InputError
from reviewfleet.findings.exclusions import Exclusions
from reviewfleet.records.digests import digest
from teamgate.documents import Document, DocumentError, Location, unknown

log = logging.getLogger(__name__)

Phase = Literal["detect", "filter", "annotate", "fill"]
# When each role speaks. Its class is listed in `roles`.
PHASES: dict[str, Phase] = {"detect": "detect", "filter": "filter", "annotate": "annotate", "fill": "fill"}
Annotation = Literal["category", "severity"]
MAX_AGENTS = 50
MAX_PACK = 200
QUESTIONS = 300  # About possible findings, in a batch.


class Agent(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    system_message: Annotated[str, StringConstraints(min_length=1)]
    description: str = ""
    role: str | None = Field(default=None, json_schema_extra={"enum": [*PHASES]})
    gives: tuple[Annotation, ...] = ()
    model: str = DEFAULT_MODEL
    tools: tuple[str, ...] = ()
    handoffs: tuple[str, ...] = ()
    optional: bool = False
    # New keys are left out unless set, so that older manifests keep their digests.
    reads: Literal["outline"] | None = Field(default=None, exclude_if=not_)

    @field_validator("name")
    @classmethod
    def _usable_by_autogen(cls, name: str) -> str:
        if not (name.isidentifier() and name.isascii() and len(name) <= 50):
            raise ValueError("use at most 50 letters, digits and underscores, and don't start with a digit")
        return name

    @field_validator("role", mode="before")
    @classmethod
    def _known_role(cls, role: object) -> object:
        if role not in (None, "none", *PHASES):
            raise ValueError(unknown("role", role, PHASES))
        return None if role == "none" else role

    @property
    def phase(self) -> Phase | None:
        return PHASES.get(self.role or "")


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True)

    agents_manifest: Annotated[tuple[Agent, ...], Field(max_length=MAX_AGENTS)] = ()
    checks: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    exclusions: Exclusions = Exclusions()
    output: Literal["findings", "json"] = "findings"
    preset: str | None = None
    max_turns: Annotated[PositiveInt, Field(le=200)] | None = None
    pack: Annotated[PositiveInt, Field(le=MAX_PACK)] | None = Field(default=None, exclude_if=not_)
    max_questions: int = Field(
        default=QUESTIONS, ge=0, strict=True, exclude_if=lambda most: most == QUESTIONS
    )

    @property
    def fingerprint(self) -> str:
        return digest(self.model_dump(mode="json"), length=8)

    @property
    def agents(self) -> tuple[Agent, ...]:
        """The team. A filler is no part of it, and speaks after it if drafts are asked for."""
        return tuple(agent for agent in self.agents_manifest if agent.phase != "fill")

    @property
    def filler(self) -> Agent | None:
        return next((agent for agent in self.agents_manifest if agent.phase == "fill"), None)

    @property
    def confirmer(self) -> Agent | None:
        """Who is asked about the rules' possible findings."""
        is_asked = self.max_questions and self.output == "findings"
        return next(iter(self.in_phase("filter")), None) if is_asked else None

    @property
    def has_roles(self) -> bool:
        return not self.agents or any(agent.role for agent in self.agents)

    @property
    def withheld(self) -> Withheld:
        return withheld(self.exclusions.fields, tuple(agent.system_message for agent in self.agents_manifest))

    def in_phase(self, phase: Phase) -> list[Agent]:
        return [agent for agent in self.agents if agent.phase == phase]

    def agent(self, name: str) -> Agent:
        return next(agent for agent in self.agents_manifest if agent.name == name)


def parse_manifest(text: str, name: str) -> Manifest:
    try:
        return _read(Document.parse(text, name))
    except DocumentError as error:
        raise InputError(str(error)) from None


def _read(document: Document) -> Manifest:
    if not isinstance(document.data, dict):
        raise document.error((), "a manifest is a mapping with a list of agents under agents_manifest")
    _warn_of_unknown_keys(document, document.data, Manifest, ())
    entries = document.data.get("agents_manifest") or []
    if not isinstance(entries, list):
        raise document.error(("agents_manifest",), "agents_manifest must be a list of agents")
    agents = {
        index: agent for index, entry in enumerate(entries) if (agent := _read_agent(document, entry, index))
    }
    given = {key: value for key, value in document.data.items() if value is not None}
    manifest = document.validate(Manifest, given | {"agents_manifest": tuple(agents.values())})
    _check_names(document, agents)
    for index, check in enumerate(manifest.checks):
        if check not in CHECKS:
            raise document.error(("checks", index), unknown("check", check, CHECKS))
    if not agents and (not manifest.checks or manifest.output == "json"):
        raise document.error((), "no usable agent: each needs a name and a system_message")
    can_find = manifest.checks or any(agent.phase in ("detect", None) for agent in manifest.agents)
    if not can_find:
        raise document.error(
            (), "nothing in this team finds anything: add a check, or an agent with role: detect"
        )
    return manifest


def _read_agent(document: Document, entry: Any, index: int) -> Agent | None:
    at = ("agents_manifest", index)
    for key in ("name", "system_message"):
        if not isinstance(entry, dict) or not str(entry.get(key) or "").strip():
            log.warning("%s: skipped an agent that has no %s", document.place(at), key)
            return None
    _warn_of_unknown_keys(document, entry, Agent, at)
    return document.validate(Agent, {key: value for key, value in entry.items() if value is not None}, at)


def _warn_of_unknown_keys(
    document: Document, given: dict[Any, Any], shape: type[BaseModel], at: Location
) -> None:
    # Not an error: ai4data ignores keys that it doesn't know, so its manifests may have any.
    for key in given:
        if key not in shape.model_fields:
            log.warning("%s: ignored %s", document.place((*at, key)), unknown("key", key, shape.model_fields))


def _check_names(document: Document, agents: dict[int, Agent]) -> None:
    names = [agent.name for agent in agents.values() if agent.phase != "fill"]
    for index in [index for index, agent in agents.items() if agent.phase == "fill"][1:]:
        raise document.error(("agents_manifest", index, "role"), "only one agent may have role: fill")
    seen: set[str] = set()
    for index, agent in agents.items():
        if agent.name.lower() in seen:
            raise document.error(("agents_manifest", index, "name"), f"two agents are named {agent.name!r}")
        seen.add(agent.name.lower())
        for target in agent.handoffs:
            if target not in names:
                raise document.error(("agents_manifest", index, "handoffs"), unknown("agent", target, names))
