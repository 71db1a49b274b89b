"""Every request to a provider passes a meter, which may bound its reply and hears how it ended."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, Protocol

from reviewfleet.config import ModelConfig
from reviewfleet.models.calls import CHARACTERS_PER_TOKEN, MAX_REPLY, SHORT_REPLY, Completion, Prompt
from reviewfleet.models.faults import CallFailed, Cause

RUNAWAY = 32_768  # Tokens. A reply that fills so many is in a loop, and would fill any budget.
_OLD_NAME, _NEW_NAME = "max_tokens", "max_completion_tokens"
_LIMIT_WORDS = (_OLD_NAME, _NEW_NAME, "max_new_tokens", "max_output_tokens", "maxoutputtokens", "max tokens")


@dataclass(frozen=True)
class ReplyLimit:
    """How a model is told the most tokens that it may write, and the range in which a budget may set that."""

    option: str
    least: int = SHORT_REPLY
    most: int = MAX_REPLY // CHARACTERS_PER_TOKEN

    def within(self, options: dict[str, Any]) -> "ReplyLimit":
        """A budget only ever lowers a limit that the options set."""
        option = _NEW_NAME if options.get(_NEW_NAME) else self.option
        own = options.get(option) or options.get(_OLD_NAME) or (options.get("options") or {}).get(option)
        most = min(self.most, own) if isinstance(own, int) and own > 0 else self.most
        thinking = options.get("thinking")  # Anthropic refuses a limit that leaves no room beyond it.
        least = self.least + (int(thinking.get("budget_tokens") or 0) if isinstance(thinking, dict) else 0)
        return ReplyLimit(option, min(least, most), most)

    def options(self, room: int) -> dict[str, Any]:
        return ({_OLD_NAME: None} if self.option == _NEW_NAME else {}) | {self.option: room}

    def after(self, failure: CallFailed, room: int) -> "ReplyLimit | None":
        """The limit to try next, if the server's refusal is about this one."""
        is_refusal = failure.cause in (Cause.REQUEST, Cause.SERVER) and failure.mentions(*_LIMIT_WORDS)
        if is_refusal and self.option == _OLD_NAME and failure.mentions(_NEW_NAME):
            return replace(self, option=_NEW_NAME)
        # Some servers count the room for the reply against the context. Models' own limits are powers of two.
        lower = 1 << ((room - 1).bit_length() - 1) if room > 1 else 0
        if (is_refusal or (failure.cause is Cause.TOO_LONG and not failure.billed)) and lower >= self.least:
            return replace(self, most=lower)
        return None

    def cut_short(self, outcome: Completion | CallFailed, room: int) -> bool:
        """Whether the reply ran into `room`, and could have gone on without it."""
        if room >= RUNAWAY:
            return False
        if isinstance(outcome, CallFailed):
            return room < self.most and outcome.cause is Cause.CUT_OFF
        # Well short of its room, it met a limit of the server's. Some servers count no tokens.
        return room < self.most and outcome.cut_off and not 0 < outcome.completion_tokens < 0.9 * room


@dataclass
class Request:
    room: int = 0  # The most tokens that its reply may have, or 0 if no budget bounds it.
    outcome: Completion | CallFailed | None = None  # None if it was given up while the provider had it.


class Meter(Protocol):
    def request(
        self, model: ModelConfig, prompt: Prompt, limit: ReplyLimit
    ) -> AbstractAsyncContextManager[Request]:
        """Wraps one request. It may wait until a budget has room, and raises CannotStart if none will."""


class _Unmetered:
    @asynccontextmanager
    async def request(self, model: ModelConfig, prompt: Prompt, limit: ReplyLimit) -> AsyncIterator[Request]:
        yield Request()


# Whoever pays for this task's calls. It is not an argument, so that no retry or probe can leave it behind.
meter: ContextVar[Meter] = ContextVar("meter", default=_Unmetered())  # noqa: B039 (it has no state)
