"""Listens to a review's trail, and makes spans of its turns, model calls, verdicts and tools."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any
from urllib.parse import urlsplit

from autogen_core.models import AssistantMessage, FunctionExecutionResultMessage, LLMMessage, SystemMessage
from opentelemetry.context import Context
from opentelemetry.trace import Span, SpanKind, Tracer, get_current_span, set_span_in_context

from reviewfleet.agents.trail import Event, Step, Trail
from reviewfleet.config import ModelConfig
from reviewfleet.errors import CannotStart, Unavailable
from reviewfleet.fleet.tracing.provider import wants_content
from reviewfleet.fleet.tracing.spans import content, error_type, fail, harmless, running
from reviewfleet.models.calls import Completion, Prompt
from reviewfleet.models.pool import ModelPool

# For each kind of event, the details that never quote a record, and those that may.
_DETAILS = {
    "call": (("model",), ()),
    "recalled": (("model",), ()),
    "checks": (("findings",), ()),
    "mark": (("available",), ("reason",)),
    "handoff": (("to",), ("instructions",)),
    "dropped": ((), ("reason", "finding")),
    "note": (("partial",), ("text",)),
}
_PROVIDERS = {"azure": "azure.ai.openai", None: "custom"}  # The others have the same name there.
_PORTS = {"https": 443, "http": 80, "": 11434}  # Only Ollama's URL may lack a scheme.


def watch_steps(tracer: Tracer, trail: Trail, pool: ModelPool) -> None:
    if (attempt := get_current_span()).is_recording():
        steps = _Steps(tracer, attempt, pool)
        trail.listen(steps.hear)
        trail.watch(steps.watch)


class _Steps:
    def __init__(self, tracer: Tracer, attempt: Span, pool: ModelPool) -> None:
        self._tracer = tracer
        self._attempt = attempt
        self._pool = pool
        # By agent, because the gate runs in the runtime's task, where the turn is not the current span.
        self._turns: dict[str, Span] = {}

    def watch(self, step: Step) -> AbstractContextManager[None]:
        return {"turn": self._turn, "call": self._call, "tool": self._tool}[step.kind](step)

    def hear(self, event: Event) -> None:
        with harmless():
            kind = event["event"]
            if kind == "verdict":
                self._verdict(event)
            elif kind in _DETAILS and (kind != "call" or event["replayed"]):
                facts, texts = _DETAILS[kind]
                self._turns.get(event["agent"], self._attempt).add_event(
                    f"reviewfleet.{'replayed' if kind == 'call' else kind}",
                    {name: event[name] for name in ("agent", *facts) if name in event}
                    | content({name: event[name] for name in texts}),
                )

    @contextmanager
    def _turn(self, step: Step) -> Iterator[None]:
        attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": step.agent}
        parent = set_span_in_context(self._attempt)
        span = self._tracer.start_span(f"invoke_agent {step.agent}", parent, attributes=attributes)
        self._turns[step.agent] = span
        try:
            with running(span):
                yield
        finally:
            self._turns.pop(step.agent, None)

    @contextmanager
    def _call(self, step: Step) -> Iterator[None]:
        """The span is made afterwards: only then is it known whether a model was asked, and which."""
        began = time.time_ns()
        try:
            yield
        except BaseException as error:
            if isinstance(error, Unavailable) or not isinstance(error, CannotStart):
                self._called(step, began, error)
            raise
        self._called(step, began, None)

    def _called(self, step: Step, began: int, error: BaseException | None) -> None:
        with harmless():
            models = [model.config for model in self._pool.chain(step.name)]
            name, attributes = describe_call(models, step.given, step.result)
            attributes["gen_ai.agent.name"] = step.agent
            span = self._tracer.start_span(
                name, self._under(step.agent), SpanKind.CLIENT, attributes, start_time=began
            )
            if error:
                fail(span, error_type(error), error)
            span.end()

    @contextmanager
    def _tool(self, step: Step) -> Iterator[None]:
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": step.name,
            "gen_ai.tool.type": "function",
            "gen_ai.agent.name": step.agent,
        } | content({"gen_ai.tool.call.arguments": json.dumps(step.given, default=str)})
        parent = self._under(step.agent)
        with running(
            self._tracer.start_span(f"execute_tool {step.name}", parent, attributes=attributes)
        ) as span:
            yield
            text, failed = step.result
            if failed:
                fail(span, "tool_error", text)
            else:
                span.set_attributes(content({"gen_ai.tool.call.result": text}))

    def _verdict(self, event: Event) -> None:
        is_offered = event["rule"] != "tools"  # If not, the model made the name up, perhaps from the record.
        tool = {"gen_ai.tool.name": event["tool"]}
        attributes = {
            "gen_ai.agent.name": event["agent"],
            **(tool if is_offered else content(tool)),
            **{f"reviewfleet.gate.{name}": event[name] for name in ("allowed", "rule", "shadow")},
            **content(
                {"reviewfleet.gate.reason": event["reason"], "gen_ai.tool.call.arguments": event["arguments"]}
            ),
        }
        name = f"gate {event['tool']}" if is_offered else "gate"
        self._tracer.start_span(name, self._under(event["agent"]), attributes=attributes).end()

    def _under(self, agent: str) -> Context:
        return set_span_in_context(self._turns.get(agent, self._attempt))


def describe_call(
    chain: Sequence[ModelConfig], prompt: Prompt, reply: Completion | None
) -> tuple[str, dict[str, Any]]:
    """The span's name and attributes. `chain` is the model that was asked for, then its fallbacks."""
    stand_ins = [each for each in chain[1:] if reply and reply.fallback_for and each.label == reply.model]
    model = (stand_ins or chain)[0]
    name = model.model or model.label
    attributes: dict[str, Any] = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": _PROVIDERS.get(model.provider, model.provider),
        "gen_ai.request.model": name,
        "gen_ai.output.type": "json" if prompt.schema else None,
    }
    if url := model.public_url:
        server = urlsplit(url if "//" in url else f"//{url}")
        attributes |= {"server.address": server.hostname, "server.port": server.port or _PORTS[server.scheme]}
    if reply:
        attributes |= {
            "gen_ai.response.finish_reasons": [_finish_reason(reply)],
            "gen_ai.usage.input_tokens": reply.prompt_tokens,
            "gen_ai.usage.output_tokens": reply.completion_tokens,
            "gen_ai.usage.cache_read.input_tokens": reply.cached_tokens,
            "gen_ai.usage.cache_write.input_tokens": reply.cache_write_tokens,
            "reviewfleet.provider_seconds": reply.seconds,
            "reviewfleet.fallback_for": reply.fallback_for,
            "reviewfleet.batch_api": reply.batched,
        }
    if wants_content():
        attributes |= _conversation(prompt, reply)
    return f"chat {name}", {key: value for key, value in attributes.items() if value}


