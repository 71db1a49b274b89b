"""A curator's own words, choice of rules, schema and profile. They travel with a batch, so workers need no copy."""

from collections.abc import Collection
from operator import not_
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from reviewfleet.checks import CHECKS, LINKS, PROFILE, RULES, SCHEMA, rules_of
from reviewfleet.checks.profiles.profile import Profile
from reviewfleet.checks.rule import Rule
from reviewfleet.records.concepts import CONCEPTS, Mapping
from reviewfleet.records.concepts.routes import parse_route
from reviewfleet.records.paths import Steps, is_under
from teamgate.documents import unknown


class FieldChoice(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, populate_by_name=True)

    only: tuple[str, ...] = ()
    except_: tuple[str, ...] = Field(default=(), alias="except")


_EVERYWHERE = FieldChoice()


class HouseRules(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, populate_by_name=True)

    words: tuple[str, ...] = ()
    # Those that the submitter's plug-ins define.
    own_rules: tuple[str, ...] = Field(default=(), exclude_if=not_)
    rules: dict[str, FieldChoice | None] = {}  # By the name of a rule or of a whole check. None is off.
    concepts: Mapping = Field(default={}, exclude_if=not_)
    json_schema: dict[str, Any] | None = Field(default=None, alias="schema")
    profile: Profile | None = Field(default=None, exclude_if=not_)

    @field_validator("rules", mode="before")
    @classmethod
    def _read_switches(cls, rules: object, info: ValidationInfo) -> object:
        if not isinstance(rules, dict):
            return rules
        known = [
            *CHECKS,
            LINKS,
            *(rule.name for rule in rules_of(*CHECKS, LINKS, SCHEMA, PROFILE)),
            *info.data.get("own_rules", ()),
        ]
        for name, choice in rules.items():
            if name not in known:
                raise ValueError(unknown("rule", name, known))
            if not isinstance(choice, dict | None) and choice not in (True, False, "on", "off"):
                raise ValueError(f"{name}: write on, off, or a mapping with `only` or `except`")
        switches: dict[object, object] = {True: {}, "on": {}, False: None, "off": None}
        return {
            name: each if isinstance(each, dict | None) else switches[each] for name, each in rules.items()
        }

    @field_validator("concepts", mode="before")
    @classmethod
    def _read_routes(cls, concepts: object) -> object:
        if not isinstance(concepts, dict):
            return concepts
        read = {}
        for name, given in concepts.items():
            if (name := "licence" if name == "license" else name) not in CONCEPTS:
                raise ValueError(unknown("concept", name, CONCEPTS))
            read[name] = [given] if isinstance(given, str) else given or []
            if not isinstance(read[name], list) or not all(isinstance(each, str) for each in read[name]):
                raise ValueError(
                    f"{name}: write a key path, a list of them, or null if the catalogue has no such field"
                )
            for route in read[name]:
                parse_route(route)
        return read

    @property
    def needed(self) -> list[str]:
        """The users' rules that are on. Whoever reviews the batch must have them."""
        return [name for name in self.own_rules if self.rules.get(name, True)]

    def choose(self, checks: Collection[str]) -> list[Rule]:
        """The rules to run for a manifest that lists `checks`."""
        bundled = [
            rule for rule in rules_of(*checks, *CHECKS) if self._choice(rule, is_on=rule.check in checks)
        ]
        schema = [rule for rule in rules_of(SCHEMA) if self.json_schema and self._choice(rule)]
        profile = [rule for rule in rules_of(PROFILE) if self.profile and self._choice(rule)]
        return [*bundled, *(RULES[name] for name in self.needed), *schema, *profile]

    def allows(self, rule: Rule, steps: Steps) -> bool:
        """Whether the rule may report this field."""
        choice = self._choice(rule)
        if choice is None or any(is_under(steps, field) for field in choice.except_):
            return False
        return not choice.only or any(is_under(steps, field) for field in choice.only)

    def _choice(self, rule: Rule, *, is_on: bool = True) -> FieldChoice | None:
        return self.rules.get(rule.name, self.rules.get(rule.check, _EVERYWHERE if is_on else None))
