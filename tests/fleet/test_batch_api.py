"""Reviews through the providers' batch interfaces: real SDKs, real workers and a scripted provider."""

import json
import os
import signal
from collections import Counter

import pytest
from aiohttp import web

from reviewfleet.store import Store
from rig import until
from scripted import HANG, Failure, Reply
from scripted_batches import EXPIRE, Batch, ScriptedBatches
from team import ORDER, RESULT, bare, number_of, play, record, routing, speaker

KEY = "c0ffee-5ecret-0123456789"
DETECTOR = {"agents_manifest": [{"name": "reader", "system_message": "reader", "role": "detect"}]}
ONE_AGENT = bare("reader", output="json")


@pytest.fixture
def model(clean_environment, monkeypatch):
    with ScriptedBatches(play) as scripted:
        monkeypatch.setenv("OPENAI_BASE_URL", scripted.openai_url)
        for name in ("AZURE_OPENAI_ENDPOINT", "ANTHROPIC_BASE_URL", "OLLAMA_HOST"):
            monkeypatch.setenv(name, scripted.url)
        for name in ("OPENAI", "AZURE_OPENAI", "ANTHROPIC"):
            monkeypatch.setenv(f"{name}_API_KEY", KEY)
        yield scripted
    assert not scripted.requests, "a call was made at full price"
    assert {(seen.key, seen.headers["host"]) for _, seen in scripted.seen} <= {(KEY, scripted.url[7:])}


def command(rig, provider="openai", records=3, team=None):
    rig.env["REVIEWFLEET_MODEL"] = f"{provider}:scripted"
    rig.configure(lease=0.4, breakers={"max_wait": 0.05})
    path = rig.write("records.jsonl", [record(number) for number in range(1, records + 1)])
    manifest = (
        ("--manifest", rig.write("team.yml", team)) if team else ("--manifest", "default_agents_manifest.yml")
    )
    return "review", path, "--batch-api", "--format", "jsonl", "--patience", "0.05", *manifest


def sizes(model):
    return [len(batch.requests) for batch in model.batches]


def calls(ran):
    assert ran.code == 0, ran
    return [line["usage"]["calls"] for line in ran.lines]


def test_each_role_is_one_round(fleet, model, redis_server):
    review = command(fleet, "azure", records=4)
    worker = fleet.worker("--concurrency", "1")
    ran = fleet.run(*review)
    assert calls(ran) == [5] * 4 and [line["findings"] for line in ran.lines] == [RESULT] * 4
    assert [[speaker(r) for r in batch.requests.values()] for batch in model.batches] == [
        [n] * 4 for n in ORDER
    ]
    assert not any(line.tools for line in model.lines) and all(line.schema for line in model.lines)
    assert "batch interface" in ran.err and model.is_tidy
    journal = Store(redis_server.url).jobs.journal(ran.lines[0]["job_id"])
    assert [step["batched"] for step in journal.values()] == [True] * 5
    stored = "".join(file.read_text(errors="replace") for file in redis_server._folder.rglob("*.aof"))
    assert "rf:bodies" in stored and KEY not in stored + worker.log.read_text()
    assert fleet.run(*review).code == 0 and len(model.batches) == 5  # The answers are reused like any.


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_lines_are_sent_again_or_fail_alone(fleet, model, provider):
    trouble = {
        1: [Failure(500, "busy"), Failure(400, "a schema is not supported")],
        2: [Failure(400, f"prompt is too long for {KEY}")],
        3: [EXPIRE] * 3,
        4: [Failure(400, "temperature is not supported")],
        5: [Reply("[1] " * 125_001, ignores_limit=True)],
    }
    model.script = lambda r: trouble[number_of(r)].pop(0) if trouble.get(number_of(r)) else []
    review = command(fleet, provider, records=5, team=DETECTOR)
    worker = fleet.worker()
    ran = fleet.run(*review)
    assert [line["status"] for line in ran.lines] == ["done", "failed", "failed", "done", "failed"]
    assert "wrote a reply that is too long" in ran.lines[4]["error"]
    assert "can't take a prompt this long" in ran.lines[1]["error"] and KEY not in ran.out
    assert "gave up after 3 rounds" in ran.lines[2]["error"]
    assert [bool(line.schema) for line in model.lines] == [True] * 8 + [False] * 2
    assert sizes(model) == [5, 3, 2] and "wants another `temperature`" in worker.log.read_text()
    assert ["temperature" in line.body for line in model.lines] == [True] * 5 + [False] * 5
    assert calls(fleet.run("retry", ran.lines[0]["batch_id"], "--format", "jsonl")) == [1, 1, 1, 1, 2]
    assert sizes(model) == [5, 3, 2, 3] and model.is_tidy


