"""Which calls go into the next round, and as which batches. Pure."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from reviewfleet.store.deferred import Call
from reviewfleet.store.views import Budget, Usage

LINE_OVERHEAD = 400  # Bytes around a body, and room for changes to it.


def in_job_order(calls: Mapping[str, Call]) -> dict[str, Call]:
    def place(name: str) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", calls[name].job_id.partition("-")[2])]

    return {name: calls[name] for name in sorted(calls, key=place)}


def tokens_left(budget: Budget, spent: Usage, calls: Mapping[str, Call]) -> dict[str, float]:
    """By the flag that sets each limit. Money is turned into tokens at the dearest call's rate."""
    left: dict[str, float] = {"--max-tokens": budget.max_tokens - spent.tokens} if budget.max_tokens else {}
    if budget.max_cost and (rate := max(call.nanodollars / call.tokens for call in calls.values())):
        left["--max-cost"] = (budget.max_cost - spent.nanodollars) / rate
    return left


def within_budget(calls: Mapping[str, Call], left: float, to_finish: Callable[[str], int]) -> dict[str, Call]:
    """The calls of the first jobs. Each sets aside what it needs `to_finish`, so that the budget buys results."""
    costs: Counter[str] = Counter()
    for call in calls.values():
        costs[call.job_id] += call.tokens
    admitted = set()
    for job_id, cost in costs.items():
        if cost > left:
            break
        admitted.add(job_id)
        left -= max(cost, to_finish(job_id))
    return {name: call for name, call in calls.items() if call.job_id in admitted}


def split(calls: Mapping[str, Call], most_lines: int, most_bytes: int) -> Iterator[dict[str, Call]]:
    batch: dict[str, Call] = {}
    size = 0
    for name, call in calls.items():
        if batch and (len(batch) == most_lines or size + call.size + LINE_OVERHEAD > most_bytes):
            yield batch
            batch, size = {}, 0
        batch[name] = call
        size += call.size + LINE_OVERHEAD
    if batch:
        yield batch
