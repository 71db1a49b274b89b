"""How much room a budget gives a request for its reply, and what a request comes to. Pure."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from reviewfleet.config import Price
from reviewfleet.models.calls import Completion, most_tokens
from reviewfleet.models.faults import CallFailed, Cause
from reviewfleet.models.metering import RUNAWAY, ReplyLimit
from reviewfleet.models.pricing import DOLLAR, Tokens, cost_of, cost_of_call
from reviewfleet.store.accounts import Balance
from reviewfleet.store.views import Usage

FIRST_ROOM = 8192  # Tokens, until the model has shown how long its replies are.
USUAL_ROOM = 2048
HEADROOM = 4  # Times the longest reply so far.
NEARLY_SPENT = 0.8  # Of a budget. Before that, a call that is too dear holds up only its own job.


@dataclass(frozen=True)
class CallCost:
    """One request, before it is sent."""

    prompt_tokens: int  # At most, by our own estimate.
    limit: ReplyLimit
    price: Callable[[int], Price | None]  # For a prompt of so many tokens.
    batched: bool = False

    def at_most(self, balance: Balance, room: int) -> tuple[int, int]:
        """Its tokens and nanodollars, if its reply fills `room`."""
        read = math.ceil(self.prompt_tokens * balance.density)
        if (price := self.price(read)) is None:
            return read + room, 0
        ways = (Tokens(read, room), Tokens(read, room, cache_write_tokens=read))
        return read + room, max(cost_of(way, price, batched=self.batched) for way in ways)

    def wanted_room(self, balance: Balance) -> int:
        """Ample, since a reply that runs out of room is paid for and thrown away."""
        usual = max(USUAL_ROOM, self.prompt_tokens // 2, HEADROOM * balance.longest_reply)
        return min(self.limit.most, max(usual, self.limit.least, 0 if balance.longest_reply else FIRST_ROOM))

    def least_room(self, balance: Balance) -> int:
        """Enough for the longest reply so far, which also guards against a server that ignores the limit."""
        return min(self.limit.most, max(self.limit.least, balance.longest_reply))

    def room(self, balance: Balance) -> int:
        """What it wants, or less if no more is left. 0 if the request can't be paid for."""
        low, high = self.least_room(balance), self.wanted_room(balance)
        if not self.fits(balance, low):
            return 0
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (middle, high) if self.fits(balance, middle) else (low, middle - 1)
        return low

    def fits(self, balance: Balance, room: int) -> bool:
        tokens, cost = self.at_most(balance, room)
        if balance.max_tokens and balance.tokens + tokens > balance.max_tokens:
            return False
        return not balance.max_cost or (self.price(0) is not None and balance.cost + cost <= balance.max_cost)

    def why_not(self, balance: Balance) -> str:
        tokens, cost = self.at_most(balance, self.least_room(balance))
        if balance.max_tokens and tokens > (left := balance.max_tokens - balance.tokens):
            amounts = f"{tokens:,} tokens, and {max(left, 0):,} are left"
            return f"a call needs {amounts} of its budget of {balance.max_tokens} tokens; raise --max-tokens to go on"
        if self.price(0) is None:
            return "the price of some of its calls is unknown; to go on, run the review without --max-cost"
        amounts = f"{rounded_up(cost)}, and {_exactly(max(balance.max_cost - balance.cost, 0))} is left"
        return (
            f"a call needs {amounts} of its budget of {_exactly(balance.max_cost)}; raise --max-cost to go on"
        )

    def usage(self, balance: Balance, room: int, outcome: Completion | CallFailed | None) -> Usage:
        """What it came to. Where the provider did not say, it is taken to be all that it can have been."""
        if billed := billed_for(outcome):
            return self._confirmed(billed)
        if isinstance(outcome, Completion):  # Some servers count no tokens, and thinking doesn't show.
            written = most_tokens(outcome.text + "".join(call.arguments for call in outcome.tool_calls))
            tokens, _ = self.at_most(balance, max(room, written))
            return replace(self._confirmed(Tokens()), unconfirmed_tokens=tokens)
        if outcome is None or outcome.may_be_billed:
            tokens, cost = self.at_most(balance, room)
        elif outcome.cause is Cause.FILTERED:  # Azure bills a prompt that its filter refuses.
            tokens, cost = self.at_most(balance, 0)
        else:
            return Usage()
        return Usage(unconfirmed_tokens=tokens, unconfirmed_nanodollars=cost)

    def lessons(self, room: int, outcome: Completion | CallFailed | None) -> tuple[int, float]:
        """How long the reply was, and how many times our estimate the provider counted the prompt."""
        billed = billed_for(outcome) or Tokens()
        is_cut = self.limit.cut_short(outcome, room) if outcome and room else False
        density = billed.prompt_tokens / self.prompt_tokens if self.prompt_tokens else 0
        written = 0 if RUNAWAY <= room == billed.completion_tokens else billed.completion_tokens
        return max(written, room * is_cut, int(isinstance(outcome, Completion))), density

    def _confirmed(self, billed: Tokens) -> Usage:
        cost = cost_of_call(billed, self.price(billed.prompt_tokens), batched=self.batched)
        tokens = (billed.prompt_tokens, billed.completion_tokens, billed.cached_tokens)
        return Usage(1, *tokens, priced_calls=int(cost is not None), nanodollars=cost or 0)


def billed_for(outcome: Completion | CallFailed | None) -> Tokens | None:
    """The provider's own count, if it gave one."""
    billed = Tokens.of(outcome) if isinstance(outcome, Completion) else outcome.billed if outcome else None
    return billed if billed != Tokens() else None


def is_nearly_spent(balance: Balance) -> bool:
    return any(
        limit and spent >= NEARLY_SPENT * limit
        for limit, spent in ((balance.max_tokens, balance.tokens), (balance.max_cost, balance.cost))
    )


def rounded_up(nanodollars: int) -> str:
    """To two significant figures, so that a budget of this amount is enough."""
    step = 10 ** max(len(str(nanodollars)) - 2, 0)
    return _exactly(math.ceil(nanodollars / step) * step)


def _exactly(nanodollars: int) -> str:
    whole, fraction = divmod(nanodollars, DOLLAR)
    return f"${whole}.{f'{fraction:09}'.rstrip('0'):0<2}"
