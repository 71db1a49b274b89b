"""A release's packs, indexes, budgets and rounds open whole, and go on with nothing paid twice."""

from collections import Counter

import openai
import pytest

from release import JSONL, MODEL_KEY, MODEL_URL, by_proxy, lost, outcomes
from reviewfleet import MetadataReviewerClient
from rig import until
from scripted_batches import ScriptedBatches

NEEDS = "packs/stored.json"
TEAM = ("--manifest", "team.yml", "--pack", "2")
ASKED_AGAIN = ("ROUND-4", "ANSWERED-4")  # Their prompts held a field that is no longer sent.


@pytest.fixture
def model(clean_environment):
    with ScriptedBatches(None) as scripted:
        yield scripted


@pytest.fixture
def packs(stored, fleet, model):
    """The provider still has the round that the release sent."""
    del fleet.env["REVIEWFLEET_MODEL"]
    fleet.env |= by_proxy(model) | {"OPENAI_BASE_URL": MODEL_URL, "OPENAI_API_KEY": MODEL_KEY}
    sent = stored["at_the_provider"]
    with openai.OpenAI(base_url=model.openai_url, api_key=MODEL_KEY) as provider:
        file = provider.files.create(file=(sent["file"], sent["lines"].encode()), purpose="batch")
        provider.batches.create(
            input_file_id=file.id, endpoint="/v1/chat/completions", completion_window="24h"
        )
    model.batches[0].id = sent["id"]
    model.accepted = lambda batch: setattr(batch, "id", f"later_{batch.id}")
    return stored


def finished(packs, fleet, name):
    """The batch, once its jobs have ended as they did under the release."""
    batch_id, client = packs["batch_ids"][name], MetadataReviewerClient.connect()
    expected = [job for job in packs["in_the_end"] if job["job_id"].startswith(batch_id)]
    for job in expected:
        assert client.get_job(job["job_id"]).wait_sync(60) is not None
    now = fleet.run("jobs", batch_id, *JSONL).lines
    for job in now:  # Today's rules finish the job, and they are not sure that a plural is wrong.
        plurals = [each for each in client.get_job(job["job_id"]).possible if each["rule"] == "rare_variant"]
        job["findings"] += [each | {"confidence": "sure"} for each in plurals]
    assert not lost(outcomes(expected), outcomes(now))
    return batch_of(fleet.run("batches", *JSONL).lines, batch_id)


def batch_of(batches, batch_id):
    return next(batch for batch in batches if batch["batch_id"] == batch_id)


def agents(requests):
    return Counter(request.agent for request in requests)


def test_every_batch_job_and_refusal_reads_as_it_did(packs, fleet):
    assert any(breaker["condition"] == "refused" for breaker in packs["breakers"])
    for listing in ("batches", "jobs", "breakers"):
        assert not lost(packs[listing], fleet.run(listing, *JSONL).lines)


def test_half_done_packs_go_on_with_their_answers_index_and_budget(packs, fleet, model):
    model.held = True
    fleet.worker()
    batch = finished(packs, fleet, "half_done")  # One of its findings comes from the stored index.
    # One pack lacked only its annotators, and the other had heard its first detector.
    assert agents(model.requests) == {"secondary": 1, "critic": 1, "categorizer": 2, "severity_scorer": 2}
    before = batch_of(packs["batches"], batch["batch_id"])["usage"]
    assert batch["usage"]["calls"] == before["calls"] + len(model.requests)
    assert batch["usage"]["cost"] > before["cost"] > 0

    # The batch that had spent its budget has stayed paused, and the same command takes it up.
    spent = batch_of(packs["batches"], packs["batch_ids"]["over_budget"])
    assert not lost(spent, batch_of(fleet.run("batches", *JSONL).lines, spent["batch_id"]))
    model.requests.clear()
    assert fleet.run("review", "over_budget.jsonl", *TEAM, "--max-tokens", "1000000").code == 0
    whole = finished(packs, fleet, "over_budget")["usage"]["calls"]
    assert whole == spent["usage"]["calls"] + len(model.requests) == 3 * 5  # Packs, and agents.

    model.requests.clear()
    again = fleet.run("review", "finished.jsonl", *TEAM, *JSONL).lines
    first = [job for job in packs["jobs"] if job["batch_id"] == packs["batch_ids"]["finished"]]
    assert not lost([job["findings"] for job in first], [job["findings"] for job in again])
    assert [job["reused_from"] for job in again] == [job["job_id"] for job in first] and not model.requests


def test_rounds_are_collected_and_not_sent_again(packs, fleet, model):
    assert fleet.run("cancel", packs["batch_ids"]["half_done"]).code == 0
    fleet.worker()
    assert fleet.run("retry", packs["batch_ids"]["answered"], "--detach").code == 0
    calls = [finished(packs, fleet, name)["usage"]["calls"] for name in ("round", "answered")]
    until(lambda: model.is_tidy)
    later = [request for batch in model.batches[1:] for request in batch.requests.values()]
    new = [request for request in later if not any(idno in request.text for idno in ASKED_AGAIN)]
    assert not {"primary", "secondary"} & set(agents(new)) and agents(later)["categorizer"] == 4
    # Two packs, five agents, and the two answers that were billed but are of no use now.
    assert calls[0] == 2 * 5 + 2 and calls[1] >= 2 * 5 and not model.requests
