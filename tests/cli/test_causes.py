import io
import json
import os
import re
from pathlib import Path

from rich.console import Console

from catalogues import dataset
from reviewfleet.cli import meter
from reviewfleet.config import Config
from reviewfleet.curation.ledger import Ledger
from reviewfleet.report import cores
from reviewfleet.report.checking import Checker, locate, read_catalogue, spec_of_checks

RECORDS = [dataset(n, licence="" if n < 5 else "CC0-1.0") for n in range(8)] + [
    dataset(8, licence="CC0-1.0", title="Local goverment")
]


def test_check_prints_a_cause_once_and_lists_its_places_on_request(local):
    path = local.write("in.jsonl", RECORDS)
    ran = local.run("check", path)
    first, second = ran.out.splitlines()
    cause = re.fullmatch(
        r"5 records: error: The record has no licence. \(licence; --cause (\w+) lists them\) \[gap]", first
    )
    assert ran.code == 1 and cause and "in.jsonl:9:" in second
    assert "Inferred: title at 'title', description at 'description', licence at 'licence'" in ran.err

    assert [
        line.split(":")[1] for line in local.run("check", path, "--cause", cause[1]).out.splitlines()
    ] == list("12345")
    assert len(local.run("check", path, "--all").out.splitlines()) == 6
    assert "no cause of these findings has that id" in local.run("check", path, "--cause", "gpa").err


def test_a_fleet_gets_the_curators_concepts_and_report_lists_a_cause(fleet):
    fleet.worker()
    fleet.configure(concepts={"publisher": "office", "contact": "clerk"})
    path = fleet.write("in.jsonl", [each | {"office": "Parks" * (n > 0)} for n, each in enumerate(RECORDS)])
    ran = fleet.run("review", path, "--manifest", "checks.yml")
    assert "5 times in 5 records" in ran.out and "The record has no publisher." in ran.out
    assert "the contact is at 'clerk', but no record has such a key" in ran.err

    listed = fleet.run("report", "--cause", "gap").out
    assert listed.count("The record has no licence.") == 5 and "goverment" not in listed

    (shown,) = json.loads(fleet.run("concepts", path, "--format", "json").out)
    assert shown["concepts"]["publisher"] == {"keys": ["office"], "source": "set", "filled": 8, "of": 9}
    assert shown["concepts"]["period"]["source"] == "not known"
    fleet.configure(concepts={"publsher": "office"})
    assert "publisher" in fleet.run("concepts", path).err


def test_the_results_do_not_depend_on_the_cores_and_a_terminal_sees_progress(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, record in enumerate(RECORDS):
        Path(f"{number}.json").write_text(json.dumps(record))
    entries, stages = read_catalogue(["."]).entries, []

    def run(count):
        monkeypatch.setattr(cores, "_cores", lambda: count)
        results = Checker(entries, entries, spec_of_checks(), Config(), Ledger.load()).run(
            {}, lambda *now: stages.append(now)
        )
        locate(results, None, None)
        return [each.to_json() for each in results]

    monkeypatch.setattr(cores, "_SHARE", 100)
    assert run(3) == run(1) and sum(len(each["findings"]) for each in run(2)) == 6
    assert stages[-1] == ("Checking", 9, 9)
    assert (
        len({*cores.on_all_cores(lambda some: [os.getpid()] * len(some), range(9), [99] * 9)} - {os.getpid()})
        > 0
    )

    monkeypatch.setattr(meter, "_SHOWN_FROM", 0)
    monkeypatch.setattr(meter, "messages", Console(file=(shown := io.StringIO()), force_terminal=True))
    with meter.meter() as progress:
        progress("Checking", 1200, 2153)
    assert "Checking: 1,200 of 2,153 records" in shown.getvalue()
