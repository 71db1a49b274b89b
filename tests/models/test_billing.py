"""What each request to a provider is known, or feared, to have cost, and how a budget bounds its reply."""

import asyncio
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

import pytest
from aiohttp import web

from reviewfleet.errors import Fault, ModelError
from reviewfleet.fleet.budget import CallCost
from reviewfleet.models.metering import Request, meter
from reviewfleet.store.accounts import Balance
from scripted import HANG, Failure, Reply


class Meter:
    """A budget that never runs out, with a prompt taken to have 100 tokens."""

    def __init__(self):
        self.balance, self.charged = Balance(), []

    @asynccontextmanager
    async def request(self, model, prompt, limit):
        quote = CallCost(100, limit, lambda _: None)
        request = Request(quote.room(self.balance))
        try:
            yield request
        finally:
            usage = quote.usage(self.balance, request.room, request.outcome)
            self.charged.append((usage.tokens, usage.unconfirmed_tokens))
            longest, _ = quote.lessons(request.room, request.outcome)
            self.balance = Balance(longest_reply=max(longest, self.balance.longest_reply))

    async def complete(self, model, prompt):
        meter.set(self)
        return await model.complete(prompt)

    async def charges(self, model, prompt):
        with suppress(ModelError):
            await self.complete(model, prompt)
        return self.charged


def openai_reply(choice, **usage):
    usage = {"prompt_tokens": 100, "completion_tokens": 20} | usage
    return lambda _: web.json_response({"choices": [choice], "usage": usage})


async def test_geminis_thinking_is_output(server, connect, prompt):
    server.script = openai_reply({"message": {"content": "[]"}}, total_tokens=900)
    assert (await connect().complete(prompt)).completion_tokens == 800


@pytest.mark.parametrize(
    "choice",
    [
        {"finish_reason": "content_filter: PROHIBITED_CONTENT"},
        {"finish_reason": "content_filter: RECITATION", "message": {"content": "[]"}},
        {"finish_reason": "stop", "message": {"refusal": "No."}},
    ],
)
async def test_a_blocked_reply_is_the_records_fault_and_is_counted(server, connect, prompt, choice):
    server.script, watching = openai_reply(choice), Meter()
    with pytest.raises(ModelError, match="refused the content") as caught:
        await watching.complete(connect(), prompt)
    assert (caught.value.fault, watching.charged) == (Fault.RECORD, [(120, 0)])


@pytest.mark.parametrize(
    "reply",
    [Reply("no", finish="content_filter"), Reply(tool_calls=[("a", {})] * 101), Reply("[1, 2]" * 6000)],
    ids=["filtered", "too many tool calls", "longer than its room"],
)
async def test_a_discarded_reply_is_counted_as_it_was_billed(provider, server, connect, prompt, reply):
    server.script = lambda _: reply
    charges = await Meter().charges(connect(provider), prompt)
    assert charges == [(sum(request.billed), 0) for request in server.requests] != []


async def test_a_reply_that_missed_the_schema_is_counted_beside_its_retry(server, connect, prompt):
    usage = {"input_tokens": 90, "output_tokens": 60}
    missed = {"content": [], "stop_reason": "schema_enforcement_failed", "usage": usage}
    server.script = lambda request: web.json_response(missed) if request.schema else "[]"
    charges = await Meter().charges(connect("anthropic"), replace(prompt, schema={"type": "object"}))
    assert charges == [(150, 0), (sum(server.requests[1].billed), 0)]


@pytest.mark.parametrize(
    ("answer", "feared"),
    [
        (HANG, 100 + 8192),
        (Failure(504), 100 + 8192),
        (Failure(400, "no", "json_validate_failed"), 100 + 8192),
        (Failure(400, "no", "content_filter"), 100),
        (Failure(500), 0),
        (Failure(429), 0),
        (Failure(401), 0),
    ],
)
async def test_a_request_with_no_count_is_taken_at_its_most(server, connect, prompt, answer, feared):
    server.script = lambda _: answer
    assert await Meter().charges(connect(timeout=0.05 if answer is HANG else 60), prompt) == [(0, feared)]


