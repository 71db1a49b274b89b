"""Real Celery workers on an operator's Redis."""

from reviewfleet import MetadataReviewerClient
from rig import until
from scripted import HANG
from team import RESULT, playing, record


def test_a_worker_reviews_with_its_own_models_and_key(fleet, model, redis_server):
    fleet.configure(models={"large": {"provider": "openai", "model": "big"}})
    worker = fleet.worker(env={"OPENAI_API_KEY": "sk-workers-secret"})
    client = MetadataReviewerClient.connect()
    assert [job.wait_sync(60) for job in client.submit_many(map(record, range(20)))] == [RESULT] * 20
    assert client.submit(record(), model="openai:big").wait_sync(60) == RESULT
    assert {(r.model, r.key) for r in model.requests} == {
        (name, "sk-workers-secret") for name in ("scripted", "big")
    }

    refused = fleet.run("review", fleet.write("one.json", record()), "--model", "openai:other")
    assert refused.code == 2 and "openai:big" in refused.err

    redis_server.client.config_set("rdbcompression", "no")
    redis_server.client.save()
    stored = redis_server.client.config_get("dir")["dir"] + "/dump.rdb"
    with open(stored, "rb") as dump:  # noqa: PTH123
        content = dump.read()
    assert b"Rainfall" in content and b"sk-workers-secret" not in content
    assert "sk-workers-secret" not in worker.log.read_text()


def test_cancel_stops_the_call_in_flight_and_retry_keeps_the_finished_ones(fleet, model):
    model.script = playing(critic=(HANG,))
    fleet.worker()
    job = MetadataReviewerClient.connect().submit(record())
    until(lambda: len(model.requests) == 3)
    assert "Cancelled 1 job" in fleet.run("cancel", job.batch_id).err
    until(lambda: model.requests[2].abandoned)
    assert "secondary" in fleet.run("show", job.job_id).out

    assert fleet.run("retry", job.job_id).code == 0
    assert job.result == RESULT and len(model.requests) == 6


def test_workers_without_a_model_run_the_checks_and_say_so(fleet, model, caplog):
    fleet.worker(env={"REVIEWFLEET_MODEL": ""})
    (found,) = MetadataReviewerClient.connect().submit({"name": "Local goverment spending"}).wait_sync(60)
    assert found["suggested_metadata"] == {"name": "Local government spending"}
    assert "no model" in caplog.text and not model.requests
