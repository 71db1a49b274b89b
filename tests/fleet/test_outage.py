"""A provider goes down under two worker processes, with every job in flight."""

import asyncio
from collections import Counter

import pytest

from reviewfleet import MetadataReviewerClient
from reviewfleet.store import Store
from rig import until
from scripted import HANG, Failure
from team import ORDER, RESULT, number_of, play, record, speaker

JOBS = 24  # Far more than it takes to open the breaker.


def numbered(request):
    """Each finding names its record, so that every call can be told from every other."""
    reply = play(request)
    return (
        [reply[0] | {"detected_issue": f"REC-{number_of(request)}"}]
        if speaker(request) == "primary"
        else reply
    )


def start(fleet, model, **settings):
    """Returns once every job is in flight, waiting for the critic."""
    fleet.configure(models=settings, lease=3, breakers={"reset_timeout": 0.5, "max_reset_timeout": 1})
    fleet.wait_for(*(fleet.worker("--concurrency", str(JOBS // 2), wait=False) for _ in range(2)))
    waiting = []

    async def stop_at_the_critic(request):
        if speaker(request) != "critic":
            return numbered(request)
        waiting.append(request)
        while model.script is stop_at_the_critic:
            await asyncio.sleep(0.05)
        return model.script(request)

    model.script = stop_at_the_critic
    jobs = MetadataReviewerClient.connect().submit_many(map(record, range(JOBS)))
    until(lambda: len(waiting) >= JOBS)
    return jobs


def breaker(redis_server):
    return next(view for view in Store(redis_server.url).breakers.views() if "openai:scripted" in view.name)


@pytest.mark.parametrize("outage", ["503", "refused", "hang"])
def test_every_job_survives_and_only_probes_reach_the_provider(fleet, model, redis_server, outage):
    timeout = 3 if outage == "hang" else 120
    jobs = start(fleet, model, default={"provider": "openai", "model": "scripted", "timeout": timeout})
    if outage == "refused":
        model.stop()
    model.script = lambda request: HANG if outage == "hang" else Failure(503)
    until(lambda: breaker(redis_server).parked >= JOBS - 1)
    probes, seen = probe_count(redis_server), len(model.requests)
    until(lambda: probe_count(redis_server) >= probes + 2)
    # One more, for a probe that was counted before its request arrived.
    assert len(model.requests) - seen <= probe_count(redis_server) - probes + 1
    assert breaker(redis_server).agents == sorted(ORDER[:3])

    model.script = numbered
    if outage == "refused":
        model.start()
    assert [job.wait_sync(100)[0]["issue_severity"] for job in jobs] == [RESULT[0]["issue_severity"]] * JOBS
    answered = Counter(
        (number_of(r), speaker(r)) for r in model.requests if r.status == 200 and not r.abandoned
    )
    assert len(answered) == 5 * JOBS and set(answered.values()) == {1}
    assert breaker(redis_server).state == "closed"


def probe_is_due(redis_server):
    """Exactly, whereas the time that operators see is rounded."""
    now, (circuit,) = Store(redis_server.url).breakers.shared.read([breaker(redis_server).name])
    return circuit.probe_is_due(now)


def probe_count(redis_server):
    return sum(change["state"] == "half-open" for change in breaker(redis_server).transitions)


def test_a_fallback_finishes_the_jobs_and_traffic_then_goes_back(fleet, model, redis_server):
    models = {name: {"provider": "openai", "model": name} for name in ("scripted", "spare")}
    jobs = start(fleet, model, default=models["scripted"] | {"fallback": ["spare"]}, spare=models["spare"])
    model.script = lambda request: numbered(request) if request.model == "spare" else Failure(503)
    assert all(job.wait_sync(100) for job in jobs)
    assert breaker(redis_server).state != "closed"

    model.script = numbered
    until(lambda: probe_is_due(redis_server))
    model.requests.clear()
    MetadataReviewerClient.connect().submit(record(JOBS)).wait_sync(60)
    assert [request.model for request in model.requests] == ["scripted"] * 5
