"""A schema and each option are sent where the server takes them, and only there."""

import time
from dataclasses import replace
from types import SimpleNamespace

import pytest
from aiohttp import web

from reviewfleet.errors import Fault, ModelError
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


def gpt_5_6(request):
    if "max_tokens" in request.body:
        return Failure(
            400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
        )
    if request.tools and request.body.get("reasoning_effort") != "none":
        return Failure(
            400,
            "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions. "
            "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
        )
    return "[]"


@pytest.mark.parametrize("provider", ["openai", "azure"])
async def test_reasoning_is_turned_off_only_for_calls_with_tools(provider, server, connect, prompt):
    server.script = gpt_5_6
    model, with_tools = connect(provider), replace(prompt, tools=[{"name": "read_field"}])
    for each in (with_tools, with_tools, prompt):
        await model.complete(each)
    assert [request.body.get("reasoning_effort") for request in server.requests] == [
        None,
        "none",
        "none",
        None,
    ]
    assert provider == "openai" or all(schemas(server))


async def test_a_configured_reasoning_effort_wins_and_its_refusal_is_about_the_setup(server, connect, prompt):
    server.script = gpt_5_6
    model = connect("azure", options={"reasoning_effort": "high"})
    with pytest.raises(ModelError, match="set reasoning_effort to 'none'") as caught:
        await model.complete(replace(prompt, tools=[{"name": "read_field"}]))
    assert caught.value.fault is Fault.SETUP
    assert [request.body["reasoning_effort"] for request in server.requests] == ["high"]


@pytest.mark.parametrize(
    ("script", "sent"),
    [(lambda request: "[]", [(50, None)] * 2), (gpt_5_6, [(50, None), (None, 50), (None, 50)])],
    ids=["old name", "new name"],
)
async def test_max_tokens_goes_under_the_name_that_the_server_takes(server, connect, prompt, script, sent):
    server.script = script
    model = connect(options={"max_tokens": 50})
    for _ in range(2):
        await model.complete(prompt)
    assert [(r.body.get("max_tokens"), r.body.get("max_completion_tokens")) for r in server.requests] == sent
    assert all(schemas(server))


async def test_a_server_that_refuses_everything_is_not_asked_for_ever(server, connect, prompt):
    server.script = lambda request: Failure(
        400, "temperature, reasoning_effort, max_completion_tokens, schema"
    )
    with pytest.raises(ModelError):
        await connect("azure", options={"max_tokens": 50}).complete(replace(prompt, tools=[{"name": "read"}]))
    assert len(server.requests) <= 5


def off_schema(request):
    if request.protocol == "openai":
        return Failure(400, "Failed to validate JSON against the schema.", code="json_validate_failed")
    content = [{"type": "text", "text": "[]"}, {"type": "tool_use", "id": "1", "name": "read", "input": {}}]
    return web.json_response({"content": content, "stop_reason": "schema_enforcement_failed"})


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
async def test_a_reply_that_misses_the_schema_costs_only_that_call_its_schema(
    provider, server, connect, prompt
):
    server.script = lambda request: off_schema(request) if len(server.requests) in (1, 4) else "[1]"
    model = connect(provider)
    for _ in range(4):
        completion = await model.complete(prompt)
        assert (completion.text, completion.tool_calls) == ("[1]", [])
    assert schemas(server) == [True, False, True, True, False, True]


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
async def test_a_reply_that_misses_a_forced_schema_fails_its_record(provider, server, connect, prompt):
    server.script = off_schema
    with pytest.raises(ModelError, match="does not fit the schema") as caught:
        await connect(provider, structured_output=True).complete(prompt)
    assert (caught.value.fault, schemas(server)) == (Fault.RECORD, [True])
