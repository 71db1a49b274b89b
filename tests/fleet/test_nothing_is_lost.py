"""Workers and Redis die at bad moments. Real processes and real signals."""

import asyncio
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from reviewfleet import MetadataReviewerClient, StoreError
from reviewfleet.store import Store
from rig import RedisServer, free_port, until
from scripted import HANG
from team import ORDER, RESULT, SINGLY, number_of, play, playing, record, speaker, turns


def submit(count):
    return MetadataReviewerClient.connect().submit_many(map(record, range(count)))


def held_at(name, released):
    """The team's script, with one agent's calls in flight until `released()`."""

    async def script(request):
        while speaker(request) == name and not released():
            await asyncio.sleep(0.02)
        return play(request)

    return script


def test_a_killed_workers_jobs_run_elsewhere_and_only_calls_in_flight_repeat(fleet, model):
    fleet.configure(lease=600)  # So only its closed connection can show that it is dead.
    model.script = playing(critic=(HANG,) * 30)
    doomed, jobs = fleet.worker(), submit(30)
    until(lambda: turns(model).count("critic") == 30)
    fleet.worker()
    doomed.kill()
    assert [job.wait_sync(60) for job in jobs] == [RESULT] * 30
    assert Counter(turns(model)) == dict.fromkeys(ORDER, 30) | {"critic": 60}


def test_a_worker_frozen_past_its_lease_cannot_write(fleet, model):
    fleet.configure(lease=2)
    stale = playing(severity_scorer=[{"id": 1, "issue_severity": 1}])
    thawed = []

    async def script(request):
        if speaker(request) == "severity_scorer" and turns(model).count("severity_scorer") == 1:
            await held_at("severity_scorer", lambda: thawed)(request)
            return stale(request)
        return play(request)

    model.script = script
    frozen, (job,) = fleet.worker(), submit(1)
    until(lambda: len(model.requests) == 5)
    frozen.send_signal(signal.SIGSTOP)
    fleet.worker()
    assert job.wait_sync(60) == RESULT
    thawed.append(True)
    until(lambda: not model.in_flight)
    frozen.send_signal(signal.SIGCONT)
    frozen.terminate()
    frozen.wait(60)
    again = MetadataReviewerClient.connect().get_job(job.job_id)
    assert again.result == RESULT
    assert again.usage["calls"] in (
        5,
        6,
    )  # The stale answer is counted if it is read before the job is stopped.


def test_a_review_far_longer_than_a_lease_runs_once(fleet, model, redis_server):
    fleet.configure(lease=1)
    fleet.wait_for(*(fleet.worker(wait=False) for _ in range(2)))
    until_time = redis_server.client.time()[0] + 4
    model.script = held_at("critic", lambda: redis_server.client.time()[0] >= until_time)
    assert submit(1)[0].wait_sync(60) == RESULT and turns(model) == ORDER


def test_sigterm_finishes_what_it_can_and_hands_back_the_rest(fleet, model, redis_server):
    fleet.configure(lease=600, grace=2)  # So no lease can run out: only a hand-back moves a job.
    stopping = []
    quick = held_at("critic", lambda: stopping)
    model.script = lambda request: HANG if number_of(request) == 1 and not stopping else quick(request)
    worker, (finishes, lingers) = fleet.worker(), submit(2)
    until(lambda: len(model.requests) == 4)
    worker.terminate()
    stopping.append(True)
    assert worker.wait(60) == 0
    assert (finishes.status, lingers.status) == ("done", "pending")
    fleet.worker()
    assert lingers.wait_sync(60) == RESULT


def test_redis_killed_twice_under_load_loses_nothing_and_is_nobodys_strike(fleet, model, redis_server):
    fleet.configure(lease=2)
    restarts = []
    model.script = held_at("critic", lambda: restarts)
    workers = [fleet.worker("--concurrency", "8", wait=False) for _ in range(2)]
    fleet.wait_for(*workers)
    jobs = submit(60)
    with ThreadPoolExecutor() as pool:
        results = pool.submit(lambda: [job.wait_sync(100) for job in jobs])
        until(lambda: turns(model).count("critic") >= 16)
        for _ in range(2):
            redis_server.kill()
            restarts.append(True)
            redis_server.start()
            calls = len(model.requests)
            until(lambda calls=calls: len(model.requests) > calls)
        assert results.result() == [RESULT] * 60
    assert [worker.poll() for worker in workers] == [None, None]
    assert Counter(turns(model)) == dict.fromkeys(ORDER, 60)
    assert not any(redis_server.client.hexists(f"rf:job:{job.job_id}", "lost") for job in jobs)


