"""What happened in a review, in order. `reviewfleet show` prints it."""

import json
from dataclasses import asdict
from typing import Any

from reviewfleet.calls import Completion
from teamgate.policy import Verdict

MAX_QUOTE = 1_500


class Trail:
    def __init__(self) -> None:
        self.events: list[dict[str, Any]] = []
        self.dropped = 0
        self.gaps: list[str] = []

    def add(self, event: str, agent: str, **details: Any) -> None:
        self.events.append({"event": event, "agent": agent, **details})

    def call(self, agent: str, step: str, completion: Completion) -> None:
        cost = completion.model_dump(include={"model", "prompt_tokens", "completion_tokens"})
        self.add(
            "call",
            agent,
            step=step,
            **cost,
            seconds=round(completion.seconds, 3),
            reply=quote(completion.text),
        )

    def verdict(self, verdict: Verdict) -> None:
        self.events.append({"event": "verdict", **asdict(verdict), "arguments": quote(verdict.arguments)})

    def tool_result(self, agent: str, tool: str, text: str, *, failed: bool) -> None:
        self.add("tool", agent, tool=tool, result=quote(text), failed=failed)

    def drop(self, agent: str, finding: object, reason: str) -> None:
        self.dropped += 1
        self.add("dropped", agent, finding=_abridge(finding), reason=reason)

    def note(self, agent: str, text: str) -> None:
        self.add("note", agent, text=text)

    def gap(self, agent: str, text: str) -> None:
        """Part of the review did not happen, which makes its result partial."""
        if text not in self.gaps:
            self.gaps.append(text)
            self.note(agent, text)


def quote(text: str) -> str:
    return text if len(text) <= MAX_QUOTE else f"{text[:MAX_QUOTE]}… ({len(text):,} characters)"


def _abridge(finding: object) -> object:
    text = json.dumps(finding, ensure_ascii=False)
    return finding if len(text) <= 4 * MAX_QUOTE else quote(text)
