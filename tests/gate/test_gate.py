"""The gate on real AutoGen runtimes and agents."""

import asyncio
import sys
import threading

import pytest
from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.base import Handoff
from autogen_agentchat.messages import HandoffMessage
from autogen_core import (
    AgentId,
    BaseAgent,
    CancellationToken,
    FunctionCall,
    SingleThreadedAgentRuntime,
    TopicId,
    TypeSubscription,
)
from autogen_core.exceptions import MessageDroppedException
from autogen_core.tools import FunctionTool, StaticWorkbench
from autogen_ext.models.openai import OpenAIChatCompletionClient

from rig import ROOT
from scripted import Reply
from teamgate import GatedAssistantAgent, GatedRuntime, GatedWorkbench, Policy, ToolGate

pytestmark = pytest.mark.timeout(60)  # What these tests guard against is a hang.

POLICY = "rules: [{effect: allow, tool: [echo, stall, transfer_to_friend]}, {effect: deny, tool: erase, reason: never}]"
SINK = AgentId("sink", "default")
INFO = {
    "vision": False,
    "function_calling": True,
    "json_output": True,
    "family": "unknown",
    "structured_output": True,
}


class Sink(BaseAgent):
    def __init__(self):
        super().__init__("Keeps what it gets.")
        self.got = []

    async def on_message_impl(self, message, ctx):
        self.got.append(message)
        return "ok"


def gate(verdicts=None, extra=""):
    return ToolGate(
        Policy.from_yaml(f"{POLICY}\n{extra}"), on_verdict=None if verdicts is None else verdicts.append
    )


async def with_sink(runtime):
    sink = Sink()
    await runtime.register_agent_instance(sink, SINK)
    await runtime.add_subscription(TypeSubscription("news", "sink"))
    runtime.start()
    return sink


def call(name):
    return FunctionCall("1", "{}", name)


@pytest.fixture
def effects():
    return []


@pytest.fixture
def tools(effects):
    def erase(name: str) -> str:
        effects.append(name)
        return "erased"

    async def echo(text: str) -> str:
        return text

    return [erase, echo]


@pytest.fixture
async def llm(model):
    client = OpenAIChatCompletionClient(model="m", model_info=INFO)
    yield client
    await client.close()


async def test_a_denied_call_is_dropped_and_other_messages_pass():
    verdicts = []
    runtime = SingleThreadedAgentRuntime(intervention_handlers=[gate(verdicts)])
    sink = await with_sink(runtime)
    with pytest.raises(MessageDroppedException):
        await runtime.send_message(call("erase"), SINK, sender=AgentId("clerk", "1"))
    assert [await runtime.send_message(message, SINK) for message in (call("echo"), "hello")] == ["ok"] * 2
    await runtime.stop()
    assert sink.got == [call("echo"), "hello"]
    assert [(v.agent, v.tool, v.allowed) for v in verdicts] == [("clerk", "erase", False), ("", "echo", True)]


async def test_published_calls_are_judged_and_the_runtime_still_goes_idle():
    runtime = GatedRuntime(gate())
    sink = await with_sink(runtime)
    for name in ("erase", "echo"):
        await runtime.publish_message(call(name), TopicId("news", "default"))
    with pytest.raises(MessageDroppedException):
        await runtime.send_message(call("erase"), SINK)
    await runtime.stop_when_idle()
    assert sink.got == [call("echo")]


async def test_a_listener_that_raises_denies_and_hangs_nothing():
    runtime = GatedRuntime(ToolGate(Policy(default="allow"), on_verdict=lambda verdict: 1 / 0))
    sink = await with_sink(runtime)
    await runtime.publish_message(call("echo"), TopicId("news", "default"))
    await runtime.stop_when_idle()
    assert not sink.got


@pytest.mark.parametrize("how", ["token on a plain runtime", "token", "task"])
async def test_denying_a_cancelled_sender_leaves_the_runtime_working(how):
    runtime = (
        SingleThreadedAgentRuntime(intervention_handlers=[gate()]) if "plain" in how else GatedRuntime(gate())
    )
    await runtime.register_agent_instance(sink := Sink(), SINK)
    token = CancellationToken()
    sending = asyncio.create_task(runtime.send_message(call("erase"), SINK, cancellation_token=token))
    await asyncio.sleep(0)  # Lets it queue its message.
    (sending if how == "task" else token).cancel()
    runtime.start()
    assert await runtime.send_message("hello", SINK) == "ok"
    await runtime.stop_when_idle()
    assert call("erase") not in sink.got