def test_a_stall_of_redis_or_a_dropped_connection_is_nobodys_death(fleet, model, redis_server):
    fleet.configure(lease=1)
    over = []
    model.script = held_at("critic", lambda: over)
    workers = [fleet.worker("--concurrency", "8", wait=False) for _ in range(2)]
    fleet.wait_for(*workers)
    jobs, client = submit(16), redis_server.client
    until(lambda: turns(model).count("critic") == 16)
    client.client_kill_filter(_type="pubsub")
    until(lambda: len(client.pubsub_channels("rf:presence:*")) == 2)
    redis_server.process.send_signal(signal.SIGSTOP)
    thaw = time.monotonic() + 1.5
    until(lambda: time.monotonic() > thaw)
    redis_server.process.send_signal(signal.SIGCONT)
    until(
        lambda: (
            float(client.hget("rf:restart", "reaped")) > float(client.hget("rf:restart", "grace_until")) > 0
        )
    )
    over.append(True)
    assert [job.wait_sync(60) for job in jobs] == [RESULT] * 16
    assert Counter(turns(model)) == dict.fromkeys(ORDER, 16)


def test_a_vanished_job_is_an_error_and_an_evicting_redis_is_unhealthy(fleet, model, redis_server):
    fleet.configure(lease=1)
    redis_server.client.config_set("maxmemory", "1gb", "maxmemory-policy", "allkeys-lru")
    health = fleet.run("health")
    assert health.code == 1 and "noeviction" in health.err
    evicted = []
    model.script = held_at("critic", lambda: evicted)
    fleet.worker("--concurrency", "2")
    review = fleet.start(
        "review", *SINGLY, fleet.write("in.jsonl", list(map(record, range(4)))), "--format", "jsonl"
    )
    until(lambda: turns(model).count("critic") == 2)
    evicted.append(redis_server.client.delete(*redis_server.client.keys("rf:job:*-[14]")))
    ran = fleet.finish(review)
    assert [line["status"] for line in ran.lines] == ["failed", "done", "done", "failed"]
    assert ran.code == 3 and "evicts keys" in ran.err and "gone from Redis" in ran.lines[0]["error"]
    redis_server.client.delete(*redis_server.client.keys("rf:journal:*"))


@pytest.mark.parametrize(
    "options",
    [("--cluster-enabled", "yes"), *(("--rename-command", name, "") for name in ("EVAL", "EVALSHA"))],
)
def test_a_redis_that_cannot_run_the_scripts_is_refused_at_once(tmp_path, options):
    server = RedisServer(tmp_path, *options, "--cluster-port", str(free_port()))
    try:
        with pytest.raises(StoreError, match="can't run reviewfleet's scripts") as caught:
            Store(server.url)
        assert "redis.call" not in str(caught.value)
    finally:
        server.kill()


def test_a_full_redis_refuses_new_jobs_and_finishes_those_it_has(fleet, model, redis_server):
    full = []
    model.script = held_at("critic", lambda: full)
    fleet.worker("--concurrency", "5")
    jobs = submit(20)
    until(lambda: "critic" in turns(model))
    redis_server.client.config_set("maxmemory", "100kb")  # Far less than it holds already.
    full.append(True)
    with pytest.raises(StoreError, match="is full"):
        submit(1)
    assert [job.wait_sync(60) for job in jobs] == [RESULT] * 20
    assert len(list(Store(redis_server.url).jobs.batches())) == 1


def test_a_deadly_record_is_found_by_halving_while_another_worker_serves(fleet, model, redis_server):
    fleet.configure(lease=2)
    client, deaths, mended = redis_server.client, [], []

    async def script(request):
        if number_of(request) != 3:
            return play(request) if len(deaths) >= 2 else HANG
        name = client.hget(f"rf:unit:{jobs[3].job_id}", "worker")
        while len(deaths) < 2 and model.in_flight < 8:
            await asyncio.sleep(0.02)
        deaths.append(next(worker for worker in workers if worker.name == name))
        deaths[-1].kill()
        return HANG

    def supervise():
        if len(mended) < len(deaths):
            mended.append(True)
            workers.append(fleet.worker(wait=False))
        return jobs[3].status == "failed"

    model.script = script
    jobs = submit(8)
    workers = [fleet.worker()]
    until(lambda: supervise() or len(deaths) == 3)
    workers.append(bystander := fleet.worker())
    newcomer = MetadataReviewerClient.connect().submit_many([record(50)])[0]
    until(lambda: supervise() or newcomer.status == "done")
    assert jobs[3].status != "failed"
    until(supervise, timeout=120)
    assert [job.wait_sync(60) for job in jobs if job is not jobs[3]] == [RESULT] * 7
    assert len(deaths) <= 2 + 3 + 3 and "nothing but this record" in jobs[3].error
    assert any(worker.poll() is None for worker in (bystander, *workers[:-1]))