def _finish_reason(reply: Completion) -> str:
    return "length" if reply.cut_off else "tool_call" if reply.tool_calls else "stop"


def _conversation(prompt: Prompt, reply: Completion | None) -> dict[str, str]:
    sides = {"gen_ai.input.messages": [_message(message) for message in prompt.messages]}
    if reply:
        parts = list(_parts(reply.text, reply.tool_calls))
        sides["gen_ai.output.messages"] = [
            {"role": "assistant", "parts": parts, "finish_reason": _finish_reason(reply)}
        ]
    return content({name: json.dumps(messages, ensure_ascii=False) for name, messages in sides.items()})


def _message(message: LLMMessage) -> dict[str, Any]:
    if isinstance(message, FunctionExecutionResultMessage):
        results = [
            {"type": "tool_call_response", "id": each.call_id, "response": each.content}
            for each in message.content
        ]
        return {"role": "tool", "parts": results}
    if not isinstance(message, AssistantMessage):
        role = "system" if isinstance(message, SystemMessage) else "user"
        return {"role": role, "parts": list(_parts(str(message.content)))}
    if isinstance(message.content, str):
        return {"role": "assistant", "parts": list(_parts(message.content))}
    return {"role": "assistant", "parts": list(_parts(message.thought, message.content))}


def _parts(text: str | None, calls: Sequence[Any] = ()) -> Iterator[dict[str, str]]:
    if text:
        yield {"type": "text", "content": text}
    for call in calls:
        yield {"type": "tool_call", "id": call.id, "name": call.name, "arguments": call.arguments}
