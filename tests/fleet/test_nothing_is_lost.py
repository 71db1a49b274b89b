"""Workers and Redis die at bad moments. Real processes and real signals."""

import asyncio
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from reviewfleet import MetadataReviewerClient, StoreError
from reviewfleet.store import Store
from rig import until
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
    fleet.configure(lease=2)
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
    assert (again.result, again.usage["calls"]) == (RESULT, 5)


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


def test_a_record_that_kills_its_worker_fails_and_its_neighbours_do_not(fleet, model):
    fleet.configure(lease=1)
    workers, deaths = [], []

    def script(request):
        if number_of(request) == 3:
            if len(deaths) >= 2 or model.in_flight >= 6:
                deaths.append(workers[-1])
                workers[-1].kill()
                return HANG
            return held_until_all_are_in(request)
        return play(request) if len(deaths) >= 2 else HANG

    async def held_until_all_are_in(request):
        while model.in_flight < 6:
            await asyncio.sleep(0.02)
        return script(request)

    model.script = script
    workers.append(fleet.worker())
    jobs = submit(6)

    def supervise():
        if workers[-1].poll() is not None:
            workers.append(fleet.worker(wait=False))
        return all(job.status in ("done", "failed") for job in jobs)

    until(supervise, timeout=120)
    assert [job.status for job in jobs] == ["done"] * 3 + ["failed"] + ["done"] * 2
    assert len(deaths) == 5 and "nothing but this record" in jobs[3].error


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


def test_a_worker_started_while_redis_restarts_waits_for_it(fleet, redis_server):
    redis_server.kill()
    worker = fleet.worker(wait=False)
    until(lambda: "doesn't answer" in worker.log.read_text())
    redis_server.start()
    assert submit(1)[0].wait_sync(60) == RESULT
