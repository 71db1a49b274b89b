"""Lists in shapes that no one server defines: each gives its records, and a page says that it is one."""

import json

import pytest

from reviewfleet.records.formats.pages import SavedPage
from reviewfleet.records.reading import read_records
from reviewfleet.records.record import Record

TWO = [{"id": "roads", "title": "Roads"}, {"id": "rivers", "title": "Rivers"}]
ROWS = "<row><id>roads</id><note>{}</note></row><row><id>rivers</id><note>Water</note></row>"


def read(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    entries = list(read_records([str(tmp_path / name)]))
    return [each.label for each in entries if isinstance(each, Record)], [
        type(each) for each in entries if not isinstance(each, Record)
    ]


@pytest.mark.parametrize(
    "page",
    [
        {"hits": 90, "took": 3, "items": TWO},
        {"version": "6", "hitCount": 90, "resultList": {"result": TWO}},
        {"header": {"numFound": 90}, "results": TWO},
        {"pager": {"page": 1, "total": 90}, "dataSets": TWO},
        {"total": "90", "results": {each["id"]: each for each in TWO}},
        {"id": "search", "type": "searchset", "total": 90, "entry": TWO},
        {"startAt": 0, "isLast": False, "values": TWO},
        {"records": TWO, "offset": "token"},
        {"id": None, "_embedded": {"found": {"_embedded": {"objects": TWO}, "page": {"totalElements": 90}}}},
    ],
)
def test_a_page_of_json(tmp_path, page):
    assert read(tmp_path, "a.json", json.dumps(page)) == (["roads", "rivers"], [SavedPage])


def test_a_list_in_xml(tmp_path):
    assert read(tmp_path, "a.xml", f"<all>{ROWS.format('Tar')}</all>") == (["roads", "rivers"], [])
    assert read(tmp_path, "a.xml", f'<all numFound="90">{ROWS.format("Tar")}</all>') == (
        ["roads", "rivers"],
        [SavedPage],
    )
    assert read(tmp_path, "a.xml", f"<all>{ROWS.format('R&D')}</all>")[0] == ["rivers"]
    assert len(read(tmp_path, "a.xml", f"<all>{ROWS.format('Tar').replace('row', 'field')}</all>")[0]) == 1


def test_a_missing_brace_costs_only_its_own_record(tmp_path):
    text = '[\n {"id": "roads"},\n {"id": "signs",\n {"id": "rivers"}\n]'
    assert read(tmp_path, "a.json", text)[0] == ["roads", "rivers"]