async def test_a_broken_connection_may_be_billed_and_a_refused_one_is_not(provider, server, connect, prompt):
    server.script, model, watching = lambda _: HANG, connect(provider), Meter()
    asking = asyncio.create_task(watching.charges(model, prompt))
    await asyncio.to_thread(server.wait_until, lambda: server.requests)
    await asyncio.to_thread(server.stop)
    await asking
    assert await watching.charges(model, prompt) == [(0, 100 + 8192), (0, 0)]


async def test_a_reply_that_never_ends_is_given_up_and_sets_no_floor(server, connect, prompt):
    server.script, budget = lambda _: Reply("[1]", thinking=10**6), Meter()
    await budget.charges(connect(), prompt)
    assert [request.most_tokens for request in server.requests] == [8192, 32768]
    assert budget.balance.longest_reply == 8192


@pytest.mark.parametrize("provider", ["openai", "ollama"])
async def test_a_reply_that_the_budget_cut_short_is_asked_for_again(provider, server, connect, prompt):
    server.script = lambda _: Reply("[1]", thinking=9000)
    answer = await Meter().complete(connect(provider), prompt)
    assert (answer.text, answer.cut_off) == ("[1]", False)
    assert [request.most_tokens for request in server.requests] == [8192, 32768]
    assert len({request.body.get("options", {}).get("num_ctx") for request in server.requests}) == 1


async def test_a_budget_never_raises_a_configured_limit(provider, server, connect, prompt):
    server.script = lambda _: Reply("[1]", thinking=9000)
    model = connect(provider, options={"num_predict" if provider == "ollama" else "max_tokens": 50})
    assert (await Meter().complete(model, prompt)).cut_off
    assert [request.most_tokens for request in server.requests] == [50]


async def test_the_limit_takes_the_name_and_size_that_the_server_does(server, connect, prompt):
    def script(request):
        if "max_tokens" in request.body:
            return Failure(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
        return Failure(400, "max_tokens is too large") if request.most_tokens > 4096 else Reply(thinking=5000)

    server.script, model, watching = script, connect(), Meter()
    assert [(await watching.complete(model, prompt)).cut_off for _ in range(2)] == [True, True]
    assert [request.most_tokens for request in server.requests] == [8192, 8192, 4096, 4096]


async def test_room_for_a_reply_does_not_make_a_prompt_too_long(server, connect, prompt):
    full = Failure(400, "This model's maximum context length is 4096 tokens.")
    server.script = lambda request: full if request.most_tokens > 3000 else "[]"
    assert (await Meter().complete(connect(), prompt)).text == "[]"


@pytest.mark.parametrize(
    ("provider", "status", "error"),
    [
        ("anthropic", 400, {"message": "You have reached your specified workspace API usage limits."}),
        (
            "anthropic",
            429,
            {"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}},
        ),
        ("openai", 429, {"type": "rate_limit_error", "code": "project_spend_limit_exceeded"}),
        ("openai", 429, {"code": "organization_spend_limit_exceeded"}),
        ("openai", 429, {"code": "organization_usage_limit_exceeded"}),
        ("openai", 429, {"code": "credit_balance_exhausted"}),
    ],
)
async def test_a_spend_limit_is_an_exhausted_account(server, connect, prompt, provider, status, error):
    server.script = lambda _: web.json_response({"error": {"message": "No."} | error}, status=status)
    with pytest.raises(ModelError, match="account is exhausted") as caught:
        await connect(provider).complete(prompt)
    assert caught.value.fault == Fault.SETUP


@pytest.mark.parametrize(
    ("settings", "is_refused", "sent"),
    [
        ({}, False, [True, True]),
        ({}, True, [True, False, False]),
        ({"model": "gpt-4o", "deployment": "reviews"}, True, [False, False]),
        ({"options": {"prompt_cache_options": None}}, False, [False, False]),
    ],
)
async def test_azure_is_told_to_cache_nothing_if_it_takes_that(
    server, connect, prompt, settings, is_refused, sent
):
    refusal = Failure(400, "Unknown parameter: 'prompt_cache_options'.")
    server.script = lambda request: refusal if is_refused and "prompt_cache_options" in request.body else "[]"
    model, prompt = connect("azure", **settings), replace(prompt, schema={"type": "object"})
    for _ in range(2):
        await model.complete(prompt)
    assert [each.body.get("prompt_cache_options") == {"mode": "explicit"} for each in server.requests] == sent
    assert all(each.schema for each in server.requests) and "cache" not in model.batches.body(prompt)
