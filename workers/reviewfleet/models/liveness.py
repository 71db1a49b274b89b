"""Telling an outage from records that break the provider, by asking the model about an empty record."""

import asyncio
import time
from dataclasses import replace

import stamina
from autogen_core.models import SystemMessage, UserMessage

from reviewfleet.errors import Fault, ModelError
from reviewfleet.models.calls import Prompt
from reviewfleet.models.providers import Model

UNCHECKED = 2  # Failures that are only tried again. Most are over by then.
# Seconds. A call that took longer to fail is checked at once, since trying again would take as long.
SLOW = 5.0
QUIET = 5.0  # Seconds. An answer sooner after a failure ends no doubt, since the breaker may hear of them in any order.
TIMEOUT = 30.0
TRIES = 2  # Many failures may share one check, so a single mishap must not decide it.
DOWN_FOR = 30.0  # Seconds for which a failed check explains failed probes.
TRUSTED_FOR = 2.0  # Seconds for which an answered check spares others.


class Liveness:
    """What one worker knows of one model's account, which is what a breaker stands for."""

    def __init__(self) -> None:
        self.last_success = 0.0  # Of a call about a record.
        self.last_alive = 0.0  # Of that, or of a check.
        self._failures, self._failed_at = 0, 0.0
        self._is_down = False  # A check has failed, and nothing was answered since.
        self._probers: set[str] = set()
        self._checking = asyncio.Lock()
        self._checked_until = 0.0

    def succeeded(self) -> None:
        if time.monotonic() - self._failed_at > QUIET:
            self._failures = 0
        self._is_down = False
        self._probers.clear()
        self.last_alive = self.last_success = time.monotonic()

    def failed(self, source: str, seconds: float, *, as_probe: bool) -> bool:
        """True if that needs a check. In a known outage, a probe does only when its record has failed one before."""
        self._failures, self._failed_at = self._failures + 1, time.monotonic()
        if not as_probe:
            return self._failures > UNCHECKED or seconds > SLOW
        is_known = self._is_down and self._failed_at < self._checked_until + DOWN_FOR
        is_doubted = source in self._probers or not is_known
        self._probers.add(source)
        return is_doubted

    async def check(self, model: Model, prompt: Prompt) -> bool:
        """Whether the model answers this prompt without its record. Calls that fail together share a check."""
        failed_at = time.monotonic()
        async with self._checking:
            if self._checked_until < failed_at:
                self._is_down = not await self._answers(model, prompt)
                self._checked_until = time.monotonic() + (0 if self._is_down else TRUSTED_FOR)
        if not self._is_down:
            self.last_alive = time.monotonic()
        return not self._is_down

    async def _answers(self, model: Model, prompt: Prompt) -> bool:
        instructions = [message for message in prompt.messages if isinstance(message, SystemMessage)]
        # The limit is the request's own, so a wait for the budget is not taken for an outage.
        empty = replace(
            prompt, messages=[*instructions, UserMessage(content="{}", source="user")], timeout=TIMEOUT
        )
        patience = min(TIMEOUT, model.config.timeout)
        tries = stamina.AsyncRetryingCaller(attempts=TRIES, timeout=patience, wait_max=0)
        try:
            await tries(_is_no_answer, model.complete, empty)
        except ModelError as error:
            return not _is_no_answer(error)
        return True


def _is_no_answer(error: BaseException) -> bool:
    """A model that refuses the prompt, or limits the rate, is there."""
    return isinstance(error, ModelError) and error.fault in (Fault.OUTAGE, Fault.SETUP)
