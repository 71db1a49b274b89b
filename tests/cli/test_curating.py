"""The curator's loop: review, report, apply."""

import json
import shutil

import jsonpatch
import pytest

JSONL = ("--format", "jsonl")
TEXT = "Teh rate of chnage"


def decision(suggested, verdict="accept", record="A", line=1, current=TEXT, file="in.jsonl", **more):
    source = {"file": file, "line": line, "steps": []}
    return {
        "record": record,
        "source": source,
        "path": "note",
        "current": current,
        "suggested": suggested,
        "decision": verdict,
        **more,
    }


def save(rig, decisions, version=1):
    return rig.write(
        "decisions.json", {"format": "reviewfleet-decisions", "version": version, "decisions": decisions}
    )


def decide(jobs, verdict):
    return [
        {
            "job_id": job["job_id"],
            "record": job["record"],
            "source": job["source"],
            "path": path,
            "current": current,
            "suggested": found["suggested_metadata"][path],
            "decision": verdict,
        }
        for job in jobs
        for found in job["findings"]
        if found["fix"] != "unknown"
        for path, current in found["current_metadata"].items()
    ]


def notes(path):
    return [json.loads(line)["note"] for line in path.read_text().splitlines()]


def test_every_format_goes_round_the_loop_and_only_the_typo_changes(local):
    files = {
        "a.json": '{\r\n\t"id": "J",  "note": "Caf\\u00e9s and the local goverment"\r\n}',
        "b.yml": "# kept\nid: NO\nnote: 'Local goverment'  # too\n",
        "c.csv": '\ufeffid;note\r\n007;"Local; goverment"\r\nNA;Fine\r\n',
        "d.xml": "<?xml version='1.0'?>\n<r><!-- kept --><title a='1'>Local goverment &amp; tax</title></r>",
    }
    (local.folder / "in").mkdir()
    for name, text in files.items():
        (local.folder / "in" / name).write_bytes(text.encode())
    jobs = local.run("review", "in", *JSONL, "--output", "board.html").lines
    assert "government" in (local.folder / "board.html").read_text()
    assert local.run("report", "--output", "out.xlsx").code == 0 and (local.folder / "out.xlsx").exists()

    assert local.run("apply", save(local, decide(jobs, "accept"))).code == 0
    for name, text in files.items():
        assert (local.folder / "corrected" / name).read_bytes() == text.replace(
            "goverment", "government"
        ).encode()
        assert (local.folder / "in" / name).read_bytes() == text.encode()


def test_rejected_findings_are_not_raised_again(local):
    records = [{"id": name, "note": "Local goverment"} for name in "AB"]
    first = local.run("review", local.write("in.jsonl", records), *JSONL).lines
    records[0]["note"] += " spending"
    again = local.run(
        "review",
        local.write("in.jsonl", records),
        "--decisions",
        save(local, decide(first[:1], "reject")),
        *JSONL,
    )
    assert [(len(job["findings"]), job["rejected"]) for job in again.lines] == [(0, 1), (1, 0)]
    assert "1 finding rejected before" in again.err


def test_fixes_are_merged_or_refused_and_never_overwritten(local):
    local.write(
        "in.jsonl",
        [
            {"id": "new first row", "note": "x"},
            *({"id": name, "note": TEXT} for name in "ABC"),
            {"id": "D", "note": "Edited"},
        ],
    )
    ran = local.run(
        "apply",
        save(
            local,
            [
                decision("The rate of chnage"),
                decision("Teh rate of change"),
                decision("The rate of chnage", record="B", line=2),
                decision("Ten rate of chnage", record="B", line=2),
                decision("unused", record="C", line=3, value="My own words"),
                decision("No", "reject", record="C", line=3),
                decision("The rate", record="D", line=4),
            ],
        ),
    )
    assert notes(local.folder / "corrected" / "in.jsonl") == [
        "x",
        "The rate of change",
        TEXT,
        "My own words",
        "Edited",
    ]
    assert (
        ran.code == 3
        and ran.err.count("B, note: two accepted") == 2
        and "D, note: the value has changed" in ran.err
    )


def test_originals_are_touched_only_on_request(local):
    original = local.folder / local.write("in.jsonl", [{"id": "A", "note": TEXT}])
    original.chmod(0o640)
    path = save(local, [decision("Fixed")])
    assert local.run("apply", path, "--output-dir", ".").code == 2 and notes(original) == [TEXT]
    assert local.run("apply", path, "--in-place").code == 0
    assert notes(original) == ["Fixed"] and original.stat().st_mode & 0o777 == 0o640
    assert "1 already made" in local.run("apply", path, "--in-place").err


@pytest.mark.parametrize("file", ["in.jsonl", "-"])
def test_a_patch_tests_before_it_replaces(local, file):
    record = {"id": "A", "a/b": {"x.y": TEXT}}
    local.write("in.jsonl", [record])
    assert (
        local.run(
            "apply", save(local, [decision("Fixed", file=file, path='a/b["x.y"]')]), "--patch", "out.json"
        ).code
        == 0
    )
    ((entry),) = json.loads((local.folder / "out.json").read_text())
    assert jsonpatch.apply_patch(record, entry["patch"])["a/b"] == {"x.y": "Fixed"}
    with pytest.raises(jsonpatch.JsonPatchTestFailed):
        jsonpatch.apply_patch({"a/b": {"x.y": "Changed"}}, entry["patch"])


@pytest.mark.parametrize(
    ("decisions", "version", "message"),
    [([], 2, "upgrade"), ([decision("x", "maybe")], 1, "decision 1: decision")],
)
def test_a_bad_decisions_file_is_explained(local, decisions, version, message):
    ran = local.run("apply", save(local, decisions, version))
    assert ran.code == 2 and message in ran.err


def test_every_real_file_is_reviewed_and_corrected_as_it_is(local, corpus):
    # A codebook of 2 MB would take longer than any other test. Large records have tests of their own.
    shutil.copytree(corpus / "formats", local.folder / "formats", ignore=shutil.ignore_patterns("*-big.*"))
    ran = local.run("review", "formats", *JSONL)
    assert ran.code == 0, ran.err
    files = {
        str(path.relative_to(local.folder))
        for path in (local.folder / "formats").rglob("*")
        if path.is_file()
    }
    assert {job["source"]["file"] for job in ran.lines} == files
    assert not [job["record"] for job in ran.lines if job["record"].startswith("formats")]
    accepted = decide(ran.lines, "accept")
    assert f"Applied {len(accepted)} of" in local.run("apply", save(local, accepted)).err


def test_a_fix_follows_its_record_when_look_alike_rows_are_sorted(local):
    local.write(
        "in.csv",
        "title,place,text\nGoverment debt,Kenya,Local goverment\nGoverment debt,Peru,Local goverment\n",
    )
    kenya = local.run("review", "in.csv", *JSONL).lines[:1]
    path = save(local, decide(kenya, "accept"))
    local.write(
        "in.csv",
        "title,place,text\nGoverment debt,Peru,Local goverment\nGoverment debt,Kenya,Local goverment\n",
    )
    assert local.run("apply", path).code == 0
    assert (local.folder / "corrected" / "in.csv").read_text().splitlines()[1:] == [
        "Goverment debt,Peru,Local goverment",
        "Government debt,Kenya,Local government",
    ]

    local.write(
        "in.csv", "title,place,text\nGovernment debt,Kenya,Local government\n"
    )  # Its label is corrected too.
    assert "2 already made" in local.run("apply", path).err
