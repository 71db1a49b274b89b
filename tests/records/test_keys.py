import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewfleet.curation.roster import Roster, identity
from reviewfleet.records.keys import with_keys
from reviewfleet.records.reading import read_records
from reviewfleet.records.record import Record, Source

UUID = "0b9f3c1e-52a7-4d08-9c3b-7e6a1f2d4c5{}".format
ROWS = [
    {"agency": "Harbour Office", "notes": "Counted by the local goverment each spring.", "unit": "boats"},
    {"agency": "Harbour Office", "notes": "Paid by the central goverment each quarter.", "unit": "euros"},
    {"agency": "Roads Office", "notes": "Surveyed for the region each year.", "unit": "kilometres"},
]


def keyed(**files):
    records = [
        Record(data, "label", Source(name, at)) for name in files for at, data in enumerate(files[name])
    ]
    return with_keys(records, Path())


def keys(**files):
    return [each.key for each in keyed(**files)]


def test_the_first_form_that_no_other_record_has_is_the_key():
    assert keys(a=[{"title": "T", "identifier": "x", "id": UUID(1)}, {"identifier": "x", "id": "y"}]) == [
        f"id:{UUID(1)}",
        "id:y",
    ]
    assert keys(a=[{"series_description": {"idno": "POP"}}], b=[{"title": "T", "theme": {"id": "econ"}}]) == [
        "id:POP",
        "file:b",
    ]
    assert keys(a=[{"id": "same"}], b=[{"id": "same"}]) == ["file:a#id:same", "file:b#id:same"]


@pytest.mark.parametrize("own", [1, "1.2", "_:b0", "./", "#dataset", "N/A", "TBD"])
def test_an_id_that_other_files_use_too_is_no_key_alone(own):
    assert keys(a=[{"id": own}]) != keys(b=[{"id": own}])


def test_xml_records_go_by_their_harvest_or_their_own_identifier(tmp_path):
    (tmp_path / "oai.xml").write_text(
        "<OAI-PMH><ListRecords><record><header><identifier>oai:x:1</identifier></header>"
        "<metadata><dc><title>T</title></dc></metadata></record></ListRecords></OAI-PMH>"
    )
    (tmp_path / "iso.xml").write_text(
        "<MD_Metadata><fileIdentifier><CharacterString>abc</CharacterString></fileIdentifier></MD_Metadata>"
    )
    assert [each.key for each in with_keys(list(read_records([str(tmp_path)])), tmp_path)] == [
        "id:abc",
        "id:oai:x:1",
    ]


def test_a_file_has_one_key_however_it_is_named(clean_environment, tmp_path):
    (tmp_path / "a#b.json").write_text(json.dumps({"title": "T"}))
    names = ("a#b.json", "./a#b.json", str(tmp_path / "a#b.json"), ".")
    assert {with_keys(list(read_records([name])), Path())[0].key for name in names} == {"file:a%23b.json"}


FIELDS = st.dictionaries(
    st.sampled_from(["id", "idno", "title", "note"]), st.sampled_from([1, "1", "x", "x#id:x", ""])
)


@given(
    st.dictionaries(st.sampled_from(["a", "a#id:x", "b", "-"]), st.lists(FIELDS, max_size=5)), st.randoms()
)
def test_no_two_records_share_a_key_and_sorting_changes_none(files, random):
    def pairs(some):
        return sorted((each.key, each.file, json.dumps(each.data)) for each in keyed(**some))

    assert len(set(keys(**files))) == sum(map(len, files.values())) and all(keys(**files))
    assert pairs(files) == pairs({name: random.sample(rows, len(rows)) for name, rows in files.items()})


def test_an_edited_row_is_known_again_and_a_deleted_one_is_not_taken_for_its_neighbour(clean_environment):
    first = identity(keyed(a=ROWS)[0])
    edited = keyed(a=[*ROWS[1:], ROWS[0] | {"notes": "Counted by the local government each spring."}])
    assert Roster(edited).successors([first]) == {first: identity(edited[2])}
    assert Roster(keyed(a=ROWS[1:])).successors([first]) == {}


def test_a_record_follows_its_file_only_if_that_has_moved_or_is_a_corrected_copy(clean_environment):
    stored = identity(keyed(a=ROWS)[0])
    assert Roster(keyed(b=ROWS)).successors([stored])
    Path("a").touch()
    assert not Roster(keyed(b=ROWS)).successors([stored])
    assert Roster(keyed(**{"corrected/a": ROWS})).successors([stored])
