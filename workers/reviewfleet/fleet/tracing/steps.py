"""Listens to a review's trail, and makes spans of its turns, model calls, verdicts and tools."""

import json
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from opentelemetry.context import Context
from opentelemetry.trace import Span, SpanKind, Tracer, get_current_span, set_span_in_context

from reviewfleet.agents.trail import Event, Step, Trail
from reviewfleet.errors import CannotStart, Unavailable
from reviewfleet.fleet.tracing.calls import describe_call
from reviewfleet.fleet.tracing.spans import content, error_type, fail, harmless, running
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
