"""Each provider's client, against a server that speaks its protocol."""

import asyncio
import json
import subprocess
import sys
from dataclasses import replace

import pytest
from aiohttp import web
from autogen_core import FunctionCall
from autogen_core.models import (
    AssistantMessage,
    FunctionExecutionResult,
    FunctionExecutionResultMessage,
    UserMessage,
)

from reviewfleet.errors import Fault, ModelError
from reviewfleet.models.calls import Completion, Prompt, ToolCall
from reviewfleet.models.journal import Journal
from scripted import HANG, Reply
from team import RESULT, bare, record, speaker

TOOL = {
    "name": "read_field",
    "description": "Read a field.",
    "parameters": {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
}


def asking(text):
    return Prompt([UserMessage(content=text, source="user")])


def answered(prompt, completion):
    calls = [FunctionCall(**call.model_dump()) for call in completion.tool_calls]
    results = [
        FunctionExecutionResult(call_id=call.id, name=call.name, content=f"value {index}")
        for index, call in enumerate(calls)
    ]
    turn = [
        completion.sign(AssistantMessage(content=calls, thought=completion.text or None, source="primary")),
        FunctionExecutionResultMessage(content=results),
    ]
    return replace(prompt, messages=[*prompt.messages, *turn])


async def test_a_prompt_arrives_unchanged_and_its_answer_comes_back(provider, server, connect, prompt, key):
    server.script = lambda request: "Nothing is wrong."
    completion = await connect(provider).complete(prompt)
    [request] = server.requests
    assert (request.protocol, request.model, request.key) == (provider, "small", key)
    assert (request.system, request.text) == (" Review {it}.\n", "Côte d’Ivoire")
    assert request.headers["content-type"] == "application/json"
    assert (completion.text, completion.model) == ("Nothing is wrong.", f"{provider}:small")
    assert min(completion.prompt_tokens, completion.completion_tokens, completion.seconds) > 0
    assert not completion.cut_off


async def test_no_prompt_is_logged(provider, connect, prompt, caplog):
    with caplog.at_level("INFO"):
        await connect(provider).complete(prompt)
    assert "Ivoire" not in caplog.text


async def test_no_blank_text_is_sent_in_openais_protocol(server, connect, prompt):
    blank = AssistantMessage(content=" ", source="primary")
    await connect().complete(replace(prompt, messages=[*prompt.messages, blank]))
    assert all(message["content"].strip() for message in server.requests[0].body["messages"])


async def test_tool_calls_and_their_results_round_trip(provider, server, connect, prompt):
    calls = [("read_field", {"path": "title"}), ("read_field", {"path": "unit"})]
    server.script = lambda request: "done" if request.tool_results else Reply(tool_calls=calls)
    model, prompt = connect(provider), replace(prompt, tools=[TOOL])
    first = await model.complete(prompt)
    assert [(call.name, json.loads(call.arguments)) for call in first.tool_calls] == calls
    assert len({call.id for call in first.tool_calls}) == 2

    assert (await model.complete(answered(prompt, first))).text == "done"
    last = server.requests[-1]
    assert (last.tools, last.tool_results) == (["read_field"], ["value 0", "value 1"])
    sent = json.dumps(last.body["messages"])
    assert "title" in sent
    assert provider == "ollama" or all(sent.count(call.id) == 2 for call in first.tool_calls)


async def test_broken_tool_arguments_do_not_break_the_conversation(provider, server, connect, prompt):
    server.script = lambda request: Reply(tool_calls=[("read_field", '{"path": ')])
    first = await connect().complete(prompt)
    assert first.tool_calls[0].arguments == '{"path": '
    server.script = lambda request: request.tool_results
    assert (await connect(provider).complete(answered(prompt, first))).text == '["value 0"]'


async def test_a_tools_parameters_and_the_words_beside_its_call_arrive_whole(
    provider, server, connect, prompt
):
    parameters = {"type": "object", "properties": {"kinds": {"type": "array", "items": {"enum": ["a", "b"]}}}}
    said = Completion(text="Let me look.", tool_calls=[ToolCall(id="1", name="read_field", arguments="{}")])
    await connect(provider).complete(
        answered(replace(prompt, tools=[TOOL | {"parameters": parameters}]), said)
    )
    [request] = server.requests
    assert json.dumps(parameters) in json.dumps(request.body["tools"])
    assert "Let me look." in request.text
    assert provider != "ollama" or request.body["messages"][-1]["tool_name"] == "read_field"


CALLS = [
    {"id": f"call_{n}", "type": "function", "function": {"name": "read_field", "arguments": "{}"}}
    for n in "12"
]
SIGNED_REPLIES = {
    "gemini": {
        "tool_calls": [CALLS[0] | {"extra_content": {"google": {"thought_signature": "SIG"}}}, CALLS[1]]
    },
    "openrouter": {
        "tool_calls": CALLS,
        "reasoning_details": [{"type": "reasoning.encrypted", "data": "SIG"}],
    },
    "anthropic": {
        "content": [
            {"type": "thinking", "thinking": " Half \ud83d\n", "signature": "SIG"},
            {"type": "text", "text": "Let me look."},
            {"type": "redacted_thinking", "data": "SIG"},
            {"type": "tool_use", "id": "call_1", "name": "read_field", "input": {}},
        ]
    },
}


@pytest.mark.parametrize("signer", SIGNED_REPLIES)
async def test_signed_reasoning_goes_back_unchanged_after_a_replay_and_to_no_other_model(
    server, connect, prompt, signer
):
    provider, reply = "anthropic" if signer == "anthropic" else "openai", SIGNED_REPLIES[signer]
    body = reply if signer == "anthropic" else {"choices": [{"message": reply, "finish_reason": "stop"}]}
    server.script = lambda request: "done" if request.tool_results else web.json_response(body)
    stored = {}

    async def write(step, value, completion):
        stored[step] = value

    await Journal({}, write).keep("1", "prompt", await connect(provider).complete(prompt))
    first = Completion.model_validate(Journal(stored, write).recall("1", "prompt"))
    await connect(provider).complete(answered(prompt, first))  # As another worker would.
    assert server.requests[-1].body["messages"][-1 - len(first.tool_calls)].items() >= reply.items()

    for other in ("openai", "anthropic", "ollama"):
        fallback = connect(other, model="another")
        assert (await fallback.complete(answered(prompt, first))).text == "done"
        assert "SIG" not in json.dumps(server.requests[-1].body)


def test_a_review_returns_a_signature_that_came_with_a_handoff(review, model):
    calls = [("transfer_to_b", {}), ("read_field", {"path": "unit"})]
    model.script = lambda request: (
        Reply(tool_calls=calls, signature="SIG")
        if speaker(request) == "a" and not request.tool_results
        else RESULT
    )
    team = bare("a", "b")
    team["agents_manifest"][0] |= {"tools": ["read_field"], "role": "detect"}
    assert review(record(), team, team_preset="Swarm").result
    first, *_ = model.requests[1].body["messages"][2]["tool_calls"]
    assert first["extra_content"] == {"google": {"thought_signature": "SIG"}}
    assert len(model.requests[1].tool_results) == 2


@pytest.mark.parametrize(
    ("reply", "text", "cut_off"),
    [
        (Reply('[{"a"', finish="length"), '[{"a"', True),
        (Reply(reasoning="[1]"), "[1]", False),
        (Reply("[2]", reasoning="[1]"), "[2]", False),
        (Reply(reasoning="Perhaps [], but", finish="length"), "", True),
        (Reply(reasoning="At first sight:\n[]\nBut the unit is wrong."), "", False),
    ],
    ids=[
        "cut off",
        "only in reasoning",
        "beside reasoning",
        "cut off while reasoning",
        "a draft in reasoning",
    ],
)
async def test_the_answer_is_found(provider, server, connect, prompt, reply, text, cut_off):
    server.script = lambda request: reply
    completion = await connect(provider).complete(replace(prompt, schema={"type": "object"}))
    assert (completion.text, completion.cut_off) == (text, cut_off)


async def test_a_sparse_reply_from_a_compatible_server_is_read(server, connect, prompt):
    call = {"function": {"name": "read_field", "arguments": {"path": "title"}}}
    message = {"content": [{"type": "text", "text": "hello"}], "tool_calls": [call]}
    server.script = lambda request: web.json_response({"choices": [{"message": message}]})
    completion = await connect().complete(prompt)
    assert (completion.text, completion.tool_calls[0].arguments) == ("hello", '{"path": "title"}')
    assert completion.tool_calls[0].id


async def test_half_a_surrogate_pair_can_still_be_journalled(provider, server, connect):
    server.script = lambda request: request.text
    completion = await connect(provider).complete(asking("half \ud83d"))
    assert "half ?" in completion.model_dump_json()


async def test_cancelling_aborts_the_request(provider, server, connect, prompt):
    server.script = lambda request: HANG
    call = asyncio.create_task(connect(provider).complete(prompt))
    await asyncio.to_thread(server.wait_until, lambda: server.in_flight)
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    await asyncio.to_thread(server.wait_until, lambda: server.requests[0].abandoned)


# Connection pools hold 100 unless told otherwise.
@pytest.mark.parametrize(("provider", "count"), [("openai", 1000), ("anthropic", 110), ("ollama", 110)])
async def test_many_calls_are_in_flight_at_once_and_each_gets_its_own_answer(
    provider, count, server, connect
):
    everyone = asyncio.Barrier(count)

    async def echo(request):
        await everyone.wait()
        return Reply(request.text, finish="length" if int(request.text) % 2 else "stop")

    server.script = echo
    model = connect(provider)
    completions = await asyncio.gather(*(model.complete(asking(str(n))) for n in range(count)))
    assert [(each.text, each.cut_off) for each in completions] == [(str(n), n % 2) for n in range(count)]


async def test_a_model_built_on_another_thread_works_on_this_loop(provider, connect, prompt):
    model = await asyncio.to_thread(connect, provider)
    assert (await model.complete(prompt)).text == "[]"


async def test_options_reach_the_server(provider, server, connect, prompt):
    await connect(provider, options={"top_p": 0.5, "min_p": 0.1}).complete(prompt)
    body = server.requests[0].body
    assert body.get("options", body).items() >= {"top_p": 0.5, "min_p": 0.1, "temperature": 0}.items()


async def test_anthropic_gets_alternating_turns_with_no_blank_text(server, connect, prompt):
    more = [
        AssistantMessage(content=" ", source="primary"),
        UserMessage(content="Again.", source="user"),
        AssistantMessage(content="[]", source="primary"),
    ]
    await connect("anthropic").complete(replace(prompt, messages=[*prompt.messages, *more]))
    turns = [(turn["role"], len(turn["content"])) for turn in server.requests[0].body["messages"]]
    assert turns == [("user", 2), ("assistant", 1), ("user", 1)]


async def test_ollama_gets_a_window_that_holds_the_prompt(server, connect):
    model = connect("ollama", options={"think": False})
    for size in (10, 9000, 200_000):
        await model.complete(asking("x" * size))
    assert [request.body["options"]["num_ctx"] for request in server.requests] == [16_384, 16_384, 131_072]
    assert server.requests[0].body.items() >= {"truncate": False, "shift": False, "think": False}.items()


@pytest.mark.parametrize(("size", "requests"), [(4500, 1), (50_000, 0)])
async def test_a_prompt_that_overflows_ollamas_set_window_fails(server, connect, size, requests):
    with pytest.raises(ModelError, match="num_ctx") as caught:
        await connect("ollama", options={"num_ctx": 1024}).complete(asking("x" * size))
    assert (caught.value.fault, len(server.requests)) == (Fault.RECORD, requests)


def test_no_sdk_is_imported_until_it_is_used():
    program = "import sys, reviewfleet.models.providers; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"openai", "anthropic", "autogen_ext"} & set(loaded)
