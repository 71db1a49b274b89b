"""The breaker's state machine, and sharing it through a real Redis."""

import asyncio
import sys
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig import until
from teamgate import BreakerOpen, BreakerSettings, SharedBreakers
from teamgate.circuit import Circuit

SETTINGS = BreakerSettings(fail_max=2, reset_timeout=10, max_reset_timeout=35, probe_lease=5)
QUICK = BreakerSettings(fail_max=2, reset_timeout=0.01, probe_lease=60)


def fail(circuit, now, source=None):
    circuit, permit = circuit.admit(now, SETTINGS)
    return circuit.fail(permit, now, SETTINGS, "boom", source)


def opened():
    return fail(fail(Circuit(), 0), 0)


def test_failed_probes_back_off_up_to_the_cap_and_a_good_one_closes():
    circuit, waits = opened(), []
    for _ in range(4):
        waits.append(circuit.wait)
        assert circuit.admit(circuit.probe_at - 0.1, SETTINGS)[1] is None
        circuit = fail(circuit, circuit.probe_at)
    assert waits == [10, 20, 35, 35]
    circuit, permit = circuit.admit(1000, SETTINGS)
    assert circuit.succeed(permit, 1000, SETTINGS).is_clean


def test_a_dead_probers_turn_expires_and_its_late_news_is_ignored():
    circuit, dead = opened().admit(10, SETTINGS)
    assert circuit.admit(14, SETTINGS)[1] is None
    circuit, alive = circuit.admit(15, SETTINGS)
    assert alive.is_probe and circuit.succeed(dead, 16, SETTINGS) is circuit


def test_one_source_alone_never_opens_it():
    circuit = fail(fail(fail(Circuit(), 0, "a"), 0, "a"), 0, "a")
    assert circuit.state == "closed" and fail(circuit, 0, "b").state == "open"


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["admit", "admit", "fail", "fail", "succeed", "hold", "reset", "wait"]),
            st.integers(0, 9),
        ),
        max_size=60,
    )
)
def test_whatever_happens_one_probe_at_most_is_live_and_a_hold_holds(moves):
    circuit, now, permits, held = Circuit(), 0, [], False
    for move, number in moves:
        if move == "admit":
            before = circuit
            circuit, permit = circuit.admit(now, SETTINGS)
            assert not (permit and held)
            assert permit is None or permit.is_probe == (before.state != "closed")
            permits += filter(None, [permit])
        elif move in ("fail", "succeed") and permits:
            permit = permits.pop(number % len(permits))
            circuit = (
                circuit.succeed(permit, now, SETTINGS)
                if move == "succeed"
                else circuit.fail(permit, now, SETTINGS, "boom", None)
            )
        elif move in ("hold", "reset"):
            held = move == "hold"
            circuit = circuit.hold(now, SETTINGS, "test") if held else circuit.reset(now, SETTINGS)
        now += number * (move == "wait")
        assert sum(permit.is_probe and permit.generation == circuit.generation for permit in permits) <= 1
        assert circuit.state != "closed" or (circuit.failures < SETTINGS.fail_max and not held)
        assert Circuit.model_validate_json(circuit.model_dump_json()) == circuit


async def trip(breakers):
    for _ in range(2):
        with suppress(OSError):
            async with breakers.calling("api"):
                raise OSError("boom")


def state(breakers):
    return breakers.read(["api"])[1][0]


async def test_calls_stay_concurrent_and_cancelling_is_no_failure(redis_server):
    breakers, inside = SharedBreakers(redis_server.client, SETTINGS), asyncio.Barrier(21)

    async def call():
        async with breakers.calling("api"):
            await inside.wait()
            await asyncio.Future()

    calls = [asyncio.create_task(call()) for _ in range(20)]
    await inside.wait()
    for each in calls:
        each.cancel()
    await asyncio.wait(calls)
    assert state(breakers).is_clean


async def test_starting_another_process_resets_nothing_and_a_hold_never_expires(redis_server):
    await trip(SharedBreakers(redis_server.client, SETTINGS))
    newcomer = SharedBreakers(redis_server.client, SETTINGS)
    newcomer.register("api")
    with pytest.raises(BreakerOpen, match="boom"):
        await trip(newcomer)
    assert redis_server.client.ttl("teamgate:breaker:api") > 0
    newcomer.hold("api")
    assert redis_server.client.ttl("teamgate:breaker:api") == -1


async def test_a_slow_probe_keeps_its_turn(redis_server):
    breakers = SharedBreakers(redis_server.client, QUICK.model_copy(update={"probe_lease": 0.3}))
    await trip(breakers)
    until(lambda: state(breakers).probe_is_due(breakers.read(["api"])[0]))
    async with breakers.calling("api"):
        first = state(breakers)
        await asyncio.to_thread(until, lambda: state(breakers).probe_at > first.probe_at + 0.3)
    assert state(breakers).is_clean


CALLERS = """
import asyncio, os, redis, teamgate
client = redis.Redis.from_url(os.environ["REVIEWFLEET_REDIS_URL"])
breakers = teamgate.SharedBreakers(client, teamgate.BreakerSettings(probe_lease=60))

async def call():
    try:
        async with breakers.calling("api"):
            client.incr("probes")
            await asyncio.Future()
    except teamgate.BreakerOpen:
        client.incr("refused")

async def main():
    client.incr("ready")
    client.blpop("go")
    await asyncio.gather(*(call() for _ in range(100)))

asyncio.run(main())
"""


async def test_one_probe_among_300_callers_in_3_processes(fleet, redis_server):
    client = redis_server.client
    await trip(SharedBreakers(client, QUICK))
    for _ in range(3):
        fleet.start("-c", CALLERS, command=[sys.executable])
    until(lambda: client.get("ready") == "3")
    client.rpush("go", 1, 2, 3)
    until(lambda: sum(int(count or 0) for count in client.mget("probes", "refused")) == 300)
    assert client.get("probes") == "1"
