"""The index of a batch: built in one pass, stored once, and read by every check."""

from collections.abc import Iterable

from pydantic import BaseModel

from reviewfleet.catalogue.fields import FieldCounter, FieldIndex
from reviewfleet.catalogue.siblings import SiblingIndex
from reviewfleet.catalogue.words import WordCounter, WordIndex
from reviewfleet.records.record import Record


class Index(BaseModel):
    """Bounded in size, however large the catalogue. A lone record's is empty."""

    format: int = 1
    records: int = 0
    fields: FieldIndex = FieldIndex()
    words: WordIndex = WordIndex()
    siblings: SiblingIndex = SiblingIndex()


def build_index(records: Iterable[Record]) -> Index:
    fields, words, siblings, count = FieldCounter(), WordCounter(), SiblingIndex(), 0
    for record in records:
        count += 1
        for counter in (fields, words, siblings):
            counter.add(record)
    if count < 2:
        return Index()
    return Index(records=count, fields=fields.result(), words=words.result(), siblings=siblings)
