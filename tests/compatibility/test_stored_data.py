"""The jobs that a release left in Redis open whole, and unfinished work goes on from where it was."""

import json
from collections import Counter
from operator import itemgetter

from release import JSONL, lost, outcomes
from reviewfleet import MetadataReviewerClient
from reviewfleet.store import Store
from rig import until

NEEDS = "stored.json"


def job_of(stored, batch):
    return MetadataReviewerClient.connect().get_job(f"{stored['batch_ids'][batch]}-1")


def test_every_batch_job_and_breaker_reads_as_it_did(stored, fleet):
    for batch in stored["batches"]:  # The first release counted rejected findings here, and nowhere else.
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


def test_its_eval_run_gives_the_same_summary_and_can_be_compared(release, local):
    (summary,) = local.run("eval", "run.json", "--format", "jsonl").lines
    assert not lost(json.loads((release / "summary.json").read_text()), summary)
    compared = local.run("eval", "cases.jsonl", "--manifest", "checks.yml", "--compare", "run.json")
    assert compared.code == 0 and "on the 1 case in both" in compared.out
