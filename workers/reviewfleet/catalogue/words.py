"""The words of a catalogue."""

from pydantic import BaseModel

from reviewfleet.records.record import Record


class WordIndex(BaseModel):
    def uses(self, word: str) -> int:
        return 0


class WordCounter:
    def add(self, record: Record) -> None:
        pass

    def result(self) -> WordIndex:
        return WordIndex()
