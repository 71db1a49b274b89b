"""An AssistantAgent whose tool calls and handoffs all pass the gate."""

from collections.abc import Sequence
from typing import Any

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.base import Handoff, Response
from autogen_core import CancellationToken, FunctionCall
from autogen_core.models import ChatCompletionClient, CreateResult, FunctionExecutionResult
from autogen_core.tools import Workbench

from teamgate.runtime import GatedRuntime
from teamgate.workbench import GatedWorkbench, ToolLike

Executed = tuple[FunctionCall, FunctionExecutionResult]


class GatedAssistantAgent(AssistantAgent):
    """Takes AssistantAgent's arguments, and the runtime.

    Each use of AutoGen's private names mends a bug, which tests/test_patches.py shows on a plain agent.
    """

    def __init__(
        self,
        name: str,
        model_client: ChatCompletionClient,
        *,
        runtime: GatedRuntime,
        tools: Sequence[ToolLike] | None = None,
        workbench: Workbench | Sequence[Workbench] | None = None,
        handoffs: Sequence[Handoff | str] | None = None,
        tool_timeout: float | None = 30,
        **options: Any,
    ) -> None:
        transfers = [Handoff(target=each) if isinstance(each, str) else each for each in handoffs or ()]
        workbenches = [workbench] if isinstance(workbench, Workbench) else workbench or ()
        everything = [*(transfer.handoff_tool for transfer in transfers), *(tools or ()), *workbenches]
        gated = GatedWorkbench(runtime, name, everything, timeout=tool_timeout)
        super().__init__(name, model_client, workbench=gated, handoffs=list(transfers) or None, **options)
        self._handoff_tools = []  # AutoGen would run them outside the workbench, which offers them now.

    @staticmethod
    async def _execute_tool_call(  # type: ignore[override]
        tool_call: FunctionCall,
        workbench: Sequence[GatedWorkbench],
        cancellation_token: CancellationToken,
        **_: Any,
    ) -> Executed:
        # AutoGen's own hangs on arguments that are nested too deeply for `json.loads`.
        result = await workbench[0].send(tool_call, cancellation_token)
        return tool_call, FunctionExecutionResult(
            content=result.to_text(), name=tool_call.name, call_id=tool_call.id, is_error=result.is_error
        )

    @staticmethod
    def _check_and_handle_handoff(  # type: ignore[override]
        model_result: CreateResult, executed_calls_and_results: list[Executed], **others: Any
    ) -> Response | None:
        # AutoGen hands off even if the call failed.
        succeeded = [call for call, result in executed_calls_and_results if not result.is_error]
        return AssistantAgent._check_and_handle_handoff(
            model_result.model_copy(update={"content": succeeded}), executed_calls_and_results, **others
        )
