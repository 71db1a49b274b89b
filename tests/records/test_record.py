import datetime

import pytest

from reviewfleet.errors import InputError
from reviewfleet.records.record import Source, as_record
from reviewfleet.records.values import MAX_DEPTH, MAX_RECORD_BYTES


def nested(levels):
    value = 1
    for _ in range(levels):
        value = {"a": value}
    return value


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ([{"a": 1}], "must be a JSON object, not a list"),
        ("42", "not a number"),
        ({}, "empty"),
        (" ", "empty"),
        ('{"a": 1,\n"b": }', "line 2 of the record: not valid JSON"),
        ({"a": [{1: "x"}]}, r"a\[0\] has the key 1"),
        ({"a": {"b": {1, 2}}}, "a.b is of type set"),
        ({"a": float("inf")}, "a is infinite"),
        ({"a": "\ud83d"}, "a holds half of a Unicode character"),
        (nested(MAX_DEPTH + 1), "100 levels"),
        pytest.param("[" * 100_000, "100 levels", id="brackets"),
    ],
)
def test_a_bad_record_is_refused_with_its_cause(metadata, message):
    with pytest.raises(InputError, match=message):
        as_record(metadata)


def test_a_record_at_the_depth_limit_is_taken():
    as_record(nested(MAX_DEPTH))


def test_a_record_that_holds_itself_is_refused():
    record = {}
    record["self"] = record
    with pytest.raises(InputError, match="100 levels"):
        as_record(record)


def test_an_oversized_record_is_refused():
    with pytest.raises(InputError, match="64 MB"):
        as_record({"a": ["x" * (MAX_RECORD_BYTES // 64)] * 65})


def test_values_from_a_data_frame_become_json():
    record = as_record({"unit": float("nan"), "day": datetime.date(2020, 1, 2), "years": (1, 2)})
    assert record.data == {"unit": None, "day": "2020-01-02", "years": [1, 2]}


def test_later_changes_by_the_caller_do_not_reach_the_record():
    metadata = {"tags": ["a"]}
    record = as_record(metadata)
    metadata["tags"].append("b")
    assert record.data == {"tags": ["a"]}


@pytest.mark.parametrize(
    ("metadata", "label"),
    [
        ({"title": "Rain", "identifier": "R-1"}, "R-1"),
        ({"id": "", "dct:title": "Rain\n\x1bfall"}, "Rain fall"),
        ({"series_description": {"name": "Rain", "idno": "R-1"}}, "R-1"),
        ({"doc_desc": {"idno": "DDI-1"}, "study_desc": {"title_statement": {"idno": "S-1"}}}, "S-1"),
        ({"Name": "Rain", "project": {"id": "P"}}, "Rain"),
        ({"publisher": {"name": "Met Office"}}, "untitled record"),
    ],
)
def test_a_record_is_labelled_by_its_own_identifier_or_title(metadata, label):
    assert as_record(metadata).label == label


def test_a_stored_source_has_an_encoding_only_if_one_was_named():
    assert Source("a.json", 3, ("dataset", 1)).to_json() == {
        "file": "a.json",
        "line": 3,
        "steps": ["dataset", 1],
    }
    assert Source("a.csv", encoding="cp1250").to_json()["encoding"] == "cp1250"
