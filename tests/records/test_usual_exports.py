"""Files as portals and people really save them, through `check`, `review` and `apply`."""

import json
import re
import shutil
from pathlib import Path

import yaml

INPUTS = Path(__file__).parent / "inputs"
TYPOS = {
    "eml-inline-elements.xml": {
        "populaton": "population",
        "descibed": "described",
        "goverment": "government",
    },
    "stac-collections-page.json": {"mountians": "mountains", "satelite": "satellite"},
    "zenodo-search-page.json": {"populaton": "population", "measurments": "measurements"},
    "datacite-search-page.json": {"measurments": "measurements", "goverment": "government"},
    "oai-control-character.xml": {"houshold": "household", "goverment": "government"},
    "dcat-us-trailing-comma.json": {"goverment": "government", "populaton": "population"},
    "front-matter-repeated-key.md": {"populaton": "population"},
    "CITATION.cff": {"populaton": "population"},
    "windows-1250.csv": {"populaton": "population"},
}
FAULTS = {
    "stac-collections-page.json": "one page of a longer list",
    "zenodo-search-page.json": "only 2 of its 340 records",
    "datacite-search-page.json": "only 2 of its 512 records",
    "oai-control-character.xml": "U+0003",
    "dcat-us-trailing-comma.json": "remove the comma",
}


def test_each_fault_is_named_and_only_the_typos_are_changed(local):
    for name in TYPOS:
        shutil.copy(INPUTS / name, local.folder)
    run = local.run("review", *TYPOS, "--format", "jsonl")
    assert run.code == 3 and "'£ódŸ', 'Wroc³aw' are in doubt" in " ".join(run.err.split())
    errors = {job["source"]["file"]: job["error"] for job in run.lines if job["error"]}
    assert errors.keys() == FAULTS.keys() and all(FAULTS[name] in error for name, error in errors.items())
    found = [(job, finding) for job in run.lines for finding in job["findings"] or ()]
    assert [each["current_metadata"] for _, each in found if each["rule"] == "repeated_key"] == [
        {"unit": "loans per thousand people"}
    ]
    decisions = [
        {"record": job["record"], "source": job["source"], "decision": "accept", "path": path}
        | {"current": current, "suggested": finding["suggested_metadata"][path]}
        for job, finding in found
        for path, current in finding["current_metadata"].items()
        if finding["fix"] == "exact"
    ]
    saved = local.write(
        "decided.json", {"format": "reviewfleet-decisions", "version": 1, "decisions": decisions}
    )
    assert local.run("apply", saved, "--in-place").code == 0
    for name, typos in TYPOS.items():
        expected = (INPUTS / name).read_bytes()
        for wrong, right in typos.items():
            expected = expected.replace(wrong.encode(), right.encode())
        assert (local.folder / name).read_bytes() == expected, name
    refused = local.run("review", saved)
    assert refused.code == 2 and "own files (a decisions file)" in " ".join(refused.err.split())


def test_the_pieces_of_a_word_that_a_tag_cuts_are_no_typos(local):
    text = "<r><p>Each <b>O</b>bservation of the <i>boundarie</i>s by the goverment</p></r>"
    (local.folder / "a.xml").write_text(text)
    (result,) = json.loads(local.run("check", "a.xml", "--possible", "--format", "json").out)
    assert [edit["wrong"] for finding in result["findings"] for edit in finding["edits"]] == ["goverment"]


def test_the_hook_is_handed_a_citation_file():
    (hook,) = yaml.safe_load((INPUTS.parents[2] / ".pre-commit-hooks.yaml").read_text())
    assert re.search(hook["files"], "CITATION.cff") and not re.search(hook["exclude"], "CITATION.cff")