@pytest.mark.parametrize("provider", ["azure", "anthropic"])
def test_a_batch_whose_id_was_never_recorded_is_found(fleet, model, redis_server, provider):
    review = command(fleet, provider, team=ONE_AGENT)
    model.script, model.held, model.accepted = lambda _: [], True, lambda _: HANG
    worker, running = fleet.worker(), fleet.start(*review)
    until(lambda: model.batches)
    worker.kill()
    redis_server.kill()
    # Somebody else's, newer and of the same size.
    theirs = Batch("theirs", provider, {f"theirs{n}": line for n, line in enumerate(model.lines)}, "other")
    model.batches.append(theirs)
    theirs.input_file = "" if provider == "anthropic" else "other"
    redis_server.start()
    fleet.worker()
    until(lambda: any(kind == "GET batches" for kind, _ in model.seen))
    model.held = False
    assert calls(fleet.finish(running)) == [1] * 3
    assert len(model.batches) == 2 and not theirs.deleted


def test_a_batch_that_was_never_accepted_is_sent_and_its_upload_deleted(fleet, model):
    review = command(fleet, team=ONE_AGENT)
    model.script, model.before = lambda _: [], lambda kind: HANG if kind == "POST batches" else None
    worker, running = fleet.worker(), fleet.start(*review)
    until(lambda: any(kind == "POST batches" for kind, _ in model.seen))
    worker.kill()
    model.before = lambda _: None
    fleet.configure(lease=0.2)  # The search lasts six.
    fleet.worker()
    assert calls(fleet.finish(running)) == [1] * 3 and sizes(model) == [3] and model.is_tidy


def test_redis_dies_as_the_provider_accepts_and_a_worker_as_it_tidies(fleet, model, redis_server):
    review = command(fleet, team=ONE_AGENT)
    model.script, model.accepted = lambda _: [], lambda _: redis_server.kill()
    model.before = lambda kind: HANG if kind.startswith("DELETE") else None
    worker, running = fleet.worker(), fleet.start(*review)
    until(lambda: redis_server.process.poll() is not None)
    redis_server.start()
    until(lambda: any(kind.startswith("DELETE") for kind, _ in model.seen))
    worker.kill()
    model.before = lambda _: None
    fleet.worker()
    assert calls(fleet.finish(running)) == [1] * 3 and sizes(model) == [3] and model.is_tidy


def test_the_same_command_picks_a_round_up_and_cancel_needs_no_worker(local, model):
    review = command(local, team=bare("reader", "checker", output="json"))
    model.script, model.held = lambda _: [], True
    for rounds in (1, 2):
        model.accepted = lambda _: setattr(model, "held", True)
        running = local.start(*review)
        until(lambda: any(f"batch{rounds - 1}" in request.path for _, request in model.seen))  # noqa: B023
        running.send_signal(signal.SIGINT)
        assert "Paused batch" in local.finish(running).err
        model.held = rounds == 2
    assert sizes(model) == [3, 3]
    (batch,) = local.run("batches", "--format", "jsonl").lines
    refused = local.run("cancel", batch["batch_id"], env={"OPENAI_BASE_URL": f"{model.url}/other"})
    assert refused.code == 3 and "may be billed" in refused.err and model.batches[1].state == "in_progress"
    assert "Cancelled batch batch1" in local.run("cancel", batch["batch_id"]).err
    assert model.batches[1].state == "cancelled"


