"""A ChatCompletionClient that the caller brings, or that a factory makes."""

import asyncio
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest
from autogen_ext.models.anthropic import AnthropicChatCompletionClient
from autogen_ext.models.openai import OpenAIChatCompletionClient
from autogen_ext.models.replay import ReplayChatCompletionClient

from reviewfleet.config import ModelConfig
from reviewfleet.errors import ConfigError, Fault, ModelError
from reviewfleet.models.providers import build_model, wrap_client
from scripted import HANG, Failure, Reply

INFO = {
    "vision": False,
    "function_calling": True,
    "json_output": True,
    "structured_output": True,
    "family": "unknown",
}
TOOLS = [{"name": "read_field", "description": "Read a field."}]


@pytest.fixture
async def client(server, key):
    client = OpenAIChatCompletionClient(
        model="small", base_url=server.openai_url, api_key=key, model_info=dict(INFO), max_retries=0
    )
    yield client
    await client.close()


async def test_a_client_is_used_as_it_is_and_left_open(server, client, prompt):
    server.script = lambda request: Reply("Let me look.", [("read_field", {"path": "title"})])
    model = wrap_client(client)
    await model.close()
    completion = await model.complete(replace(prompt, tools=TOOLS, schema={"type": "object"}))
    assert (completion.text, completion.tool_calls[0].name) == ("Let me look.", "read_field")
    assert completion.model == model.config.factory == "OpenAIChatCompletionClient"
    assert completion.prompt_tokens > 0
    assert not {"temperature", "response_format"} & set(server.requests[0].body)


async def test_two_wraps_share_nothing(client):
    one, two = wrap_client(client), wrap_client(client)
    assert one.fingerprint != two.fingerprint
    assert one.account != two.account


@pytest.mark.parametrize(
    ("status", "fault"),
    [(503, Fault.OUTAGE), (429, Fault.RATE_LIMIT), (401, Fault.SETUP), (400, Fault.RECORD)],
)
async def test_its_errors_are_classified_and_scrubbed(server, client, prompt, key, status, fault):
    server.script = lambda request: Failure(status, f"about {request.key}")
    with pytest.raises(ModelError) as caught:
        await wrap_client(client).complete(prompt)
    assert caught.value.fault is fault
    assert key not in str(caught.value)


async def test_a_filtered_reply_is_an_error(server, client, prompt):
    server.script = lambda request: Reply(finish="content_filter")
    with pytest.raises(ModelError, match="refused the content"):
        await wrap_client(client).complete(prompt)


async def test_cancelling_aborts_its_request(server, client, prompt):
    server.script = lambda request: HANG
    call = asyncio.create_task(wrap_client(client).complete(prompt))
    await asyncio.to_thread(server.wait_until, lambda: server.in_flight)
    call.cancel()
    await asyncio.to_thread(server.wait_until, lambda: server.requests[0].abandoned)


async def test_without_function_calling_it_goes_on_and_warns_once(server, client, prompt, caplog):
    client.model_info["function_calling"] = False
    model = wrap_client(client)
    for _ in range(2):
        await model.complete(replace(prompt, tools=TOOLS))
    assert server.requests[0].tools == []
    assert caplog.text.count("no function calling") == 1


async def test_an_unknown_error_fails_only_its_record(prompt):
    with pytest.raises(ModelError, match="ValueError") as caught:
        await wrap_client(ReplayChatCompletionClient([])).complete(prompt)
    assert caught.value.fault is Fault.RECORD


async def test_autogens_broken_anthropic_client_points_to_the_one_that_works(server, prompt, key):
    client = AnthropicChatCompletionClient(model="small", base_url=server.url, api_key=key, model_info=INFO)
    with pytest.raises(ModelError, match="from_anthropic"):
        await wrap_client(client).complete(prompt)
    await client.close()


async def test_a_factory_gets_its_options_and_a_forced_schema(server, client, prompt, monkeypatch):
    monkeypatch.setitem(sys.modules, "own_models", SimpleNamespace(build=lambda: client))
    config = ModelConfig(factory="own_models:build", options={"seed": 7}, structured_output=True)
    model = build_model(config)
    await model.complete(replace(prompt, schema={"type": "object"}))
    assert model.fingerprint == config.fingerprint
    assert (server.requests[0].body["seed"], server.requests[0].schema) == (7, {"type": "object"})


@pytest.mark.parametrize(
    ("factory", "said"),
    [("no.such:build", "can't import"), ("json:loads", "raised TypeError"), ("builtins:dict", "got dict")],
)
def test_a_bad_factory_is_a_configuration_error(factory, said):
    with pytest.raises(ConfigError, match=said):
        build_model(ModelConfig(factory=factory))
