from reviewfleet.catalogue.index import build_index
from reviewfleet.records.record import Record


def test_fields_that_tie_keep_the_records_order_so_every_run_has_the_same_index():
    names = ["title", "unit", "source", "notes", "topic", "licence", "owner", "region", "period", "method"]
    index = build_index(Record(dict.fromkeys(names, label), label) for label in ("rain", "snow"))
    assert list(index.fields.by_name) == names