def test_workers_cancel_a_round_when_no_job_waits_for_it(fleet, model, redis_server):
    review, model.held = command(fleet, "anthropic", team=ONE_AGENT), True
    fleet.worker()
    batch_id, store = fleet.run(*review, "--detach").out.strip(), Store(redis_server.url)
    until(lambda: model.batches)
    job = store.jobs.job(f"{batch_id}-1")
    assert (job.status, store.jobs.batch(batch_id).running) == ("pending", 0)
    assert "batch interface" in job.waiting_for
    store.jobs.cancel([job.job_id])
    looks = len(model.seen)
    until(lambda: len(model.seen) > looks + 1)
    assert model.batches[0].state == "in_progress"
    fleet.run("cancel", batch_id)
    until(lambda: model.is_tidy and not store.deferred.batches())
    assert [batch.state for batch in model.batches] == ["cancelled"]


def test_a_rejected_key_pauses_and_a_full_queue_halves_the_round(fleet, model):
    review = command(fleet, records=4, team=ONE_AGENT)
    model.script, model.before = lambda _: [], lambda _: Failure(401, f"Incorrect key {KEY}")
    fleet.worker()
    ran = fleet.run(*review)
    assert ran.code == 2 and "rejected the credential" in ran.err and KEY not in ran.err

    def limit(batch):
        if len(batch.requests) > 2:
            batch.state, batch.errors = "failed", [{"code": "token_limit_exceeded", "message": "Too many."}]

    model.before, model.accepted = lambda _: None, limit
    assert calls(fleet.run(*review)) == [1] * 4 and sizes(model) == [4, 2, 2] and model.is_tidy


def test_a_budget_buys_finished_reviews_and_is_not_overshot(fleet, model):
    review = command(fleet, records=5, team=bare("reader", "checker", output="json"))
    priced = {"provider": "openai", "model": "scripted", "price": {"input": 2000, "output": 2000}}
    fleet.configure(lease=0.4, models={"default": priced})
    model.script = lambda _: "[]" + " " * 600
    fleet.worker()
    done = 0
    for flag, limit in (("--max-tokens", 800), ("--max-cost", 1.6)):  # At half price, that is 1,600 tokens.
        ran = fleet.run(*review, flag, str(limit))
        usage = sum((Counter(line["usage"]) for line in ran.lines), Counter())
        spent = usage["prompt_tokens"] + usage["completion_tokens"]
        assert usage["cost"] == pytest.approx(spent / 1000) and f"raise {flag}" in ran.err
        assert (usage["cost"] if flag == "--max-cost" else spent) <= limit
        assert done < (done := sum(line["status"] == "done" for line in ran.lines))
    assert calls(fleet.run(*review)) == [2] * 5 and len(model.lines) == 10


def test_a_pack_defers_two_calls_at_once_and_a_refused_record_fails_alone(fleet, model):
    review = command(fleet, records=4)[:-2]
    expiring = [EXPIRE]

    def script(request):
        if "REC-4" in request.text:
            return Failure(400, "content_filter")
        return expiring.pop() if expiring else {"findings": []}

    model.script = script
    fleet.worker()
    ran = fleet.run(*review)
    assert [line["status"] for line in ran.lines] == ["done", "done", "done", "failed"], ran
    assert sizes(model) == [2, 4, 5] and sum(line["usage"]["calls"] for line in ran.lines) == 4


