"""Each bug of AutoGen, Flower or kombu that is mended by a patch.

These tests run the libraries bare. When one fails, its library has mended the bug: delete the test, and the patch
that its docstring names. The tests of the gate, the traces and the dashboard show that the patches work.
"""

import asyncio
import subprocess
import sys
from base64 import b64encode
from types import SimpleNamespace

import pytest
from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.messages import HandoffMessage
from autogen_core import (
    AgentId,
    BaseAgent,
    DefaultInterventionHandler,
    DropMessage,
    FunctionCall,
    SingleThreadedAgentRuntime,
)
from autogen_core.exceptions import MessageDroppedException
from autogen_core.models import CreateResult, RequestUsage, UserMessage
from autogen_core.tools import StaticWorkbench
from autogen_ext.models.openai import OpenAIChatCompletionClient
from autogen_ext.models.replay import ReplayChatCompletionClient
from celery import Celery
from celery.worker.consumer import Connection
from flower.inspector import Inspector
from flower.views import BaseHandler

from scripted import Failure
from teamgate import GatedAssistantAgent, GatedRuntime, Policy, ToolGate

STALLER = AgentId("staller", "default")
INFO = dict.fromkeys(("vision", "function_calling", "json_output", "structured_output"), True) | {
    "family": "unknown"
}
TOO_DEEP = "[" * 100_000


class Staller(BaseAgent):
    def __init__(self):
        super().__init__("Never answers.")
        self.turn = asyncio.get_running_loop().create_future()

    async def on_message_impl(self, message, ctx):
        self.turn.set_result(asyncio.current_task())
        await asyncio.Event().wait()


class Dropping(DefaultInterventionHandler):
    async def on_send(self, message, *, message_context, recipient):
        return DropMessage


async def runtime_with(*handlers):
    runtime = SingleThreadedAgentRuntime(intervention_handlers=list(handlers))
    await runtime.register_agent_instance(staller := Staller(), STALLER)
    return runtime, staller


async def hangs(work):
    """Nothing here waits for I/O, so whatever can end does so within a few turns of the loop."""
    task = asyncio.ensure_future(work)
    for _ in range(200):
        await asyncio.sleep(0)
    return task.cancel()


def calling(name, arguments):
    usage = RequestUsage(prompt_tokens=0, completion_tokens=0)
    calls = [FunctionCall("1", arguments, name)]
    reply = CreateResult(finish_reason="function_calls", content=calls, usage=usage, cached=False)
    return ReplayChatCompletionClient([reply], model_info=INFO)


async def test_a_runtime_never_goes_idle_after_a_dropped_message():
    """`_Settling` in teamgate/runtime.py."""
    runtime, _ = await runtime_with(Dropping())
    runtime.start()
    with pytest.raises(MessageDroppedException):
        await runtime.send_message("hello", STALLER)
    assert await hangs(runtime.stop_when_idle())


async def test_dropping_a_cancelled_senders_message_ends_a_runtime():
    """`GatedRuntime._process_next`, and `Withdrawn` in teamgate/gate.py."""
    runtime, _ = await runtime_with(Dropping())
    assert await hangs(runtime.send_message("hello", STALLER))
    with pytest.raises(asyncio.InvalidStateError):
        await runtime.process_next()


async def test_a_stopped_runtime_leaves_a_turn_running():
    """`GatedRuntime.stop`."""
    runtime, staller = await runtime_with()
    runtime.start()
    sending = asyncio.create_task(runtime.send_message("hello", STALLER))
    turn = await staller.turn
    await runtime.stop()
    assert await hangs(sending) and await hangs(turn)


async def test_a_stopped_runtime_takes_a_message_and_does_not_say_that_it_is_stopped():
    """`GatedRuntime.is_running`."""
    runtime, _ = await runtime_with()
    assert await hangs(runtime.send_message("hello", STALLER))
    assert not [name for name in dir(runtime) if "running" in name]


async def test_a_handoff_goes_round_the_workbench():
    """`_handoff_tools` in teamgate/assistant.py."""

    class Closed(StaticWorkbench):
        async def call_tool(self, *_, **__):
            raise SystemError

    agent = AssistantAgent("a", calling("transfer_to_b", "{}"), workbench=Closed([]), handoffs=["b"])
    assert isinstance((await asyncio.wait_for(agent.run(task="Go."), 10)).messages[-1], HandoffMessage)


