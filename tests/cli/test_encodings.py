"""Files and terminals that are not Unicode."""

import json
from pathlib import Path

from reviewfleet.records.reading import read_records

INPUTS = Path(__file__).parent / "inputs"


def test_apply_corrects_a_file_in_the_encoding_that_its_review_was_given(local):
    raw = "title\nResident populaton of Łódź\n".encode("cp1250")
    (local.folder / "a.csv").write_bytes(raw)
    reviewed = local.run("review", "a.csv", "--encoding", "windows-1250", "--format", "jsonl")
    assert "a.csv is not Unicode, and is read as cp1250" in reviewed.err
    [job] = reviewed.lines
    decision = {
        "record": job["record"],
        "source": job["source"],
        "path": "title",
        "current": job["findings"][0]["current_metadata"]["title"],
        "suggested": job["findings"][0]["suggested_metadata"]["title"],
        "decision": "accept",
    }
    saved = {"format": "reviewfleet-decisions", "version": 1, "decisions": [decision]}
    assert local.run("apply", local.write("decisions.json", saved), "--output-dir", "one").code == 0
    del decision["source"]["encoding"]
    assert local.run("apply", local.write("decisions.json", saved), "--encoding", "cp1250").code == 0
    for folder in ("one", "corrected"):
        assert (local.folder / folder / "a.csv").read_bytes() == raw.replace(b"populaton", b"population")


def test_a_narrow_standard_output_gets_every_result(local):
    narrow = {"env": {"PYTHONIOENCODING": "cp1252"}, "encoding": "cp1252"}
    table = local.run("review", str(INPUTS), **narrow)
    assert table.code == 0 and r"population of \u0141ód\u017a" in table.out
    assert "shift-jis.csv is not Unicode, and is read as cp932" in table.err
    listed = local.run("review", str(INPUTS), "--format", "json", **narrow).out
    assert listed.isascii()
    assert {job["record"] for job in json.loads(listed)} == {"A01", "1"}
    assert "Resident population of Łódź" in str(json.loads(listed))


def test_the_shift_jis_sample_has_its_title():
    (record,) = read_records([str(INPUTS / "shift-jis.csv")])
    assert record.data["title"] == "人口統計の調査結果"
