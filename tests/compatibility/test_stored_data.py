"""What a release left in Redis opens whole, and its unfinished work goes on from where it was."""

import json
from collections import Counter
from operator import itemgetter

import pytest

from release import agent_names, answer, as_if_recorded_now, load, lost
from reviewfleet import MetadataReviewerClient
from reviewfleet.store import Store
from rig import until

JSONL = ("--format", "jsonl")
OUTCOME = ("job_id", "record", "source", "status", "findings", "partial", "rejected")


def outcomes(jobs):
    return {job["job_id"]: {key: job[key] for key in OUTCOME} for job in jobs}


@pytest.fixture
def stored(release, fleet, model, redis_server):
    stored = as_if_recorded_now((release / "stored.json").read_text())
    load(redis_server.client, stored["keys"])
    names = agent_names(spec["hash"]["body"] for key, spec in stored["keys"].items() if "rf:spec:" in key)

    def script(request):
        request.agent = names[request.system.strip()]
        return answer(request.agent, request)

    model.script = script
    return stored


def job_of(stored, batch):
    return MetadataReviewerClient.connect().get_job(f"{stored['batch_ids'][batch]}-1")


def test_every_batch_job_and_breaker_reads_as_it_did(stored, fleet):
    for batch in stored["batches"]:  # The release counted rejected findings here, and nowhere else.
        batch["findings"] -= sum(
            job["rejected"] for job in stored["jobs"] if job["batch_id"] == batch["batch_id"]
        )
    assert not lost(stored["batches"], fleet.run("batches", *JSONL).lines)
    trails = {job["job_id"]: job.pop("trail") for job in stored["jobs"]}
    assert not lost(stored["jobs"], fleet.run("jobs", *JSONL).lines)
    for batch in ("catalogue", "troubled", "large", "judged", "tool"):
        job_id = job_of(stored, batch).job_id
        old, new = trails[job_id], fleet.run("show", job_id, *JSONL).lines[0]["trail"]
        if batch in ("judged", "tool"):  # Unfinished: the release lists a journal in Redis's own order.
            old, new = (sorted(trail, key=itemgetter("step")) for trail in (old, new))
        assert not lost(old, new)
        assert job_id in fleet.run("show", job_id).out
    for breaker in stored["breakers"]:
        del breaker["next_probe_in"]
    assert not lost(stored["breakers"], fleet.run("breakers", *JSONL).lines)


def test_its_workers_profile_lets_new_work_be_submitted(stored, fleet, redis_server):
    assert "flaky" in Store(redis_server.url).registry.profile("reviewfleet").models
    del fleet.env["REVIEWFLEET_MODEL"]
    assert "with openai:flaky" in fleet.run("review", "catalogue.csv", "--model", "flaky", "--detach").err


def test_its_results_make_reports_and_cases(stored, fleet, release):
    # The board holds each value once, and its edits.
    for name, text in (
        ("board.html", "Paid for by the goverment"),
        ("report.csv", "Paid for by the government"),
    ):
        assert fleet.run("report", stored["batch_ids"]["catalogue"], "--output", name).code == 0
        assert text in (release / name).read_text()
    assert fleet.run("cases", "decisions.json", "--output", "again.jsonl").code == 0
    old, new = ((release / name).read_text().splitlines() for name in ("decided.jsonl", "again.jsonl"))
    assert not lost([*map(json.loads, old)], [*map(json.loads, new)])


def test_its_rejections_still_hold_in_a_new_review(stored, fleet, release):
    (rejected,) = (
        each
        for each in json.loads((release / "decisions.json").read_text())["decisions"]
        if each["decision"] == "reject"
    )
    fleet.worker()
    command = ("review", "catalogue.csv", "--manifest", "checks.yml", "--decisions", "decisions.json")
    jobs = fleet.run(*command, *JSONL).lines
    assert {job["record"]: job["rejected"] for job in jobs if job["rejected"]} == {rejected["record"]: 1}


def test_unfinished_work_ends_as_it_would_have_and_no_detector_is_paid_twice(stored, fleet, model):
    def calls_about(text):
        return Counter(request.agent for request in model.requests if text in request.text)

    fleet.worker()
    for batch in ("judged", "in_parts", "tool", "urgent", "queued", "outage"):
        assert job_of(stored, batch).wait_sync(60)
    assert calls_about("Stalled")["severity_scorer"] == 2
    assert not {"primary", "secondary"} & set(calls_about("JUDGED") + calls_about("household"))
    assert [request.tool_results != [] for request in model.requests if request.agent == "reader"] == [True]

    # What an operator stopped stays stopped.
    held, paused = job_of(stored, "held"), job_of(stored, "paused")
    assert "maintenance" in held.waiting_for and paused.status == "pending"
    assert not calls_about("INTERRUPTED") and not calls_about("REC-13")
    assert fleet.run("breakers", "--reset", "guest").code == 0
    for batch in ("over_budget", "paused", "queued"):
        assert fleet.run("retry", stored["batch_ids"][batch], "--max-tokens", "1000000").code == 0
    until(lambda: held.status == "done")
    assert not lost(outcomes(stored["in_the_end"]), outcomes(fleet.run("jobs", *JSONL).lines))


def test_a_held_agent_is_held_for_new_jobs_too(stored, fleet, model):
    fleet.worker()
    client = MetadataReviewerClient.connect(assets_dir=fleet.folder)
    job = client.submit({"name": "Harbour traffic"}, "own.yml")
    until(lambda: job.waiting_for or job.status == "done")
    assert "maintenance" in (job.waiting_for or "it ran")


def test_the_same_command_picks_up_its_paused_batch(stored, fleet):
    fleet.worker()
    # The bundled team has changed since, and another team makes another batch.
    store = Store(fleet.env["REVIEWFLEET_REDIS_URL"])
    team = json.loads(store.jobs.spec(store.jobs.batch(stored["batch_ids"]["paused"]).spec))["manifest"]
    ran = fleet.run("review", "paused.jsonl", "--manifest", fleet.write("then.yml", team), *JSONL)
    assert [(job["batch_id"], job["status"]) for job in ran.lines] == [
        (stored["batch_ids"]["paused"], "done")
    ] * 2