async def test_an_assistant_hands_off_though_the_call_failed():
    """`GatedAssistantAgent._check_and_handle_handoff`."""
    agent = AssistantAgent("a", calling("transfer_to_b", "{oops"), handoffs=["b"])
    *_, executed, last = (await agent.run(task="Go.")).messages
    assert executed.content[0].is_error and isinstance(last, HandoffMessage)


async def test_an_assistant_hangs_on_arguments_that_are_nested_too_deeply():
    """`GatedAssistantAgent._execute_tool_call`."""
    assert await hangs(AssistantAgent("a", calling("look", TOO_DEEP)).run(task="Go."))
    async with GatedRuntime(ToolGate(Policy(default="allow"))) as runtime:
        gated = GatedAssistantAgent("a", calling("look", TOO_DEEP), runtime=runtime)
        assert not await hangs(gated.run(task="Go."))


def test_an_agents_description_cannot_be_set():
    """`AgentDescriptionGuard._set`."""
    with pytest.raises(AttributeError):
        AssistantAgent("a", calling("look", "{}")).description = "Another."


async def test_a_clients_error_repeats_a_key_that_its_configuration_does_not_tell(model):
    """`secrets_of` in models/endpoints/adapter.py."""
    model.script = lambda request: Failure(401, f"{request.key} is wrong")
    client = OpenAIChatCompletionClient(model="m", model_info=INFO)
    with pytest.raises(Exception, match="sk-test-0123456789"):
        await client.create([UserMessage(content="Go.", source="user")])
    await client.close()
    assert not client.dump_component().config.get("api_key")


SPANS = """
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider, export
from autogen_core import trace_invoke_agent_span
trace.set_tracer_provider(provider := TracerProvider())
provider.add_span_processor(export.SimpleSpanProcessor(export.ConsoleSpanExporter()))
try:
    with trace_invoke_agent_span("a"):
        raise ValueError("Rainfall")
except ValueError:
    pass
"""


def test_an_agents_span_quotes_its_error_though_autogens_tracing_is_off(local):
    """fleet/tracing/attempts.py."""
    off = {"AUTOGEN_DISABLE_RUNTIME_TRACING": "true"}
    process = local.start(command=(sys.executable, "-c", SPANS), env=off)
    assert "Rainfall" in process.communicate()[0]


def test_flower_raises_on_a_login_that_is_not_ascii():
    """`views.hmac` in fleet/dashboard/hooks.py."""
    handler = SimpleNamespace(
        application=SimpleNamespace(options=SimpleNamespace(basic_auth=["ada:secret"])),
        request=SimpleNamespace(headers={"Authorization": f"Basic {b64encode('ada:é'.encode()).decode()}"}),
    )
    with pytest.raises(TypeError, match="non-ASCII"):
        BaseHandler.get_current_user(handler)


def test_flower_keeps_the_password_in_a_workers_transport_options():
    """`_on_update` in fleet/dashboard/hooks.py."""
    with Celery(broker="sentinel://127.0.0.1:1/0", set_as_current=False) as app:
        app.conf.broker_transport_options = {"sentinel_kwargs": {"password": "hunter2"}}
        step = Connection(consumer := SimpleNamespace())
        consumer.connection = app.connection_for_read()  # It does not connect.
        stats = step.info(consumer)
    inspector = Inspector(None, None, 1)
    inspector._on_update("worker", "stats", stats)
    assert "hunter2" in str(inspector.workers)


KOMBU = """
import sys, kombu
connection = kombu.Connection(sys.argv[1])
first, last = (connection.SimpleQueue("q", channel=connection.channel()) for _ in range(2))
first.put("Rainfall")
first.put("Harvest")
message, _ = first.get_nowait(), last.get_nowait()
print(flush=True)
sys.stdin.read()
connection.collect()  # As a worker does before it reconnects. It gives up at the first channel that fails to close.
for settle in first.channel.close, message.ack:
    try:
        settle()
    except AttributeError as error:
        print(error)
"""


def test_kombu_settles_a_message_through_a_cleared_transport(fleet, redis_server):
    """The last lines of fleet/celery/app.py."""
    process = fleet.start(redis_server.url, command=(sys.executable, "-c", KOMBU), stdin=subprocess.PIPE)
    process.stdout.readline()
    redis_server.kill()
    said = process.communicate()[0]
    redis_server.start()
    assert said.splitlines() == ["'NoneType' object has no attribute 'hostname'"] * 2
