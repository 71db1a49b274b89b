"""What happens in a review, as timed events that listeners hear. `reviewfleet show` prints them."""

import json
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass
from typing import Any, Literal

from reviewfleet.models.calls import Completion
from teamgate.policy import Verdict

Event = dict[str, Any]  # Each has `event`, `agent` and `at`.
Listener = Callable[[Event], None]

MAX_QUOTE = 1_500


@dataclass(slots=True)
class Step:
    """Work that takes time. Unlike an event it is not stored, and a replayed call or tool is not one."""

    kind: Literal["turn", "call", "tool"]
    agent: str
    name: str = ""  # Of the model or the tool.
    given: Any = None  # The prompt, or the tool's arguments.
    result: Any = None  # Once it is done: the completion, or the tool's text and whether it failed.


Watcher = Callable[[Step], AbstractContextManager[None]]


class Trail:
    def __init__(self, earlier: Iterable[Event] = ()) -> None:
        """Of an `earlier` attempt only the marks are kept. The rest happens again, from the journal."""
        self.events = [event for event in earlier if event["event"] == "mark"]
        is_available = {event["agent"]: event["available"] for event in self.events}
        self.marked = {name for name in is_available if not is_available[name]}
        self.notes: list[str] = []  # They go with the result.
        self.is_partial = False
        self.dropped = 0
        self.models: set[str] = set()  # Whose answers made the result.
        self._listeners: list[Listener] = []
        self._notices: set[str] = set()
        self._watcher: Watcher | None = None

    def add(self, event: str, agent: str, **details: Any) -> None:
        self.pass_on({"event": event, "agent": agent, "at": round(time.time(), 3), **details})

    def pass_on(self, event: Event) -> None:
        self.events.append(event)
        self.dropped += event["event"] == "dropped"
        if event["event"] in ("call", "recalled"):
            self.models.add(event["model"])
        if event.get("in_result"):
            self.notes.append(event["text"])
            self.is_partial |= event["partial"]
        for listener in self._listeners:
            listener(event)

    def listen(self, listener: Listener) -> None:
        self._listeners.append(listener)

    def watch(self, watcher: Watcher) -> None:
        self._watcher = watcher

    def during(self, step: Step) -> AbstractContextManager[None]:
        return self._watcher(step) if self._watcher else nullcontext()

    def noted(self) -> set[str]:
        """The agents that have a note in the result."""
        return {event["agent"] for event in self.events if event.get("in_result")}

    def recalled(self, agent: str, model: str) -> None:
        """The agent is not asked about something that it has answered before."""
        if (text := f"{agent} {model}") not in self._notices:
            self._notices.add(text)
            self.add("recalled", agent, model=model)

    def call(self, agent: str, step: str, completion: Completion, *, replayed: bool) -> None:
        cost = completion.model_dump(include={"model", "prompt_tokens", "completion_tokens", "cached_tokens"})
        self.add(
            "call",
            agent,
            step=step,
            **cost,
            seconds=round(completion.seconds, 3),
            reply=quote(completion.text),
            replayed=replayed,
        )
        if completion.fallback_for:
            self.notice(agent, f"{completion.model} answered in place of {completion.fallback_for}")

    def verdict(self, verdict: Verdict) -> None:
        self.add("verdict", **asdict(verdict) | {"arguments": quote(verdict.arguments)})

    def tool_result(self, agent: str, tool: str, text: str, *, failed: bool) -> None:
        self.add("tool", agent, tool=tool, result=quote(text), failed=failed)

    def drop(self, agent: str, finding: object, reason: str) -> None:
        self.add("dropped", agent, finding=_abridge(finding), reason=reason)

    def note(self, agent: str, text: str) -> None:
        self.add("note", agent, text=text)

    def notice(self, agent: str, text: str, *, partial: bool = False) -> None:
        """A note that goes with the result, once. Such a result is not reused."""
        if text not in self._notices:
            self._notices.add(text)
            self.add("note", agent, text=text, in_result=True, partial=partial)

    def gap(self, agent: str, text: str) -> None:
        """Part of the review did not happen, which makes its result partial."""
        self.notice(agent, text, partial=True)


def quote(text: str) -> str:
    return text if len(text) <= MAX_QUOTE else f"{text[:MAX_QUOTE]}… ({len(text):,} characters)"


def _abridge(finding: object) -> object:
    text = json.dumps(finding, ensure_ascii=False)
    return finding if len(text) <= 4 * MAX_QUOTE else quote(text)