@pytest.mark.parametrize("preset", ["Swarm", "SelectorGroupChat"])
def test_teams_that_choose_their_speakers_ask_nothing_twice(fleet, model, preset):
    review, model.script = command(fleet, records=1), routing(["primary", "critic"])
    fleet.worker()
    ran = fleet.run(*review, "--preset", preset)
    assert calls(ran) == [len(model.lines)] == [len({json.dumps(line.body) for line in model.lines})]
    assert ran.lines[0]["findings"] == RESULT


def test_a_model_without_a_batch_interface_is_refused_before_anything_is_stored(local):
    ran = local.run(*command(local, "ollama"))
    assert ran.code == 2 and "ollama:scripted has no batch interface" in ran.err
    assert local.run("batches", "--format", "jsonl").lines == []


def test_a_budget_bounds_a_rounds_replies_and_counts_those_that_are_refused(fleet, model, redis_server):
    review = command(fleet, records=8, team=DETECTOR)
    model.script = lambda request: Reply(
        "[]",
        thinking=9000 if number_of(request) == 2 else 300,
        finish="stop" if number_of(request) > 1 else "content_filter",
    )
    fleet.worker()
    ran = fleet.run(*review, "--max-tokens", "22000")
    billed = sum(sum(line.billed) for line in model.lines)
    assert 13_000 < billed == next(Store(redis_server.url).jobs.batches()).usage.tokens <= 22_000
    assert [line["status"] for line in ran.lines[:2]] == ["failed", "done"] and not ran.lines[1]["partial"]
    assert [number_of(line) for line in model.lines].count(2) == 2


def test_a_queue_that_is_full_at_once_halves_the_round(fleet, model):
    review, model.script = command(fleet, "azure", records=4, team=ONE_AGENT), lambda _: []

    def limit(batch):
        if len(batch.requests) > 2:
            model.batches.remove(batch)
            return web.json_response({"errors": {"data": [{"code": "token_limit_exceeded"}]}}, status=400)
        return None

    model.accepted = limit
    fleet.worker()
    assert calls(fleet.run(*review)) == [1] * 4 and sizes(model) == [2, 2] and model.is_tidy


@pytest.mark.parametrize(("provider", "worker_dies"), [("openai", False), ("anthropic", True)])
def test_a_round_that_redis_forgot_is_not_sent_again(fleet, model, redis_server, provider, worker_dies):
    review, model.script, model.held = command(fleet, provider, team=ONE_AGENT), lambda _: [], worker_dies
    (log,) = redis_server._folder.rglob("*incr.aof")
    before_the_round = []
    model.before = lambda kind: before_the_round.append(log.stat().st_size)
    model.accepted = lambda _: redis_server.kill()
    worker, running = fleet.worker(), fleet.start(*review)
    until(lambda: redis_server.process.poll() is not None)
    model.accepted = lambda _: None
    if worker_dies:
        worker.kill()
    os.truncate(log, before_the_round[0])
    assert b'"provider_id"' not in log.read_bytes()
    redis_server.start()
    if worker_dies:
        fleet.worker()
        until(lambda: redis_server.client.keys("rf:rounds:*"))
        model.held = False
    assert calls(fleet.finish(running)) == [1] * 3 and sizes(model) == [3] and model.is_tidy


def test_a_packs_drafts_go_in_one_round(local, model):
    draft = {
        "field": "description",
        "values": ["Rain, by gauge."],
        "quotes": [{"source": "record", "text": "gauge"}],
    }
    model.script = lambda request: {"drafts": [draft]} if "Wanted: " in request.text else {"findings": []}
    arguments = command(local, team=DETECTOR | {"pack": 5})
    local.write("records.jsonl", [{"title": f"Gauge {at}", "description": "TODO"} for at in range(3)])
    ran = local.run(*arguments, "--fill")
    found = [each["suggested_metadata"] for line in ran.lines for each in line["findings"]]
    assert found == [{"description": "Rain, by gauge."}] * 3 and sizes(model) == [1, 3]
