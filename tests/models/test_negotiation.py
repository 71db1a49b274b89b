"""A schema and temperature 0 are used where the server takes them, and only there."""

import time
from dataclasses import replace
from types import SimpleNamespace

import pytest

from reviewfleet.errors import ModelError
from reviewfleet.models import negotiation
from scripted import Failure

SCHEMA = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}


@pytest.fixture
def prompt(prompt):
    return replace(prompt, schema=SCHEMA)


def schemas(server):
    return [request.schema is not None for request in server.requests]


def temperature(request):
    return request.body.get("options", request.body).get("temperature")


async def test_the_schema_is_sent(provider, server, connect, prompt):
    await connect(provider).complete(prompt)
    [request] = server.requests
    assert request.schema == SCHEMA
    assert provider not in ("openai", "azure") or request.body["response_format"]["json_schema"]["strict"]


@pytest.mark.parametrize("status", [400, 422, 500])
async def test_a_refused_schema_is_not_sent_again(provider, server, connect, prompt, status):
    server.script = lambda request: Failure(status, "no") if request.schema else "[]"
    model = connect(provider)
    for _ in range(2):
        assert (await model.complete(prompt)).text == "[]"
    assert schemas(server) == [True, False, False]


async def test_an_outage_does_not_switch_the_schema_off(server, connect, prompt):
    model = connect()
    server.script = lambda request: Failure(500)
    with pytest.raises(ModelError):
        await model.complete(prompt)
    server.script = lambda request: "[]"
    await model.complete(prompt)
    assert schemas(server) == [True, False, True]


@pytest.mark.parametrize(("message", "again"), [("oops", True), ("bad response_format", False)])
async def test_an_unexplained_500_counts_only_for_a_while(
    server, connect, prompt, monkeypatch, message, again
):
    model = connect()
    server.script = lambda request: Failure(500, message) if len(server.requests) == 1 else "[]"
    await model.complete(prompt)
    monkeypatch.setattr(negotiation, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + 301))
    await model.complete(prompt)
    assert schemas(server) == [True, False, again]


@pytest.mark.parametrize(
    "failure",
    [*map(Failure, (502, 503, 504, 429, 401)), Failure(400, code="context_length_exceeded")],
    ids=lambda failure: str(failure.status),
)
async def test_other_failures_cause_no_second_request(server, connect, prompt, failure):
    server.script = lambda request: failure
    with pytest.raises(ModelError):
        await connect().complete(prompt)
    assert len(server.requests) == 1


@pytest.mark.parametrize("status", [400, 500])
async def test_a_schema_that_has_worked_is_not_suspected(server, connect, prompt, status):
    model = connect()
    await model.complete(prompt)
    server.script = lambda request: Failure(status)
    with pytest.raises(ModelError):
        await model.complete(prompt)
    assert schemas(server) == [True, True]


async def test_one_bad_schema_does_not_cost_the_others_theirs(server, connect, prompt):
    bad = {"type": "array"}
    server.script = lambda request: Failure(400, "Invalid schema") if request.schema == bad else "[]"
    model = connect()
    for schema in (SCHEMA, bad, SCHEMA):
        await model.complete(replace(prompt, schema=schema))
    assert schemas(server) == [True, True, False, True]


async def test_the_setting_forces_it_either_way(server, connect, prompt):
    server.script = lambda request: Failure(400, "no schema") if request.schema else "[]"
    await connect(structured_output=False).complete(prompt)
    with pytest.raises(ModelError):
        await connect(structured_output=True).complete(prompt)
    assert schemas(server) == [False, True]


async def test_a_schema_never_keeps_a_local_model_from_calling_tools(provider, server, connect, prompt):
    await connect(provider).complete(replace(prompt, tools=[{"name": "read_field"}]))
    assert schemas(server) == [provider in ("azure", "anthropic")]


async def test_a_refused_temperature_is_dropped_and_the_schema_kept(provider, server, connect, prompt):
    refusal = Failure(400, "Unsupported value: 'temperature' does not support 0")
    server.script = lambda request: refusal if temperature(request) == 0 else "[]"
    model = connect(provider)
    for _ in range(2):
        await model.complete(prompt)
    assert [temperature(request) for request in server.requests] == [0, None, None]
    assert all(schemas(server))


async def test_a_server_may_refuse_both(server, connect, prompt):
    def script(request):
        if request.schema:
            return Failure(400, "no")
        return Failure(400, "no temperature") if temperature(request) == 0 else "[]"

    server.script = script
    model = connect()
    for _ in range(2):
        await model.complete(prompt)
    assert [request.status for request in server.requests] == [400, 400, 200, 200]


@pytest.mark.parametrize("value", [0.7, None])
async def test_a_configured_temperature_wins(provider, server, connect, prompt, value):
    await connect(provider, options={"temperature": value}).complete(prompt)
    assert temperature(server.requests[0]) == value