@pytest.mark.parametrize("wrapped", [False, True])
async def test_an_assistant_is_told_of_a_denial_and_goes_on(model, llm, tools, effects, wrapped):
    calls = [("erase", {"name": "a"}), ("echo", {"text": "hi"}), ("echo", {})]
    model.script = lambda request: "Finished." if request.tool_results else Reply(tool_calls=calls)
    async with GatedRuntime(gate()) as runtime:
        given = StaticWorkbench([FunctionTool(tool, "") for tool in tools]) if wrapped else tools
        agent = AssistantAgent(
            "clerk", llm, workbench=GatedWorkbench(runtime, "clerk", given), max_tool_iterations=2
        )
        assert (await agent.run(task="Go.")).messages[-1].content == "Finished."
    denied, echoed, incomplete = model.requests[1].tool_results
    assert "denied: never" in denied and echoed == "hi" and "text" in incomplete
    assert not effects


async def test_shadow_mode_only_records(tools, effects):
    verdicts = []
    async with GatedRuntime(gate(verdicts, "shadow: true")) as runtime:
        assert not (await GatedWorkbench(runtime, "clerk", tools).call_tool("erase", {"name": "a"})).is_error
    assert effects == ["a"] and (verdicts[0].allowed, verdicts[0].shadow) == (False, True)


class DemandingHandoff(Handoff):
    @property
    def handoff_tool(self):
        def transfer(reason: str) -> str:
            return reason

        return FunctionTool(transfer, "", name=self.name)


@pytest.mark.parametrize(
    ("handoff", "arguments", "happens"),
    [
        ("friend", {}, True),
        ("stranger", {}, False),
        ("friend", "{oops", False),
        (DemandingHandoff(target="friend"), {}, False),
    ],
)
async def test_a_handoff_happens_only_if_it_is_allowed_and_sound(model, llm, handoff, arguments, happens):
    verdicts = []
    model.script = lambda request: Reply(tool_calls=[(request.tools[0], arguments)])
    async with GatedRuntime(gate(verdicts)) as runtime:
        result = await GatedAssistantAgent("clerk", llm, runtime=runtime, handoffs=[handoff]).run(task="Go.")
    assert isinstance(result.messages[-1], HandoffMessage) == happens
    assert len(verdicts) == len(model.requests[0].tools) == 1


async def test_a_slow_tool_times_out_and_blocks_nothing(tools):
    release = threading.Event()

    def stall() -> None:
        release.wait(60)

    async with GatedRuntime(gate()) as runtime:
        patient = asyncio.create_task(GatedWorkbench(runtime, "a", [stall]).call_tool("stall"))
        assert (
            "longer than"
            in (await GatedWorkbench(runtime, "b", [stall], timeout=0.05).call_tool("stall")).to_text()
        )
        assert (await GatedWorkbench(runtime, "c", tools).call_tool("echo", {"text": "hi"})).to_text() == "hi"
        assert not patient.done()
        release.set()
        assert not (await patient).is_error


async def test_a_workbench_never_runs_a_tool_without_a_running_gate(tools):
    with pytest.raises(TypeError, match="GatedRuntime"):
        GatedWorkbench(SingleThreadedAgentRuntime(), "clerk", tools)
    assert (
        await GatedWorkbench(GatedRuntime(gate()), "clerk", tools).call_tool("echo", {"text": "a"})
    ).is_error


def test_the_example_deletes_nothing(local, model):
    steps = [
        Reply(tool_calls=[("read_file", {"name": "note.txt"})]),
        Reply(tool_calls=[("delete_file", {"name": "ledger.csv"})]),
        "Done.",
    ]
    model.script = lambda request: steps[len(request.tool_results)]
    out = local.run(str(ROOT / "examples" / "gate_a_plain_program.py"), "m", command=[sys.executable]).out
    assert "allowed read_file" in out and "denied delete_file" in out and "Files: note.txt, ledger.csv" in out


async def test_an_async_listener_is_awaited(tools):
    async def refuse(verdict):
        raise OSError

    async with GatedRuntime(ToolGate(Policy(default="allow"), on_verdict=refuse)) as runtime:
        assert (await GatedWorkbench(runtime, "clerk", tools).call_tool("echo", {"text": "a"})).is_error