def test_jobs_whose_workers_were_killed_twice_are_cleared_together(fleet, model):
    fleet.configure(lease=2)
    model.script = lambda request: HANG
    jobs = submit(12)
    for calls in (12, 24):
        worker = fleet.worker()
        until(lambda calls=calls: len(model.requests) == calls)
        worker.kill()
    together = []
    model.script = held_at("primary", lambda: together)
    fleet.worker()
    together.append(until(lambda: len(model.requests) == 36))
    assert [job.wait_sync(60) for job in jobs] == [RESULT] * 12


@pytest.mark.parametrize("place", ["local", "fleet"])
def test_ctrl_c_pauses_the_batch_and_the_same_command_picks_it_up(request, model, place):
    rig = request.getfixturevalue(place)
    if place == "fleet":
        rig.worker("--concurrency", "4")
    interrupted = []
    slow = held_at("primary", lambda: interrupted)
    model.script = lambda call: slow(call) if (number_of(call) or 0) >= 6 else play(call)
    path = rig.write("in.jsonl", [record(number) for number in range(20)])
    command = (
        "review",
        *SINGLY,
        path,
        "--model",
        "openai:scripted",
        "--concurrency",
        "4",
        "--format",
        "jsonl",
    )
    first = rig.start(*command)
    until(lambda: len(model.requests) == 6 * 5 + 4)
    first.send_signal(signal.SIGINT)
    stopped = rig.finish(first)
    interrupted.append(True)
    assert stopped.code == 130 and "Paused" in stopped.err
    (batch,) = rig.run("batches", "--format", "jsonl").lines
    assert (batch["state"], batch["jobs"]["done"]) == ("paused", 6)

    resumed = rig.run(*command)
    assert [(line["batch_id"], line["findings"]) for line in resumed.lines] == [
        (batch["batch_id"], RESULT)
    ] * 20
    assert sum(call.status == 200 and not call.abandoned for call in model.requests) == 100


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_command_stopped_while_it_submits_pauses_its_batch(fleet, model, redis_server, stop):
    path = fleet.write("in.jsonl", [record(number) for number in range(2000)])
    fleet.worker()
    client, command = redis_server.client, ("review", path, "--pack", "100", "--format", "jsonl")
    model.script = lambda request: "[]"
    first = fleet.start(*command)
    while not client.exists("rf:batches"):  # With no rest, to come between two pages.
        assert first.poll() is None
    first.send_signal(stop)
    stopped = fleet.finish(first)
    (batch,) = Store(redis_server.url).jobs.batches()
    assert (stopped.code, batch.state) == (130, "paused") and f"Paused batch {batch.batch_id}" in stopped.err
    resumed = fleet.run(*command)
    assert [(line["batch_id"], line["status"]) for line in resumed.lines] == [(batch.batch_id, "done")] * 2000
    until(lambda: not client.exists("rf:expiring"))


def test_a_fleets_only_worker_serves_new_jobs_between_groups_of_suspects(fleet, model, redis_server):
    fleet.configure(lease=2)
    model.script = lambda request: HANG
    worker, jobs, newcomers = fleet.worker(), submit(4), []
    until(lambda: len(model.requests) == 4)
    worker.kill()
    worker = fleet.worker()
    until(lambda: len(model.requests) == 8)
    worker.kill()
    model.script = held_at("primary", lambda: newcomers)
    fleet.worker("--concurrency", "1")
    until(lambda: len(model.requests) > 8)
    newcomers += MetadataReviewerClient.connect().submit_many([record(50)])
    assert [job.wait_sync(60) for job in (*newcomers, *jobs)] == [RESULT] * 5
    assert [number_of(call) for call in model.requests if speaker(call) == "primary"][-1] != 50


def test_a_worker_started_while_redis_restarts_waits_for_it(fleet, redis_server):
    redis_server.kill()
    worker = fleet.worker(wait=False)
    until(lambda: "doesn't answer" in worker.log.read_text())
    redis_server.start()
    assert submit(1)[0].wait_sync(60) == RESULT
