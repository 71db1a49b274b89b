"""Conditions on a tool call's arguments."""

import re
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, StrictBool, model_validator

Scalar = StrictBool | int | float | str | None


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
