"""How a batch's records are to be reviewed. Stored with the batch, so workers need no shared disk."""

import re
from collections.abc import Collection, Iterable
from functools import cached_property
from operator import not_
from typing import Self

from pydantic import BaseModel, ConfigDict, Field

from reviewfleet.agents.manifest import Agent, Manifest
from reviewfleet.checks.house_rules import HouseRules
from reviewfleet.config import DEFAULT_MODEL
from reviewfleet.errors import InputError
from reviewfleet.records.concepts import Mapping
from reviewfleet.records.formats import UNTYPED, type_of
from reviewfleet.records.record import Record
from reviewfleet.records.statements import Surroundings
from teamgate.documents import unknown

DEFAULT_PRESET = "RoundRobinGroupChat"
# Each with its module in `presets`.
CHOOSING_PRESETS = {"SelectorGroupChat": "selector", "MagenticOneGroupChat": "magentic", "Swarm": "swarm"}
PRESETS = {DEFAULT_PRESET: "fixed_order", **CHOOSING_PRESETS, "GraphFlow": "graph"}
MAX_INSTRUCTIONS = 10_000


class Spec(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: int = 1
    manifest: Manifest
    preset: str = DEFAULT_PRESET
    instructions: str | None = None
    model: str = DEFAULT_MODEL  # The workers' model that stands for "default" in the manifest.
    # Left out unless set: then a spec reads as format 1 always did, and a paused batch is still recognised.
    house_rules: HouseRules | None = Field(default=None, exclude_if=not_)
    batch_api: bool = Field(default=False, exclude_if=not_)
    links: bool = Field(default=False, exclude_if=not_)
    has_untyped_files: bool = Field(default=False, exclude_if=not_)
    filler: Agent | None = Field(default=None, exclude_if=not_)  # Who drafts for the gaps, with `--fill`.

    def for_files(self, files: Iterable[str]) -> Self:
        """A schema must know whether "12" can be all that a file has for a number."""
        has_schema = self.house_rules and (self.house_rules.json_schema or self.house_rules.profile)
        is_untyped = bool(has_schema) and any(type_of(file) in UNTYPED for file in set(files))
        return self.model_copy(update={"has_untyped_files": is_untyped})

    def surroundings(self, record: Record) -> Surroundings | None:
        """What the profile needs of the record's file, if anything."""
        profile = self.house_rules and self.house_rules.profile
        return profile.surroundings(record) if profile else None

    def to_json(self) -> str:
        return self.model_dump_json()

    @cached_property
    def known_words(self) -> frozenset[str]:
        """The curator's words as the checks look them up. A compound counts for its parts too."""
        words = [word.lower() for word in (*self.manifest.words, *(self.house_rules or HouseRules()).words)]
        return frozenset(part for word in words for part in (word, *re.findall(r"\w+", word)))

    @property
    def concepts(self) -> Mapping:
        return self.house_rules.concepts if self.house_rules else {}

    def missing_rules(self, offered: Collection[str]) -> str | None:
        """What to tell the user if a worker that has the `offered` rules can't run it."""
        if missing := [name for name in (self.house_rules or HouseRules()).needed if name not in offered]:
            return (
                f"the workers lack the rule {', '.join(missing)}; install its plug-in there or name it under "
                "`plugins` in their configuration, or turn it off under `rules` in yours"
            )
        return None

    @property
    def is_packed(self) -> bool:
        return bool(self.manifest.pack and self.manifest.agents)

    @cached_property
    def keeps_answers(self) -> bool:
        """Whether each answer is about one record alone, and so holds whichever records it is packed with."""
        has_roles = all(agent.role for agent in self.manifest.agents)
        return self.is_packed and has_roles and self.preset not in CHOOSING_PRESETS

    def model_of(self, agent: Agent) -> str:
        return self.model if agent.model == DEFAULT_MODEL else agent.model

    @property
    def agents(self) -> tuple[Agent, ...]:
        """All who may call a model."""
        return (*self.manifest.agents, self.filler) if self.filler else self.manifest.agents

    @cached_property
    def models(self) -> list[str]:
        return sorted({self.model_of(agent) for agent in self.agents})

    @cached_property
    def team_models(self) -> list[str]:
        """Without the filler's, so that asking for drafts changes nothing for the team."""
        return sorted({self.model_of(agent) for agent in self.manifest.agents})

    @property
    def main_model(self) -> str:
        models = self.team_models or self.models
        return self.model if self.model in models else models[0]


def check_preset(preset: str) -> str:
    if preset not in PRESETS:
        raise InputError(unknown("preset", preset, PRESETS))
    return preset


def check_instructions(instructions: object) -> str | None:
    if instructions is None:
        return None
    if not isinstance(instructions, str) or len(instructions) > MAX_INSTRUCTIONS:
        raise InputError(f"instructions must be text of at most {MAX_INSTRUCTIONS:,} characters")
    return instructions.encode(errors="replace").decode().strip() or None
