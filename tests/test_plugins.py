"""The examples of docs/how-to/add-a-rule.md, as a user would try them."""

import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from rig import ROOT
from team import RESULT, record

RULES, FORMAT, CONNECTOR = re.findall(
    r"(?s)```python\n(.*?)```", (ROOT / "docs/how-to/add-a-rule.md").read_text()
)
JSONL = ("--format", "jsonl")
RECORDS = [
    {"id": "A", "title": "HARBOUR TRAFFIC", "licence": "ODbL"},
    {"id": "B", "title": "River depth", "licence": "ODbL"},
    {"id": "C", "title": "Rainfall"},
]


def plug_in(rig, source, **settings):
    rig.write("house.py", source)
    rig.configure(plugins=["house"], **settings)


def found(ran):
    return [
        [(each["rule"], each["fix"], each["suggested_metadata"]) for each in job["findings"]]
        for job in ran.lines
    ]


def accept_everywhere(rig, wrong, right):
    said = {"decision": "accept", "wrong": wrong, "right": right, "who": "Ana"}
    rig.write("reviewfleet.decisions", json.dumps(said))


def test_a_rule_runs_in_check_and_review_and_its_fix_is_applied(local):
    plug_in(local, RULES)
    path = local.write("in.jsonl", RECORDS)
    for command in ("check", "review"):
        assert found(local.run(command, path, *JSONL)) == [
            [("shouting_title", "exact", {"title": "Harbour traffic"})],
            [],
            [("no_licence", "guess", {"licence": "ODbL"})],
        ]
    assert local.run("report", "--output", "board.html").code == 0
    assert "shouting_title" in (local.folder / "board.html").read_text()
    accept_everywhere(local, "HARBOUR", "Harbour")
    assert (
        local.run("apply").code == 0
        and "Harbour TRAFFIC" in (local.folder / "corrected/in.jsonl").read_text()
    )
    assert "A title is written in capitals." in local.run("check", path, "--format", "sarif").out

    plug_in(local, RULES, rules={"no_licence": "off", "gap": "off", "shouting_title": {"except": ["title"]}})
    assert found(local.run("check", path, *JSONL)) == [[], [], []]


def test_a_rule_that_raises_fails_only_its_record_also_in_a_pack(fleet):
    plug_in(fleet, RULES)
    fleet.worker()
    path = fleet.write("in.jsonl", [record(1, title="RAIN"), record(2, title=7), record(3, title="Rain")])
    for command in ("check", "review"):
        ran = fleet.run(command, path, *JSONL)
        assert ran.code == 3 and [job["status"] for job in ran.lines] == ["done", "failed", "done"]
        assert "the rule shouting_title failed (house.py, line 7): AttributeError" in ran.lines[1]["error"]
        assert ran.lines[0]["findings"][-1]["rule"] == "shouting_title"
    assert ran.lines[2]["findings"] == RESULT
    assert "[failed_rule]" in fleet.run("check", path).out


def test_a_fleet_that_lacks_a_rule_says_so_before_it_starts(fleet, model):
    fleet.worker()
    plug_in(fleet, RULES)
    ran = fleet.run("review", path := fleet.write("in.jsonl", RECORDS))
    assert ran.code == 2 and "the workers lack the rule shouting_title, no_licence" in ran.err
    assert not fleet.run("batches", *JSONL).lines
    fleet.worker()  # The first leaves the batch to this one.
    assert found(fleet.run("review", path, *JSONL))[0][0][0] == "shouting_title"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("yield 'wrong'", "it yielded a str, and not a reviewfleet.Finding"),
        ("yield Finding('title', 'Bad.', severity=9)", "severity"),
        ("yield Finding('title', 'Bad.', suggestion={1})", "not JSON serializable"),
        ("yield Finding('title', 'Bad.', evidence='See it.')", "its evidence is not"),
        ("raise SystemExit; yield", "SystemExit"),
        ("yield Finding('title.en', 'Bad.', suggestion='x')", "no place for title.en"),
    ],
)
def test_what_a_rule_gets_wrong_is_named(local, body, message):
    plug_in(local, f"from reviewfleet import Finding, rule\n@rule\ndef mine(record, catalogue):\n    {body}")
    ran = local.run("check", local.write("in.jsonl", RECORDS[:1]))
    assert ran.code == 3 and "the rule mine failed" in ran.out and message in ran.out


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import nowhere", "can't import 'house'"),
        (RULES.replace("no_licence", "placeholder"), "a rule named placeholder"),
        (RULES.replace("@rule", ""), "registers no rule, format or connector"),
        (RULES.replace("no_licence", "shouting_title"), "defines the rule shouting_title twice"),
        (RULES.replace("yield", "return"), "has no `yield`"),
        (CONNECTOR.replace("id_of", "name_of"), "lacks the method id_of"),
    ],
    ids=["import", "name", "nothing", "twice", "return", "abstract"],
)
def test_a_broken_plug_in_stops_the_command(local, source, message):
    plug_in(local, source)
    ran = local.run("check", local.write("in.jsonl", RECORDS))
    assert ran.code == 2 and message in ran.err


