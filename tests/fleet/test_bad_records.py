"""Records that a provider always fails on open no breaker, however they are spread. An outage does."""

import asyncio
from contextlib import nullcontext
from itertools import count
from types import SimpleNamespace

import pytest
from autogen_core.models import SystemMessage, UserMessage

from reviewfleet.config import Config
from reviewfleet.errors import ModelError, Unavailable
from reviewfleet.models.caller import Caller
from reviewfleet.models.calls import Completion, Prompt
from reviewfleet.models.pool import ModelPool
from reviewfleet.models.sharing import Rank
from reviewfleet.store import Store
from scripted import HANG, Failure
from team import play, record
from teamgate import BreakerSettings


class Workers:
    """What each of several workers has of its own, around one Redis."""

    def __init__(self, url):
        self.store, self.pools, self._jobs = Store(url), [], count()

    def start(self, timeout=60, **settings):
        models = {"default": {"provider": "openai", "model": "scripted", "timeout": timeout}}
        self.pools.append(ModelPool(Config(models=models)))
        breakers = self.store.breakers.with_settings(BreakerSettings(**settings))
        return Caller(self.pools[-1], breakers, self.store.rates, self.store.breakers.refusals, max_wait=60)

    async def ask(self, callers, text):
        """One call from each, all at once. Returns the kinds of outcome."""
        prompt = Prompt([SystemMessage(content="Review."), UserMessage(content=text, source="user")])
        calls = (caller.complete("default", prompt, self._job()) for caller in callers)
        return {type(outcome) for outcome in await asyncio.gather(*calls, return_exceptions=True)}

    def transitions(self):
        (view,) = self.store.breakers.views()
        return [each["state"] for each in view.transitions]

    def _job(self):
        return SimpleNamespace(
            rank=Rank(True, 0, "batch", 1),
            source=f"job {next(self._jobs)}",
            can_halve=False,
            held=nullcontext,
            in_flight=nullcontext,
            excuse=lambda seconds: None,
        )


@pytest.fixture
async def workers(redis_server, model, monkeypatch):
    monkeypatch.setattr("reviewfleet.models.caller.LONGEST_BACKOFF", 0.02)
    workers = Workers(redis_server.url)
    yield workers
    for pool in workers.pools:
        await pool.close()


def failing_on_bad(request):
    return Failure(500) if "bad" in request.text else []


@pytest.mark.parametrize(("processes", "each"), [(1, 12), (2, 2), (3, 2), (6, 1)])
async def test_bad_records_fail_alone_however_they_are_spread(workers, model, processes, each):
    model.script = failing_on_bad
    callers = [workers.start() for _ in range(processes)]
    assert await workers.ask(callers * each, "bad") == {ModelError}
    assert workers.transitions() == []


@pytest.mark.parametrize("mishap", [Failure(503), Failure(429, headers={"retry-after-ms": "1"})])
async def test_one_test_call_that_goes_wrong_is_no_outage(workers, model, mishap):
    mishaps = [mishap]

    async def script(request):
        if request.text == "{}" and mishaps:
            await asyncio.sleep(0.2)  # Meanwhile the other failures come to share it.
            return mishaps.pop()
        return failing_on_bad(request)

    model.script = script
    assert await workers.ask([workers.start()] * 10, "bad") == {ModelError}
    assert workers.transitions() == [] and not mishaps


@pytest.mark.parametrize(("processes", "each"), [(1, 1), (1, 12), (6, 1)])
async def test_an_outage_opens_the_breaker_and_fails_no_record(workers, model, processes, each):
    model.script = lambda request: Failure(503)
    callers = [workers.start() for _ in range(processes)]
    assert await workers.ask(callers * each, "good") == {Unavailable}
    assert workers.transitions() == ["open"]


async def test_an_outage_that_hangs_opens_it_after_one_timeout(workers, model, monkeypatch):
    monkeypatch.setattr("reviewfleet.models.liveness.SLOW", 0.1)
    model.script = lambda request: HANG
    await workers.ask([workers.start(timeout=0.2) for _ in range(5)], "good")
    assert workers.transitions() == ["open"]
    assert {request.text for request in model.requests[5:10]} <= {"{}"}


async def test_a_line_of_bad_records_does_not_prolong_an_outage(workers, model, monkeypatch):
    monkeypatch.setattr("reviewfleet.models.liveness.DOWN_FOR", 0)
    model.script = lambda request: Failure(503)
    worker = workers.start(reset_timeout=0.001, max_reset_timeout=0.001)
    assert await workers.ask([worker], "good") == {Unavailable}
    await asyncio.sleep(0.01)
    model.script = failing_on_bad
    assert await workers.ask([worker], "bad") == {ModelError}
    assert workers.transitions()[-1] == "closed"
    assert await workers.ask([worker], "good") == {Completion}


def test_bad_records_in_every_pack_fail_alone(fleet, new_client, model, redis_server, monkeypatch):
    monkeypatch.setattr("reviewfleet.models.caller.LONGEST_BACKOFF", 0.02)
    model.script = lambda request: Failure(500) if "cursed" in request.text else play(request)
    records = [record(number, note="cursed" if number % 3 == 0 else "plain") for number in range(12)]
    jobs = new_client().submit_many(records, "catalogue.yml")
    for job in jobs:
        with pytest.raises(RuntimeError, match="HTTP 500") if job in jobs[::3] else nullcontext():
            assert job.wait_sync(60) is not None
    assert not any(view.transitions for view in Store(redis_server.url).breakers.views())
