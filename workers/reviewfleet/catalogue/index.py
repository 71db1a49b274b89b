"""The index of a batch: built in one pass, stored once, and read by every check."""

from collections.abc import Callable, Iterable
from operator import not_

from pydantic import BaseModel, Field

from reviewfleet.catalogue.agreements import AgreementCounter, AgreementIndex
from reviewfleet.catalogue.cells import cells, rows
from reviewfleet.catalogue.concepts import ConceptIndex, index_concepts
from reviewfleet.catalogue.examples import Examples
from reviewfleet.catalogue.fields import FieldCounter, FieldIndex
from reviewfleet.catalogue.shapes import ShapeIndex, index_shapes
from reviewfleet.catalogue.siblings import SiblingIndex
from reviewfleet.catalogue.translations import TranslationIndex, index_translations
from reviewfleet.catalogue.words import WordCounter, WordIndex
from reviewfleet.records.concepts import Mapping
from reviewfleet.records.record import Record


class Index(BaseModel):
    """It grows with the number of fields, but its values and words are bounded. A lone record's is empty."""

    format: int = 1
    records: int = 0
    fields: FieldIndex = FieldIndex()
    agreements: AgreementIndex = AgreementIndex()
    words: WordIndex = WordIndex()
    siblings: SiblingIndex = SiblingIndex()
    shapes: ShapeIndex = ShapeIndex()
    concepts: ConceptIndex = ConceptIndex()
    translations: TranslationIndex = Field(default=TranslationIndex(), exclude_if=not_)
    examples: dict[str, Examples] = Field(default={}, exclude_if=not_)  # By dialect, and only for `--fill`.


def build_index(
    records: Iterable[Record],
    concepts: Mapping | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Index:
    """`concepts` are the routes that the curator has set."""
    every = list(records)
    if len(every) < 2:
        return Index()
    fields, agreements, words, siblings = FieldCounter(), AgreementCounter(), WordCounter(), SiblingIndex()
    for done, record in enumerate(every):
        if progress:
            progress(done, len(every))
        filled = cells(record.data)
        fields.add(record.label, filled)
        agreements.add(rows(filled))
        words.add(filled)
        siblings.add(record)
    counted, said = fields.result(), words.result()
    return Index(
        records=len(every),
        fields=counted,
        agreements=agreements.result(counted.by_name),
        words=said,
        siblings=siblings,
        shapes=index_shapes(every),
        concepts=index_concepts(every, concepts or {}),
        translations=index_translations(every, said.uses),
    )