def test_a_plug_in_that_another_module_hides_stops_the_command(local):
    local.write("email.py", RULES)
    local.configure(plugins=["email"])
    ran = local.run("check", local.write("in.jsonl", RECORDS))
    assert ran.code == 2 and "another module named email" in ran.err


def test_a_nested_fix_brings_its_missing_parents_and_a_print_stays_out_of_the_results(local):
    body = "print('hi'); yield Finding(['meta', 'lang'], 'No language.', suggestion='en')"
    plug_in(local, f"from reviewfleet import Finding, rule\n@rule\ndef mine(record, catalogue):\n    {body}")
    records = [{"id": "A"}, {"id": "B", "meta": None}, {"id": "C", "meta": {"by": "Ana"}}]
    ran = local.run("check", local.write("in.jsonl", records), *JSONL)
    whole = [("mine", "exact", {"meta": {"lang": "en"}})]
    assert found(ran) == [whole, whole, [("mine", "exact", {"meta.lang": "en"})]]


@pytest.mark.plain_processes
def test_a_format_and_a_connector_come_from_an_installed_package(local):
    class Shelf(BaseHTTPRequestHandler):
        def do_GET(self):
            pages = {
                "/records": {"ids": ["A"], "total": 2, "next": "A"},
                "/records?after=A": {"ids": ["B"], "total": 2},
            }
            self.send_response(200)
            self.end_headers()
            self.wfile.write(
                json.dumps(pages.get(self.path) or {"id": self.path[-1], "status": "failed"}).encode()
            )

    local.write("site/house.py", FORMAT + CONNECTOR)
    local.write("site/house-1.dist-info/METADATA", "Name: house\nVersion: 1\n")
    local.write("site/house-1.dist-info/entry_points.txt", "[reviewfleet.plugins]\nhouse = house\n")
    local.env["PYTHONPATH"] = os.pathsep.join([str(local.folder / "site"), local.env.get("PYTHONPATH", "")])
    with HTTPServer(("127.0.0.1", 0), Shelf) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        ran = local.run("pull", f"shelf+http://127.0.0.1:{server.server_port}", "--output", "shelf.jsonl")
        server.shutdown()
    pulled = [json.loads(line) for line in (local.folder / "shelf.jsonl").read_text().splitlines()]
    assert ran.code == 0 and pulled == [{"id": each, "status": "failed"} for each in "AB"]
    local.write("in.bars", "A|Rivers\nB|Local goverment\n")
    assert local.run("check", "in.bars").out.startswith("in.bars:2:9: error: 'goverment'")


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (FORMAT, "A|Rivers\r\nB|Local government\r\n"),
        (FORMAT.replace('"".join(lines)', '"".join(lines).replace("Rivers", "Lakes")'), None),
        (FORMAT.replace("read, write)", "read)"), None),
    ],
    ids=["sound", "damaging", "only reading"],
)
def test_a_formats_fix_is_written_only_if_nothing_else_changes(local, source, text):
    plug_in(local, source)
    local.write("in.bars", "A|Rivers\r\nB|Local goverment\r\n")
    decision = {"record": "B", "source": {"file": "in.bars"}, "path": "title", "decision": "accept"}
    decision |= {"current": "Local goverment", "suggested": "Local government"}
    ran = local.run(
        "apply",
        local.write("d.json", {"format": "reviewfleet-decisions", "version": 1, "decisions": [decision]}),
    )
    copy = local.folder / "corrected/in.bars"
    assert (ran.code, copy.read_bytes().decode() if copy.exists() else None) == (0 if text else 3, text)
