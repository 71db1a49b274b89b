"""Prompt caching. Bodies for the makers' own hosts are only built, and never sent."""

import json

import pytest
from aiohttp import web
from autogen_core.models import SystemMessage, UserMessage

from reviewfleet.models.calls import Prompt

OPENAI, ANTHROPIC = "https://api.openai.com/v1", "https://api.anthropic.com"


def prompt_of(words):
    return Prompt(
        [SystemMessage(content="rule " * words), UserMessage(content="text " * 2000, source="user")]
    )


def body(model, words):
    return json.loads(model.batches.body(prompt_of(words)))


async def test_anthropic_gets_a_mark_only_on_a_long_fixed_part(connect):
    model = connect("anthropic", base_url=ANTHROPIC)
    assert body(model, 900)["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert "cache" not in json.dumps([body(model, 900)["messages"], body(model, 700)])


async def test_openai_models_with_paid_writes_cache_only_the_fixed_part(connect):
    model = connect(model="gpt-5.6-mini", base_url=OPENAI)
    long, short = body(model, 900), body(model, 700)
    assert long["prompt_cache_options"] == short["prompt_cache_options"] == {"mode": "explicit"}
    assert long["messages"][0]["content"][0]["prompt_cache_breakpoint"] == {"mode": "explicit"}
    assert "cache" not in json.dumps([long["messages"][1], short["messages"]])
    assert "cache" not in json.dumps(body(connect(model="gpt-5.5", base_url=OPENAI), 900))


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
async def test_other_hosts_get_no_mark_and_their_cached_tokens_are_counted(connect, server, provider):
    details = {"cached_tokens": 70, "cache_write_tokens": 20}
    usage = {"prompt_tokens": 100, "prompt_tokens_details": details, "input_tokens": 10}
    usage |= {"cache_read_input_tokens": 70, "cache_creation_input_tokens": 20}
    reply = {"choices": [{"message": {"content": "[]"}}], "content": [], "usage": usage}
    server.script = lambda _: web.json_response(reply)
    model = connect(provider, model="gpt-5.6")
    answer = await model.complete(prompt_of(900))
    assert (answer.prompt_tokens, answer.cached_tokens, answer.cache_write_tokens) == (100, 70, 20)
    assert server.requests[0].body == body(model, 900) and "cache" not in json.dumps(body(model, 900))
