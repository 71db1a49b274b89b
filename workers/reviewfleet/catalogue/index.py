"""The index of a batch: built in one pass, stored once, and read by every check."""

from collections.abc import Iterable

from pydantic import BaseModel

from reviewfleet.catalogue.fields import FieldCounter, FieldIndex
from reviewfleet.catalogue.words import WordCounter, WordIndex
from reviewfleet.records.record import Record


class Index(BaseModel):
    """Bounded in size, however large the catalogue. A lone record's is empty."""

    format: int = 1
    records: int = 0
    fields: FieldIndex = FieldIndex()
    words: WordIndex = WordIndex()


def build_index(records: Iterable[Record]) -> Index:
    fields, words, count = FieldCounter(), WordCounter(), 0
    for record in records:
        count += 1
        fields.add(record)
        words.add(record)
    return Index(records=count, fields=fields.result(), words=words.result()) if count > 1 else Index()
