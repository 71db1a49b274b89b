"""The command line on one machine: its own Redis and its own worker."""

import json
import stat

import pytest

from rig import ROOT, free_port, until
from scripted import Failure
from team import ORDER, RESULT, SINGLY, number_of, play, playing, record, speaker

MODEL = ("--model", "openai:scripted")
JSONL = ("--format", "jsonl")


@pytest.mark.plain_processes
def test_with_no_model_the_checks_run_and_nothing_is_left_behind(local, model):
    ran = local.run("review", str(ROOT / "examples" / "catalogue.jsonl"))
    assert ran.code == 0, ran
    assert "misspelling" in ran.out and "Severity" in ran.out
    assert "12/12" in ran.err and "No model took part" in ran.err and "--model openai:" in ran.err
    assert not model.requests  # Though a key is set.
    assert stat.S_IMODE((local.home / "redis").stat().st_mode) == 0o700
    until(lambda: not local.offspring())
    assert [batch["jobs"]["done"] for batch in local.run("batches", *JSONL).lines] == [12]


def test_the_real_indicators_are_all_reviewed(local, corpus):
    ran = local.run("review", str(corpus / "indicators.jsonl"), *JSONL, "--fail-on", "2")
    assert ran.code == 1
    assert [line["status"] for line in ran.lines] == ["done"] * 150
    assert any("Wolrd" in found["detected_issue"] for line in ran.lines for found in line["findings"])


def test_results_come_in_input_order_and_a_bad_line_stops_no_other(local):
    lines = [json.dumps(record(1)), "{oops", *(json.dumps(record(number)) for number in (3, 4))]
    ran = local.run(
        "review", "-", *MODEL, *JSONL, "--limit", "3", "--output", "out.json", stdin="\n".join(lines)
    )
    assert ran.code == 3, ran
    first, broken, third = ran.lines
    assert (first["record"], first["findings"], third["record"]) == ("REC-1", RESULT, "REC-3")
    assert (broken["status"], broken["findings"]) == ("failed", None) and "line 2" in broken["error"]
    assert json.loads((local.folder / "out.json").read_text()) == ran.lines

    shown = local.run("show", first["job_id"]).out
    assert all(name in shown for name in ORDER) and "openai:scripted" in shown and "tokens in" in shown


def test_a_detached_batch_finishes_and_its_processes_leave(local):
    ran = local.run("review", local.write("in.jsonl", [record(1), record(2)]), *MODEL, "--detach")
    until(lambda: not local.offspring())
    assert [job["findings"] for job in local.run("jobs", ran.out.strip(), *JSONL).lines] == [RESULT] * 2


def test_two_terminals_never_mix_keys(local, model):
    def start(first, key):
        path = local.write(f"{key}.jsonl", [record(first + number) for number in range(10)])
        return local.start("review", path, *MODEL, env={"OPENAI_API_KEY": key})

    assert [local.finish(process).code for process in [start(100, "one"), start(200, "two")]] == [0, 0]
    assert {(number_of(r) // 100, r.key) for r in model.requests if number_of(r)} == {(1, "one"), (2, "two")}


def test_retry_repeats_only_the_turn_that_failed(local, model):
    model.script = playing(critic=("Hm.", "Hmm."))
    (failed,) = local.run("review", local.write("one.json", record()), *MODEL, *JSONL).lines
    ran = local.run("retry", failed["job_id"], *JSONL)
    assert ran.code == 0 and ran.lines[0]["findings"] == RESULT
    assert [speaker(request) for request in model.requests] == [*ORDER[:3], "critic", *ORDER[2:]]


def test_a_wrong_key_gets_one_message_and_the_batch_goes_on_once_it_is_fixed(local, model):
    model.script = lambda request: (
        play(request) if request.key == "right" else Failure(401, "Incorrect API key")
    )
    ran = local.run(
        "review", *SINGLY, local.write("in.jsonl", [record(n) for n in range(30)]), *MODEL, *JSONL
    )
    assert ran.code == 2, ran
    assert ran.err.count("OPENAI_API_KEY") == 1 and "sk-test" not in ran.err + ran.out
    assert sorted(line["status"] for line in ran.lines) == ["failed"] + ["pending"] * 29

    fixed = local.run("review", *SINGLY, "in.jsonl", *MODEL, *JSONL, env={"OPENAI_API_KEY": "right"})
    assert fixed.code == 0 and [line["findings"] for line in fixed.lines] == [RESULT] * 30
    assert fixed.lines[0]["batch_id"] == ran.lines[0]["batch_id"]


def test_text_from_records_never_reaches_the_terminal_as_escape_codes(local):
    ran = local.run("review", local.write("one.json", {"name": "[red]\x1b[2J\x9b goverment debt[/bold]"}))
    assert "government" in ran.out and "[red]" in ran.out
    assert not {"\x1b", "\x9b"} & set(ran.out + ran.err)


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({"in.json": '{\n"a": }'}, [], "in.json, line 2"),
        ({"in.json": ""}, [], "empty"),
        ({}, ["missing.json"], "missing.json"),
        ({}, ["--preset", "Circle"], "unknown preset 'Circle'"),
        ({}, ["--model", "gpt-4o"], "provider:name"),
        ({}, ["--model", "opnai:gpt"], "did you mean 'openai'"),
        ({}, ["--model", "anthropic:claude"], "ANTHROPIC_API_KEY"),
        ({}, ["--manifest", "typo_agent_manifest.yml"], "needs a model"),
        ({"d/a.json": record()}, ["d", "--output", "d/out.json"], "part of the input d"),
        ({}, ["--output", "out.pdf"], "must end in"),
        ({"team.yml": "agents_manifest:\n  - [\n"}, ["--manifest", "team.yml"], "team.yml, line 3"),
        ({"reviewfleet.yml": "lease: 5\ndeadlin: 3\n"}, [], "reviewfleet.yml, line 2: deadlin: unknown key"),
    ],
)
def test_bad_input_gets_one_clear_message(local, files, arguments, message):
    for name, content in ({"in.json": record()} | files).items():
        local.write(name, content)
    ran = local.run("review", "in.json", *arguments)
    assert (ran.code, ran.out) == (2, "")
    assert message in ran.err and len(ran.err.splitlines()) == 1


def test_an_unreachable_redis_is_named_without_its_password(local):
    url = f"redis://:hunter2@127.0.0.1:{free_port()}/0"
    ran = local.run("batches", env={"REVIEWFLEET_REDIS_URL": url})
    assert ran.code == 2 and "REVIEWFLEET_REDIS_URL" in ran.err and "hunter2" not in ran.err


def test_a_state_folder_too_deep_for_a_socket_works(local):
    ran = local.run("batches", env={"REVIEWFLEET_HOME": str(local.folder / ("deep " * 30))})
    assert ran.code == 0, ran


def test_a_curators_own_words_are_not_typos(local):
    local.write("words.txt", "# ours\nGoverment\n")
    path = local.write("one.json", {"name": "Local goverment", "note": "Money recieved"})
    (job,) = local.run("review", path, "--words", "words.txt", *JSONL).lines
    assert [list(found["current_metadata"]) for found in job["findings"]] == [["note"]]
