"""What reviewfleet writes, or is configured by, is never read as records."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from reviewfleet.errors import InputError
from reviewfleet.records.reading import read_records, record_files, refuse_own_files

RECORD = {"id": "a", "title": "Resident populaton"}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("REVIEWFLEET_CONFIG", raising=False)
    monkeypatch.chdir(tmp_path)


def save(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content))
    return name


def files_read(*paths):
    return [entry.source.file for entry in read_records(paths)]


def test_all_that_the_commands_write_is_skipped_and_named(local, monkeypatch, caplog):
    local.write("a.json", RECORD)
    assert (
        local.run(
            "review", "a.json", "--baseline", "known.jsonl", "--update-baseline", "--output", "report.json"
        ).code
        == 0
    )
    for kind in ("csv", "xlsx"):
        assert local.run("report", "--output", f"report.{kind}").code == 0
    for form in ("json", "sarif"):
        (local.folder / f"{form}.json").write_text(local.run("check", "a.json", "--format", form).out)
    (job,) = json.loads((local.folder / "report.json").read_text())
    decision = {"record": "a", "job_id": job["job_id"], "source": job["source"], "path": "title"}
    decision |= {"current": RECORD["title"], "suggested": "Resident population", "decision": "accept"}
    local.write("decided.json", {"decisions": [decision], "format": "reviewfleet-decisions", "version": 1})
    assert (
        local.run("apply", "decided.json").code
        == local.run("apply", "decided.json", "--patch", "p.json").code
        == 0
    )
    monkeypatch.chdir(local.folder)
    assert files_read(".") == ["a.json"]
    own, copies = caplog.messages[:2]
    for named in (
        "known.jsonl (a baseline",
        "report.xlsx (a report)",
        "p.json (a patch)",
        "decided.json (a decisions",
    ):
        assert named in own
    assert "corrected/a.json" in copies
    assert files_read("corrected") == files_read("corrected/a.json") == ["corrected/a.json"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("pushed.jsonl", {"format": "reviewfleet-receipt", "version": 1}),
        ("run.json", {"format": "reviewfleet-eval", "version": 1, "scores": []}),
        ("cases.jsonl", {"id": "c", "record": RECORD, "path": "title", "wrong": "a", "right": "b"}),
        ("team.yml", "# Ours.\nagents_manifest: []\n"),
        ("clean.csv", "\ufeffrecord;job_id;status;path;detected_issue;current;suggested\r\n"),
        ("reviewfleet.decisions", ""),
        ("sub/reviewfleet.yml", "part_size: 2000"),
    ],
)
def test_one_that_is_named_is_refused_by_review_and_passed_over_by_a_hook(name, content, caplog):
    save("a.json", RECORD), save(name, content)
    assert files_read(".") == ["a.json"]
    assert record_files([name, "a.json"]) == (["a.json"], [])
    assert [f"are skipped: {name} (" in message for message in caplog.messages] == [True, True]
    with pytest.raises(InputError, match="one of reviewfleet's own files"):
        refuse_own_files(["a.json", name])


def test_what_the_configuration_names_is_skipped(monkeypatch):
    monkeypatch.setenv(
        "REVIEWFLEET_CONFIG", save("etc/house.yml", "schema: a.json\nwords: w.csv\npolicy: p.yml")
    )
    save("etc/a.json", {"$ref": "parts/b.json#/x"}), save("etc/parts/b.json", {"x": {"$ref": "../a.json"}})
    save("etc/w.csv", "word"), save("etc/p.yml", "rules: []")
    assert files_read(save("a.json", RECORD), ".") == ["a.json"]


def test_records_that_only_resemble_them_are_read():
    save(
        "a.json",
        {"record": "7", "source": "Census", "format": "csv", "description": '"format": "reviewfleet-x"'},
    )
    save("b.csv", "record,status,path\n1,done,x\n"), save("corrected/new.json", RECORD)
    assert files_read(".") == ["a.json", "b.csv", "corrected/new.json"]


def test_copies_are_known_by_their_list_and_never_by_their_folders_name():
    for name in ("data/a.json", "corrected/a.json", "out/a.json", "out/mine.json"):
        save(name, RECORD)
    save("out/.reviewfleet-copies", {"copies": {"a.json": {}}})
    assert files_read(".") == ["corrected/a.json", "data/a.json", "out/mine.json"]


def test_the_file_that_output_is_sent_to_is_skipped():
    save("a.json", RECORD)
    with Path("out.json").open("w") as out:
        command = [sys.executable, "-m", "reviewfleet", "check", ".", "--format", "json"]
        assert subprocess.run(command, stdout=out).returncode == 1
    assert [each["record"] for each in json.loads(Path("out.json").read_text())] == ["a"]
