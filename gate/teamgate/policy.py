"""Which agent may call which tool, with which arguments, and how often. Pure: it does no I/O to judge."""

import json
import os
import re
from collections import Counter
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal, NoReturn, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    StrictBool,
    field_validator,
    model_validator,
)

from teamgate.documents import Document, DocumentError

Scalar = StrictBool | int | float | str | None
Effect = Literal["allow", "deny"]


class Condition(BaseModel):
    """Every test that is given must pass. An argument that was left out is null."""

    model_config = ConfigDict(extra="forbid", frozen=True, populate_by_name=True)

    equals: Scalar = None
    in_: tuple[Scalar, ...] | None = Field(None, alias="in")
    not_in: tuple[Scalar, ...] | None = None
    matches: re.Pattern[str] | None = None
    not_matches: re.Pattern[str] | None = None
    min: float | None = None
    max: float | None = None
    max_length: NonNegativeInt | None = None

    @model_validator(mode="after")
    def _tests_something(self) -> Self:
        given = {
            name for name in self.model_fields_set if name == "equals" or getattr(self, name) is not None
        }
        if not given or given != self.model_fields_set:
            raise ValueError(
                "give a value to one of: equals, in, not_in, matches, not_matches, min, max, max_length"
            )
        for options in (self.in_ or (), self.not_in or ()):
            if {bool, str} <= set(map(type, options)):
                raise ValueError("YAML reads NO, YES, ON and OFF as false or true; put them in quotes")
        return self

    def holds(self, value: Any) -> bool:
        """Raises TypeError for a value of another type than the test expects.

        A tool would turn "7" into 7 and "true" into true, so such a value could slip past a deny rule.
        """
        return all(
            [
                "equals" not in self.model_fields_set or _among(value, (self.equals,)),
                self.in_ is None or _among(value, self.in_),
                self.not_in is None or not _among(value, self.not_in),
                self.matches is None or _matches(self.matches, value),
                self.not_matches is None or not _matches(self.not_matches, value),
                self.min is None or (value is not None and _expect(value, "a number") >= self.min),
                self.max is None or (value is not None and _expect(value, "a number") <= self.max),
                self.max_length is None or value is None or len(value) <= self.max_length,
            ]
        )


def _kind(value: Any) -> str:
    kinds = {bool: "true or false", int: "a number", float: "a number", str: "text"}
    return kinds.get(type(value), "a list or an object")


def _expect(value: Any, *kinds: str) -> Any:
    if _kind(value) not in kinds:
        raise TypeError(f"expected {' or '.join(kinds)}, got {_kind(value)}")
    return value


def _among(value: Any, options: tuple[Scalar, ...]) -> bool:
    if value is None:
        return None in options
    if kinds := sorted({_kind(option) for option in options if option is not None}):
        _expect(value, *kinds)
    return any(value == option and _kind(value) == _kind(option) for option in options)


def _matches(pattern: re.Pattern[str], value: Any) -> bool:
    # A line break must not hide the rest of a value from ".*".
    whole = re.compile(pattern.pattern, pattern.flags | re.DOTALL)
    return value is not None and whole.fullmatch(_expect(value, "text")) is not None


class PolicyError(ValueError):
    """A policy is broken. The message names the line at fault."""


@dataclass(frozen=True)
class Verdict:
    agent: str
    tool: str
    arguments: str
    allowed: bool
    rule: str
    reason: str = ""
    shadow: bool = False  # Only recorded: the call goes through whatever `allowed` says.


class Rule(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    effect: Effect
    name: str | None = None
    agent: tuple[str, ...] = ("*",)
    tool: tuple[str, ...] = ("*",)
    when: dict[str, Condition] = {}
    max_calls: NonNegativeInt | None = None
    reason: str = ""

    @field_validator("agent", "tool", mode="before")
    @classmethod
    def _one_or_many(cls, patterns: object) -> object:
        if not patterns:
            raise ValueError("give at least one name or pattern")
        return (patterns,) if isinstance(patterns, str) else patterns

    @model_validator(mode="after")
    def _budgets_only_allow(self) -> Self:
        if self.effect == "deny" and self.max_calls is not None:
            raise ValueError("max_calls belongs on a rule that allows")
        return self

    def applies(self, agent: str, tool: str, arguments: dict[str, Any]) -> bool:
        return (
            any(fnmatchcase(agent, pattern) for pattern in self.agent)
            and any(fnmatchcase(tool, pattern) for pattern in self.tool)
            and all(condition.holds(arguments.get(name)) for name, condition in self.when.items())
        )


class Policy(BaseModel):
    """The first rule that applies wins. With none, `default` does."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    default: Effect = "deny"
    rules: tuple[Rule, ...] = ()
    max_calls: NonNegativeInt | None = None
    shadow: bool = False

    @classmethod
    def from_yaml(cls, text: str, name: str = "policy") -> Self:
        try:
            document = Document.parse(text, name)
            return document.validate(cls, document.data)
        except DocumentError as error:
            raise PolicyError(str(error)) from None

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> Self:
        try:
            document = Document.read(Path(path))
            return document.validate(cls, document.data)
        except DocumentError as error:
            raise PolicyError(str(error)) from None

    def judge(self, agent: str, tool: str, arguments: str, spent: Counter[int]) -> Verdict:
        """`spent` counts the calls allowed so far by rule number, and is updated. Never raises."""
        number, rule, denial = self._decide(agent, tool, arguments, spent)
        if denial is None and self.max_calls is not None and spent.total() >= self.max_calls:
            rule, denial = "max_calls", f"the budget of {self.max_calls} tool calls is spent"
        if denial is None:
            spent[number] += 1
        return Verdict(agent, tool, arguments, denial is None, rule, denial or "", self.shadow)

    def _decide(
        self, agent: str, tool: str, arguments: str, spent: Counter[int]
    ) -> tuple[int, str, str | None]:
        """The deciding rule's number and name, and why the call is denied, if it is."""
        values = _parse(arguments)
        if values is None:
            return 0, "arguments", "the arguments are not a JSON object"
        for number, rule in enumerate(self.rules, 1):
            name = rule.name or f"rule {number}"
            try:
                if not rule.applies(agent, tool, values):
                    continue
            except Exception as error:
                return number, name, f"the arguments could not be checked: {error}"
            if rule.effect == "deny":
                return number, name, rule.reason or "the policy forbids it"
            if rule.max_calls is not None and spent[number] >= rule.max_calls:
                return number, name, f"its budget of {rule.max_calls} calls is spent"
            return number, name, None
        return 0, "default", None if self.default == "allow" else "no rule allows it"


def _parse(arguments: str) -> dict[str, Any] | None:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(constant)  # NaN is neither above nor below any limit.

    try:
        values = json.loads(arguments, parse_constant=refuse)
    except (ValueError, TypeError, RecursionError):
        return None
    return values if isinstance(values, dict) else None
