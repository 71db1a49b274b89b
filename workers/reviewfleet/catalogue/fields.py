"""The fields of a catalogue."""

from typing import Any

from pydantic import BaseModel

from reviewfleet.records.paths import Steps
from reviewfleet.records.record import Record


class FieldIndex(BaseModel):
    def describe(self, steps: Steps) -> dict[str, Any]:
        return {}


class FieldCounter:
    def add(self, record: Record) -> None:
        pass

    def result(self) -> FieldIndex:
        return FieldIndex()
