"""A decision on a field's whole value, which is what `apply` and `push` carry out."""

from operator import not_
from typing import Any, Literal

from pydantic import BaseModel, Field, field_validator

from reviewfleet.findings.proposal import same
from reviewfleet.records.paths import parse_path


class Place(BaseModel):
    file: str
    line: int | None = None
    steps: tuple[str | int, ...] = ()
    content: str | None = None
    traits: str = ""
    encoding: str | None = None
    two_columns: str | None = None


class Decision(BaseModel):
    job_id: str = ""
    record: str
    key: str = ""
    has_namesakes: bool = False  # Other records of its file had its label.
    source: Place | None = None
    path: str
    current: Any
    suggested: Any
    decision: Literal["accept", "reject"]
    value: Any = None  # Given only if the curator edited the suggestion.
    empties: bool = Field(default=False, exclude_if=not_)  # A blank value is what the curator means.
    issue_category: str | None = None
    rule: str | None = None

    @field_validator("path")
    @classmethod
    def _is_a_key_path(cls, path: str) -> str:
        if not parse_path(path):
            raise ValueError("it is empty")
        return path

    @property
    def new_value(self) -> Any:
        return self.value if "value" in self.model_fields_set else self.suggested

    @property
    def has_no_fix(self) -> bool:
        return same(self.current, self.suggested)

    @property
    def needs_value(self) -> bool:
        """The finding knows no fix, and the curator has given none."""
        value = self.new_value
        is_blank = value in (None, [], {}) or (isinstance(value, str) and not value.strip())
        return self.has_no_fix and ((is_blank and not self.empties) or same(value, self.current))
