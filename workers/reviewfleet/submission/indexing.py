"""The index that a batch is stored with."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import replace

from reviewfleet.agents.spec import Spec
from reviewfleet.catalogue.index import Index, build_index
from reviewfleet.catalogue.siblings import outline
from reviewfleet.pipeline.rules import orders_in
from reviewfleet.records.paths import value_at
from reviewfleet.records.record import Record


def batch_index(spec: Spec, records: Iterable[Record]) -> Index:
    """Evidence and tools quote it to models, so it holds no text that gives them orders."""
    if not spec.models:
        return build_index(records)
    suspects = set[str]()

    def harmless() -> Iterator[Record]:
        for record in records:
            if orders := orders_in(record.data, spec):
                record = replace(record, data=deepcopy(record.data))
                for *above, last in reversed([finding.steps for finding in orders]):
                    del value_at(record.data, tuple(above))[last]
                suspects.add(outline(record.data))
            yield record

    index = build_index(harmless())
    index.siblings.outlines = [each for each in index.siblings.outlines if each not in suspects]
    return index
